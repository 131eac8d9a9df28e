//! Reversing and rotating along axes.

use tare_ops_kit::*;

use crate::declare::*;
use crate::movement::{View, copy_numbers, read};

const VALUES: Attr = Attr::dtype("T", NUMBERS.with(DType::Bool).with(DType::String));

pub const OPS: &[OpDef] = &[
    OpDef::new("Reverse(tensor: T, dims: bool) -> (output: T)")
        .attrs(&[VALUES])
        .doc("Reverses a tensor along the axes for which `dims` is true.")
        .shape(|op| {
            let [rank] = op.input(1).with_rank()?;
            op.output(op.input(0).merge(&ranked(rank))?)
        })
        .run(reverse),
    OpDef::new("ReverseV2(tensor: T, axis: Tidx) -> (output: T)")
        .attrs(&[index_type("Tidx"), VALUES])
        .java("core.Reverse")
        .doc("Reverses a tensor along the listed axes.")
        .shape(|op| {
            op.input(1).with_rank::<1>()?;
            if let (Some(axes), Some(rank)) = (op.ints(1), op.input(0).rank()) {
                distinct_axes(&axes, rank)?;
            }
            same_as_input(op)
        })
        .run(reverse_v2),
    OpDef::new("ReverseSequence(input: T, seq_lengths: Tlen) -> (output: T)")
        .attrs(&[
            Attr::int("seq_dim"),
            Attr::int("batch_dim").or_int(0),
            T,
            Attr::dtype("Tlen", INDICES).or_type(DType::I64),
        ])
        .java("core.ReverseSequence")
        .doc("Reverses the first `seq_lengths[i]` places along `seq_dim` of each batch entry `i`.")
        .shape(reverse_sequence_shape)
        .kernel(|node| {
            let (batch_axis, seq_axis) = (node.attr("batch_dim")?, node.attr("seq_dim")?);
            kernel(move |ctx| reverse_sequence(ctx, batch_axis, seq_axis))
        }),
    OpDef::new("Roll(input: T, shift: Tshift, axis: Taxis) -> (output: T)")
        .attrs(&[T, Attr::dtype("Tshift", INDICES), Attr::dtype("Taxis", INDICES)])
        .java("core.Roll")
        .doc("Shifts elements along axes; those that leave at one end come back at the other.")
        .shape(|op| {
            op.input(0).with_rank_at_least(1)?;
            op.input(1).merge(op.input(2))?;
            same_as_input(op)
        })
        .run(roll),
];

fn distinct_axes(axes: &[i64], rank: usize) -> Result<Shape> {
    let mut distinct = Shape::SCALAR;
    for &axis in axes {
        let axis = axis_index(axis, rank)?;
        ensure!(!distinct.contains(&axis), "axis {axis} is listed more than once in {axes:?}");
        distinct.push(axis);
    }
    Ok(distinct)
}

fn reversed(ctx: &Ctx<'_>, axes: &[usize]) -> Result<Tensor> {
    let tensor = ctx.input(0);
    let view = axes.iter().copied().fold(View::whole(tensor.shape()), View::reversed);
    read(ctx, tensor, &view, tensor.shape().clone())
}

fn reverse(ctx: &mut Ctx<'_>) -> Result<()> {
    let (tensor, dims) = (ctx.input(0), ctx.input(1));
    ensure!(
        **dims.shape() == [tensor.rank()] || (tensor.rank() == 0 && dims.rank() == 1),
        "dims {dims} must have a value for each axis of {tensor}"
    );
    let flags = dims.values::<Bool>()?;
    let axes: Shape = (0..tensor.rank()).filter(|&axis| flags[axis].get()).collect();
    ctx.output(reversed(ctx, &axes)?)
}

fn reverse_v2(ctx: &mut Ctx<'_>) -> Result<()> {
    let tensor = ctx.input(0);
    // TensorFlow doesn't look at the axes when there is nothing to reverse.
    if tensor.rank() == 0 || tensor.is_empty() {
        return ctx.output(tensor.clone());
    }
    let axes = distinct_axes(&vector_ints(ctx.input(1), "axis")?, tensor.rank())?;
    ctx.output(reversed(ctx, &axes)?)
}

