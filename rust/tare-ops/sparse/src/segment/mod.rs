//! Ops that combine the rows of each segment into one.

mod fold;
pub mod gathered;
pub mod sorted;
pub mod unsorted;

pub use fold::{Fold, Start};
use tare_ops_kit::*;

use crate::declare::vector;

/// The segment ids at `input`, which must be sorted, and how many segments they reach.
fn sorted_ids(ctx: &Ctx<'_>, input: usize) -> Result<(Buffer<i64>, usize)> {
    let ids = vector(ctx, input, "segment_ids")?;
    if let Some(at) = ids.windows(2).position(|pair| pair[1] < pair[0]) {
        bail!("segment_ids must be sorted, but {} follows {} at {}", ids[at + 1], ids[at], at + 1);
    }
    if let Some(first) = ids.first().filter(|&&first| first < 0) {
        bail!("segment_ids can't be negative, but the first is {first}");
    }
    let count = ids.last().map_or(0, |&last| last as usize + 1);
    Ok((ids, count))
}
