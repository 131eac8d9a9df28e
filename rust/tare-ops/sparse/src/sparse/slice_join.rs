//! Sorting, cutting and joining sparse tensors.

use tare_ops_array::movement::concat;
use tare_ops_kit::*;

use super::Sparse;
use crate::declare::*;

pub const OPS: &[OpDef] = &[
    OpDef::new(
        "SparseReorder(input_indices: int64, input_values: T, input_shape: int64) \
         -> (output_indices: int64, output_values: T)",
    )
    .attrs(&[T])
    .java("sparse.SparseReorder")
    .doc("Sorts a sparse tensor's entries into row-major order.")
    .shape(|op| {
        op.output(op.input(0).with_rank::<2>()?)?;
        op.output(op.input(1).with_rank::<1>()?)?;
        op.input(2).with_rank::<1>().map(drop)
    })
    .run(|ctx| {
        let input = Sparse::read(ctx, [0, 1, 2])?;
        let [indices, values, _] = input.select(ctx, &input.order(ctx)?)?;
        give(ctx, [indices, values])
    }),
    OpDef::new(
        "SparseConcat(indices: N * int64, values: N * T, shapes: N * int64) \
         -> (output_indices: int64, output_values: T, output_shape: int64)",
    )
    .attrs(&[Attr::int("concat_dim"), Attr::int("N").min(2), T])
    .java("sparse.SparseConcat")
    .doc("Joins sparse tensors along an axis.")
    .shape(join_shape)
    .kernel(|node| {
        let axis = node.attr("concat_dim")?;
        kernel(move |ctx| join(ctx, axis))
    }),
    OpDef::new(
        "SparseSlice(indices: int64, values: T, shape: int64, start: int64, size: int64) \
         -> (output_indices: int64, output_values: T, output_shape: int64)",
    )
    .attrs(&[T])
    .java("sparse.SparseSlice")
    .doc("Gives the part of a sparse tensor that lies in a box.")
    .shape(|op| parts_shape(op, 2))
    .run(slice),
    OpDef::new(
        "SparseSplit(split_dim: int64, indices: int64, values: T, shape: int64) \
         -> (output_indices: num_split * int64, output_values: num_split * T, \
         output_shape: num_split * int64)",
    )
    .attrs(&[Attr::int("num_split").min(1), T])
    .java("sparse.SparseSplit")
    .doc("Cuts a sparse tensor into even parts along an axis; the first ones take the remainder.")
    .shape(|op| parts_shape(op, 3))
    .run(split),
];

fn join(ctx: &mut Ctx<'_>, axis: i64) -> Result<()> {
    let count = ctx.input_count() / 3;
    let read = |part| Sparse::read(ctx, [part, count + part, 2 * count + part]);
    let mut shape = read(0)?.shape;
    let axis = axis_index(axis, shape.len())?;
    shape[axis] = 0;
    let values = concat(ctx, &ctx.inputs(count..2 * count).collect::<SmallVec<[_; 8]>>(), 0)?;
    let mut indices = ctx.scratch::<i64>(values.len().saturating_mul(shape.len()))?;
    let mut rows = indices.chunks_mut(shape.len());
    for at in 0..count {
        let (part, offset) = (read(at)?, shape[axis]);
        let agrees = |other| other == axis || part.shape[other] == shape[other];
        ensure!(
            part.rank() == shape.len() && (0..shape.len()).all(agrees),
            "shape {at}, {:?}, must equal those before it, {shape:?}, but for axis {axis}",
            part.shape
        );
        for (index, row) in part.entries().zip(&mut rows) {
            row.copy_from_slice(index);
            row[axis] = row[axis].wrapping_add(offset);
        }
        let end = offset.checked_add(part.shape[axis]);
        shape[axis] = end.ok_or_else(|| error!("axis {axis} of the result would be too long"))?;
    }
    let joined = Sparse { indices, values, shape };
    give(ctx, joined.select(ctx, &joined.order(ctx)?)?)
}

