//! Shares the rows of an output among threads.

use std::sync::OnceLock;

use tare_ops_kit::*;

/// Calls `fill(first_row, rows)` on runs of the rows of `out`, which is not empty. A row has
/// `row_len` values, and computing it visits about `cost`.
pub fn for_row_runs<T: Send>(
    ctx: &Ctx<'_>,
    out: &mut [T],
    row_len: usize,
    cost: usize,
    fill: &(dyn Fn(usize, &mut [T]) -> Result<()> + Sync),
) -> Result<()> {
    let failure = OnceLock::new();
    let chunk_len = chunk_len(row_len, cost.max(row_len));
    ctx.threads().for_each_chunk(out, chunk_len, |offset, rows| {
        if let Err(error) = fill(offset / row_len, rows) {
            failure.get_or_init(|| error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// Calls `fill(index, row)` on each row of `out`, which is not empty.
pub fn for_rows<T: Send>(
    ctx: &Ctx<'_>,
    out: &mut [T],
    row_len: usize,
    fill: &(dyn Fn(usize, &mut [T]) + Sync),
) -> Result<()> {
    for_row_runs(ctx, out, row_len, row_len, &|first, rows| {
        (first..).zip(rows.chunks_exact_mut(row_len)).for_each(|(index, row)| fill(index, row));
        Ok(())
    })
}
