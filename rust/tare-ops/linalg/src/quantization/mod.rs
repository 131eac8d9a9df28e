//! Ops that round floats to the values which a quantized type could hold.

pub mod fake;
pub mod round_trip;

use tare_ops_kit::*;

const NUM_BITS: Attr = Attr::int("num_bits").or_int(8);
const NARROW_RANGE: Attr = Attr::bool("narrow_range").or_bool(false);

/// Gives `input` with `snap(grid, x)` for each element. Runs of `run` elements take the grids in turn.
fn snapped<T: Element, G: Copy + Sync>(
    ctx: &Ctx<'_>,
    input: Tensor,
    grids: &[G],
    run: usize,
    snap: impl Fn(G, T) -> T + Sync,
) -> Result<Tensor> {
    let mut out = input.into_unique(ctx.purse())?;
    ctx.threads().for_each_chunk(out.values_mut::<T>()?, TASK_VALUES, |mut at, mut rest| {
        cpu::vectorized(
            #[inline(always)]
            || {
                while !rest.is_empty() {
                    let grids = &grids[at / run % grids.len()..];
                    let len = rest.len().min(if run == 1 { grids.len() } else { run - at % run });
                    let values;
                    (values, rest) = std::mem::take(&mut rest).split_at_mut(len);
                    if run == 1 {
                        for (x, &grid) in values.iter_mut().zip(grids) {
                            *x = snap(grid, *x);
                        }
                    } else {
                        let grid = grids[0];
                        for x in values {
                            *x = snap(grid, *x);
                        }
                    }
                    at += len;
                }
            },
        );
    });
    Ok(out)
}

/// Unlike `clamp`, it takes any bounds. NaN stays NaN.
#[inline(always)]
fn clipped<T: PartialOrd>(x: T, low: T, high: T) -> T {
    let x = if x > high { high } else { x };
    if x < low { low } else { x }
}
