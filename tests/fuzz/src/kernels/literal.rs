//! A tensor in a form that is easy to change: its values repeat to fill whatever shape it is given,
//! and convert to whatever dtype.

use tare::core::{Bool, DType, Element, Purse, Result, Tensor, bail, bf16, f16};

const MOST_ELEMENTS: usize = 1 << 16;

#[derive(Clone, Debug)]
pub enum Scalar {
    Int(i64),
    Float(f64),
    Text(Vec<u8>),
}

#[derive(Clone, Debug)]
pub struct Literal {
    pub(super) dtype: DType,
    pub(super) dims: Vec<usize>,
    /// A complex number takes two. With none, the tensor holds small values that differ.
    pub(super) values: Vec<Scalar>,
}

impl Scalar {
    pub fn int(&self) -> i64 {
        if let Self::Int(int) = *self { int } else { self.float() as i64 }
    }

    pub fn float(&self) -> f64 {
        match self {
            Self::Int(int) => *int as f64,
            Self::Float(float) => *float,
            Self::Text(text) => text.len() as f64,
        }
    }

    pub fn text(&self) -> Vec<u8> {
        if let Self::Text(text) = self { text.clone() } else { self.int().to_string().into() }
    }
}

impl Literal {
    pub fn of(tensor: &Tensor) -> Result<Self> {
        fn read<T: Element>(tensor: &Tensor, scalar: fn(T) -> Scalar) -> Result<Vec<Scalar>> {
            Ok(tensor.words()?.iter().copied().map(scalar).collect())
        }
        use Scalar::{Float, Int, Text};
        let values = match tensor.dtype() {
            DType::F16 => read(tensor, |x: f16| Float(x.into()))?,
            DType::BF16 => read(tensor, |x: bf16| Float(x.into()))?,
            DType::F32 | DType::C64 => read(tensor, |x: f32| Float(x.into()))?,
            DType::F64 | DType::C128 => read(tensor, Float)?,
            DType::I8 => read(tensor, |x: i8| Int(x.into()))?,
            DType::U8 | DType::Bool => read(tensor, |x: u8| Int(x.into()))?,
            DType::I16 | DType::U16 => read(tensor, |x: i16| Int(x.into()))?,
            DType::I32 | DType::U32 => read(tensor, |x: i32| Int(x.into()))?,
            DType::I64 | DType::U64 => read(tensor, Int)?,
            _ => tensor.strings()?.iter().map(|text| Text(text.into())).collect(),
        };
        Ok(Self { dtype: tensor.dtype(), dims: tensor.shape().to_vec(), values })
    }

    pub(super) fn to_tensor(&self, purse: &Purse) -> Result<Tensor> {
        let signed = |most: i64| move |x: &Scalar| x.int().clamp(-most - 1, most);
        match self.dtype {
            DType::F16 => self.numbers(purse, |x| f16::from_f64(x.float())),
            DType::BF16 => self.numbers(purse, |x| bf16::from_f64(x.float())),
            DType::F32 | DType::C64 => self.numbers(purse, |x| x.float() as f32),
            DType::F64 | DType::C128 => self.numbers(purse, Scalar::float),
            DType::Bool => self.numbers(purse, |x| Bool::from(x.int() % 2 != 0)),
            DType::I8 => self.numbers(purse, |x| signed(i8::MAX.into())(x) as i8),
            DType::I16 => self.numbers(purse, |x| signed(i16::MAX.into())(x) as i16),
            DType::I32 => self.numbers(purse, |x| signed(i32::MAX.into())(x) as i32),
            DType::U8 => self.numbers(purse, |x| x.int() as u8),
            DType::U16 => self.numbers(purse, |x| x.int() as u16),
            DType::U32 => self.numbers(purse, |x| x.int() as u32),
            DType::I64 | DType::U64 => self.numbers(purse, Scalar::int),
            DType::String => {
                let texts: Vec<_> = self.pattern().iter().map(Scalar::text).collect();
                Tensor::from_strings(&self.dims[..], texts.iter().cycle().take(self.len()), purse)
            }
            DType::Resource | DType::Variant => bail!("only an op can make a {}", self.dtype),
        }
    }

    fn numbers<T: Element>(&self, purse: &Purse, convert: impl Fn(&Scalar) -> T) -> Result<Tensor> {
        let pattern: Vec<_> = self.pattern().iter().map(convert).collect();
        let mut tensor = Tensor::unfilled(self.dtype, &self.dims[..], purse)?;
        for chunk in tensor.words_mut()?.chunks_mut(pattern.len()) {
            chunk.copy_from_slice(&pattern[..chunk.len()]);
        }
        Ok(tensor)
    }

    /// The values that repeat. There is at least one.
    pub(super) fn pattern(&self) -> Vec<Scalar> {
        match self.values[..] {
            [] if self.dtype.is_float() => [0.5, 0.25, 1.0, 1.5, 0.75].map(Scalar::Float).into(),
            [] => [0, 1, 1, 2, 0].map(Scalar::Int).into(),
            _ => self.values.clone(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.dims.iter().fold(1, |len, &dim| dim.saturating_mul(len))
    }

    /// Makes the shape one that a small tensor can have. A huge dimension stays, beside an empty one.
    pub(super) fn rein_in(&mut self) {
        self.dims.truncate(tare::core::MAX_RANK);
        let Some(mut longest) = self.longest_axis() else { return };
        if self.len() > 0 && self.dims[longest] > MOST_ELEMENTS {
            let others = (0..self.dims.len()).filter(|&axis| axis != longest);
            let shortest = others.min_by_key(|&axis| self.dims[axis]).unwrap_or(longest);
            self.dims[shortest] = 0;
        }
        let most = if self.len() == 0 { isize::MAX as usize } else { MOST_ELEMENTS };
        loop {
            let others = self.dims.iter().enumerate().filter(|&(axis, _)| axis != longest);
            let room = others.fold(most, |room, (_, &dim)| room / dim.max(1));
            self.dims[longest] = self.dims[longest].min(room.max(1));
            if room > 0 {
                return;
            }
            longest = self.longest_axis().unwrap_or(longest);
        }
    }

    fn longest_axis(&self) -> Option<usize> {
        (0..self.dims.len()).max_by_key(|&axis| self.dims[axis])
    }
}
