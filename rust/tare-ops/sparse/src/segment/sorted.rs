//! Segments whose rows lie side by side.

use tare_ops_kit::*;
use tare_ops_math::Reducer;

use super::fold::Divisor;
use super::{Fold, sorted_ids};
use crate::declare::*;

const OF_REALS: &[Attr] = &[REAL, Attr::dtype("Tindices", INDICES)];
const OF_NUMBERS: &[Attr] = &[NUMBER, Attr::dtype("Tindices", INDICES)];

pub const OPS: &[OpDef] = &[
    sorted("SegmentSum(data: T, segment_ids: Tindices) -> (output: T)", OF_NUMBERS)
        .doc("Adds up the rows of each segment, whose ids are sorted.")
        .run(|ctx| reduce(ctx, Reducer::Sum, Divisor::One)),
    sorted("SegmentMean(data: T, segment_ids: Tindices) -> (output: T)", OF_NUMBERS)
        .java("math.SegmentMean")
        .doc("Averages the rows of each segment, whose ids are sorted.")
        .run(|ctx| reduce(ctx, Reducer::Sum, Divisor::Count)),
    sorted("SegmentProd(data: T, segment_ids: Tindices) -> (output: T)", OF_NUMBERS)
        .doc("Multiplies the rows of each segment, whose ids are sorted.")
        .run(|ctx| reduce(ctx, Reducer::Prod, Divisor::One)),
    sorted("SegmentMax(data: T, segment_ids: Tindices) -> (output: T)", OF_REALS)
        .doc("Gives the maximum of each segment, whose ids are sorted, or zero for an empty one.")
        .run(|ctx| reduce(ctx, Reducer::Max, Divisor::One)),
    sorted("SegmentMin(data: T, segment_ids: Tindices) -> (output: T)", OF_REALS)
        .doc("Gives the minimum of each segment, whose ids are sorted, or zero for an empty one.")
        .run(|ctx| reduce(ctx, Reducer::Min, Divisor::One)),
];

const fn sorted(signature: &'static str, attrs: &'static [Attr]) -> OpDef {
    OpDef::new(signature).attrs(attrs).shape(|op| {
        op.input(1).with_rank::<1>()?;
        op.output(with_rows(op.input(0), None)?)
    })
}

fn reduce(ctx: &mut Ctx<'_>, reducer: Reducer, divisor: Divisor) -> Result<()> {
    let (data, (ids, count)) = (ctx.input(0), sorted_ids(ctx, 1)?);
    let (rows, row) = rows_of(data, "data")?;
    ensure!(rows == ids.len(), "data {data} needs {rows} segment ids, not {}", ids.len());
    let totals = Fold::new(reducer, &ids).run(ctx, data, stacked(count, row))?;
    ctx.output(narrowed(divisor.divide(ctx, totals, &ids)?, data.dtype(), ctx.purse())?)
}
