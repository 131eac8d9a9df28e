//! Quotients and remainders, rounded each way. An integer divisor of zero is an error.

use tare_ops_kit::*;

use super::run_binary;
use crate::Number;
use crate::declare::*;
use crate::elementwise::{zip, zip_with};

const ON_FLOATS_OR_INDICES: &[Attr] = &[Attr::dtype("T", FLOATS.and(INDICES))];

pub const OPS: &[OpDef] = &[
    binary("Div(x: T, y: T) -> (z: T)", ON_NUMBERS)
        .java("math.Div")
        .doc("Computes `x / y`. Integers round towards zero.")
        .run(divide),
    binary("RealDiv(x: T, y: T) -> (z: T)", ON_NUMBERS)
        .java("math.RealDiv")
        .doc("Computes `x / y`.")
        .run(divide),
    binary("TruncateDiv(x: T, y: T) -> (z: T)", ON_NUMBERS)
        .java("math.TruncateDiv")
        .doc("Computes `x / y`, rounded towards zero.")
        .run(truncate_div),
    binary("FloorDiv(x: T, y: T) -> (z: T)", ON_NUMBERS)
        .java("math.FloorDiv")
        .doc("Computes `x / y`, rounded down.")
        .run(floor_div),
    binary("Mod(x: T, y: T) -> (z: T)", ON_FLOATS_OR_INDICES)
        .java("math.Mod")
        .doc("Gives the remainder of `x / y` that has the sign of `x`.")
        .run(|ctx| truncate_mod(ctx, Code::InvalidArgument)),
    binary("TruncateMod(x: T, y: T) -> (z: T)", ON_FLOATS_OR_INDICES)
        .java("math.TruncateMod")
        .doc("Gives the remainder of `x / y` that has the sign of `x`.")
        .run(|ctx| truncate_mod(ctx, Code::Internal)),
    binary("FloorMod(x: T, y: T) -> (z: T)", ON_REALS)
        .java("math.FloorMod")
        .doc("Gives the remainder of `x / y` that has the sign of `y`.")
        .run(floor_mod),
];

/// Refuses an integer zero, with the code that TensorFlow gives for the op.
fn check_divisor(ctx: &Ctx<'_>, code: Code) -> Result<()> {
    let divisor = ctx.input(1);
    if !divisor.dtype().is_integer() || ctx.input(0).is_empty() {
        return Ok(());
    }
    let zero = by_type!(divisor.dtype(), [integers], T => {
        Ok(divisor.values::<T>()?.iter().position(|&y| y == 0))
    })?;
    zero.map_or(Ok(()), |at| {
        Err(Error::new(code, format!("integer division by zero, at element {at} of {divisor}")))
    })
}

fn divide(ctx: &mut Ctx<'_>) -> Result<()> {
    check_divisor(ctx, Code::InvalidArgument)?;
    run_binary(ctx, cpu::Binary::Div)
}

/// Rounds the quotient of half types to its own type first, which may reach the next integer.
fn divide_halves(ctx: &mut Ctx<'_>, round: fn(f32) -> f32) -> Result<()> {
    let narrow: fn(f32) -> f32 = match ctx.input(0).dtype() {
        DType::F16 => |quotient| f16::from_f32(quotient).to_f32(),
        _ => |quotient| bf16::from_f32(quotient).to_f32(),
    };
    zip_with(ctx, |x: f32, y: f32| round(narrow(x / y)))
}

fn truncate_div(ctx: &mut Ctx<'_>) -> Result<()> {
    check_divisor(ctx, Code::Internal)?;
    match ctx.input(0).dtype() {
        DType::F16 | DType::BF16 => divide_halves(ctx, f32::trunc),
        dtype if dtype.is_integer() => run_binary(ctx, cpu::Binary::Div),
        _ => zip!(|x, y| floats => (x / y).trunc())(ctx),
    }
}

fn floor_div(ctx: &mut Ctx<'_>) -> Result<()> {
    check_divisor(ctx, Code::InvalidArgument)?;
    match ctx.input(0).dtype() {
        DType::F16 | DType::BF16 => divide_halves(ctx, f32::floor),
        _ => zip!(|x, y|
            floats => (x / y).floor(),
            signed => x.over(y).minus(overshoots(remainder(x, y), y).into()),
            unsigned => x.over(y),
        )(ctx),
    }
}

fn truncate_mod(ctx: &mut Ctx<'_>, if_zero: Code) -> Result<()> {
    check_divisor(ctx, if_zero)?;
    zip!(|x, y| floats => x % y, i32 i64 => remainder(x, y))(ctx)
}

fn floor_mod(ctx: &mut Ctx<'_>) -> Result<()> {
    check_divisor(ctx, Code::InvalidArgument)?;
    zip!(|x, y|
        floats => floored(x % y, y),
        signed => floored(remainder(x, y), y),
        unsigned => remainder(x, y),
    )(ctx)
}

fn remainder<T: Number>(x: T, y: T) -> T {
    x.minus(x.over(y).times(y))
}

/// Whether the truncated quotient that left this remainder is above the true one.
fn overshoots<T: Number + PartialOrd>(remainder: T, divisor: T) -> bool {
    remainder != T::ZERO && (remainder < T::ZERO) != (divisor < T::ZERO)
}

fn floored<T: Number + PartialOrd>(remainder: T, divisor: T) -> T {
    if overshoots(remainder, divisor) { remainder.plus(divisor) } else { remainder }
}