fn join_shape(op: &mut Inference<'_>) -> Result<()> {
    let parts = op.input_count() / 3;
    let (mut total, mut width, mut rank) = (Some(0_usize), None, None);
    for part in 0..parts {
        let ([rows, columns], [values]) =
            (op.input(part).with_rank()?, op.input(parts + part).with_rank()?);
        let count = StaticShape::merge_dims(rows, values)?;
        total = total.zip(count).and_then(|(total, count)| total.checked_add(count));
        width = StaticShape::merge_dims(width, columns)?;
        rank = StaticShape::merge_dims(rank, op.input(2 * parts + part).with_rank::<1>()?[0])?;
    }
    op.output([total, width])?;
    op.output([total])?;
    op.output([rank])
}

/// The sparse tensor of `shape` that those entries make, whose indices count from `corner`.
fn part(
    ctx: &Ctx<'_>,
    input: &Sparse,
    entries: &[i64],
    corner: &[i64],
    shape: &[i64],
) -> Result<[Tensor; 3]> {
    let [mut indices, values, _] = input.select(ctx, entries)?;
    for (place, start) in indices.values_mut::<i64>()?.iter_mut().zip(corner.iter().cycle()) {
        *place -= start;
    }
    Ok([indices, values, vector_of(ctx, DType::I64, shape)?])
}

fn slice(ctx: &mut Ctx<'_>) -> Result<()> {
    let input = Sparse::read(ctx, [0, 1, 2])?;
    let (corner, sizes) = (vector(ctx, 3, "start")?, vector(ctx, 4, "size")?);
    let (rank, starts) = (input.rank(), corner.len());
    ensure!(
        starts == rank && sizes.len() == rank,
        "start and size must have length {rank}, not {starts} and {}",
        sizes.len()
    );
    Shape::from_ints(&sizes)?;
    let left = |axis: usize| input.shape[axis].saturating_sub(corner[axis]).clamp(0, sizes[axis]);
    let shape: Ints = (0..rank).map(left).collect();
    let mut inside = ChargedVec::new(ctx.purse(), "entries");
    for (index, entry) in input.entries().zip(0..) {
        let offset = |axis: usize| index[axis].checked_sub(corner[axis]);
        if (0..rank)
            .all(|axis| offset(axis).is_some_and(|offset| (0..sizes[axis]).contains(&offset)))
        {
            inside.push(entry)?;
        }
    }
    give(ctx, part(ctx, &input, &inside, &corner, &shape)?)
}

fn split(ctx: &mut Ctx<'_>) -> Result<()> {
    let (input, []) = (Sparse::read(ctx, [1, 2, 3])?, dims(ctx.input(0), "split_dim")?);
    let axis = axis_index(int(ctx.input(0))?, input.rank())?;
    let (count, len) = (ctx.output_count() as i64 / 3, input.shape[axis]);
    ensure!(count <= len, "axis {axis} has {len} places, too few for {count} parts");
    if let Some(index) = input.entries().find(|index| !(0..len).contains(&index[axis])) {
        bail!("index {index:?} does not index into shape {:?}", input.shape);
    }
    let (short, longer) = (len / count, len % count);
    let start = |part: i64| part * short + part.min(longer);
    let part_of = |entry| match input.index(entry)[axis] {
        place if place < start(longer) => place / (short + 1),
        place => (place - longer) / short,
    };
    let order = order_by(ctx, input.count(), part_of)?;
    let (mut rest, mut parts) = (&order[..], ChargedVec::new(ctx.purse(), "parts"));
    let (mut corner, mut shape) = (Ints::from_elem(0, input.rank()), input.shape.clone());
    for at in 0..count {
        let own;
        (own, rest) = rest.split_at(rest.partition_point(|&entry| part_of(entry) == at));
        (corner[axis], shape[axis]) = (start(at), start(at + 1) - start(at));
        parts.push(part(ctx, &input, own, &corner, &shape)?)?;
    }
    give(ctx, (0..3).flat_map(|list| parts.iter().map(move |part| part[list].clone())))
}

/// The outputs are parts of the sparse tensor whose shape is at `input`.
fn parts_shape(op: &mut Inference<'_>, input: usize) -> Result<()> {
    let (shape, count) = (op.input(input), op.output_count() / 3);
    let lists = [[None, shape.size()].into(), [None].into(), shape.clone()];
    lists.iter().try_for_each(|shape| (0..count).try_for_each(|_| op.output(shape)))
}
