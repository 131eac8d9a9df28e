//! Functions of one number.

pub mod activation;
pub mod complex;
pub mod complex_functions;
pub mod exponential;
pub mod rounding;
pub mod sign;
pub mod special;
pub mod trigonometry;

use tare_ops_kit::*;

use crate::elementwise::{computed_in, map_vectors, map_with};
use crate::number::{to_double, to_single};

/// A function's code for each type. A call costs little next to these functions, so they share
/// their loops.
struct Function {
    single: Single,
    double: fn(f64) -> f64,
    complex: fn(C128) -> C128,
}

enum Single {
    Vector(cpu::Unary),
    Scalar(fn(f32) -> f32),
}

impl Function {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        match (computed_in(ctx.input(0).dtype()), &self.single) {
            (DType::F32, Single::Vector(function)) => map_vectors(ctx, *function),
            (DType::F32, Single::Scalar(function)) => map_with(ctx, function),
            (DType::F64, _) => map_with(ctx, self.double),
            (DType::C64, _) => map_with(ctx, |z| to_single((self.complex)(to_double(z)))),
            _ => map_with(ctx, self.complex),
        }
    }
}

fn scalar(
    ctx: &mut Ctx<'_>,
    single: fn(f32) -> f32,
    double: fn(f64) -> f64,
    complex: fn(C128) -> C128,
) -> Result<()> {
    Function { single: Single::Scalar(single), double, complex }.run(ctx)
}

fn vector(
    ctx: &mut Ctx<'_>,
    single: cpu::Unary,
    double: fn(f64) -> f64,
    complex: fn(C128) -> C128,
) -> Result<()> {
    Function { single: Single::Vector(single), double, complex }.run(ctx)
}

/// Runs a real function in double precision, whatever the type.
fn in_double(ctx: &mut Ctx<'_>, function: fn(f64) -> f64) -> Result<()> {
    match ctx.input(0).dtype() {
        DType::F64 => map_with(ctx, function),
        _ => map_with(ctx, |x: f32| function(x.into()) as f32),
    }
}
