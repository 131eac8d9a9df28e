//! A ragged matrix with a range in each row.

use num_traits::{AsPrimitive, Float};
use tare_ops_kit::*;

use super::SPLITS_TYPE;
use crate::declare::*;

pub const OPS: &[OpDef] = &[OpDef::new(
    "RaggedRange(starts: T, limits: T, deltas: T) -> (rt_nested_splits: Tsplits, rt_dense_values: T)",
)
.attrs(&[Attr::dtype("T", WIDE_REALS.with(DType::BF16)).or_type(DType::I32), SPLITS_TYPE])
.java("ragged.RaggedRange")
.doc("Counts from each start towards its limit; a scalar input serves every row.")
.shape(|op| {
    let rows = row_count([0, 1, 2].map(|input| op.input(input)))?;
    op.output([rows.and_then(|rows| rows.checked_add(1))])?;
    op.output([None])
})
.kernel(|node| {
    let splits_type = node.attr("Tsplits")?;
    kernel(move |ctx| match ctx.input(0).dtype() {
        dtype if dtype.is_float() => by_type!(dtype, [f32, f64, bf16], T => {
            ranges::<T>(ctx, splits_type, float_len, |x, delta| x + delta)
        }),
        dtype => by_type!(dtype, [i32, i64], T => {
            ranges::<T>(ctx, splits_type, integer_len, T::wrapping_add)
        }),
    })
})];

fn row_count(shapes: [&StaticShape; 3]) -> Result<Dim> {
    let mut vectors = shapes.into_iter().filter(|shape| shape.rank() != Some(0)).peekable();
    if vectors.peek().is_none() {
        return Ok(Some(1));
    }
    vectors.try_fold(None, |rows, shape| StaticShape::merge_dims(rows, shape.with_rank::<1>()?[0]))
}

/// None if it is NaN or beyond any integer.
fn float_len<T: Float>(start: T, limit: T, delta: T) -> Option<i64> {
    ((limit - start) / delta).abs().ceil().to_i64()
}

fn integer_len<T: AsPrimitive<i64>>(start: T, limit: T, delta: T) -> Option<i64> {
    limit.as_().abs_diff(start.as_()).div_ceil(delta.as_().unsigned_abs()).try_into().ok()
}

/// Values are running sums, as TensorFlow's are, so they round the same way.
fn ranges<T: Element + PartialOrd>(
    ctx: &mut Ctx<'_>,
    splits_type: DType,
    len: fn(T, T, T) -> Option<i64>,
    next: impl Fn(T, T) -> T,
) -> Result<()> {
    let shapes = [0, 1, 2].map(|input| StaticShape::from(ctx.input(input).shape()));
    let rows = row_count(shapes.each_ref())?.unwrap_or(0);
    let lists = [ctx.input(0).values::<T>()?, ctx.input(1).values()?, ctx.input(2).values()?];
    let bounds = |row: usize| lists.map(|list| list[row.min(list.len() - 1)]);
    let (mut splits, zero) = (counters(ctx, rows + 1)?, T::zeroed());
    for row in 0..rows {
        let [start, limit, delta] = bounds(row);
        ensure!(delta != zero, "the delta of row {row} is zero");
        let is_empty = (delta > zero && limit < start) || (delta < zero && limit > start);
        let len = if is_empty { Some(0) } else { len(start, limit, delta) };
        splits[row + 1] = len.and_then(|len| splits[row].checked_add(len)).ok_or_else(|| {
            error!("row {row}, from {start:?} to {limit:?} by {delta:?}, has too many values")
        })?;
    }
    let splits_tensor = vector_of(ctx, splits_type, &splits)?;
    let mut values = ctx.unfilled(T::DTYPE, [splits[rows] as usize])?;
    let slots = values.values_mut::<T>()?;
    for row in 0..rows {
        let [mut value, _, delta] = bounds(row);
        for slot in &mut slots[splits[row] as usize..splits[row + 1] as usize] {
            (*slot, value) = (value, next(value, delta));
        }
    }
    give(ctx, [splits_tensor, values])
}
