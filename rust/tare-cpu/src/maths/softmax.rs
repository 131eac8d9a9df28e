//! Softmax and its logarithm, over each row of a matrix.

use std::slice;

use super::{Reduce, fill, functions, whole_rows};
use crate::isa::{Isa, dispatch};

/// How many terms are summed in single precision before they join a total in double.
const BLOCK: usize = 512;

/// A row that holds NaN or +∞, or nothing but -∞, gives NaN throughout, as in TensorFlow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Softmax {
    Plain,
    Log,
}

impl Softmax {
    pub fn apply(self, x: &[f32], out: &mut [f32], columns: usize) {
        assert_eq!(x.len(), out.len());
        // SAFETY: both slices hold `len` floats.
        unsafe { self.apply_raw(x.as_ptr(), out.as_mut_ptr(), out.len(), columns) }
    }

    pub fn apply_in_place(self, x: &mut [f32], columns: usize) {
        let start = x.as_mut_ptr();
        // SAFETY: the slice holds `len` floats.
        unsafe { self.apply_raw(start, start, x.len(), columns) }
    }

    /// # Safety
    /// `len` floats must be readable at `x` and writable at `out`.
    unsafe fn apply_raw(self, x: *const f32, out: *mut f32, len: usize, columns: usize) {
        let rows = if len == 0 { 0 } else { whole_rows(len, columns) };
        dispatch!(|isa| for row in 0..rows {
            // SAFETY: the row lies within the `len` floats.
            unsafe { self.row(isa, x.add(row * columns), out.add(row * columns), columns) }
        })
    }

    /// # Safety
    /// `len` floats must be readable at `x` and writable at `out`.
    #[inline(always)]
    unsafe fn row<I: Isa>(self, isa: I, x: *const f32, out: *mut f32, len: usize) {
        // SAFETY: every access is below `len`, and the slice is gone before `out`, which may be `x`, is written.
        unsafe {
            let max = isa.splat(Reduce::Max.row(isa, slice::from_raw_parts(x, len)));
            let mut total = 0.0;
            for start in (0..len).step_by(BLOCK) {
                let (mut i, end, mut sum) = (start, len.min(start + BLOCK), isa.splat(0.0));
                while i < end {
                    let n = end - i;
                    let power =
                        functions::exp(isa, isa.sub(isa.read_up_to(x.wrapping_add(i), n), max));
                    if self == Softmax::Plain {
                        isa.write_up_to(out.wrapping_add(i), n, power);
                    }
                    sum = isa
                        .add(sum, if n < I::LANES { isa.keep_first(n, power, 0.0) } else { power });
                    i += I::LANES;
                }
                total += f64::from(isa.fold_lanes(
                    sum,
                    #[inline(always)]
                    |a, b| isa.add(a, b),
                ));
            }
            if self == Softmax::Plain {
                let scale = isa.splat(1.0 / total as f32);
                fill(
                    isa,
                    out,
                    len,
                    #[inline(always)]
                    |i, n| isa.mul(isa.read_up_to(out.wrapping_add(i), n), scale),
                );
            } else {
                let log = functions::log(isa, isa.splat(total as f32));
                fill(
                    isa,
                    out,
                    len,
                    #[inline(always)]
                    |i, n| isa.sub(isa.sub(isa.read_up_to(x.wrapping_add(i), n), max), log),
                );
            }
        }
    }
}
