//! The resizing ops that differ only in the weights of a separable filter.

use std::f32::consts::PI;

use tare_ops_kit::*;

use super::separable::{self, Axis, normalise};
use super::{ALIGN_CORNERS, Grid, resizing};
use crate::sample::SAMPLES;

pub const OPS: &[OpDef] = &[
    resizing("ResizeArea(images: T, size: int32) -> (resized_images: float32)")
        .attrs(&[Attr::dtype("T", SAMPLES), ALIGN_CORNERS])
        .java("image.ResizeArea")
        .doc("Resizes images by averaging the pixels that each new one covers.")
        .kernel(|node| Grid::kernel(node, area)),
    resizing("ResizeBicubic(images: T, size: int32) -> (resized_images: float32)")
        .java("image.ResizeBicubic")
        .doc("Resizes images by interpolating among the sixteen nearest pixels.")
        .kernel(|node| Grid::kernel(node, bicubic)),
    resizing(
        "ScaleAndTranslate(images: T, size: int32, scale: float32, translation: float32) \
         -> (resized_images: float32)",
    )
    .attrs(&[
        Attr::dtype("T", SAMPLES),
        Attr::string("kernel_type").or_str("lanczos3"),
        Attr::bool("antialias").or_bool(true),
    ])
    .java("image.ScaleAndTranslate")
    .doc("Scales and shifts images, sampling them with a filter of choice.")
    .kernel(|node| {
        let (window, antialias) = (window(node.attr("kernel_type")?)?, node.attr("antialias")?);
        kernel(move |ctx| scale_and_translate(ctx, window, antialias))
    }),
];

fn area(ctx: &mut Ctx<'_>, grid: Grid) -> Result<()> {
    separable::resize(ctx, &|Axis { old, new, .. }, pixel, taps| {
        let scale = grid.scale(old, new);
        if scale == 0.0 {
            return taps.push((0, 1.0));
        }
        let (from, to) = (pixel as f32 * scale, (pixel + 1) as f32 * scale);
        let first = from as usize;
        (first..to.ceil() as usize).try_for_each(|source| {
            let covered = match (source as f32, (source + 1) as f32) {
                (start, end) if start < from && end > to => scale,
                (start, end) => end.min(to) - start.max(from),
            };
            taps.push((source.min(old - 1), covered / scale))
        })
    })
}

/// The cubic convolution filter, whose slope at a distance of one is `a`.
fn cubic(a: f32, x: f32) -> f32 {
    match x {
        ..1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
        ..2.0 => ((a * x - 5.0 * a) * x + 8.0 * a) * x - 4.0 * a,
        _ => 0.0,
    }
}

fn bicubic(ctx: &mut Ctx<'_>, grid: Grid) -> Result<()> {
    // TensorFlow looks its weights up in a table of this many steps to a pixel.
    const STEPS: f32 = 1024.0;
    let half_pixel = grid == Grid::HalfPixel;
    let slope = if half_pixel { -0.5 } else { -0.75 };
    separable::resize(ctx, &|Axis { old, new, .. }, pixel, taps| {
        let position = grid.position(pixel, grid.scale(old, new));
        let floor = position.floor();
        let fraction = ((position - floor) * STEPS).round_ties_even() / STEPS;
        let mut four = [-1, 0, 1, 2].map(|offset: i64| {
            let source = floor as i64 + offset;
            let inside = source.clamp(0, old as i64 - 1);
            let weight = cubic(slope, (offset as f32 - fraction).abs());
            (inside as usize, if half_pixel && inside != source { 0.0 } else { weight })
        });
        if half_pixel {
            normalise(&mut four);
        }
        taps.extend_from_slice(&four)
    })
}

/// A filter's radius, and its weight at a distance.
type Window = (f32, fn(f32) -> f32);

fn window(name: &str) -> Result<Window> {
    Ok(match &*name.to_ascii_lowercase() {
        "lanczos1" => (1.0, |x| lanczos(1.0, x)),
        "lanczos3" => (3.0, |x| lanczos(3.0, x)),
        "lanczos5" => (5.0, |x| lanczos(5.0, x)),
        "gaussian" => (1.5, |x| if x < 1.5 { (-2.0 * x * x).exp() } else { 0.0 }),
        "box" => (1.0, |x| if x == 0.5 { 0.5 } else { f32::from(x < 0.5) }),
        "triangle" => (1.0, |x| (1.0 - x).max(0.0)),
        "keyscubic" => (2.0, |x| cubic(-0.5, x)),
        "mitchellcubic" => (2.0, mitchell),
        _ => bail!(
            "kernel_type can't be {name:?}; it may be lanczos1, lanczos3, lanczos5, gaussian, \
             box, triangle, keyscubic or mitchellcubic"
        ),
    })
}

fn lanczos(radius: f32, x: f32) -> f32 {
    match x {
        ..=1e-3 => 1.0,
        _ if x > radius => 0.0,
        _ => radius * (PI * x).sin() * (PI * x / radius).sin() / (PI * PI * x * x),
    }
}

fn mitchell(x: f32) -> f32 {
    match x {
        ..1.0 => (7.0 / 6.0 * x - 2.0) * x * x + 8.0 / 9.0,
        ..2.0 => ((-7.0 / 18.0 * x + 2.0) * x - 10.0 / 3.0) * x + 16.0 / 9.0,
        _ => 0.0,
    }
}

fn scale_and_translate(ctx: &mut Ctx<'_>, (radius, weight): Window, antialias: bool) -> Result<()> {
    let pair = |tensor: &Tensor, what| {
        <[f32; 2]>::try_from(tensor.values()?)
            .map_err(|_| error!("the {what} must have two values, but is {tensor}"))
    };
    let (scales, shifts) = (pair(ctx.input(2), "scale")?, pair(ctx.input(3), "translation")?);
    ensure!(scales.iter().all(|&scale| scale > 0.0), "the scale {scales:?} must be positive");
    separable::resize(ctx, &|Axis { index, old, .. }, pixel, taps| {
        let step = scales[index].recip();
        let centre = (pixel as f32 + 0.5) * step - step * shifts[index];
        if !(0.0..=old as f32).contains(&centre) {
            return Ok(());
        }
        let stretch = if antialias { step.max(1.0) } else { 1.0 };
        let inside = |source: f32| (source as usize).min(old - 1);
        let first = inside((centre - radius * stretch - 0.5).ceil());
        let last = inside((centre + radius * stretch - 0.5).floor());
        let start = taps.len();
        for source in first..=last {
            let distance = (source as f32 + 0.5 - centre) * stretch.recip();
            taps.push((source, weight(distance.abs())))?;
        }
        normalise(&mut taps[start..]);
        Ok(())
    })
}
