//! Image files.
//!
//! Each decoder reads the header, refuses an image of more than [`MAX_PIXELS`], and charges an upper
//! bound on what its library allocates before it lets the library go on.

mod bmp;
pub mod decode;
pub mod encode;
mod gif;
mod jpeg;
mod png;

use tare_ops_kit::*;

/// The most pixels that a file may decode to, in all its frames: 16,384 by 16,384.
const MAX_PIXELS: usize = 1 << 28;

/// An upper bound on a library's tables and windows, which don't grow with the image.
const CODEC_STATE: usize = 1 << 19;

/// The number of pixels in an image of those dimensions, if it is one that may be decoded.
fn pixel_count(dims: &[usize]) -> Result<usize> {
    let count = dims.iter().copied().fold(1, usize::saturating_mul);
    ensure!(
        (1..=MAX_PIXELS).contains(&count),
        "the image has {} pixels, but must have from 1 to {MAX_PIXELS}",
        Shape::from(dims)
    );
    Ok(count)
}

fn corrupt(format: &str, cause: impl std::fmt::Display) -> Error {
    error!("the {format} file can't be decoded: {}", cause.to_string().trim_end())
}
