//! Element-wise arithmetic of a sparse and a dense tensor.

use tare_ops_array::movement::{BadIndices, Combine, Rows, gather_rows, scatter_rows};
use tare_ops_kit::*;

use super::Sparse;
use super::pairwise::Pairwise;
use crate::declare::*;

macro_rules! at_entries {
    ($name:literal, $how:ident) => {
        OpDef::new(concat!(
            $name,
            "(sp_indices: int64, sp_values: T, sp_shape: int64, dense: T) -> (output: T)"
        ))
        .attrs(&[NUMBER])
        .java(concat!("sparse.", $name))
        .shape(|op| op.output([op.input(0).with_rank::<2>()?[0]]))
        .run(|ctx| at_entries(ctx, Pairwise::$how))
    };
}

pub const OPS: &[OpDef] = &[
    at_entries!("SparseDenseCwiseAdd", Add)
        .doc("Adds a dense tensor, which is broadcast, to the entries of a sparse one."),
    at_entries!("SparseDenseCwiseMul", Mul)
        .doc("Multiplies the entries of a sparse tensor by a dense one, which is broadcast."),
    at_entries!("SparseDenseCwiseDiv", Div)
        .doc("Divides the entries of a sparse tensor by a dense one, which is broadcast."),
    OpDef::new(
        "SparseTensorDenseAdd(a_indices: Tindices, a_values: T, a_shape: Tindices, b: T) \
         -> (output: T)",
    )
    .attrs(&[NUMBER, Attr::dtype("Tindices", INDICES)])
    .java("sparse.SparseTensorDenseAdd")
    .doc("Adds a sparse tensor to a dense one of the same shape.")
    .shape(|op| op.output(op.input(3)))
    .run(add_to_dense),
];

fn at_entries(ctx: &mut Ctx<'_>, how: Pairwise) -> Result<()> {
    let (input, dense) = (Sparse::read(ctx, [0, 1, 2])?, ctx.input(3));
    let shape = Shape::from_ints(&input.shape)?;
    ensure!(shape.rank() > 0, "the sparse tensor can't be a scalar");
    let fits = broadcast_shapes(&shape, dense.shape())? == shape;
    ensure!(fits, "the dense tensor {dense} must broadcast to the sparse one's shape {shape}");
    input.check_bounds()?;
    let places = Rows::from_fn(ctx, input.count(), dense.len(), |entry| {
        let axes = input.index(entry as i64)[shape.rank() - dense.rank()..]
            .iter()
            .zip(dense.shape().iter());
        Ok(Some(
            axes.fold(0, |position, (&place, dim)| position * dim + (place as usize).min(dim - 1)),
        ))
    })?;
    let partners = gather_rows(ctx, dense, &places, [input.count()].into())?;
    ctx.output(how.apply(ctx, input.values, partners)?)
}

fn add_to_dense(ctx: &mut Ctx<'_>) -> Result<()> {
    let (input, mut sum) = (Sparse::read(ctx, [0, 1, 2])?, ctx.take_input(3));
    let shape = Shape::from_ints(&input.shape)?;
    ensure!(
        shape == *sum.shape(),
        "the dense tensor {sum} must have the sparse one's shape {shape}"
    );
    let tuples = (input.count(), input.rank());
    let places = Rows::of_tuples(ctx, ctx.input(0), tuples, &shape, BadIndices::Refuse)?;
    scatter_rows(ctx, &mut sum, &places, &input.values, Combine::Add)?;
    ctx.output(sum)
}
