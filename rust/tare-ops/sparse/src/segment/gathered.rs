//! Segments of rows that indices pick from a table, as embeddings use them, and their gradients.

use tare_ops_array::movement::Rows;
use tare_ops_kit::*;
use tare_ops_math::Reducer;

use super::fold::Divisor;
use super::{Fold, sorted_ids};
use crate::declare::*;

const FLOAT: Attr = Attr::dtype("T", FLOATS);
const ROWS: Attr = index_type("Tidx");
const IDS: Attr = index_type("Tsegmentids");
const SPARSE_GRADIENT: Attr = Attr::bool("sparse_gradient").or_bool(false);

/// The op, its form with a given number of segments, and its gradient.
macro_rules! family {
    ($name:literal, $dtype:expr, $divisor:ident, $doc:literal) => {
        &[
            OpDef::new(concat!(
                $name,
                "(data: T, indices: Tidx, segment_ids: Tsegmentids) -> (output: T)"
            ))
            .attrs(&[$dtype, ROWS, IDS, SPARSE_GRADIENT])
            .java(concat!("sparse.", $name))
            .doc(concat!($doc, "."))
            .shape(gathered_shape)
            .run(|ctx| reduce(ctx, Divisor::$divisor)),
            OpDef::new(concat!(
                $name,
                "WithNumSegments(data: T, indices: Tidx, segment_ids: Tsegmentids, \
                 num_segments: Tnumsegments) -> (output: T)"
            ))
            .attrs(&[$dtype, ROWS, index_type("Tnumsegments"), IDS, SPARSE_GRADIENT])
            .java(concat!("sparse.", $name, "WithNumSegments"))
            .doc(concat!($doc, ", for `num_segments` segments."))
            .shape(gathered_shape)
            .run(|ctx| reduce(ctx, Divisor::$divisor)),
            OpDef::new(concat!(
                $name,
                "Grad(grad: T, indices: Tidx, segment_ids: Tsegmentids, output_dim0: int32) \
                 -> (output: T)"
            ))
            .attrs(&[FLOAT, ROWS, IDS])
            .doc(concat!("Computes the gradient of `", $name, "`."))
            .shape(gathered_shape)
            .run(|ctx| gradient(ctx, Divisor::$divisor)),
        ]
    };
}

pub const SUM: &[OpDef] =
    family!("SparseSegmentSum", REAL, One, "Adds up the rows that each segment picks");
pub const MEAN: &[OpDef] =
    family!("SparseSegmentMean", FLOAT, Count, "Averages the rows that each segment picks");
pub const SQRT_N: &[OpDef] = family!(
    "SparseSegmentSqrtN",
    FLOAT,
    RootOfCount,
    "Divides the sum of the rows that each segment picks by the root of their number"
);

fn check_pairs(ctx: &Ctx<'_>) -> Result<()> {
    let (rows, ids) = (ctx.input(1), ctx.input(2));
    let is_paired = rows.rank() == 1 && rows.shape() == ids.shape();
    ensure!(is_paired, "indices {rows} and segment_ids {ids} must be vectors of one length");
    Ok(())
}

fn reduce(ctx: &mut Ctx<'_>, divisor: Divisor) -> Result<()> {
    check_pairs(ctx)?;
    let (data, (ids, mut count)) = (ctx.input(0), sorted_ids(ctx, 2)?);
    if ctx.input_count() == 4 {
        let given = scalar_size(ctx.input(3), "num_segments")?;
        ensure!(count <= given, "segment id {} is not in [0, {given})", count - 1);
        count = given;
    }
    let (limit, row) = rows_of(data, "data")?;
    let rows = Rows::of(ctx, ctx.input(1), limit)?;
    let fold = Fold { rows: Some(&rows), ..Fold::new(Reducer::Sum, &ids) };
    let sums = fold.run(ctx, data, stacked(count, row))?;
    ctx.output(narrowed(divisor.divide(ctx, sums, &ids)?, data.dtype(), ctx.purse())?)
}

/// The same fold the other way round: each picked row takes its segment's share.
fn gradient(ctx: &mut Ctx<'_>, divisor: Divisor) -> Result<()> {
    check_pairs(ctx)?;
    let (grad, limit) = (ctx.input(0), scalar_size(ctx.input(3), "output_dim0")?);
    let (count, row) = rows_of(grad, "grad")?;
    if limit == 0 {
        return ctx.output(ctx.zeros(grad.dtype(), stacked(0, row))?);
    }
    let rows = Rows::of(ctx, ctx.input(1), limit)?;
    let ids = Rows::of(ctx, ctx.input(2), count).map_err(|error| error.within("segment_ids"))?;
    let shares = divisor.divide(ctx, grad.clone(), &ids)?;
    let fold = Fold { rows: Some(&ids), ..Fold::new(Reducer::Sum, &rows) };
    let sums = fold.run(ctx, &shares, stacked(limit, row))?;
    ctx.output(narrowed(sums, grad.dtype(), ctx.purse())?)
}

fn gathered_shape(op: &mut Inference<'_>) -> Result<()> {
    op.input(1).merge(op.input(2))?.with_rank::<1>()?;
    let count =
        if op.input_count() == 4 { static_size(op, 3, "the number of rows")? } else { None };
    op.output(with_rows(op.input(0), count)?)
}