fn check_sequence_axes(batch_axis: usize, seq_axis: usize, rank: usize) -> Result<()> {
    ensure!(
        batch_axis != seq_axis && batch_axis.max(seq_axis) < rank,
        "batch_dim {batch_axis} and seq_dim {seq_axis} must be two axes of a tensor of rank {rank}"
    );
    Ok(())
}

fn reverse_sequence(ctx: &mut Ctx<'_>, batch_axis: usize, seq_axis: usize) -> Result<()> {
    let (input, lengths) = (ctx.input(0), ctx.input(1));
    check_sequence_axes(batch_axis, seq_axis, input.rank())?;
    let (batch, steps) = (input.shape()[batch_axis], input.shape()[seq_axis]);
    ensure!(
        **lengths.shape() == [batch],
        "seq_lengths must be a vector of {batch}, but is {lengths}"
    );
    let lengths = indices(lengths, ctx.purse())?;
    if let Some(at) = lengths.iter().position(|len| !(0..=steps as i64).contains(len)) {
        bail!("seq_lengths[{at}] = {} is not in [0, {steps}]", lengths[at]);
    }
    let result = rearrange(&[input], ctx.purse(), |input| {
        let mut result = ctx.unfilled(input[0].dtype(), input[0].shape())?;
        let whole = View::whole(result.shape());
        for (entry, len) in lengths.iter().map(|&len| len as usize).enumerate() {
            let sequence = whole.clone().narrowed(batch_axis, entry, 1);
            let head = sequence.clone().narrowed(seq_axis, 0, len);
            copy_numbers(ctx, input[0], &head.clone().reversed(seq_axis), &mut result, &head)?;
            let tail = sequence.narrowed(seq_axis, len, steps - len);
            copy_numbers(ctx, input[0], &tail, &mut result, &tail)?;
        }
        Ok(result)
    })?;
    ctx.output(result)
}

fn reverse_sequence_shape(op: &mut Inference<'_>) -> Result<()> {
    let [batch] = op.input(1).with_rank()?;
    let Some(dims) = op.input(0).dims() else { return Ok(()) };
    let batch_axis = op.node.attr("batch_dim")?;
    check_sequence_axes(batch_axis, op.node.attr("seq_dim")?, dims.len())?;
    op.output(with_dim(op.input(0), batch_axis, StaticShape::merge_dims(dims[batch_axis], batch)?))
}

fn roll(ctx: &mut Ctx<'_>) -> Result<()> {
    let (input, shift, axis) = (ctx.input(0), ctx.input(1), ctx.input(2));
    ensure!(input.rank() > 0, "input must have at least one dimension, but is {input}");
    ensure!(
        shift.rank() <= 1 && shift.shape() == axis.shape(),
        "shift and axis must be scalars, or vectors of one length, but are {shift} and {axis}"
    );
    let dims = input.shape();
    let mut shifts: Shape = dims.iter().map(|_| 0).collect();
    for (shift, axis) in ints(shift)?.into_iter().zip(ints(axis)?) {
        let axis = axis_index(axis, dims.rank())?;
        let dim = dims[axis].max(1);
        shifts[axis] = (shifts[axis] + shift.rem_euclid(dim as i64) as usize) % dim;
    }
    let result = rearrange(&[input], ctx.purse(), |input| {
        let mut shifted = shifts.iter().enumerate().filter(|(_, shift)| **shift > 0);
        shifted.try_fold(input[0].clone(), |source, (axis, &shift)| {
            let mut rolled = ctx.unfilled(source.dtype(), dims)?;
            let part = |first, len| View::around(dims, axis).narrowed(1, first, len);
            let rest = dims[axis] - shift;
            copy_numbers(ctx, &source, &part(rest, shift), &mut rolled, &part(0, shift))?;
            copy_numbers(ctx, &source, &part(0, rest), &mut rolled, &part(shift, rest))?;
            Ok(rolled)
        })
    })?;
    ctx.output(result)
}
