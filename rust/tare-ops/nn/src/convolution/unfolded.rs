//! Convolution and its gradients as `f32` matrix products, with a row for each pixel's patch.
//!
//! The patches exist one block of rows at a time. A block's size follows from the shapes alone, so
//! results don't depend on the threads. No operand is empty, apart from the input of [`convolve`].

use std::ops::Range;

use cpu::{Epilogue, Matrix, Right};
use tare_ops_kit::*;

use super::Sizes;
use crate::number::add;
use crate::weights;

/// The floats in a block of patches, unless that would leave it too few rows to repay a product.
const BLOCK_LEN: usize = 1 << 18;
const MIN_ROWS: usize = 64;

/// Some pixels of one group.
struct Block<'a> {
    pixels: Range<usize>,
    channels: Range<usize>,
    /// The group's first output channel.
    first: usize,
    /// Room for the patches, each of which has `depth` values.
    patches: &'a mut [f32],
    depth: usize,
}

fn each_block(
    ctx: &Ctx<'_>,
    sizes: &Sizes,
    f: &mut dyn FnMut(Block<'_>) -> Result<()>,
) -> Result<()> {
    let ([inputs, share], pixels) = (sizes.group(), sizes.grid.pixels());
    let depth = sizes.grid.patch_len(inputs);
    let rows = (BLOCK_LEN / depth).max(MIN_ROWS).min(pixels);
    let mut scratch = ctx.scratch::<f32>(rows.saturating_mul(depth))?;
    for start in (0..pixels).step_by(rows) {
        for group in 0..sizes.groups {
            ctx.cancel().check()?;
            let pixels = start..pixels.min(start + rows);
            let patches = &mut scratch[..pixels.len() * depth];
            let channels = group * inputs..(group + 1) * inputs;
            f(Block { pixels, channels, first: group * share, patches, depth })?;
        }
    }
    Ok(())
}

impl Block<'_> {
    /// The group's columns of some rows, in a matrix that has a column for each output channel.
    fn band<'v>(&self, sizes: &Sizes, values: &'v [f32], rows: Range<usize>) -> Matrix<'v> {
        let values = &values[rows.start * sizes.outputs + self.first..];
        Matrix::strided(values, rows.len(), sizes.group()[1], sizes.outputs, 1)
    }

    fn unfold(&mut self, ctx: &Ctx<'_>, sizes: &Sizes, x: &[f32]) {
        sizes.grid.unfold(ctx.threads(), x, self.pixels.start, self.channels.clone(), self.patches);
    }

    fn matrix(&self) -> Matrix<'_> {
        Matrix::new(self.patches, self.pixels.len(), self.depth)
    }
}

/// The filter may be packed if there is one group.
pub fn convolve(
    ctx: &Ctx<'_>,
    sizes: &Sizes,
    x: &[f32],
    filter: &Tensor,
    out: &mut [f32],
) -> Result<()> {
    each_block(ctx, sizes, &mut |mut block| {
        block.unfold(ctx, sizes, x);
        let filter = match sizes.groups {
            1 => weights::right(filter, false)?,
            _ => Right::Plain(block.band(sizes, filter.values()?, 0..block.depth)),
        };
        let out = &mut out[block.pixels.start * sizes.outputs + block.first..];
        cpu::gemm_strided(
            ctx.threads(),
            block.matrix(),
            filter,
            Epilogue::default(),
            out,
            sizes.outputs,
        );
        Ok(())
    })
}

/// The filter may be packed, as its transpose, if there is one group.
pub fn input_gradient(
    ctx: &Ctx<'_>,
    sizes: &Sizes,
    filter: &Tensor,
    dy: &[f32],
    dx: &mut [f32],
) -> Result<()> {
    dx.fill(0.0);
    each_block(ctx, sizes, &mut |block| {
        let dy = block.band(sizes, dy, block.pixels.clone());
        let filter = match sizes.groups {
            1 => weights::right(filter, true)?,
            _ => Right::Plain(block.band(sizes, filter.values()?, 0..block.depth).transposed()),
        };
        cpu::gemm(ctx.threads(), dy, filter, Epilogue::default(), block.patches);
        for (pixel, patch) in block.pixels.zip(block.patches.chunks_exact(block.depth)) {
            sizes.grid.each_tap(pixel, |tap, at| {
                add(&mut dx[at..][block.channels.clone()], &patch[tap * block.channels.len()..]);
            });
        }
        Ok(())
    })
}

/// Adds to `sums`.
pub fn filter_gradient(
    ctx: &Ctx<'_>,
    sizes: &Sizes,
    x: &[f32],
    dy: &[f32],
    sums: &mut [f32],
) -> Result<()> {
    let mut terms = ctx.scratch::<f32>(sums.len() / sizes.groups)?;
    each_block(ctx, sizes, &mut |mut block| {
        block.unfold(ctx, sizes, x);
        let dy = Right::Plain(block.band(sizes, dy, block.pixels.clone()));
        cpu::gemm(ctx.threads(), block.matrix().transposed(), dy, Epilogue::default(), &mut terms);
        let rows = sums.chunks_exact_mut(sizes.outputs).zip(terms.chunks_exact(sizes.group()[1]));
        rows.for_each(|(sums, terms)| add(&mut sums[block.first..], terms));
        Ok(())
    })
}
