//! Ops on the groups of entries that agree on some axes. Absent elements take no part.

use tare_ops_array::movement::{Combine, Rows, scatter_rows};
use tare_ops_kit::*;
use tare_ops_math::Reducer;

use super::Sparse;
use crate::declare::*;
use crate::segment::Fold;

const KEEP_DIMS: Attr = Attr::bool("keep_dims").or_bool(false);

macro_rules! reduction {
    ($name:literal -> $outputs:literal, $reducer:ident, $finish:ident) => {
        OpDef::new(concat!(
            $name,
            "(input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32) -> ",
            $outputs
        ))
        .java(concat!("sparse.", $name))
        .kernel(|node| reduction(node, Reducer::$reducer, $finish))
    };
    ($name:literal, $reducer:ident, dense) => {
        reduction!($name -> "(output: T)", $reducer, into_dense).shape(dense_shape)
    };
    ($name:literal, $reducer:ident, sparse) => {
        reduction!(
            $name -> "(output_indices: int64, output_values: T, output_shape: int64)",
            $reducer,
            into_sparse
        )
    };
}

pub const OPS: &[OpDef] = &[
    reduction!("SparseReduceSum", Sum, dense)
        .attrs(&[KEEP_DIMS, NUMBER])
        .doc("Adds up a sparse tensor along axes, into a dense one."),
    reduction!("SparseReduceSumSparse", Sum, sparse)
        .attrs(&[KEEP_DIMS, NUMBER])
        .doc("Adds up a sparse tensor along axes, into a sparse one."),
    reduction!("SparseReduceMax", Max, dense).attrs(&[KEEP_DIMS, REAL]).doc(
        "Gives the greatest entry of a sparse tensor along axes, or zero where there is none.",
    ),
    reduction!("SparseReduceMaxSparse", Max, sparse)
        .attrs(&[KEEP_DIMS, REAL])
        .doc("Gives the greatest entry of a sparse tensor along axes, as a sparse tensor."),
    OpDef::new("SparseSoftmax(sp_indices: int64, sp_values: T, sp_shape: int64) -> (output: T)")
        .attrs(&[Attr::dtype("T", FLOATS.without(DType::BF16))])
        .java("sparse.SparseSoftmax")
        .doc("Computes the softmax of the entries along the last axis, in row-major order.")
        .shape(|op| {
            let ([_, _], [_]) = (op.input(0).with_rank()?, op.input(2).with_rank()?);
            op.output(op.input(1).with_rank::<1>()?)
        })
        .run(softmax),
];

/// For each axis of the result, the input's axis, or none for a reduced one that is kept.
fn result_axes(rank: usize, reduced: &[i64], keep_dims: bool) -> Result<Vec<Option<usize>>> {
    let mut axes: Vec<_> = (0..rank).map(Some).collect();
    for &axis in reduced {
        axes[axis_index(axis, rank)?] = None;
    }
    axes.retain(|axis| keep_dims || axis.is_some());
    Ok(axes)
}

