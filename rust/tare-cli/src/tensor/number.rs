//! One element of any numeric type, on its way between a file and a tensor.

use std::fmt;

use tare::core::{DType, Result, bail, bf16, error, f16};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Bool(bool),
    Int(i128),
    Float(f64),
    Complex(f64, f64),
}

impl Number {
    /// Reads the little-endian bytes of one element.
    pub fn read(dtype: DType, bytes: &[u8]) -> Self {
        let mut wide = [0; 16];
        wide[..bytes.len()].copy_from_slice(bytes);
        let (bits, spare) = (u128::from_le_bytes(wide), 8 * (16 - bytes.len()));
        let single = |bits: u128| f32::from_bits(bits as u32).into();
        let double = |bits: u128| f64::from_bits(bits as u64);
        match dtype {
            DType::Bool => Self::Bool(bits != 0),
            DType::F16 => Self::Float(f16::from_bits(bits as u16).into()),
            DType::BF16 => Self::Float(bf16::from_bits(bits as u16).into()),
            DType::F32 => Self::Float(single(bits)),
            DType::F64 => Self::Float(double(bits)),
            DType::C64 => Self::Complex(single(bits), single(bits >> 32)),
            DType::C128 => Self::Complex(double(bits), double(bits >> 64)),
            _ if is_signed(dtype) => Self::Int((bits << spare) as i128 >> spare),
            _ => Self::Int(bits as i128),
        }
    }

    /// Fills one element. A float may be rounded; any other change of value is an error.
    pub fn write(self, dtype: DType, element: &mut [u8]) -> Result<()> {
        let misfit = || error!("{self} doesn't fit the type {dtype}");
        let real = || match self {
            Self::Int(int) => Ok(int as f64),
            Self::Float(float) => Ok(float),
            _ => Err(misfit()),
        };
        let parts = || match self {
            Self::Complex(re, im) => Ok((re, im)),
            _ => Ok::<_, tare::core::Error>((real()?, 0.0)),
        };
        let single = |float: f64| u128::from((float as f32).to_bits());
        let double = |float: f64| u128::from(float.to_bits());
        let bits = match dtype {
            DType::F16 => f16::from_f64(real()?).to_bits().into(),
            DType::BF16 => bf16::from_f64(real()?).to_bits().into(),
            DType::F32 => single(real()?),
            DType::F64 => double(real()?),
            DType::C64 => parts().map(|(re, im)| single(re) | single(im) << 32)?,
            DType::C128 => parts().map(|(re, im)| double(re) | double(im) << 64)?,
            DType::String | DType::Resource | DType::Variant => bail!("{}", misfit()),
            DType::Bool => {
                self.whole().filter(|int| matches!(int, 0 | 1)).ok_or_else(misfit)? as u128
            }
            _ => self.whole().ok_or_else(misfit)? as u128,
        };
        element.copy_from_slice(&bits.to_le_bytes()[..element.len()]);
        let is_kept = match Self::read(dtype, element) {
            Self::Int(int) => Some(int) == self.whole(),
            Self::Float(float) => float.is_finite() == real()?.is_finite(),
            _ => true,
        };
        is_kept.then_some(()).ok_or_else(misfit)
    }

    fn whole(self) -> Option<i128> {
        match self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Int(int) => Some(int),
            Self::Float(float) => (float.fract() == 0.0).then_some(float as i128),
            Self::Complex(..) => None,
        }
    }
}

fn is_signed(dtype: DType) -> bool {
    matches!(dtype, DType::I8 | DType::I16 | DType::I32 | DType::I64)
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(int) => int.fmt(f),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Complex(re, im) => write!(f, "{re:?}{im:+?}i"),
        }
    }
}
