//! Resizing by the nearest pixel, and its gradient.

use tare_ops_kit::*;

use super::{ALIGN_CORNERS, Grid, HALF_PIXEL_CENTERS, old_and_new, resizing, table};
use crate::inputs::{dims, positive_size};
use crate::sample::{Sample, by_sample};
use crate::tasks::for_rows;

const GRADIENTS: Types = FLOATS.and(Types::of(&[DType::U8, DType::I8, DType::I32]));

pub const OPS: &[OpDef] = &[
    resizing("ResizeNearestNeighbor(images: T, size: int32) -> (resized_images: T)")
        .java("image.ResizeNearestNeighbor")
        .doc("Resizes images by copying the nearest pixel.")
        .kernel(|node| Grid::kernel(node, resize)),
    resizing("ResizeNearestNeighborGrad(grads: T, size: int32) -> (output: T)")
        .attrs(&[Attr::dtype("T", GRADIENTS), ALIGN_CORNERS, HALF_PIXEL_CENTERS])
        .java("image.ResizeNearestNeighborGrad")
        .doc("Computes the gradient of resizing by the nearest pixel.")
        .kernel(|node| Grid::kernel(node, gradient)),
];

/// The old pixel that each new one copies.
fn sources(grid: Grid, old: usize, new: usize, purse: &Purse) -> Result<ChargedVec<usize>> {
    let scale = grid.scale(old, new);
    table(new, purse, |index| {
        let position = match grid {
            Grid::Origin => index as f32 * scale,
            Grid::Corners => (index as f32 * scale).round(),
            Grid::HalfPixel => (index as f32 + 0.5) * scale,
        };
        (position as usize).min(old - 1)
    })
}

fn resize(ctx: &mut Ctx<'_>, grid: Grid) -> Result<()> {
    let ([_, old_height, old_width, channels], new @ [_, height, width, _]) = old_and_new(ctx)?;
    let images = ctx.input(0);
    let mut out = ctx.unfilled(images.dtype(), new)?;
    if out.is_empty() {
        return ctx.output(out);
    }
    let ys = sources(grid, old_height, height, ctx.purse())?;
    let xs = sources(grid, old_width, width, ctx.purse())?;
    let bytes = images.bytes()?;
    let pixel_len = bytes.len() / images.len() * channels;
    for_rows(ctx, out.bytes_mut()?, width * pixel_len, &|index, row| {
        let y = index / height * old_height + ys[index % height];
        for (pixel, x) in row.chunks_exact_mut(pixel_len).zip(xs.iter()) {
            pixel.copy_from_slice(&bytes[(y * old_width + x) * pixel_len..][..pixel_len]);
        }
    })?;
    ctx.output(out)
}

fn gradient(ctx: &mut Ctx<'_>, grid: Grid) -> Result<()> {
    let grads = ctx.input(0);
    let [batch, height, width, channels] = dims(grads, "the gradients")?;
    let [old_height, old_width] = positive_size(ctx.input(1), "the size")?;
    let mut out = ctx.zeros(grads.dtype(), [batch, old_height, old_width, channels])?;
    if grads.is_empty() {
        return ctx.output(out);
    }
    let ys = sources(grid, old_height, height, ctx.purse())?;
    let xs = sources(grid, old_width, width, ctx.purse())?;
    let start = |pixel: usize| {
        let (row, x) = (pixel / width, xs[pixel % width]);
        ((row / height * old_height + ys[row % height]) * old_width + x) * channels
    };
    by_sample!(grads.dtype(), T => {
        let sums = out.values_mut::<T>()?;
        for (index, pixel) in grads.values::<T>()?.chunks_exact(channels).enumerate() {
            sums[start(index)..].iter_mut().zip(pixel).for_each(|(sum, &g)| *sum = sum.plus(g));
        }
        Ok(())
    })?;
    ctx.output(out)
}
