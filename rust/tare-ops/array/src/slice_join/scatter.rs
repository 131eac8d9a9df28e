//! Writing slices into a tensor by index.

use tare_ops_kit::*;

use crate::declare::*;
use crate::movement::{
    BadIndices, Combine, Rows, filled, gather_nd_shape, scatter_nd, scatter_rows,
};

const TINDICES: Attr = Attr::dtype("Tindices", INDICES);
const SHORT_INDICES: Types = INDICES.with(DType::I16);

pub const OPS: &[OpDef] = &[
    OpDef::new("ScatterNd(indices: Tindices, updates: T, shape: Tindices) -> (output: T)")
        .attrs(&[T, Attr::dtype("Tindices", SHORT_INDICES), BadIndices::ATTR])
        .java("core.ScatterNd")
        .doc("Adds slices to zeros of `shape`, where the tuples of `indices` lead.")
        .shape(|op| scattered_shape(op, op.value_as_shape(2)?, 0))
        .kernel(|node| {
            let policy = BadIndices::of(node)?;
            kernel(move |ctx| {
                let zeros = ctx.zeros(ctx.input(1).dtype(), shape_input(ctx, 2)?)?;
                scatter_into(ctx, zeros, 0, Combine::Add, policy)
            })
        }),
    tensor_scatter("TensorScatterUpdate(tensor: T, indices: Tindices, updates: T) -> (output: T)")
        .attrs(&[T, Attr::dtype("Tindices", SHORT_INDICES.with(DType::U16)), BadIndices::ATTR])
        .java("core.TensorScatterNdUpdate")
        .doc("Gives its input with other slices where the tuples of `indices` lead.")
        .kernel(|node| combining(node, Combine::Assign)),
    tensor_scatter("TensorScatterAdd(tensor: T, indices: Tindices, updates: T) -> (output: T)")
        .java("core.TensorScatterNdAdd")
        .doc("Gives its input with slices added where the tuples of `indices` lead.")
        .kernel(|node| combining(node, Combine::Add)),
    tensor_scatter("TensorScatterSub(tensor: T, indices: Tindices, updates: T) -> (output: T)")
        .java("core.TensorScatterNdSub")
        .doc("Gives its input with slices subtracted where the tuples of `indices` lead.")
        .kernel(|node| combining(node, Combine::Sub)),
    tensor_scatter("TensorScatterMin(tensor: T, indices: Tindices, updates: T) -> (output: T)")
        .java("core.TensorScatterNdMin")
        .doc("Gives its input, lowered to `updates` where the tuples of `indices` lead.")
        .kernel(|node| combining(node, Combine::Min)),
    tensor_scatter("TensorScatterMax(tensor: T, indices: Tindices, updates: T) -> (output: T)")
        .java("core.TensorScatterNdMax")
        .doc("Gives its input, raised to `updates` where the tuples of `indices` lead.")
        .kernel(|node| combining(node, Combine::Max)),
    OpDef::new("SparseToDense(sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, default_value: T) -> (dense: T)")
        .attrs(&[Attr::bool("validate_indices").or_bool(true), T, TINDICES])
        .java("sparse.SparseToDense")
        .doc("Makes a tensor with the given values at their indices, and a default elsewhere.")
        .shape(|op| op.output(op.value_as_shape(1)?))
        .kernel(|node| {
            let must_be_sorted = node.attr("validate_indices")?;
            kernel(move |ctx| sparse_to_dense(ctx, must_be_sorted))
        }),
];

const fn tensor_scatter(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(&[T, TINDICES, BadIndices::ATTR])
        .shape(|op| scattered_shape(op, op.input(0).clone(), 1))
}

fn combining(node: &Node, how: Combine) -> Result<Box<dyn Kernel>> {
    let policy = BadIndices::of(node)?;
    kernel(move |ctx| {
        let target = ctx.take_input(0);
        scatter_into(ctx, target, 1, how, policy)
    })
}

/// The indices are input `first`, and the updates follow them.
fn scatter_into(
    ctx: &mut Ctx<'_>,
    mut target: Tensor,
    first: usize,
    how: Combine,
    policy: BadIndices,
) -> Result<()> {
    let (indices, updates) = (ctx.input(first), ctx.input(first + 1));
    ensure!(indices.rank() > 1, "indices must have two dimensions or more, but is {indices}");
    scatter_nd(ctx, &mut target, indices, updates, how, policy)?;
    ctx.output(target)
}

fn scattered_shape(op: &mut Inference<'_>, target: StaticShape, first: usize) -> Result<()> {
    op.input(first + 1).merge(&gather_nd_shape(&target, op.input(first))?)?;
    op.output(target)
}

fn sparse_to_dense(ctx: &mut Ctx<'_>, must_be_sorted: bool) -> Result<()> {
    let (indices, values, default) = (ctx.input(0), ctx.input(2), ctx.input(3));
    let shape = shape_input(ctx, 1)?;
    let (count, depth) = match indices.shape()[..] {
        [] => (1, 1),
        [count] => (count, 1),
        [count, depth] => (count, depth),
        _ => bail!("sparse_indices must have at most two dimensions, but is {indices}"),
    };
    ensure!(depth == shape.rank(), "sparse_indices {indices} don't index into shape {shape}");
    ensure!(
        values.rank() == 0 || **values.shape() == [count],
        "sparse_values must be a scalar or a vector of {count}, but is {values}"
    );
    ensure!(default.rank() == 0, "default_value must be a scalar, but is {default}");
    let mut dense = filled(ctx, default, shape)?;
    let places = Rows::of_tuples(ctx, indices, (count, depth), dense.shape(), BadIndices::Refuse)?;
    if must_be_sorted && let Some(at) = places.windows(2).position(|pair| pair[0] >= pair[1]) {
        let fault = if places[at] == places[at + 1] { "repeated" } else { "out of order" };
        bail!("indices[{}] is {fault}; sort the indices, or turn validate_indices off", at + 1);
    }
    scatter_rows(ctx, &mut dense, &places, values, Combine::Assign)?;
    ctx.output(dense)
}
