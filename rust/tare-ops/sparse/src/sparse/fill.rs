//! Giving every row of a sparse tensor an entry.

use tare_ops_array::movement::concat;
use tare_ops_kit::*;

use super::Sparse;
use crate::declare::*;

pub const OPS: &[OpDef] = &[OpDef::new(
    "SparseFillEmptyRows(indices: int64, values: T, dense_shape: int64, default_value: T) \
     -> (output_indices: int64, output_values: T, empty_row_indicator: bool, \
     reverse_index_map: int64)",
)
.attrs(&[T])
.java("sparse.SparseFillEmptyRows")
.doc("Sorts the entries by row, and puts `default_value` at the start of each empty row.")
.shape(fill_shape)
.run(fill)];

fn fill(ctx: &mut Ctx<'_>) -> Result<()> {
    let (input, default) = (Sparse::read(ctx, [0, 1, 2])?, ctx.input(3));
    dims::<0>(default, "default_value")?;
    let Some(&rows) = input.shape.first() else { bail!("dense_shape can't be empty") };
    // A counting sort. `next` holds each row's size, and then where its next entry goes.
    let mut next = counters(ctx, rows as usize)?;
    for (at, index) in input.entries().enumerate() {
        ensure!((0..rows).contains(&index[0]), "indices[{at}] = {index:?} is not in {rows} rows");
        next[index[0] as usize] += 1;
    }
    let (count, rank) = (next.iter().map(|&size| size.max(1) as usize).sum(), input.rank());
    let mut indices = ctx.zeros(DType::I64, [count, rank])?;
    let mut is_empty = ctx.unfilled(DType::Bool, [next.len()])?;
    let mut places = ctx.unfilled(DType::I64, [input.count()])?;
    let (matrix, mut sources) = (indices.values_mut::<i64>()?, ctx.scratch::<i64>(count)?);
    let mut start = 0;
    for ((size, is_empty), row) in next.iter_mut().zip(is_empty.values_mut::<Bool>()?).zip(0..) {
        *is_empty = (*size == 0).into();
        (matrix[start * rank], sources[start]) = (row, input.count() as i64);
        start += std::mem::replace(size, start as i64).max(1) as usize;
    }
    for ((index, place), entry) in input.entries().zip(places.values_mut::<i64>()?).zip(0..) {
        *place = next[index[0] as usize];
        next[index[0] as usize] += 1;
        matrix[*place as usize * rank..][..rank].copy_from_slice(index);
        sources[*place as usize] = entry;
    }
    let values = concat(ctx, &[&input.values, &default.clone().reshaped([1])?], 0)?;
    let values = picked(ctx, &values, &sources)?;
    give(ctx, [indices, values, is_empty, places])
}

fn fill_shape(op: &mut Inference<'_>) -> Result<()> {
    let ([count, width], [values]) = (op.input(0).with_rank()?, op.input(1).with_rank()?);
    let ([rank], []) = (op.input(2).with_rank()?, op.input(3).with_rank()?);
    StaticShape::merge_dims(width, rank)?;
    ensure!(rank != Some(0), "dense_shape can't be empty");
    op.output([None, rank])?;
    op.output([None])?;
    op.output([op.value_as_shape(2)?.dim(0)])?;
    op.output([StaticShape::merge_dims(count, values)?])
}
