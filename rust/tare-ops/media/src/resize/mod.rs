//! Resizing batches of images. Positions are computed in `f32` and in TensorFlow's order, because
//! their rounding decides which pixels are read.

pub mod bilinear;
pub mod filters;
pub mod nearest;
mod separable;

pub use bilinear::{Between, blend};
use tare_ops_kit::*;

use crate::inputs::{image_dims, positive_size, static_size};
use crate::sample::SAMPLES;

const ALIGN_CORNERS: Attr = Attr::bool("align_corners").or_bool(false);
const HALF_PIXEL_CENTERS: Attr = Attr::bool("half_pixel_centers").or_bool(false);

/// Declares an op that takes images and their new size.
const fn resizing(signature: &'static str) -> OpDef {
    const ATTRS: &[Attr] = &[Attr::dtype("T", SAMPLES), ALIGN_CORNERS, HALF_PIXEL_CENTERS];
    OpDef::new(signature).attrs(ATTRS).shape(resized_shape::<1>)
}

/// The shape function of an op that gives its images the size in input `SIZE`.
pub fn resized_shape<const SIZE: usize>(op: &mut Inference<'_>) -> Result<()> {
    let ([batch, _, _, channels], [height, width]) =
        (op.input(0).with_rank()?, static_size(op, SIZE)?);
    op.output([batch, height, width, channels])
}

/// How the pixels of two sizes of an image lie on each other.
#[derive(Clone, Copy, PartialEq)]
enum Grid {
    /// The top left pixels coincide.
    Origin,
    /// The four corner pixels coincide.
    Corners,
    /// The outer edges coincide.
    HalfPixel,
}

impl Grid {
    /// The kernel that calls `run` with the node's grid.
    fn kernel(node: &Node, run: fn(&mut Ctx<'_>, Self) -> Result<()>) -> Result<Box<dyn Kernel>> {
        let half_pixel = matches!(node.attr("half_pixel_centers"), Ok(true));
        let grid = match (node.attr("align_corners")?, half_pixel) {
            (true, true) => bail!("align_corners and half_pixel_centers can't both be set"),
            (true, false) => Self::Corners,
            (false, true) => Self::HalfPixel,
            (false, false) => Self::Origin,
        };
        kernel(move |ctx| run(ctx, grid))
    }

    /// How many old pixels a new one spans.
    fn scale(self, old: usize, new: usize) -> f32 {
        match self {
            Self::Corners if new > 1 => (old - 1) as f32 / (new - 1) as f32,
            _ => old as f32 / new as f32,
        }
    }

    /// Where a new pixel lies among the old ones.
    fn position(self, index: usize, scale: f32) -> f32 {
        match self {
            Self::HalfPixel => (index as f32 + 0.5) * scale - 0.5,
            _ => index as f32 * scale,
        }
    }
}

/// The dimensions of the images in input 0, and those that they get at the size in input 1.
fn old_and_new(ctx: &Ctx<'_>) -> Result<([usize; 4], [usize; 4])> {
    let images = ctx.input(0);
    let old @ [batch, _, _, channels] = image_dims(images)?;
    ensure!(channels > 0, "the images must have a channel, but are {images}");
    let [height, width] = positive_size(ctx.input(1), "the size")?;
    Ok((old, [batch, height, width, channels]))
}

/// `entry(0)` to `entry(len - 1)`.
fn table<T>(len: usize, purse: &Purse, entry: impl Fn(usize) -> T) -> Result<ChargedVec<T>> {
    let mut table = ChargedVec::with_capacity(len, purse, "pixel positions")?;
    (0..len).try_for_each(|index| table.push(entry(index)))?;
    Ok(table)
}
