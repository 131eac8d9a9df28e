//! Reduces any set of axes, as a few passes over one merged axis each.
//!
//! The order in which elements are combined follows from the shape alone, never from the threads.

use tare_ops_kit::*;

use super::Along;
use super::folds::{Fold, Reducer};

/// A long axis with few columns is reduced in blocks of about this many elements, which threads
/// can share, and then the blocks' results are.
const BLOCK: usize = 1 << 15;
const FEW_COLUMNS: usize = 256;

/// Reduces the axes for which `is_reduced`, which has an entry for each, and drops them from the
/// shape. Half types are reduced as floats, and rounded once.
pub fn reduce(ctx: &Ctx<'_>, x: &Tensor, is_reduced: &[bool], reducer: Reducer) -> Result<Tensor> {
    ensure!(is_reduced.len() == x.rank(), Internal, "{} axes given for {x}", is_reduced.len());
    if matches!(x.dtype(), DType::F16 | DType::BF16) {
        let wide = reduce(ctx, &widened(x.clone(), ctx.purse())?, is_reduced, reducer)?;
        return narrowed(wide, x.dtype(), ctx.purse());
    }
    let kept = x.shape().iter().zip(is_reduced).filter(|&(_, &is_reduced)| !is_reduced);
    let shape: Shape = kept.map(|(&dim, _)| dim).collect();
    reducer.with_fold(x.dtype(), &|fold| {
        if x.is_empty() {
            let mut identities = ctx.unfilled(x.dtype(), &shape)?;
            if !identities.is_empty() {
                fold.rows(x.bytes()?, 0, identities.bytes_mut()?);
            }
            return Ok(identities);
        }
        reduce_merged(ctx, x, is_reduced, fold)?.reshaped(&shape)
    })
}

fn reduce_merged(
    ctx: &Ctx<'_>,
    x: &Tensor,
    is_reduced: &[bool],
    fold: &dyn Fold,
) -> Result<Tensor> {
    let (mut dims, mut is_pending) = (Shape::SCALAR, SmallVec::<[bool; 8]>::new());
    for (&dim, &is_reduced) in x.shape().iter().zip(is_reduced).filter(|&(&dim, _)| dim != 1) {
        match dims.last_mut() {
            Some(last) if is_pending.last() == Some(&is_reduced) => *last *= dim,
            _ => {
                dims.push(dim);
                is_pending.push(is_reduced);
            }
        }
    }
    let mut partial = None;
    // The longest axis goes first, which leaves the least to keep.
    while let Some(axis) =
        (0..dims.len()).filter(|&at| is_pending[at] && dims[at] > 1).max_by_key(|&at| dims[at])
    {
        let (source, along) = (partial.as_ref().unwrap_or(x), Along::new(&dims, axis));
        let is_long = along.inner <= FEW_COLUMNS && along.len * along.inner > 2 * BLOCK;
        let block = if is_long { BLOCK / along.inner } else { along.len };
        dims[axis] = along.len.div_ceil(block);
        let mut out = ctx.unfilled(x.dtype(), &dims)?;
        let width = x.dtype().width().unwrap_or(1);
        let pass = Pass { x: source.bytes()?, width, along, fold };
        if is_long {
            pass.by_blocks(ctx, block, out.bytes_mut()?);
        } else {
            pass.whole(ctx, out.bytes_mut()?);
        }
        partial = Some(out);
    }
    Ok(partial.unwrap_or_else(|| x.clone()))
}

struct Pass<'a> {
    x: &'a [u8],
    /// The bytes of an element.
    width: usize,
    along: Along,
    fold: &'a dyn Fold,
}

impl Pass<'_> {
    fn whole(&self, ctx: &Ctx<'_>, out: &mut [u8]) {
        let Along { len, inner, .. } = self.along;
        let in_bytes = Along { inner: inner * self.width, ..self.along };
        let task = self.along.outputs_per_task() * self.width;
        ctx.threads().for_each_chunk(out, task, |start, out| {
            if inner == 1 {
                return self.fold.rows(&self.x[start * len..][..out.len() * len], len, out);
            }
            for (matrix, column, band) in in_bytes.bands(start, out) {
                let x = &self.x[matrix * len * in_bytes.inner + column..];
                self.fold.columns(x, len, inner, band);
            }
        });
    }

    /// Reduces each `block` rows of a matrix to one.
    fn by_blocks(&self, ctx: &Ctx<'_>, block: usize, out: &mut [u8]) {
        let Along { len, inner, .. } = self.along;
        let (row_bytes, blocks) = (inner * self.width, len.div_ceil(block));
        ctx.threads().for_each_chunk(out, row_bytes, |start, out| {
            let index = start / row_bytes;
            let (matrix, first) = (index / blocks, index % blocks * block);
            let rows = block.min(len - first);
            let x = &self.x[(matrix * len + first) * row_bytes..][..rows * row_bytes];
            match inner {
                1 => self.fold.rows(x, rows, out),
                _ => self.fold.columns(x, rows, inner, out),
            }
        });
    }
}
