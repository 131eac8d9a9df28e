//! The cross entropy between labels and the softmax of logits, with its gradient.

use cpu::{Softmax, Unary};
use tare_ops_kit::*;

use super::softmax::along_rows;
use crate::broadcast::broadcast;
use crate::number::Real;

pub const OPS: &[OpDef] = &[
    OpDef::new("SoftmaxCrossEntropyWithLogits(features: T, labels: T) -> (loss: T, backprop: T)")
        .attrs(&[Attr::dtype("T", FLOATS)])
        .java("nn.SoftmaxCrossEntropyWithLogits")
        .doc("Gives each row's cross entropy against a distribution of labels, and its gradient.")
        .shape(dense_shape)
        .run(dense),
    OpDef::new("SparseSoftmaxCrossEntropyWithLogits(features: T, labels: Tlabels) -> (loss: T, backprop: T)")
        .attrs(&[Attr::dtype("T", FLOATS), Attr::dtype("Tlabels", INDICES).or_type(DType::I64)])
        .java("nn.SparseSoftmaxCrossEntropyWithLogits")
        .doc("Gives each row's cross entropy against one label, and its gradient.")
        .shape(sparse_shape)
        .run(sparse),
];

fn dense_shape(op: &mut Inference<'_>) -> Result<()> {
    let (logits, labels) = (op.input(0), op.input(1));
    let merged = StaticShape::of_rank(2).merge(logits).and_then(|matrix| matrix.merge(labels));
    let dims = merged.or_else(|_| broadcast_static(logits, labels))?.with_rank::<2>()?;
    // A dimension of one may yet be stretched to an unknown one.
    let is_open = |shape: &StaticShape, axis: isize| {
        shape.rank().is_none_or(|rank| rank >= axis.unsigned_abs()) && shape.dim(axis).is_none()
    };
    let [rows, classes] = [(dims[0], -2), (dims[1], -1)].map(|(dim, axis)| {
        dim.filter(|&dim| dim != 1 || !(is_open(logits, axis) || is_open(labels, axis)))
    });
    op.output([rows])?;
    op.output([rows, classes])
}

fn sparse_shape(op: &mut Inference<'_>) -> Result<()> {
    let ([rows, classes], [labels]) = (op.input(0).with_rank()?, op.input(1).with_rank()?);
    let rows = StaticShape::merge_dims(rows, labels)?;
    op.output([rows])?;
    op.output([rows, classes])
}

fn dense(ctx: &mut Ctx<'_>) -> Result<()> {
    let (logits, purse) = (ctx.take_input(0), ctx.purse());
    let (labels, dtype) = (widened(ctx.input(1).clone(), purse)?, logits.dtype());
    let shape = broadcast_shapes(logits.shape(), labels.shape())?;
    let [rows, classes] = *shape else {
        bail!("the logits and labels must broadcast to a matrix, but are {logits} and {labels}");
    };
    let labels = broadcast(ctx, labels, &shape)?;
    let mut x = along_rows(ctx, broadcast(ctx, logits, &shape)?, Softmax::Log)?;
    let mut losses = ctx.zeros(x.dtype(), [rows])?;
    if !x.is_empty() {
        by_type!(x.dtype(), [f32, f64], T => {
            let labels = labels.values::<T>()?;
            let rows = x.values::<T>()?.chunks_exact(classes).zip(labels.chunks_exact(classes));
            for (loss, (logs, labels)) in losses.values_mut::<T>()?.iter_mut().zip(rows) {
                *loss = entropy(logs, labels);
            }
            exponentiate(ctx, &mut x)?;
            x.values_mut::<T>()?.iter_mut().zip(labels).for_each(|(x, label)| *x -= label);
            Ok(())
        })?;
    }
    [losses, x].into_iter().try_for_each(|out| ctx.output(narrowed(out, dtype, purse)?))
}

fn entropy<T: Real>(logs: &[T], labels: &[T]) -> T {
    T::rounded(logs.iter().zip(labels).fold(0.0, |sum, (&log, &label)| sum - (log * label).into()))
}

fn sparse(ctx: &mut Ctx<'_>) -> Result<()> {
    let (logits, purse) = (ctx.take_input(0), ctx.purse());
    let (labels, dtype) = (ctx.input(1), logits.dtype());
    let [rows, classes @ (1..)] = **logits.shape() else {
        bail!("the logits must be a matrix with at least one class, but are {logits}");
    };
    ensure!(
        **labels.shape() == [rows],
        "the labels must have shape [{rows}] for {logits}, but are {labels}"
    );
    let labels = indices(labels, purse)?;
    if let Some(row) = labels.iter().position(|label| !(0..classes as i64).contains(label)) {
        bail!("label {} of row {row} is not in [0, {classes})", labels[row]);
    }
    let places = || labels.iter().enumerate().map(|(row, &label)| row * classes + label as usize);
    let mut x = along_rows(ctx, logits, Softmax::Log)?;
    let mut losses = ctx.unfilled(x.dtype(), [rows])?;
    if !x.is_empty() {
        by_type!(x.dtype(), [f32, f64], T => {
            let logs = x.values::<T>()?;
            losses.values_mut::<T>()?.iter_mut().zip(places()).for_each(|(loss, at)| *loss = 0.0 - logs[at]);
            exponentiate(ctx, &mut x)?;
            let gradients = x.values_mut::<T>()?;
            places().for_each(|at| gradients[at] -= 1.0);
            Ok(())
        })?;
    }
    [losses, x].into_iter().try_for_each(|out| ctx.output(narrowed(out, dtype, purse)?))
}

fn exponentiate(ctx: &Ctx<'_>, x: &mut Tensor) -> Result<()> {
    let threads = ctx.threads();
    if x.dtype() == DType::F32 {
        threads.for_each_chunk(x.values_mut()?, TASK_VALUES, |_, x| Unary::Exp.apply_in_place(x));
    } else {
        threads.for_each_chunk(x.values_mut::<f64>()?, TASK_VALUES, |_, x| {
            x.iter_mut().for_each(|x| *x = x.exp());
        });
    }
    Ok(())
}
