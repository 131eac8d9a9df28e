//! The commonest arithmetic, on any type of number. Floats go straight to the vector kernels.

use tare_ops_kit::cpu::{Binary, Threads};
use tare_ops_kit::*;

use super::halves::sweep_widened;
use super::walk::Block;
use super::{Operand, Walk, binary_body, for_types, task_len};
use crate::Number;

/// `target = target ∘ other`, in place. `target` must be unique, and `other` broadcast to it.
pub fn update(op: Binary, target: &mut Tensor, other: &Tensor, threads: Threads<'_>) -> Result<()> {
    combine(op, [Operand::Output, Operand::Tensor(other)], target, threads)
}

/// `out = a ∘ b`. The operands must have `out`'s dtype, and broadcast to its shape.
pub fn combine(
    op: Binary,
    operands: [Operand<'_>; 2],
    out: &mut Tensor,
    threads: Threads<'_>,
) -> Result<()> {
    for operand in operands {
        let Operand::Tensor(tensor) = operand else { continue };
        let mut dims = tensor.shape().iter().rev().zip(out.shape().iter().rev());
        let fits = tensor.rank() <= out.rank() && dims.all(|(&dim, &to)| dim == 1 || dim == to);
        ensure!(fits && tensor.dtype() == out.dtype(), "{tensor} can't be broadcast to {out}");
    }
    if out.dtype() == DType::F32 {
        return combine_floats(op, operands, out, threads);
    }
    for_types!(out.dtype(), integers floats complex => combine_as::<T>(op, &operands, out, threads))
}

fn combine_as<T: Number>(
    op: Binary,
    operands: &[Operand<'_>],
    out: &mut Tensor,
    threads: Threads<'_>,
) -> Result<()> {
    let body: super::Body<'_> = match op {
        Binary::Add => &binary_body(T::plus),
        Binary::Sub => &binary_body(T::minus),
        Binary::Mul => &binary_body(T::times),
        Binary::Div => &binary_body(T::over),
        Binary::Maximum => &binary_body(T::greater),
        Binary::Minimum => &binary_body(T::lesser),
        Binary::SquaredDifference => {
            &binary_body(|x: T, y: T| x.minus(y).conjugate().times(x.minus(y)))
        }
    };
    sweep_widened(out.dtype(), operands, out, threads, body)
}

fn combine_floats(
    op: Binary,
    [a, b]: [Operand<'_>; 2],
    out: &mut Tensor,
    threads: Threads<'_>,
) -> Result<()> {
    let len = out.len();
    if len == 0 {
        return Ok(());
    }
    let (x, y) = (floats(a)?, floats(b)?);
    if task_len(len) == len
        && let (Some(x), Some(y)) = (flat(x, len), flat(y, len))
    {
        op.apply(x, y, out.values_mut()?, len);
        return Ok(());
    }
    let walk = Walk::new(out.shape(), [dims(a, out), dims(b, out)]);
    threads.for_each_chunk(out.values_mut()?, task_len(len), |start, chunk| {
        let mut done = 0;
        for block in walk.blocks(start..start + chunk.len()) {
            let out = &mut chunk[done..][..block.rows * block.columns];
            op.apply(part(x, 0, &walk, &block), part(y, 1, &walk, &block), out, block.columns);
            done += out.len();
        }
    });
    Ok(())
}

/// An operand's values, unless it is the output.
fn floats(operand: Operand<'_>) -> Result<Option<&[f32]>> {
    match operand {
        Operand::Tensor(tensor) => tensor.values().map(Some),
        Operand::Output => Ok(None),
    }
}

fn dims<'a>(operand: Operand<'a>, out: &'a Tensor) -> &'a [usize] {
    match operand {
        Operand::Tensor(tensor) => tensor.shape(),
        Operand::Output => out.shape(),
    }
}

/// An operand for which shapes don't matter.
fn flat(values: Option<&[f32]>, len: usize) -> Option<cpu::Operand<'_>> {
    match values {
        None => Some(cpu::Operand::Output),
        Some(&[value]) => Some(cpu::Operand::Scalar(value)),
        Some(values) => (values.len() == len).then_some(cpu::Operand::Full(values)),
    }
}

fn part<'a>(
    values: Option<&'a [f32]>,
    operand: usize,
    walk: &Walk<2>,
    block: &Block<2>,
) -> cpu::Operand<'a> {
    let Some(values) = values else { return cpu::Operand::Output };
    let values = &values[block.offsets[operand]..];
    match walk.varies(operand) {
        (true, true) => cpu::Operand::Full(&values[..block.rows * block.columns]),
        (false, true) => cpu::Operand::Row(&values[..block.columns]),
        (true, false) => cpu::Operand::Column(&values[..block.rows]),
        (false, false) => cpu::Operand::Scalar(values[0]),
    }
}
