//! A ragged tensor as a sparse one.

use tare_ops_kit::*;

use super::{SPLITS_TYPE, Splits};
use crate::declare::*;
use crate::sparse::unravel;

pub const OPS: &[OpDef] = &[OpDef::new(
    "RaggedTensorToSparse(rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: T) \
     -> (sparse_indices: int64, sparse_values: T, sparse_dense_shape: int64)",
)
.attrs(&[Attr::int("RAGGED_RANK").min(1), T, SPLITS_TYPE])
.java("ragged.RaggedTensorToSparse")
.doc("Gives a ragged tensor as a sparse one, whose shape just holds the longest rows.")
.shape(|op| {
    let levels = op.input_count() - 1;
    (0..levels).try_for_each(|level| op.input(level).with_rank::<1>().map(drop))?;
    let rank = op.input(levels).with_rank_at_least(1)?.map(|dims| dims.len() + levels);
    let count = op.input(levels).size();
    op.output([count, rank])?;
    op.output([count])?;
    op.output([rank])
})
.run(to_sparse)];

fn to_sparse(ctx: &mut Ctx<'_>) -> Result<()> {
    let depth = ctx.input_count() - 1;
    ensure!(depth < MAX_RANK, "a tensor can't have {depth} ragged axes");
    let levels = (0..depth).map(|level| Splits::read(ctx, level)).collect::<Result<Vec<_>>>()?;
    let values = ctx.take_input(depth);
    let (value_count, row) = rows_of(&values, "rt_dense_values")?;
    for (level, splits) in levels.iter().enumerate() {
        splits.check_covers(levels.get(level + 1).map_or(value_count, Splits::row_count))?;
    }
    let ragged = std::iter::once(levels[0].row_count()).chain(levels.iter().map(Splits::longest));
    let shape: Ints = ragged.chain(row.iter().copied()).map(|dim| dim as i64).collect();

    let mut indices = ctx.unfilled(DType::I64, [values.len(), shape.len()])?;
    // The row at each level that the current value is in. They only move forward.
    let mut rows = vec![0; depth];
    let value_shape: Ints = values.shape().iter().map(|&dim| dim as i64).collect();
    for (index, position) in indices.values_mut::<i64>()?.chunks_mut(shape.len()).zip(0..) {
        unravel(position, &value_shape, &mut index[depth..]);
        for (level, (splits, row)) in levels.iter().zip(&mut rows).enumerate().rev() {
            while splits.row(*row).end as i64 <= index[level + 1] {
                *row += 1;
            }
            index[level + 1] -= splits.row(*row).start as i64;
            index[level] = *row as i64;
        }
    }
    let count = values.len();
    give(ctx, [indices, values.reshaped([count])?, vector_of(ctx, DType::I64, &shape)?])
}