fn reduction(
    node: &Node,
    reducer: Reducer,
    finish: fn(&mut Ctx<'_>, Sparse) -> Result<()>,
) -> Result<Box<dyn Kernel>> {
    let keep_dims = node.attr("keep_dims")?;
    kernel(move |ctx| {
        let (input, axes) = (Sparse::read(ctx, [0, 1, 2])?, ctx.input(3));
        ensure!(axes.rank() <= 1, "reduction_axes must be a scalar or a vector, but is {axes}");
        let axes = result_axes(input.rank(), &ints(axes)?, keep_dims)?;
        finish(ctx, reduce(ctx, &input, &axes, reducer)?)
    })
}

fn reduce(
    ctx: &Ctx<'_>,
    input: &Sparse,
    axes: &[Option<usize>],
    reducer: Reducer,
) -> Result<Sparse> {
    let mut indices = ctx.scratch::<i64>(input.count().saturating_mul(axes.len()))?;
    for (projected, index) in indices.chunks_mut(axes.len().max(1)).zip(input.entries()) {
        projected
            .iter_mut()
            .zip(axes)
            .for_each(|(place, axis)| *place = axis.map_or(0, |at| index[at]));
    }
    let shape = axes.iter().map(|axis| axis.map_or(1, |at| input.shape[at])).collect();
    let projected = Sparse { indices, values: input.values.clone(), shape };
    let order = projected.order(ctx)?;
    let (mut groups, mut firsts) =
        (ctx.scratch::<i64>(order.len())?, ChargedVec::new(ctx.purse(), "groups"));
    for (group, &entry) in groups.iter_mut().zip(order.iter()) {
        if firsts.last().is_none_or(|&first| projected.index(first) != projected.index(entry)) {
            firsts.push(entry)?;
        }
        *group = firsts.len() as i64 - 1;
    }
    let fold = Fold { rows: Some(&order), ..Fold::new(reducer, &groups) };
    let values = fold.run(ctx, &input.values, [firsts.len()].into())?;
    Ok(Sparse {
        indices: tare_ops_kit::indices(&projected.indices_of(ctx, &firsts)?, ctx.purse())?,
        values: narrowed(values, input.values.dtype(), ctx.purse())?,
        shape: projected.shape,
    })
}

fn into_sparse(ctx: &mut Ctx<'_>, result: Sparse) -> Result<()> {
    let indices = ctx.tensor([result.count(), result.rank()], &result.indices)?;
    give(ctx, [indices, result.values, vector_of(ctx, DType::I64, &result.shape)?])
}

fn into_dense(ctx: &mut Ctx<'_>, result: Sparse) -> Result<()> {
    let mut dense = ctx.zeros(result.values.dtype(), Shape::from_ints(&result.shape)?)?;
    // The code is TensorFlow's for this mistake.
    result.check_bounds().map_err(|error| error!(Internal, "in the result, {error}"))?;
    let places = Rows::from_fn(ctx, result.count(), dense.len(), |entry| {
        let axes = result.index(entry as i64).iter().zip(&result.shape);
        Ok(Some(axes.fold(0, |position, (place, dim)| position * dim + place) as usize))
    })?;
    scatter_rows(ctx, &mut dense, &places, &result.values, Combine::Assign)?;
    ctx.output(dense)
}

fn dense_shape(op: &mut Inference<'_>) -> Result<()> {
    let (Some(shape), Some(axes)) = (op.ints(2), op.ints(3)) else { return Ok(()) };
    let axes = result_axes(shape.len(), &axes, op.node.attr("keep_dims")?)?;
    op.output(StaticShape::of(
        axes.iter().map(|axis| axis.map_or(1, |at| shape[at]).try_into().ok()),
    ))
}

fn softmax(ctx: &mut Ctx<'_>) -> Result<()> {
    let input = Sparse::read(ctx, [0, 1, 2])?;
    ensure!(
        input.rank() >= 2,
        "the input must have rank 2 or more, but has shape {:?}",
        input.shape
    );
    let order = input.order(ctx)?;
    let mut values = widened(picked(ctx, &input.values, &order)?, ctx.purse())?;
    let row = |entry| &input.index(entry)[..input.rank() - 1];
    let mut lens = order.chunk_by(|&a, &b| row(a) == row(b)).map(<[i64]>::len);
    by_type!(values.dtype(), [f32, f64], T => values.values_mut::<T>().map(|all| normalize(all, &mut lens)))?;
    ctx.output(narrowed(values, input.values.dtype(), ctx.purse())?)
}

fn normalize<T: num_traits::Float>(mut values: &mut [T], lens: &mut dyn Iterator<Item = usize>) {
    for len in lens {
        let row;
        (row, values) = values.split_at_mut(len);
        let greatest = row.iter().copied().fold(T::neg_infinity(), T::max);
        row.iter_mut().for_each(|x| *x = (*x - greatest).exp());
        let sum = row.iter().fold(T::zero(), |sum, &x| sum + x);
        row.iter_mut().for_each(|x| *x = *x / sum);
    }
}
