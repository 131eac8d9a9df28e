//! Bilinear resizing and its gradient.

use num_traits::AsPrimitive;
use tare_ops_kit::*;

use super::{ALIGN_CORNERS, Grid, HALF_PIXEL_CENTERS, old_and_new, resizing, table};
use crate::inputs::{dims, image_dims};
use crate::sample::{Sample, by_sample};
use crate::tasks::for_rows;

pub const OPS: &[OpDef] = &[
    resizing("ResizeBilinear(images: T, size: int32) -> (resized_images: float32)")
        .java("image.ResizeBilinear")
        .doc("Resizes images by interpolating between the four nearest pixels.")
        .kernel(|node| Grid::kernel(node, resize)),
    OpDef::new("ResizeBilinearGrad(grads: float32, original_image: T) -> (output: T)")
        .attrs(&[Attr::dtype("T", FLOATS), ALIGN_CORNERS, HALF_PIXEL_CENTERS])
        .java("image.ResizeBilinearGrad")
        .doc("Computes the gradient of bilinear resizing.")
        .shape(|op| op.output(op.input(1)))
        .kernel(|node| Grid::kernel(node, gradient)),
];

/// A position along one axis, `fraction` of the way from pixel `lower` to pixel `upper`.
#[derive(Clone, Copy)]
pub struct Between {
    pub lower: usize,
    pub upper: usize,
    pub fraction: f32,
}

impl Between {
    /// Both pixels are kept inside an axis of `len`, which is not zero.
    pub fn at(position: f32, len: usize) -> Self {
        let inside = |pixel: f32| (pixel as usize).min(len - 1);
        let floor = position.floor();
        Self { lower: inside(floor), upper: inside(position.ceil()), fraction: position - floor }
    }
}

/// Interpolates one pixel from the two rows around it.
#[inline]
pub fn blend<T: Sample>([top, bottom]: [&[T]; 2], down: f32, x: Between, pixel: &mut [f32]) {
    let (left, right) = (x.lower * pixel.len(), x.upper * pixel.len());
    for (channel, value) in pixel.iter_mut().enumerate() {
        let across = |row: &[T]| {
            let (left, right): (f32, f32) = (row[left + channel].as_(), row[right + channel].as_());
            left + (right - left) * x.fraction
        };
        let (top, bottom) = (across(top), across(bottom));
        *value = top + (bottom - top) * down;
    }
}

fn positions(grid: Grid, old: usize, new: usize, purse: &Purse) -> Result<ChargedVec<Between>> {
    let scale = grid.scale(old, new);
    table(new, purse, |index| Between::at(grid.position(index, scale), old))
}

fn resize(ctx: &mut Ctx<'_>, grid: Grid) -> Result<()> {
    let (old @ [_, old_height, old_width, channels], new @ [_, height, width, _]) =
        old_and_new(ctx)?;
    let images = ctx.input(0);
    if old == new && images.dtype() == DType::F32 {
        return ctx.output(images.clone());
    }
    let mut out = ctx.unfilled(DType::F32, new)?;
    if out.is_empty() {
        return ctx.output(out);
    }
    let ys = positions(grid, old_height, height, ctx.purse())?;
    let xs = positions(grid, old_width, width, ctx.purse())?;
    let old_len = old_width * channels;
    by_sample!(images.dtype(), T => {
        let values = images.values::<T>()?;
        for_rows(ctx, out.values_mut::<f32>()?, width * channels, &|index, row| {
            let (first, y) = (index / height * old_height, ys[index % height]);
            let rows = [y.lower, y.upper].map(|y| &values[(first + y) * old_len..][..old_len]);
            if old == new {
                let same = &values[index * old_len..];
                return row.iter_mut().zip(same).for_each(|(new, old)| *new = old.as_());
            }
            for (pixel, &x) in row.chunks_exact_mut(channels).zip(xs.iter()) {
                blend(rows, y.fraction, x, pixel);
            }
        })
    })?;
    ctx.output(out)
}

fn gradient(ctx: &mut Ctx<'_>, grid: Grid) -> Result<()> {
    let (grads, original) = (ctx.input(0), ctx.input(1));
    let [batch, height, width, channels] = dims(grads, "the gradients")?;
    ensure!(height > 0 && width > 0, "the gradients must have pixels, but are {grads}");
    let [count, old_height, old_width, depth] = image_dims(original)?;
    ensure!(
        [count, depth] == [batch, channels],
        "the gradients {grads} must have the batch and the channels of the images {original}"
    );
    let mut out = ctx.zeros(original.dtype(), [batch, old_height, old_width, channels])?;
    if out.is_empty() {
        return ctx.output(out);
    }
    let ys = positions(grid, old_height, height, ctx.purse())?;
    let xs = positions(grid, old_width, width, ctx.purse())?;
    let shares = |at: &Between| [(at.lower, 1.0 - at.fraction), (at.upper, at.fraction)];
    let image_len = out.len() / batch;
    let mut sums = ctx.scratch::<f64>(image_len)?;
    for (index, image) in grads.values::<f32>()?.chunks_exact(grads.len() / batch).enumerate() {
        sums.fill(0.0);
        let places = ys.iter().flat_map(|y| xs.iter().map(move |x| (shares(y), shares(x))));
        for (pixel, (rows, columns)) in image.chunks_exact(channels).zip(places) {
            for (y, down) in rows {
                for (x, across) in columns {
                    let sums = &mut sums[(y * old_width + x) * channels..];
                    for (sum, grad) in sums.iter_mut().zip(pixel) {
                        *sum += f64::from(grad * down * across);
                    }
                }
            }
        }
        by_type!(out.dtype(), [floats], T => {
            let image = &mut out.values_mut::<T>()?[index * image_len..];
            image.iter_mut().zip(sums.iter()).for_each(|(value, sum)| *value = sum.as_());
            Ok(())
        })?;
    }
    ctx.output(out)
}
