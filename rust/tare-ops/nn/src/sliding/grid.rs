//! Visiting the places of a window, for the ops and types that have no tuned kernel.
//!
//! A pixel is one place of the window, counted through the whole batch. Its taps are the input
//! pixels under it; those on padding are left out.

use std::ops::Range;

use cpu::{Axis, Threads, Window};
use tare_ops_kit::*;

use super::Taps;

const SHORT_RUN: usize = 16;

/// A batch of volumes, and a window's way over them.
#[derive(Clone, Copy)]
pub struct Grid {
    pub batch: usize,
    /// Depth, rows and columns.
    pub axes: [Axis; 3],
    /// Of the input.
    pub channels: usize,
}

impl Grid {
    pub fn input_dims(&self) -> [usize; 5] {
        let [depth, height, width] = self.axes.map(|axis| axis.input);
        [self.batch, depth, height, width, self.channels]
    }

    pub fn output_dims(&self, channels: usize) -> [usize; 5] {
        let [depth, height, width] = self.axes.map(|axis| axis.output);
        [self.batch, depth, height, width, channels]
    }

    /// Only for an output that exists, since the product may overflow otherwise.
    pub fn pixels(&self) -> usize {
        self.output_dims(1).iter().product()
    }

    /// The same way as one over images, if each plane of the volumes keeps to itself.
    pub fn planar(&self) -> Option<Window> {
        let Self { batch, axes: [depth, rows, columns], channels } = *self;
        let is_planar = depth.taps == 1 && depth.output == depth.input;
        is_planar.then(|| Window { batch: batch * depth.input, rows, columns, channels })
    }

    /// Calls `f` with each tap's index in the window, and that of its first channel in the input.
    #[inline]
    pub fn each_tap(&self, pixel: usize, f: impl FnMut(usize, usize)) {
        self.taps(pixel).each(f);
    }

    /// Whether each pixel reads just the input in its own place.
    pub fn is_pointwise(&self) -> bool {
        let reads_own = |axis: &Axis| (axis.taps, axis.stride, axis.padding) == (1, 1, 0);
        self.axes.iter().all(|axis| reads_own(axis) && axis.output == axis.input)
    }

    /// About how many values a pixel visits, with `len` for each tap.
    fn cost(&self, len: usize) -> usize {
        self.axes.iter().map(|axis| axis.taps.min(axis.input)).fold(len, usize::saturating_mul)
    }

    /// Calls `f(pixel, values)` on each pixel of an output that is not empty.
    pub fn gather<T: Send>(
        &self,
        threads: Threads<'_>,
        out: &mut [T],
        f: &(dyn Fn(usize, &mut [T]) + Sync),
    ) {
        let len = out.len() / self.pixels();
        threads.for_each_chunk(out, chunk_len(len, self.cost(len)), |offset, out| {
            (offset / len..).zip(out.chunks_exact_mut(len)).for_each(|(pixel, out)| f(pixel, out));
        });
    }

    /// The pixels of the images that take up `len` values of the input, from `offset` on.
    pub fn pixels_over(&self, offset: usize, len: usize) -> Range<usize> {
        let image: usize = self.input_dims()[1..].iter().product();
        let pixels = self.pixels() / self.batch;
        offset / image * pixels..(offset + len) / image * pixels
    }

    /// Shares out an input that is not empty by whole images, zeroes each part, and calls
    /// `f(pixels, offset, part)`.
    fn by_images<T: Element>(
        &self,
        threads: Threads<'_>,
        out: &mut [T],
        f: impl Fn(Range<usize>, usize, &mut [T]) + Sync,
    ) {
        let (len, pixels) = (out.len() / self.batch, self.pixels() / self.batch);
        let cost = self.cost(self.channels).saturating_mul(pixels).max(len);
        threads.for_each_chunk(out, chunk_len(len, cost), |offset, part| {
            part.fill(T::zeroed());
            f(self.pixels_over(offset, part.len()), offset, part);
        });
    }

    /// Zeroes `out`, which has the input's shape and is not empty. Then calls
    /// `f(taps, offset, part)` on each pixel, with the part of `out` that holds its taps.
    pub fn scatter<T: Element>(
        &self,
        threads: Threads<'_>,
        out: &mut [T],
        f: impl Fn(&Taps<'_>, usize, &mut [T]) + Sync,
    ) {
        self.by_images(threads, out, |pixels, offset, part| {
            self.each_pixel(threads, pixels, |taps| f(taps, offset, part));
        });
    }

    /// The same, compiled for the processor's vectors as far as `f` is inlined.
    pub fn scatter_floats(
        &self,
        threads: Threads<'_>,
        out: &mut [f32],
        f: impl Fn(&Taps<'_>, usize, &mut [f32]) + Sync,
    ) {
        self.by_images(threads, out, |pixels, offset, part| {
            self.each_pixel_vectorized(
                threads,
                pixels,
                #[inline(always)]
                |taps| f(taps, offset, part),
            );
        });
    }

    /// The values in a patch that holds so many channels of each tap.
    pub fn patch_len(&self, channels: usize) -> usize {
        self.axes.iter().map(|axis| axis.taps).fold(channels, usize::saturating_mul)
    }

    /// Fills `out` with the patches of the pixels from `first` on, with zeros for padding.
    pub fn unfold<W: Pod + Send + Sync>(
        &self,
        threads: Threads<'_>,
        input: &[W],
        first: usize,
        channels: Range<usize>,
        out: &mut [W],
    ) {
        let (count, len) = (channels.len(), self.patch_len(channels.len()));
        threads.for_each_chunk(out, chunk_len(len, len), |offset, out| {
            let start = first + offset / len;
            self.each_pixel(threads, start..start + out.len() / len, |taps| {
                let out = &mut out[(taps.pixel - start) * len..];
                let is_inside = taps.count() * count == len;
                if !is_inside {
                    out[..len].fill(W::zeroed());
                }
                taps.each_run(count == self.channels, |tap, at, taps| {
                    let (to, from) = (&mut out[tap * count..], &input[at + channels.start..]);
                    // A short run is copied at a fixed length, and the next one overwrites the excess.
                    match (to.first_chunk_mut::<SHORT_RUN>(), from.first_chunk()) {
                        (Some(to), Some(from)) if is_inside && taps * count <= SHORT_RUN => {
                            *to = *from
                        }
                        _ => to[..taps * count].copy_from_slice(&from[..taps * count]),
                    }
                });
            });
        });
    }
}
