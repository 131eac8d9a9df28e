//! Kernels that slide a window over NHWC images: convolution and pooling.

mod channelwise;
mod convolution;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use channelwise::{average_pool, depthwise_convolve, max_pool};
pub use convolution::convolve;

/// How a window moves along one axis. Tap `t` of output `o` reads input `o * stride + t * dilation - padding`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    pub input: usize,
    pub output: usize,
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    /// Before the first input. What follows the last input is implied by `output`.
    pub padding: usize,
}

impl Axis {
    /// The taps of `output` that fall on the input rather than on padding, and the input that the first of them reads.
    #[inline]
    pub fn reach(&self, output: usize) -> (Range<usize>, usize) {
        let origin = output.saturating_mul(self.stride);
        let taps_before = |position: usize| {
            let distance = position.saturating_sub(origin);
            if self.dilation == 1 { distance } else { distance.div_ceil(self.dilation) }
                .min(self.taps)
        };
        let (first, end) =
            (taps_before(self.padding), taps_before(self.padding.saturating_add(self.input)));
        if first < end {
            (first..end, origin + first * self.dilation - self.padding)
        } else {
            (0..0, 0)
        }
    }

    /// Whether each output reads just the input in its own place.
    fn is_pointwise(&self) -> bool {
        self.taps == 1 && self.stride == 1 && self.padding == 0 && self.output == self.input
    }
}

/// A batch of images, and a window's way over them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub batch: usize,
    pub rows: Axis,
    pub columns: Axis,
    /// Of the input.
    pub channels: usize,
}

/// The product of `sizes`, or a number too large to be the length of a slice.
fn volume<const N: usize>(sizes: [usize; N]) -> usize {
    sizes.into_iter().fold(1, usize::saturating_mul)
}

impl Window {
    fn output_pixels(&self) -> usize {
        volume([self.batch, self.rows.output, self.columns.output])
    }

    fn check(&self, input: &[f32], out: &[f32], out_channels: usize) {
        assert_eq!(
            input.len(),
            volume([self.batch, self.rows.input, self.columns.input, self.channels])
        );
        assert_eq!(out.len(), volume([self.output_pixels(), out_channels]));
        for axis in [self.rows, self.columns] {
            assert!(
                axis.dilation > 0 && axis.padding.checked_add(axis.input).is_some(),
                "{axis:?} is not valid"
            );
        }
    }

    /// The image, row and column of each of these output pixels, found without dividing for each.
    #[inline(always)]
    fn positions(&self, pixels: Range<usize>) -> impl Iterator<Item = [usize; 3]> {
        let (rows, columns) = (self.rows.output, self.columns.output);
        let mut next =
            [pixels.start / columns / rows, pixels.start / columns % rows, pixels.start % columns];
        pixels.map(move |_| {
            let position @ [image, row, column] = next;
            next = match (row + 1 < rows, column + 1 < columns) {
                (_, true) => [image, row, column + 1],
                (true, false) => [image, row + 1, 0],
                (false, false) => [image + 1, 0, 0],
            };
            position
        })
    }

    /// The index of an input pixel's first channel.
    #[inline(always)]
    fn input_index(&self, image: usize, row: usize, column: usize) -> usize {
        ((image * self.rows.input + row) * self.columns.input + column) * self.channels
    }
}
