//! Visiting the places of a window, for the ops and types that have no tuned kernel.
//!
//! A pixel is one place of the window, counted through the whole batch. Its taps are the input
//! pixels under it; those on padding are left out.

use std::ops::Range;

use cpu::{Axis, Threads, Window};
use tare_ops_kit::*;

use crate::{chunk_len, until_stopped};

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
    pub fn each_tap(&self, pixel: usize, mut f: impl FnMut(usize, usize)) {
        let [depth, rows, columns] = &self.axes;
        let line = pixel / columns.output;
        let plane = line / rows.output;
        let reach = |axis: &Axis, output: usize| {
            let ((taps, first), dilation) = (axis.reach(output % axis.output), axis.dilation);
            taps.enumerate().map(move |(step, tap)| (tap, first + step * dilation))
        };
        let (row_taps, column_taps) = (reach(rows, line), reach(columns, pixel));
        // Only a pool's window can be too large to index, and pools don't read the index.
        let index = |outer: usize, taps, tap| outer.wrapping_mul(taps).wrapping_add(tap);
        for (depth_tap, z) in reach(depth, plane) {
            let z = plane / depth.output * depth.input + z;
            for (row_tap, y) in row_taps.clone() {
                let (outer, start) =
                    (index(depth_tap, rows.taps, row_tap), (z * rows.input + y) * columns.input);
                for (tap, x) in column_taps.clone() {
                    f(index(outer, columns.taps, tap), (start + x) * self.channels);
                }
            }
        }
    }

    /// How many taps a pixel has.
    pub fn tap_count(&self, mut pixel: usize) -> usize {
        let count = |axis: &Axis| {
            let output = pixel % axis.output;
            pixel /= axis.output;
            axis.reach(output).0.len()
        };
        self.axes.iter().rev().map(count).product()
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

    /// Zeroes `out`, which has the input's shape and is not empty. Then calls
    /// `f(pixel, offset, part)` on each pixel, with the part of `out` that holds its taps.
    pub fn scatter<T: Element>(
        &self,
        threads: Threads<'_>,
        out: &mut [T],
        f: &(dyn Fn(usize, usize, &mut [T]) + Sync),
    ) {
        let (len, pixels) = (out.len() / self.batch, self.pixels() / self.batch);
        let cost = self.cost(self.channels).saturating_mul(pixels).max(len);
        threads.for_each_chunk(out, chunk_len(len, cost), |offset, part| {
            part.fill(T::zeroed());
            let images = offset / len..(offset + part.len()) / len;
            for pixel in until_stopped(threads, images.start * pixels..images.end * pixels) {
                f(pixel, offset, part);
            }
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
            for (pixel, patch) in (first + offset / len..).zip(out.chunks_exact_mut(len)) {
                if self.tap_count(pixel) * count < len {
                    patch.fill(W::zeroed());
                }
                self.each_tap(pixel, |tap, at| {
                    patch[tap * count..][..count].copy_from_slice(&input[at..][channels.clone()]);
                });
            }
        });
    }
}
