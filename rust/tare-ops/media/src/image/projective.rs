//! Projective transforms: rotations, shifts, zooms and changes of perspective.

use tare_ops_kit::*;

use crate::inputs::{dims, positive_size, scalar};
use crate::resize::resized_shape;
use crate::sample::Sample;
use crate::tasks::for_rows;

pub const OPS: &[OpDef] = &[OpDef::new(
    "ImageProjectiveTransformV3(images: dtype, transforms: float32, output_shape: int32, \
     fill_value: float32) -> (transformed_images: dtype)",
)
.attrs(&[
    Attr::dtype("dtype", FLOATS.and(INDICES).with(DType::U8)),
    Attr::string("interpolation"),
    Attr::string("fill_mode").or_str("CONSTANT"),
])
.java("image.ImageProjectiveTransformV3")
.doc("Reads each new pixel from where a projective transform maps it in the old image.")
.shape(resized_shape::<2>)
.kernel(|node| {
    let bilinear = match node.attr("interpolation")? {
        "NEAREST" => false,
        "BILINEAR" => true,
        other => bail!("interpolation can't be {other:?}; it may be NEAREST or BILINEAR"),
    };
    let fold: Fold = match node.attr("fill_mode")? {
        "CONSTANT" => |position, _| position,
        "NEAREST" => |position, len| inside(position, len, |position| position),
        "REFLECT" => reflect,
        "WRAP" => wrap,
        other => {
            bail!("fill_mode can't be {other:?}; it may be CONSTANT, NEAREST, REFLECT or WRAP")
        }
    };
    kernel(move |ctx| transform(ctx, bilinear, fold))
})];

/// What becomes of a position that may lie outside an axis of some length.
type Fold = fn(f32, f32) -> f32;

fn inside(position: f32, len: f32, fold: impl Fn(f32) -> f32) -> f32 {
    match position {
        _ if (0.0..=len - 1.0).contains(&position) => position,
        _ if len <= 1.0 => 0.0,
        _ => fold(position).clamp(0.0, len - 1.0),
    }
}

fn reflect(position: f32, len: f32) -> f32 {
    inside(position, len, |position| {
        let period = 2.0 * len;
        match position - period * (position / period).trunc() {
            near if near < -len => near + period,
            near if position < 0.0 => -near - 1.0,
            near if near >= len => period - near - 1.0,
            near => near,
        }
    })
}

fn wrap(position: f32, len: f32) -> f32 {
    // TensorFlow counts the turns in lengths of one less.
    inside(position, len, |position| {
        position - len * ((position / (len - 1.0)).trunc() - f32::from(position < 0.0))
    })
}

/// One image, surrounded by `fill`.
struct Plane<'a, T> {
    values: &'a [T],
    dims: [usize; 3],
    fill: T,
}

impl<T: Sample> Plane<'_, T> {
    /// The samples at a position in whole pixels, unless that is outside.
    fn pixel(&self, y: f32, x: f32) -> Option<&[T]> {
        let [height, width, channels] = self.dims;
        let index = |at: f32, len| Some(at as usize).filter(|&index| at >= 0.0 && index < len);
        let start = (index(y, height)? * width + index(x, width)?) * channels;
        Some(&self.values[start..][..channels])
    }

    fn nearest(&self, y: f32, x: f32, pixel: &mut [T]) {
        match self.pixel(y.round(), x.round()) {
            Some(source) => pixel.copy_from_slice(source),
            None => pixel.fill(self.fill),
        }
    }

    fn bilinear(&self, y: f32, x: f32, pixel: &mut [T]) {
        let (top, left) = (y.floor(), x.floor());
        let (bottom, right) = (top + 1.0, left + 1.0);
        let corners = [top, bottom].map(|y| [left, right].map(|x| self.pixel(y, x)));
        for (channel, value) in pixel.iter_mut().enumerate() {
            let read = |at: Option<&[T]>| -> f32 { at.map_or(self.fill, |at| at[channel]).as_() };
            let [upper, lower] = corners.map(|[a, b]| (right - x) * read(a) + (x - left) * read(b));
            *value = T::from_float((bottom - y) * upper + (y - top) * lower);
        }
    }
}

fn transform(ctx: &mut Ctx<'_>, bilinear: bool, fold: Fold) -> Result<()> {
    let (images, transforms) = (ctx.input(0), ctx.input(1));
    let [batch, old_height, old_width, channels] = dims(images, "the images")?;
    ensure!(
        transforms.shape()[..] == [batch, 8] || transforms.shape()[..] == [1, 8],
        "the transforms must have shape [{batch},8] or [1,8], but are {transforms}"
    );
    let [height, width] = positive_size(ctx.input(2), "the output shape")?;
    let fill = scalar(ctx.input(3), "the fill value")?;
    let mut out = ctx.unfilled(images.dtype(), [batch, height, width, channels])?;
    if out.is_empty() {
        return ctx.output(out);
    }
    let transforms = transforms.values::<f32>()?.as_chunks::<8>().0;
    let source = |row: usize, column: usize| {
        let [a0, a1, a2, b0, b1, b2, c0, c1] = transforms[row / height % transforms.len()];
        let (y, x) = ((row % height) as f32, column as f32);
        let depth = Some(c0 * x + c1 * y + 1.0).filter(|&depth| depth != 0.0)?;
        let old_y = fold((b0 * x + b1 * y + b2) / depth, old_height as f32);
        Some((old_y, fold((a0 * x + a1 * y + a2) / depth, old_width as f32)))
    };
    let (image_len, dims) = (images.len() / batch, [old_height, old_width, channels]);
    by_type!(images.dtype(), [floats, u8, i32, i64], T => {
        let (values, fill) = (images.values::<T>()?, T::from_float(fill));
        for_rows(ctx, out.values_mut::<T>()?, width * channels, &|index, row| {
            let plane = Plane { values: &values[index / height * image_len..], dims, fill };
            for (column, pixel) in row.chunks_exact_mut(channels).enumerate() {
                match source(index, column) {
                    None => pixel.fill(fill),
                    Some((y, x)) if bilinear => plane.bilinear(y, x, pixel),
                    Some((y, x)) => plane.nearest(y, x, pixel),
                }
            }
        })
    })?;
    ctx.output(out)
}
