//! Picking rows of a ragged tensor.

use std::ops::Range;

use tare_ops_array::movement::{Rows, gather_rows};
use tare_ops_kit::*;

use super::{SPLITS_TYPE, Splits};
use crate::declare::*;

pub const OPS: &[OpDef] = &[OpDef::new(
    "RaggedGather(params_nested_splits: PARAMS_RAGGED_RANK * Tsplits, \
     params_dense_values: Tvalues, indices: Tindices) \
     -> (output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits, output_dense_values: Tvalues)",
)
.attrs(&[
    Attr::dtype("Tvalues", ANY),
    Attr::dtype("Tindices", INDICES),
    SPLITS_TYPE,
    Attr::int("PARAMS_RAGGED_RANK").min(1),
    Attr::int("OUTPUT_RAGGED_RANK").min(0),
])
.java("ragged.RaggedGather")
.doc("Gives the rows of a ragged tensor at `indices`.")
.shape(|op| {
    let (levels, outputs) = (op.input_count() - 2, op.output_count() - 1);
    if let Some(rank) = op.input(levels + 1).rank() {
        check_levels(levels, rank, outputs)?;
    }
    (0..levels).try_for_each(|level| op.input(level).with_rank::<1>().map(drop))?;
    (0..outputs).try_for_each(|_| op.output([None]))?;
    op.output(with_rows(op.input(levels), None)?)
})
.run(gather)];

fn check_levels(levels: usize, rank: usize, outputs: usize) -> Result<()> {
    let needed = levels + rank - 1;
    ensure!(outputs == needed, "indices of rank {rank} give {needed} ragged axes, not {outputs}");
    Ok(())
}

fn gather(ctx: &mut Ctx<'_>) -> Result<()> {
    let (levels, dtype) = (ctx.input_count() - 2, ctx.input(0).dtype());
    let (values, indices) = (ctx.take_input(levels), ctx.take_input(levels + 1));
    check_levels(levels, indices.rank(), ctx.output_count() - 1)?;
    let (value_count, row) = rows_of(&values, "params_dense_values")?;
    for (axis, &len) in indices.shape().iter().enumerate().skip(1) {
        let rows: usize = indices.shape()[..axis].iter().product();
        let splits = (0..=rows).map(|row| (row * len) as i64);
        ctx.output(tensor_of_ints(dtype, [rows + 1], splits, ctx.purse())?)?;
    }

    // What each index picks is one stretch of rows at every level.
    let mut stretches = ChargedVec::with_capacity(indices.len(), ctx.purse(), "picked rows")?;
    for &row in Rows::of(ctx, &indices, ctx.input(0).len().saturating_sub(1))?.iter() {
        stretches.push(row as usize..row as usize + 1)?;
    }
    for level in 0..levels {
        let splits = Splits::read(ctx, level)?;
        let below = if level + 1 < levels {
            ctx.input(level + 1).len().saturating_sub(1)
        } else {
            value_count
        };
        let end = splits.span().end;
        ensure!(end <= below, "splits {level} end at {end}, but there are only {below} items");
        if level + indices.rank() > 0 {
            let lens = stretches.iter().cloned().flatten().map(|row| splits.row(row).len() as i64);
            let ends = std::iter::once(0).chain(lens).scan(0_i64, |end, len| {
                *end = end.saturating_add(len);
                Some(*end)
            });
            ctx.output(tensor_of_ints(
                dtype,
                [total(&stretches).saturating_add(1)],
                ends,
                ctx.purse(),
            )?)?;
        }
        stretches.iter_mut().for_each(|rows| *rows = splits.items(rows));
    }
    let (count, mut picks) = (total(&stretches), stretches.iter().cloned().flatten());
    let rows = Rows::from_fn(ctx, if values.is_empty() { 0 } else { count }, value_count, |_| {
        Ok(picks.next())
    })?;
    ctx.output(gather_rows(ctx, &values, &rows, stacked(count, row))?)
}

fn total(stretches: &[Range<usize>]) -> usize {
    stretches.iter().map(Range::len).fold(0, usize::saturating_add)
}
