//! Drawing the outlines of boxes on images.

use tare_ops_kit::*;

use super::greedy::Corners;
use crate::inputs::{dims, same_with_rank_at_least};
use crate::sample::HALF_OR_FLOAT;

pub const OPS: &[OpDef] = &[
    OpDef::new("DrawBoundingBoxes(images: T, boxes: float32) -> (output: T)")
        .attrs(&[HALF_OR_FLOAT])
        .doc("Outlines boxes on images, in a fixed series of colours.")
        .shape(|op| {
            op.input(0).with_rank::<4>()?;
            op.input(1).merge(&[None, None, Some(4)].into())?;
            same_as_input(op)
        })
        .run(draw),
    OpDef::new("DrawBoundingBoxesV2(images: T, boxes: float32, colors: float32) -> (output: T)")
        .attrs(&[HALF_OR_FLOAT])
        .java("image.DrawBoundingBoxes")
        .doc("Outlines boxes on images, taking the given colours in turn.")
        .shape(same_with_rank_at_least::<3>)
        .run(draw),
];

const COLOURS: [[f32; 4]; 10] = [
    [1.0, 1.0, 0.0, 1.0],
    [0.0, 0.0, 1.0, 1.0],
    [1.0, 0.0, 0.0, 1.0],
    [0.0, 1.0, 0.0, 1.0],
    [0.5, 0.0, 0.5, 1.0],
    [0.5, 0.5, 0.0, 1.0],
    [0.5, 0.0, 0.0, 1.0],
    [0.0, 0.0, 0.5, 1.0],
    [0.0, 1.0, 1.0, 1.0],
    [1.0, 0.0, 1.0, 1.0],
];

/// The colours to take in turn, and the length of each.
fn palette<'a>(ctx: &'a Ctx<'_>, channels: usize) -> Result<(&'a [f32], usize)> {
    if let Some(colours) = ctx.inputs(2..ctx.input_count()).next() {
        let [count, len] = dims(colours, "the colours")?;
        ensure!(len >= channels, "the colours need {channels} channels, but are {colours}");
        if count > 0 {
            return Ok((colours.values()?, len));
        }
    }
    Ok(if channels == 1 { (&[1.0], 1) } else { (COLOURS.as_flattened(), 4) })
}

fn draw(ctx: &mut Ctx<'_>) -> Result<()> {
    let images = ctx.take_input(0);
    let (boxes, dtype, purse) = (ctx.input(1), images.dtype(), ctx.purse());
    let [batch, height, width, channels] = dims(&images, "the images")?;
    ensure!(matches!(channels, 1 | 3 | 4), "the images need 1, 3 or 4 channels, but are {images}");
    let [lists, count, edges] = dims(boxes, "the boxes")?;
    ensure!(
        lists >= batch && edges == 4,
        "the boxes must have shape [{batch},n,4], but are {boxes}"
    );
    let (colours, colour_len) = palette(ctx, channels)?;
    if images.is_empty() || count == 0 {
        return ctx.output(images);
    }
    let mut images = widened(images, purse)?.into_unique(purse)?;
    let lists = boxes.values::<f32>()?.as_chunks().0.chunks_exact(count);
    for (image, boxes) in
        images.values_mut()?.chunks_exact_mut(height * width * channels).zip(lists)
    {
        for (&corners, colour) in boxes.iter().zip(colours.chunks_exact(colour_len).cycle()) {
            ctx.cancel().check()?;
            outline(image, [height as i64, width as i64], corners, &colour[..channels]);
        }
    }
    ctx.output(narrowed(images, dtype, purse)?)
}

/// Draws those of a box's edges that are inside the image.
fn outline(image: &mut [f32], [height, width]: [i64; 2], corners: Corners, colour: &[f32]) {
    let [top, bottom] = [corners[0], corners[2]].map(|y| (y * (height - 1) as f32) as i64);
    let [left, right] = [corners[1], corners[3]].map(|x| (x * (width - 1) as f32) as i64);
    if top > bottom || left > right || corners.iter().any(|edge| edge.is_nan()) {
        return;
    }
    let mut paint = |y: i64, x: i64| {
        image[(y * width + x) as usize * colour.len()..][..colour.len()].copy_from_slice(colour);
    };
    for y in [top, bottom].into_iter().filter(|y| (0..height).contains(y)) {
        (left.max(0)..=right.min(width - 1)).for_each(|x| paint(y, x));
    }
    for x in [left, right].into_iter().filter(|x| (0..width).contains(x)) {
        (top.max(0)..=bottom.min(height - 1)).for_each(|y| paint(y, x));
    }
}
