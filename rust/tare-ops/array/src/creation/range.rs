//! Evenly spaced numbers.

use num_traits::{AsPrimitive, Float};
use tare_ops_kit::*;

use crate::declare::*;

const RANGE_TYPES: Types = FLOATS.and(SIGNED).with(DType::U16).with(DType::U32);

pub const OPS: &[OpDef] = &[
    OpDef::new("Range(start: Tidx, limit: Tidx, delta: Tidx) -> (output: Tidx)")
        .attrs(&[Attr::dtype("Tidx", RANGE_TYPES).or_type(DType::I32)])
        .java("core.Range")
        .doc("Counts from `start` in steps of `delta`, and stops before `limit`.")
        .shape(range_shape)
        .run(range),
    OpDef::new("LinSpace(start: T, stop: T, num: Tidx) -> (output: T)")
        .attrs(&[Attr::dtype("T", FLOATS), index_type("Tidx")])
        .java("core.LinSpace")
        .doc("Gives `num` evenly spaced numbers from `start` to `stop`, both included.")
        .shape(|op| {
            (0..3).try_for_each(|input| op.input(input).with_rank::<0>().map(drop))?;
            op.output([op.int(2).map(lin_space_len).transpose()?])
        })
        .run(lin_space),
];

/// The start, the limit and the delta.
type Bounds<'a> = [&'a Tensor; 3];

fn range(ctx: &mut Ctx<'_>) -> Result<()> {
    let bounds @ [start, _, delta] = [0, 1, 2].map(|input| ctx.input(input));
    let mut result = ctx.unfilled(start.dtype(), [range_len(bounds)?])?;
    if start.dtype().is_float() {
        by_type!(start.dtype(), [floats], T => {
            count::<T>(start.value()?, delta.value()?, result.values_mut()?);
            Ok(())
        })?;
    } else {
        let (start, delta) = (int(start)?, int(delta)?);
        by_type!(result.dtype(), [signed, u16, u32], T => {
            let value = |at: i64| start.wrapping_add(at.wrapping_mul(delta)).as_();
            result.values_mut::<T>()?.iter_mut().zip(0..).for_each(|(to, at)| *to = value(at));
            Ok(())
        })?;
    }
    ctx.output(result)
}

fn count<T: Float + 'static>(start: T, delta: T, out: &mut [T])
where
    usize: AsPrimitive<T>,
{
    out.iter_mut().enumerate().for_each(|(at, to)| *to = start + at.as_() * delta);
}

fn range_len(bounds: Bounds<'_>) -> Result<usize> {
    let [start, limit, delta] = bounds;
    ensure!(
        bounds.iter().all(|bound| bound.len() == 1 && bound.rank() <= 1),
        "start, limit and delta must be scalars, but are {start}, {limit} and {delta}"
    );
    if start.dtype().is_float() {
        return by_type!(start.dtype(), [floats], T => {
            float_len::<T>(start.value()?, limit.value()?, delta.value()?)
        });
    }
    let (start, limit, delta) = (int(start)?, int(limit)?, int(delta)?);
    check_direction(start, limit, delta, 0)?;
    checked_dim(start.abs_diff(limit).div_ceil(delta.unsigned_abs()).try_into().ok())
}

fn float_len<T: Float + std::fmt::Display>(start: T, limit: T, delta: T) -> Result<usize> {
    check_direction(start, limit, delta, T::zero())?;
    checked_dim(((limit - start) / delta).abs().ceil().to_usize())
}

fn check_direction<T: PartialOrd + std::fmt::Display>(
    start: T,
    limit: T,
    delta: T,
    zero: T,
) -> Result<()> {
    ensure!(delta != zero, "delta must not be zero");
    let arrives = if delta > zero { start <= limit } else { start >= limit };
    ensure!(arrives, "steps of {delta} don't lead from start {start} to limit {limit}");
    Ok(())
}

fn range_shape(op: &mut Inference<'_>) -> Result<()> {
    (0..3).try_for_each(|input| op.input(input).with_rank::<0>().map(drop))?;
    match [0, 1, 2].map(|input| op.fact(input).value.as_ref()) {
        [Some(start), Some(limit), Some(delta)] => {
            op.output([Some(range_len([start, limit, delta])?)])
        }
        _ => op.output([None]),
    }
}

fn lin_space_len(num: i64) -> Result<usize> {
    ensure!(num > 0, "num must be positive, but is {num}");
    Ok(num as usize)
}

fn lin_space(ctx: &mut Ctx<'_>) -> Result<()> {
    let (start, stop) = (ctx.input(0), ctx.input(1));
    ensure!(
        start.rank() + stop.rank() == 0,
        "start and stop must be scalars, but are {start} and {stop}"
    );
    let len = lin_space_len(scalar_int(ctx.input(2), "num")?)?;
    let (dtype, purse) = (start.dtype(), ctx.purse());
    let (start, stop) = (widened(start.clone(), purse)?, widened(stop.clone(), purse)?);
    let mut result = ctx.unfilled(start.dtype(), [len])?;
    by_type!(start.dtype(), [f32, f64], T => {
        let (start, stop, out) = (start.value::<T>()?, stop.value::<T>()?, result.values_mut()?);
        count(start, (stop - start) / (len - 1) as T, out);
        (out[len - 1], out[0]) = (stop, start);
        Ok(())
    })?;
    ctx.output(narrowed(result, dtype, purse)?)
}
