//! Picking slices by index. It takes time for what is picked, however large the source is.

use tare_ops_kit::*;

use super::copy::TASK_BYTES;
use super::transfer::pick_strings;
use super::{BadIndices, Rows};

/// The slices of `params` along `axis` at `indices`. Both start with the same `batch_dims`
/// dimensions, and each batch has its own indices.
pub fn gather(
    ctx: &Ctx<'_>,
    params: &Tensor,
    indices: &Tensor,
    axis: i64,
    batch_dims: i64,
) -> Result<Tensor> {
    let dims = params.shape();
    let (axis, batch_dims) = gather_axes(params.rank(), indices.rank(), axis, batch_dims)?;
    ensure!(
        dims[..batch_dims] == indices.shape()[..batch_dims],
        "params {params} and indices {indices} must start with the same {batch_dims} dimensions"
    );
    let mut shape = Shape::from(&dims[..axis]);
    shape.extend(indices.shape()[batch_dims..].iter().chain(&dims[axis + 1..]).copied());
    if shape.checked_size()? == 0 {
        return ctx.zeros(params.dtype(), shape);
    }
    let picks = Picks {
        rows: &Rows::of(ctx, indices, dims[axis])?,
        per_table: indices.shape()[batch_dims..].iter().product(),
        tables_per_batch: dims[batch_dims..axis].iter().product(),
        row_len: dims[axis + 1..].iter().product(),
    };
    picks.take(ctx, params, shape)
}

/// The axis and the number of batch dimensions, each counted from the start.
fn gather_axes(rank: usize, index_rank: usize, axis: i64, batch: i64) -> Result<(usize, usize)> {
    ensure!(rank > 0, "params must have at least one dimension");
    let axis = axis_index(axis, rank)?;
    let from_start = if batch < 0 { batch + index_rank as i64 } else { batch };
    ensure!(
        (0..=index_rank as i64).contains(&from_start),
        "batch_dims {batch} is not in [-{index_rank}, {index_rank}]"
    );
    ensure!(from_start as usize <= axis, "batch_dims {from_start} must be at most axis {axis}");
    Ok((axis, from_start as usize))
}

/// The shape of what [`gather`] gives, as far as it is known.
pub fn gather_shape(
    params: &StaticShape,
    indices: &StaticShape,
    axis: Option<i64>,
    batch_dims: i64,
) -> Result<StaticShape> {
    let (Some(dims), Some(index_dims)) = (params.with_rank_at_least(1)?, indices.dims()) else {
        return Ok(StaticShape::UNKNOWN);
    };
    let (at, batch_dims) =
        gather_axes(dims.len(), index_dims.len(), axis.unwrap_or(-1), batch_dims)?;
    let dims = [&dims[..at], &index_dims[batch_dims..], &dims[at + 1..]].concat();
    Ok(if axis.is_some() { dims.into() } else { StaticShape::of_rank(dims.len()) })
}

/// The slices of `params` that the tuples along the last axis of `indices` lead to.
pub fn gather_nd(
    ctx: &Ctx<'_>,
    params: &Tensor,
    indices: &Tensor,
    policy: BadIndices,
) -> Result<Tensor> {
    ensure!(params.rank() > 0, "params must have at least one dimension, but is {params}");
    let Some((&depth, outer)) = indices.shape().split_last() else {
        bail!("indices must have at least one dimension, but is {indices}")
    };
    ensure!(depth <= params.rank(), "indices {indices} are longer than the rank of {params}");
    let shape: Shape = outer.iter().chain(&params.shape()[depth..]).copied().collect();
    let count = outer.iter().product();
    ensure!(count == 0 || !params.is_empty(), "can't take {count} slices of the empty {params}");
    let rows = Rows::of_tuples(ctx, indices, (count, depth), params.shape(), policy)?;
    gather_rows(ctx, params, &rows, shape)
}

/// The shape of what [`gather_nd`] gives, as far as it is known.
pub fn gather_nd_shape(params: &StaticShape, indices: &StaticShape) -> Result<StaticShape> {
    let (Some(dims), Some([outer @ .., Some(depth)])) =
        (params.dims(), indices.with_rank_at_least(1)?)
    else {
        return Ok(StaticShape::UNKNOWN);
    };
    ensure!(*depth <= dims.len(), "indices {indices} are longer than the rank of {params}");
    Ok([outer, &dims[*depth..]].concat().into())
}

/// Those rows of `source`, which has [`Rows::limit`] of them, as a tensor of `shape`.
/// [`Rows::NONE`] gives zeros.
pub fn gather_rows(ctx: &Ctx<'_>, source: &Tensor, rows: &Rows, shape: Shape) -> Result<Tensor> {
    let len = shape.checked_size()?;
    if len == 0 {
        return ctx.zeros(source.dtype(), shape);
    }
    let row_len = len / rows.len().max(1);
    let fits =
        row_len * rows.len() == len && rows.limit().checked_mul(row_len) == Some(source.len());
    ensure!(fits, "{} of the {} rows of {source} aren't {shape}", rows.len(), rows.limit());
    Picks { rows, per_table: rows.len(), tables_per_batch: 1, row_len }.take(ctx, source, shape)
}

/// The source is a list of tables of rows. Each batch of tables has its own stretch of `rows`.
struct Picks<'a> {
    rows: &'a Rows,
    per_table: usize,
    tables_per_batch: usize,
    row_len: usize,
}

impl Picks<'_> {
    /// Where the table of the result's `row`th row starts, and the picks from that row to the
    /// table's end.
    #[inline]
    fn onward_from(&self, row: usize) -> (usize, &[i64]) {
        let (table, pick) = (row / self.per_table, row % self.per_table);
        let batch = &self.rows[table / self.tables_per_batch * self.per_table..];
        (table * self.rows.limit() * self.row_len, &batch[pick..self.per_table])
    }

    fn take(&self, ctx: &Ctx<'_>, source: &Tensor, shape: Shape) -> Result<Tensor> {
        let row_len = self.row_len;
        if source.dtype() == DType::String {
            return pick_strings(ctx, source, shape, &|index| {
                let (table, picks) = self.onward_from(index / row_len);
                Some(table + usize::try_from(picks[0]).ok()? * row_len + index % row_len)
            });
        }
        let mut result = ctx.unfilled(source.dtype(), shape)?;
        by_width!(source.dtype(), W => {
            let source = source.words::<W>()?;
            let chunk_len = TASK_BYTES.div_ceil(row_len * size_of::<W>()) * row_len;
            ctx.threads().for_each_chunk(result.words_mut()?, chunk_len, |offset, out| {
                self.copy(source, offset / row_len, out);
            });
            Ok(())
        })?;
        Ok(result)
    }

    fn copy<W: Pod>(&self, source: &[W], mut row: usize, mut out: &mut [W]) {
        while !out.is_empty() {
            let (table, picks) = self.onward_from(row);
            let (table, rows) = (&source[table..], picks.len());
            let part;
            (part, out) = out.split_at_mut(out.len().min(rows * self.row_len));
            row += rows;
            if self.row_len == 1 {
                let element = |pick: i64| table.get(pick as usize).copied().unwrap_or(W::zeroed());
                part.iter_mut().zip(picks).for_each(|(to, &pick)| *to = element(pick));
                continue;
            }
            for (to, &pick) in part.chunks_exact_mut(self.row_len).zip(picks) {
                match usize::try_from(pick) {
                    Ok(pick) => to.copy_from_slice(&table[pick * to.len()..][..to.len()]),
                    Err(_) => to.fill(W::zeroed()),
                }
            }
        }
    }
}
