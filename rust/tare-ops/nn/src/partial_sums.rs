//! Long sums that threads share. The parts follow from the sizes alone, and are added in order, so
//! the bits don't depend on the threads.

use std::ops::Range;
use std::sync::OnceLock;

use cpu::Threads;
use tare_ops_kit::*;

use crate::number::{Number, add};

const MOST_PARTS: usize = 16;
/// The most values that the parts' sums take together.
const MOST_VALUES: usize = 1 << 19;

/// Adds the terms of some items to the sums, on the threads that it is given.
pub type AddTerms<'a, T> = &'a (dyn Fn(Threads<'_>, Range<usize>, &mut [T]) -> Result<()> + Sync);

/// Adds the terms of `count` items, each of which visits `cost` values, to `sums`, which is not empty.
pub fn sum_in_parts<T: Number>(
    ctx: &Ctx<'_>,
    count: usize,
    cost: usize,
    sums: &mut [T],
    add_terms: AddTerms<'_, T>,
) -> Result<()> {
    let (threads, len) = (ctx.threads(), sums.len());
    let worthwhile = count.saturating_mul(cost) / TASK_VALUES.max(4 * len);
    let parts = 1 << worthwhile.min(count).min(MOST_VALUES / len).clamp(1, MOST_PARTS).ilog2();
    if parts == 1 {
        return add_terms(threads, 0..count, sums);
    }
    let (mut partial, share) = (ctx.scratch::<T>(parts * len)?, count.div_ceil(parts));
    try_each_chunk(threads, &mut partial, len, &|threads, offset, sums| {
        let start = count.min(offset / len * share);
        sums.fill(T::zeroed());
        add_terms(threads, start..count.min(start + share), sums)
    })?;
    partial.chunks_exact(len).for_each(|terms| add(sums, terms));
    Ok(())
}

type Task<'a, T> = &'a (dyn Fn(Threads<'_>, usize, &mut [T]) -> Result<()> + Sync);

/// As [`Threads::for_each_chunk`], for tasks that can fail. They get threads of their own if there
/// are too few tasks to keep all busy.
pub fn try_each_chunk<T: Send>(
    threads: Threads<'_>,
    out: &mut [T],
    chunk_len: usize,
    task: Task<'_, T>,
) -> Result<()> {
    let are_enough = out.len().div_ceil(chunk_len) >= threads.count();
    let (inner, failure) = (if are_enough { threads.at_most(1) } else { threads }, OnceLock::new());
    threads.for_each_chunk(out, chunk_len, |offset, chunk| {
        if let Err(error) = task(inner, offset, chunk) {
            _ = failure.set(error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}
