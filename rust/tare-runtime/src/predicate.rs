//! How control flow reads the tensors that steer it.

use tare_core::{Bool, DType, Result, Tensor, bail, ensure};

/// How a choice picks its arm.
#[derive(Clone, Copy, Debug)]
pub enum Selector {
    /// The first arm if the input [`is_true`], or else the second.
    Truth,
    /// The arm at that index, or else the last.
    Index,
}

impl Selector {
    pub fn pick(self, input: &Tensor, arms: usize) -> Result<usize> {
        match self {
            Self::Truth => Ok(usize::from(!is_true(input)?)),
            Self::Index => {
                ensure!(input.rank() == 0, "the branch index must be a scalar, but is {input}");
                let index = usize::try_from(input.value::<i32>()?);
                Ok(index.unwrap_or(usize::MAX).min(arms - 1))
            }
        }
    }
}

/// A scalar is true unless it is zero or the empty string; any other tensor, unless it is empty.
#[inline]
pub fn is_true(input: &Tensor) -> Result<bool> {
    Ok(match input.dtype() {
        _ if input.rank() > 0 => !input.is_empty(),
        DType::Bool => input.value::<Bool>()?.get(),
        DType::F32 => input.value::<f32>()? != 0.0,
        DType::F64 => input.value::<f64>()? != 0.0,
        DType::String => !input.string()?.is_empty(),
        dtype if dtype.is_integer() => input.bytes()?.iter().any(|&byte| byte != 0),
        dtype => bail!("a {dtype} can't be a condition"),
    })
}
