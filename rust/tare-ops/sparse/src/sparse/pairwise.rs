//! Arithmetic on two vectors of values that have been lined up.

use tare_ops_kit::*;
use tare_ops_math::Number;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pairwise {
    Add,
    Mul,
    Div,
    Max,
    Min,
}

impl Pairwise {
    pub fn apply(self, ctx: &Ctx<'_>, a: Tensor, b: Tensor) -> Result<Tensor> {
        let (dtype, purse) = (a.dtype(), ctx.purse());
        let (mut a, b) = (widened(a, purse)?.into_unique(purse)?, widened(b, purse)?);
        by_type!(a.dtype(), [f32, f64, integers, complex], T => self.update::<T>(a.values_mut()?, b.values()?))?;
        narrowed(a, dtype, purse)
    }

    fn update<T: Number>(self, a: &mut [T], b: &[T]) -> Result<()> {
        if self == Self::Div
            && let Some(at) = b.iter().position(|&divisor| divisor == T::ZERO)
        {
            bail!("entry {at} would be divided by zero");
        }
        for (a, &b) in a.iter_mut().zip(b) {
            *a = match self {
                Self::Add => a.plus(b),
                Self::Mul => a.times(b),
                Self::Div => a.over(b),
                Self::Max => a.greater(b),
                Self::Min => a.lesser(b),
            };
        }
        Ok(())
    }
}
