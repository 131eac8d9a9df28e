//! Arithmetic on two broadcast tensors.

pub mod basic;
pub mod division;
pub mod guarded;
pub mod power;

use tare_ops_kit::*;

use crate::elementwise::{combine, output_shape, produce};

fn run_binary(ctx: &mut Ctx<'_>, op: cpu::Binary) -> Result<()> {
    produce(ctx, ctx.input(0).dtype(), output_shape(ctx)?, &|operands, out, threads| {
        combine(op, [operands[0], operands[1]], out, threads)
    })
}
