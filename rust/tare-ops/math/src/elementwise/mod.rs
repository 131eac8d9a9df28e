//! The drivers of element-wise ops.
//!
//! An op supplies only a loop over plain slices. Broadcasting, reuse of a dying input, half types
//! and threads are dealt with here, in code that is compiled once. An element's value never depends
//! on how the work was split.

mod binary;
mod dispatch;
mod halves;
mod sweep;
mod walk;

pub use binary::{combine, update};
pub(crate) use dispatch::{for_types, map, zip};
pub use halves::computed_in;
pub use sweep::{Body, sweep};
pub(crate) use walk::Walk;

use bytemuck::{cast_slice, cast_slice_mut};
use tare_ops_kit::cpu::Threads;
use tare_ops_kit::*;

/// The most inputs of an element-wise op.
const MAX_OPERANDS: usize = 3;

/// Where one input of an element-wise loop comes from.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    /// A tensor that broadcasts to the output's shape.
    Tensor(&'a Tensor),
    /// What the output holds now: the work is in place.
    Output,
}

/// Writes an output, given the operands.
type Fill<'a> = &'a dyn Fn(&[Operand<'_>], &mut Tensor, Threads<'_>) -> Result<()>;

/// The elements in one task, for `len` in all. Waking a thread costs more than a few of them.
pub(crate) fn task_len(len: usize) -> usize {
    const TASK: usize = 1 << 15;
    if len <= 2 * TASK { len } else { TASK }
}

/// The shape that all of a node's inputs broadcast to.
#[inline]
pub(crate) fn output_shape(ctx: &Ctx<'_>) -> Result<Shape> {
    let mut shape = ctx.input(0).shape().clone();
    for input in ctx.inputs(1..ctx.input_count()) {
        if input.rank() > 0 && !input.shape().iter().eq(shape.iter()) {
            shape = broadcast_shapes(&shape, input.shape())?;
        }
    }
    Ok(shape)
}

/// Has `fill` compute a node's output from its inputs, in the memory of one that dies here.
#[inline]
pub(crate) fn produce(ctx: &mut Ctx<'_>, dtype: DType, shape: Shape, fill: Fill<'_>) -> Result<()> {
    let (count, len) = (ctx.input_count(), shape.checked_size()?);
    let fits = |input: &Tensor| input.dtype() == dtype && input.len() == len;
    let reused = (0..count).find(|&at| len > 1 && fits(ctx.input(at)) && ctx.can_reuse(at));
    // An earlier input may be the very same slot, and has to stay readable.
    let is_repeated = |at| (0..at).any(|other| std::ptr::eq(ctx.input(other), ctx.input(at)));
    let reused = reused.filter(|&at| !is_repeated(at));
    let mut out = match reused {
        Some(at) => ctx.take_input(at).reshaped(shape)?,
        None => ctx.unfilled(dtype, shape)?,
    };
    let mut operands = [Operand::Output; MAX_OPERANDS];
    for at in (0..count).filter(|&at| Some(at) != reused) {
        operands[at] = Operand::Tensor(ctx.input(at));
    }
    fill(&operands[..count], &mut out, ctx.threads())?;
    ctx.output(out)
}

/// Runs a node whose output, of `dtype`, is `body` of its broadcast inputs. The body sees floats
/// in place of half types.
pub fn apply(ctx: &mut Ctx<'_>, dtype: DType, body: Body<'_>) -> Result<()> {
    let source = ctx.input(0).dtype();
    produce(ctx, dtype, output_shape(ctx)?, &|operands, out, threads| {
        halves::sweep_widened(source, operands, out, threads, body)
    })
}

/// Like [`apply`], for a body that gives `result`s. Floats made of half inputs are rounded back.
fn apply_as(ctx: &mut Ctx<'_>, result: DType, body: Body<'_>) -> Result<()> {
    let source = ctx.input(0).dtype();
    apply(ctx, if computed_in(source) == result { source } else { result }, body)
}

/// A new tensor of `dtype` that is `body` of `x`. The body sees floats in place of half types.
pub fn mapped(ctx: &Ctx<'_>, x: &Tensor, dtype: DType, body: Body<'_>) -> Result<Tensor> {
    let mut out = ctx.unfilled(dtype, x.shape())?;
    halves::sweep_widened(x.dtype(), &[Operand::Tensor(x)], &mut out, ctx.threads(), body)?;
    Ok(out)
}

/// Runs a node that gives `f` of each element of its input.
pub fn map_with<T: Element, U: Element>(
    ctx: &mut Ctx<'_>,
    f: impl Fn(T) -> U + Sync,
) -> Result<()> {
    apply_as(ctx, U::DTYPE, &unary_body(f))
}

/// Runs a node that gives `f` of each pair of elements of its two broadcast inputs.
pub fn zip_with<T: Element, U: Element>(
    ctx: &mut Ctx<'_>,
    f: impl Fn(T, T) -> U + Sync,
) -> Result<()> {
    apply_as(ctx, U::DTYPE, &binary_body(f))
}

/// Runs a node on floats or half types with one of the vector functions.
pub(crate) fn map_vectors(ctx: &mut Ctx<'_>, function: cpu::Unary) -> Result<()> {
    apply_as(ctx, DType::F32, &|x, out| function.apply(cast_slice(x[0]), cast_slice_mut(out)))
}

/// The [`Body`] that applies `f` to each element.
pub fn unary_body<T: Element, U: Element>(
    f: impl Fn(T) -> U + Sync,
) -> impl Fn(&[&[u8]], &mut [u8]) + Sync {
    move |inputs, out| {
        let (x, out): (&[T], &mut [U]) = (cast_slice(inputs[0]), cast_slice_mut(out));
        tuned::<T>(
            #[inline(always)]
            || {
                for at in 0..out.len().min(x.len()) {
                    out[at] = f(x[at]);
                }
            },
        );
    }
}

/// The [`Body`] that applies `f` to each pair of elements.
pub fn binary_body<T: Element, U: Element>(
    f: impl Fn(T, T) -> U + Sync,
) -> impl Fn(&[&[u8]], &mut [u8]) + Sync {
    move |inputs, out| {
        let (x, y): (&[T], &[T]) = (cast_slice(inputs[0]), cast_slice(inputs[1]));
        let out: &mut [U] = cast_slice_mut(out);
        tuned::<T>(
            #[inline(always)]
            || {
                for at in 0..out.len().min(x.len()).min(y.len()) {
                    out[at] = f(x[at], y[at]);
                }
            },
        );
    }
}

/// Runs a loop over `T`s. Only those over floats are worth compiling for each instruction set.
#[inline(always)]
pub(crate) fn tuned<T: Element>(run: impl FnOnce()) {
    if const { matches!(T::DTYPE, DType::F32) } { cpu::vectorized(run) } else { run() }
}
