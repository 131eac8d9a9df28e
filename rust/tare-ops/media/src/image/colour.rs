//! Colour spaces, and adjustments of contrast, hue and saturation.

use num_traits::Float;
use tare_ops_kit::*;

use crate::inputs::{require_scalars, same_with_rank_at_least, scalar};
use crate::sample::HALF_OR_FLOAT;
use crate::tasks::for_row_runs;

pub const OPS: &[OpDef] = &[
    conversion("RGBToHSV(images: T) -> (output: T)")
        .java("image.RgbToHsv")
        .doc("Converts red, green and blue to hue, saturation and value.")
        .run(|ctx| convert(ctx, rgb_to_hsv, rgb_to_hsv)),
    conversion("HSVToRGB(images: T) -> (output: T)")
        .java("image.HsvToRgb")
        .doc("Converts hue, saturation and value to red, green and blue.")
        .run(|ctx| convert(ctx, hsv_to_rgb, hsv_to_rgb)),
    adjustment("AdjustContrastv2(images: T, contrast_factor: float32) -> (output: T)")
        .java("image.AdjustContrast")
        .doc("Scales each sample's distance from the mean of its channel in its image.")
        .shape(|op| require_scalars(op, 1..2).and_then(|()| same_with_rank_at_least::<3>(op)))
        .run(|ctx| adjust(ctx, contrast)),
    adjustment("AdjustHue(images: T, delta: float32) -> (output: T)")
        .java("image.AdjustHue")
        .doc("Turns the hue of RGB images by a fraction of the colour circle.")
        .run(|ctx| adjust(ctx, hue)),
    adjustment("AdjustSaturation(images: T, scale: float32) -> (output: T)")
        .java("image.AdjustSaturation")
        .doc("Scales the saturation of RGB images.")
        .run(|ctx| adjust(ctx, saturation)),
];

const fn conversion(signature: &'static str) -> OpDef {
    const ATTRS: &[Attr] = &[Attr::dtype("T", FLOATS).or_type(DType::F32)];
    OpDef::new(signature).attrs(ATTRS).shape(|op| match op.input(0).with_rank_at_least(1)? {
        Some([outer @ .., channels]) => {
            op.output([outer, &[StaticShape::merge_dims(*channels, Some(3))?]].concat())
        }
        _ => op.output(StaticShape::UNKNOWN),
    })
}

const fn adjustment(signature: &'static str) -> OpDef {
    OpDef::new(signature).attrs(&[HALF_OR_FLOAT]).shape(same_with_rank_at_least::<3>)
}

type PixelMap<T> = fn([T; 3]) -> [T; 3];

/// Runs `change` on a copy of input 0 that can be written, in `f32` if its type is narrower.
fn in_place(ctx: &mut Ctx<'_>, change: &dyn Fn(&Ctx<'_>, &mut Tensor) -> Result<()>) -> Result<()> {
    let dtype = ctx.input(0).dtype();
    let mut images = widened(ctx.take_input(0), ctx.purse())?.into_unique(ctx.purse())?;
    change(ctx, &mut images)?;
    ctx.output(narrowed(images, dtype, ctx.purse())?)
}

fn map_pixels<T: Element>(
    ctx: &Ctx<'_>,
    images: &mut Tensor,
    map: impl Fn([T; 3]) -> [T; 3] + Sync,
) -> Result<()> {
    ensure!(images.shape().last() == Some(&3), "the images must have 3 channels, but are {images}");
    for_row_runs(ctx, images.values_mut::<T>()?, 3, 12, &|_, pixels| {
        pixels.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = map(*pixel));
        Ok(())
    })
}

fn convert(ctx: &mut Ctx<'_>, single: PixelMap<f32>, double: PixelMap<f64>) -> Result<()> {
    let images = ctx.input(0);
    ensure!(
        images.shape().last().is_none_or(|&channels| channels == 3),
        FailedPrecondition,
        "the images must have 3 channels, but are {images}"
    );
    in_place(ctx, &|ctx, images| match images.dtype() {
        DType::F64 => map_pixels(ctx, images, double),
        _ => map_pixels(ctx, images, single),
    })
}

fn adjust(ctx: &mut Ctx<'_>, change: fn(&Ctx<'_>, &mut Tensor, f32) -> Result<()>) -> Result<()> {
    let (images, amount) = (ctx.input(0), scalar(ctx.input(1), "the adjustment")?);
    ensure!(images.rank() >= 3, "the images must have rank 3 or more, but are {images}");
    in_place(ctx, &|ctx, images| change(ctx, images, amount))
}

fn rgb_to_hsv<T: Float + From<u8>>([red, green, blue]: [T; 3]) -> [T; 3] {
    let int = <T as From<u8>>::from;
    let value = red.max(green).max(blue);
    let range = value - red.min(green).min(blue);
    let sixths = match value {
        _ if range <= int(0) => int(0),
        _ if value == red => (green - blue) / range,
        _ if value == green => (blue - red) / range + int(2),
        _ => (red - green) / range + int(4),
    };
    let hue = sixths / int(6);
    let saturation = if value > int(0) { range / value } else { int(0) };
    [if hue < int(0) { hue + int(1) } else { hue }, saturation, value]
}

/// Red, green and blue at full saturation and value.
fn pure_colour<T: Float + From<u8>>(hue: T) -> [T; 3] {
    let int = <T as From<u8>>::from;
    let distance = |sixths| (hue * int(6) - int(sixths)).abs();
    [distance(3) - int(1), int(2) - distance(2), int(2) - distance(4)]
        .map(|share| share.max(int(0)).min(int(1)))
}

fn hsv_to_rgb<T: Float + From<u8>>([hue, saturation, value]: [T; 3]) -> [T; 3] {
    pure_colour(hue).map(|share| (T::one() - saturation + saturation * share) * value)
}

fn hue(ctx: &Ctx<'_>, images: &mut Tensor, delta: f32) -> Result<()> {
    // The least and the greatest sample are kept, so that negative ones survive.
    map_pixels(ctx, images, |pixel @ [red, green, blue]: [f32; 3]| {
        let ([hue, _, most], least) = (rgb_to_hsv(pixel), red.min(green).min(blue));
        pure_colour((hue + delta).rem_euclid(1.0)).map(|share| least + share * (most - least))
    })
}

fn saturation(ctx: &Ctx<'_>, images: &mut Tensor, scale: f32) -> Result<()> {
    map_pixels(ctx, images, |pixel: [f32; 3]| {
        let [hue, saturation, value] = rgb_to_hsv(pixel);
        hsv_to_rgb([hue, (saturation * scale).clamp(0.0, 1.0), value])
    })
}

fn contrast(ctx: &Ctx<'_>, images: &mut Tensor, factor: f32) -> Result<()> {
    let (&[.., height, width, channels], false) = (&images.shape()[..], images.is_empty()) else {
        return Ok(());
    };
    let mut sums = ctx.scratch::<f64>(channels)?;
    let share = ((height * width) as f64).recip();
    for image in images.values_mut::<f32>()?.chunks_exact_mut(height * width * channels) {
        sums.fill(0.0);
        for pixel in image.chunks_exact(channels) {
            sums.iter_mut().zip(pixel).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        for pixel in image.chunks_exact_mut(channels) {
            for (value, sum) in pixel.iter_mut().zip(sums.iter()) {
                let mean = (sum * share) as f32;
                *value = (*value - mean) * factor + mean;
            }
        }
    }
    Ok(())
}
