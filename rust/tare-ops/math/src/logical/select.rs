//! Choosing each element from one of two tensors.

use bytemuck::{cast_slice, cast_slice_mut};
use tare_ops_kit::cpu::Threads;
use tare_ops_kit::*;

use crate::declare::*;
use crate::elementwise::{Operand, output_shape, produce, sweep};

const ON_ANY: &[Attr] = &[Attr::dtype("T", ANY)];

pub const OPS: &[OpDef] = &[
    OpDef::new("Select(condition: bool, t: T, e: T) -> (output: T)")
        .attrs(ON_ANY)
        .doc("Gives `t` where the condition holds and `e` elsewhere: whole, by row or by element.")
        .shape(select_shape)
        .run(select),
    binary("SelectV2(condition: bool, t: T, e: T) -> (output: T)", ON_ANY)
        .java("core.Select")
        .doc("Gives `t` where the condition holds and `e` elsewhere, and broadcasts all three.")
        .run(|ctx| choose(ctx, output_shape(ctx)?, None)),
];

fn select(ctx: &mut Ctx<'_>) -> Result<()> {
    ensure_same_shapes(ctx, 1..3)?;
    let (condition, shape) = (ctx.input(0), ctx.input(1).shape().clone());
    if condition.rank() == 0 || *condition.shape() == shape {
        return choose(ctx, shape, None);
    }
    ensure!(
        condition.rank() == 1 && shape.first() == Some(&condition.len()),
        "{condition} must be a scalar, or have a value for each row or each element of {shape}"
    );
    let mut column = shape.clone();
    column[1..].fill(1);
    let column = condition.clone().reshaped(column)?;
    choose(ctx, shape, Some(&column))
}

/// Gives an output of that shape. A `column` is the condition, reshaped so that it broadcasts.
fn choose(ctx: &mut Ctx<'_>, shape: Shape, column: Option<&Tensor>) -> Result<()> {
    if let [condition] = ctx.input(0).values::<Bool>()? {
        let chosen = if condition.get() { 1 } else { 2 };
        if *ctx.input(chosen).shape() == shape {
            return forward(ctx, chosen);
        }
    }
    let dtype = ctx.input(1).dtype();
    if dtype != DType::String {
        return produce(ctx, dtype, shape, &|operands, out, threads| {
            let condition = column.map_or(operands[0], Operand::Tensor);
            blend([condition, operands[1], operands[2]], out, threads)
        });
    }
    let out = rearrange(&[ctx.input(1), ctx.input(2)], ctx.purse(), |sources| {
        let mut out = ctx.unfilled(sources[0].dtype(), shape)?;
        let operands = [column.unwrap_or(ctx.input(0)), sources[0], sources[1]];
        blend(operands.map(Operand::Tensor), &mut out, ctx.threads())?;
        // A stopped sweep leaves numbers that stand for no string.
        ctx.cancel().check().map(|()| out)
    })?;
    ctx.output(out)
}

fn blend(operands: [Operand<'_>; 3], out: &mut Tensor, threads: Threads<'_>) -> Result<()> {
    by_width!(out.dtype(), W => sweep(&operands, out, threads, &blend_words::<W>))
}

fn blend_words<W: Pod>(inputs: &[&[u8]], out: &mut [u8]) {
    let choices = cast_slice::<u8, W>(inputs[1]).iter().zip(cast_slice::<u8, W>(inputs[2]));
    let out: &mut [W] = cast_slice_mut(out);
    cpu::vectorized(
        #[inline(always)]
        || {
            for ((out, &condition), (&t, &e)) in out.iter_mut().zip(inputs[0]).zip(choices) {
                *out = if condition != 0 { t } else { e };
            }
        },
    );
}

fn select_shape(op: &mut Inference<'_>) -> Result<()> {
    let (condition, shape) = (op.input(0), op.input(1).merge(op.input(2))?);
    match (condition.dims(), shape.dims()) {
        (None | Some([]), _) | (_, None) => op.output(shape),
        (Some(&[rows]), Some(&[first, ..])) => {
            StaticShape::merge_dims(rows, first)?;
            op.output(shape)
        }
        _ => op.output(shape.merge(condition)?),
    }
}
