//! Cutting boxes out of images, all at one size.

use num_traits::AsPrimitive;
use tare_ops_kit::*;

use crate::inputs::{image_dims, positive_size, static_size};
use crate::resize::{Between, blend};
use crate::sample::{SAMPLES, by_sample};
use crate::tasks::for_rows;

pub const OPS: &[OpDef] = &[OpDef::new(
    "CropAndResize(image: T, boxes: float32, box_ind: int32, crop_size: int32) -> (crops: float32)",
)
.attrs(&[
    Attr::dtype("T", SAMPLES.without(DType::BF16)),
    Attr::string("method").one_of(&["bilinear", "nearest"]).or_str("bilinear"),
    Attr::float("extrapolation_value").or_float(0.0),
])
.java("image.CropAndResize")
.doc("Cuts boxes out of a batch of images, and resizes them to one size.")
.shape(crops_shape)
.kernel(|node| {
    let nearest = node.attr::<&str>("method")? == "nearest";
    let outside = node.attr("extrapolation_value")?;
    kernel(move |ctx| crop(ctx, nearest, outside))
})];

fn crops_shape(op: &mut Inference<'_>) -> Result<()> {
    let ([.., channels], [count]) = (op.input(0).with_rank::<4>()?, op.input(2).with_rank()?);
    let [count, _] = op.input(1).merge(&[count, Some(4)].into())?.with_rank()?;
    let [height, width] = static_size(op, 3)?;
    op.output([count, height, width, channels])
}

/// Where pixel `index` of `new` lies among the `old` of an image, if it does. The crop spans
/// `from` to `to`, as fractions of the image.
fn position([from, to]: [f32; 2], old: usize, new: usize, index: usize) -> Option<f32> {
    let last = (old - 1) as f32;
    let position = match new {
        1 => 0.5 * (from + to) * last,
        _ => from * last + index as f32 * ((to - from) * last / (new - 1) as f32),
    };
    (0.0..=last).contains(&position).then_some(position)
}

fn crop(ctx: &mut Ctx<'_>, nearest: bool, outside: f32) -> Result<()> {
    let (images, boxes, owners) = (ctx.input(0), ctx.input(1), ctx.input(2));
    let [batch, old_height, old_width, channels] = image_dims(images)?;
    let count = owners.len();
    ensure!(
        (boxes.is_empty() && count == 0) || (owners.rank() == 1 && boxes.shape()[..] == [count, 4]),
        "the boxes must have shape [n,4] and their indices [n], but they are {boxes} and {owners}"
    );
    let [height, width] = positive_size(ctx.input(3), "the crop size")?;
    let (boxes, owners) = (boxes.values::<f32>()?, indices(owners, ctx.purse())?);
    if let Some(owner) = owners.iter().find(|&owner| !(0..batch as i64).contains(owner)) {
        bail!(OutOfRange, "box index {owner} is not in [0, {batch})");
    }
    if let Some(edge) = boxes.iter().find(|edge| !edge.is_finite()) {
        bail!("the boxes must be finite, but one has an edge at {edge}");
    }
    let mut out = ctx.unfilled(DType::F32, [count, height, width, channels])?;
    if out.is_empty() {
        return ctx.output(out);
    }
    let between = |span, old, new, index| {
        let position = position(span, old, new, index)?;
        Some(Between::at(if nearest { position.round() } else { position }, old))
    };
    let (boxes, old_len) = (boxes.as_chunks::<4>().0, old_width * channels);
    by_sample!(images.dtype(), T => {
        let values = images.values::<T>()?;
        for_rows(ctx, out.values_mut::<f32>()?, width * channels, &|index, row| {
            let [top, left, bottom, right] = boxes[index / height];
            let Some(y) = between([top, bottom], old_height, height, index % height) else {
                return row.fill(outside);
            };
            let first = owners[index / height] as usize * old_height;
            let rows = [y.lower, y.upper].map(|y| &values[(first + y) * old_len..][..old_len]);
            for (x, pixel) in row.chunks_exact_mut(channels).enumerate() {
                match between([left, right], old_width, width, x) {
                    None => pixel.fill(outside),
                    Some(x) if nearest => {
                        let source = &rows[0][x.lower * channels..];
                        pixel.iter_mut().zip(source).for_each(|(new, old)| *new = old.as_());
                    }
                    Some(x) => blend(rows, y.fraction, x, pixel),
                }
            }
        })
    })?;
    ctx.output(out)
}
