//! Convolution and its gradients as `f32` matrix products, with a row for each pixel's patch.
//!
//! The patches exist one block of rows at a time. Where it bears on the order of a sum, a block's
//! size follows from the shapes alone, so results don't depend on the threads.
//! No operand is empty, apart from the input of [`convolve`].

use std::ops::Range;

use cpu::{Epilogue, Matrix, Right, Threads};
use tare_ops_kit::*;

use super::Sizes;
use crate::number::add;
use crate::partial_sums::{sum_in_parts, try_each_chunk};
use crate::product::TUNED_GAIN;
use crate::weights;

/// The floats in a block of patches, unless that would leave it too few rows to repay a product.
#[derive(Clone, Copy)]
struct BlockSize {
    len: usize,
    least_rows: usize,
}

/// For a block that all threads work on.
const SHARED: BlockSize = BlockSize { len: 1 << 18, least_rows: 64 };
/// For a block that stays in one core's cache.
const OWN: BlockSize = BlockSize { len: 1 << 15, least_rows: 48 };
/// For a block whose rows are summed over: each block's product is added to the whole filter.
const SUMMED: BlockSize = BlockSize { len: 1 << 16, least_rows: 192 };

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

fn scratch(purse: &Purse, len: usize) -> Result<Buffer<f32>> {
    Buffer::unfilled(len, purse, &"scratch space")
}

/// It ends early if the run is stopped.
fn each_block(
    (threads, purse): (Threads<'_>, &Purse),
    sizes: &Sizes,
    pixels: Range<usize>,
    size: BlockSize,
    f: &mut dyn FnMut(Block<'_>) -> Result<()>,
) -> Result<()> {
    let [inputs, share] = sizes.group();
    let depth = sizes.grid.patch_len(inputs);
    let rows = (size.len / depth).max(size.least_rows).min(pixels.len()).max(1);
    let mut scratch = scratch(purse, rows.saturating_mul(depth))?;
    for start in pixels.clone().step_by(rows) {
        for group in 0..sizes.groups {
            if threads.stopped() {
                return Ok(());
            }
            let pixels = start..pixels.end.min(start + rows);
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

    fn unfold(&mut self, threads: Threads<'_>, sizes: &Sizes, x: &[f32]) {
        sizes.grid.unfold(threads, x, self.pixels.start, self.channels.clone(), self.patches);
    }

    /// Undoes [`unfold`](Self::unfold) by adding, into the part of the input from `offset` on.
    fn fold(&self, threads: Threads<'_>, sizes: &Sizes, offset: usize, part: &mut [f32]) {
        let Range { start: first, end } = self.channels;
        let count = end - first;
        sizes.grid.each_pixel_vectorized(
            threads,
            self.pixels.clone(),
            #[inline(always)]
            |taps| {
                let patch = &self.patches[(taps.pixel - self.pixels.start) * self.depth..];
                taps.each_run(
                    sizes.groups == 1,
                    #[inline(always)]
                    |tap, at, taps| {
                        add(
                            &mut part[at + first - offset..],
                            &patch[tap * count..][..taps * count],
                        );
                    },
                );
            },
        );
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
    let pixels = 0..sizes.grid.pixels();
    each_block((ctx.threads(), ctx.purse()), sizes, pixels, SHARED, &mut |mut block| {
        block.unfold(ctx.threads(), sizes, x);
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
    let (grid, purse) = (&sizes.grid, ctx.purse());
    if sizes.groups == 1 && grid.is_pointwise() {
        let dy = Matrix::new(dy, grid.pixels(), sizes.outputs);
        cpu::gemm(ctx.threads(), dy, weights::right(filter, true)?, Epilogue::default(), dx);
        return Ok(());
    }
    let mut packed;
    let whole = match (sizes.groups == 1).then(|| weights::right(filter, true)).transpose()? {
        // Every block would transpose it again.
        Some(Right::Plain(matrix)) => {
            packed = scratch(purse, cpu::Packed::len(sizes.outputs, filter.len() / sizes.outputs))?;
            Some(Right::Packed(cpu::Packed::pack(matrix, &mut packed)))
        }
        other => other,
    };
    let (image, pixels) = (dx.len() / grid.batch, grid.pixels() / grid.batch);
    // A task of small images should still fill a block.
    let least = image * OWN.least_rows.div_ceil(pixels);
    let share = chunk_len(image, pixels.saturating_mul(filter.len()) / TUNED_GAIN).max(least);
    try_each_chunk(ctx.threads(), dx, share, &|threads, offset, dx| {
        dx.fill(0.0);
        let size = if threads.count() == 1 { OWN } else { SHARED };
        each_block(
            (threads, purse),
            sizes,
            grid.pixels_over(offset, dx.len()),
            size,
            &mut |block| {
                let filter = match whole {
                    Some(whole) => whole,
                    None => Right::Plain(
                        block.band(sizes, filter.values()?, 0..block.depth).transposed(),
                    ),
                };
                let dy = block.band(sizes, dy, block.pixels.clone());
                cpu::gemm(threads, dy, filter, Epilogue::default(), block.patches);
                block.fold(threads, sizes, offset, dx);
                Ok(())
            },
        )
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
    let (grid, purse) = (&sizes.grid, ctx.purse());
    sum_in_parts(
        ctx,
        grid.pixels(),
        sums.len().div_ceil(TUNED_GAIN),
        sums,
        &|threads, pixels, sums| {
            let mut terms = scratch(purse, sums.len() / sizes.groups)?;
            each_block((threads, purse), sizes, pixels, SUMMED, &mut |mut block| {
                let patches = if grid.is_pointwise() {
                    let x = &x[block.pixels.start * grid.channels + block.channels.start..];
                    Matrix::strided(x, block.pixels.len(), block.depth, grid.channels, 1)
                } else {
                    block.unfold(threads, sizes, x);
                    block.matrix()
                };
                let dy = Right::Plain(block.band(sizes, dy, block.pixels.clone()));
                cpu::gemm(threads, patches.transposed(), dy, Epilogue::default(), &mut terms);
                let rows =
                    sums.chunks_exact_mut(sizes.outputs).zip(terms.chunks_exact(sizes.group()[1]));
                rows.for_each(|(sums, terms)| add(&mut sums[block.first..], terms));
                Ok(())
            })
        },
    )
}
