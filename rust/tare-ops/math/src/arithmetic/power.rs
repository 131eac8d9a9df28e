//! Powers.

use tare_ops_kit::*;

use crate::Number;
use crate::basic_math::complex_functions::pow;
use crate::declare::*;
use crate::elementwise::{zip, zip_with};
use crate::number::{to_double, to_single};

pub const OPS: &[OpDef] = &[binary("Pow(x: T, y: T) -> (z: T)", ON_INEXACT_OR_SIGNED)
    .java("math.Pow")
    .doc("Raises `x` to the power `y`, which can't be a negative integer if `x` is an integer.")
    .run(power)];

fn power(ctx: &mut Ctx<'_>) -> Result<()> {
    let exponents = ctx.input(1);
    if exponents.dtype().is_integer() && !ctx.input(0).is_empty() {
        let negative = by_type!(exponents.dtype(), [signed], T => {
            Ok(exponents.values::<T>()?.iter().position(|&y| y < 0))
        })?;
        if let Some(at) = negative {
            bail!("integers have no negative powers, but element {at} of {exponents} is negative");
        }
    }
    // Variances and GELU's approximation are written with these, and a product is far quicker.
    if exponents.dtype() == DType::F32 {
        match exponents.values::<f32>()? {
            [2.0] => return zip_with(ctx, |x: f32, _| x * x),
            [3.0] => return zip_with(ctx, |x: f32, _| x * x * x),
            _ => {}
        }
    }
    zip!(|x, y|
        floats => x.powf(y),
        signed => by_squaring(x, y as u64),
        C64 => to_single(pow(to_double(x), to_double(y))),
        C128 => pow(x, y),
    )(ctx)
}

fn by_squaring<T: Number>(mut base: T, mut exponent: u64) -> T {
    let mut power = T::ONE;
    while exponent > 0 {
        if exponent & 1 == 1 {
            power = power.times(base);
        }
        (base, exponent) = (base.times(base), exponent >> 1);
    }
    power
}
