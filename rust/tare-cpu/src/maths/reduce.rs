//! Sums, maxima and minima along either axis of a matrix.
//!
//! Sums go by blocks, so that rounding errors grow far more slowly than the number of terms.

use crate::isa::{Isa, dispatch};

const ROW_BLOCK: usize = 2048;
const COLUMN_BLOCK: usize = 128;
/// Independent chains, to hide the latency of each step.
const CHAINS: usize = 4;

/// A reduction. NaN anywhere gives NaN, and no values give 0, -∞ and +∞.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduce {
    Sum,
    Max,
    Min,
}

/// Evaluates `$body` with `$op` a constant, so that the match on it leaves the inner loops.
macro_rules! specialised {
    ($reduce:expr, |$op:ident| $body:expr) => {
        specialised!($reduce, $op, $body, Sum Max Min)
    };
    ($reduce:expr, $op:ident, $body:expr, $($variant:ident)*) => {
        match $reduce {$(
            Reduce::$variant => {
                let $op = Reduce::$variant;
                $body
            }
        )*}
    };
}

impl Reduce {
    pub fn all(self, x: &[f32]) -> f32 {
        let mut out = [0.0];
        self.each_row(x, &mut out);
        out[0]
    }

    /// Reduces each row of `x`, which has `out.len()` rows.
    pub fn each_row(self, x: &[f32], out: &mut [f32]) {
        if x.is_empty() {
            return out.fill(self.identity());
        }
        let columns = super::whole_rows(x.len(), out.len());
        dispatch!(|isa| specialised!(self, |op| {
            for (row, out) in out.iter_mut().enumerate() {
                *out = op.row(isa, &x[row * columns..][..columns]);
            }
        }))
    }

    /// Reduces each column of `x`, which has `out.len()` columns.
    pub fn each_column(self, x: &[f32], out: &mut [f32]) {
        let rows = if x.is_empty() { 0 } else { super::whole_rows(x.len(), out.len()) };
        self.each_column_strided(x, rows, out.len(), out);
    }

    /// Reduces `out.len()` columns of `rows` rows that begin `row_stride` apart: a band of a wider matrix.
    /// A column's result does not depend on the band that it is in.
    pub fn each_column_strided(self, x: &[f32], rows: usize, row_stride: usize, out: &mut [f32]) {
        out.fill(self.identity());
        if rows == 0 || out.is_empty() {
            return;
        }
        let end = (rows - 1).checked_mul(row_stride).and_then(|start| start.checked_add(out.len()));
        assert!(
            end.is_some_and(|end| end <= x.len()),
            "{rows} rows, {row_stride} apart, overrun {} floats",
            x.len()
        );
        dispatch!(|isa| specialised!(self, |op| {
            for first in (0..rows).step_by(COLUMN_BLOCK) {
                let block = x[first * row_stride..].as_ptr();
                // SAFETY: the last row ends inside `x`, as checked above.
                unsafe { op.columns(isa, block, COLUMN_BLOCK.min(rows - first), row_stride, out) };
            }
        }))
    }

    #[inline(always)]
    fn identity(self) -> f32 {
        match self {
            Reduce::Sum => 0.0,
            Reduce::Max => f32::NEG_INFINITY,
            Reduce::Min => f32::INFINITY,
        }
    }

    #[inline(always)]
    fn combine<I: Isa>(self, isa: I, a: I::Vector, b: I::Vector) -> I::Vector {
        match self {
            Reduce::Sum => isa.add(a, b),
            Reduce::Max => isa.maximum(a, b),
            Reduce::Min => isa.minimum(a, b),
        }
    }

    #[inline(always)]
    pub(super) fn row<I: Isa>(self, isa: I, x: &[f32]) -> f32 {
        if self != Reduce::Sum || x.len() <= ROW_BLOCK {
            return self.block(isa, x);
        }
        let mut sum = 0.0;
        for block in x.chunks(ROW_BLOCK) {
            sum += f64::from(self.block(isa, block));
        }
        sum as f32
    }

    #[inline(always)]
    fn block<I: Isa>(self, isa: I, mut x: &[f32]) -> f32 {
        let mut total = isa.splat(self.identity());
        if x.len() >= CHAINS * I::LANES {
            let mut chains = [total; CHAINS];
            while let Some((group, rest)) = x.split_at_checked(CHAINS * I::LANES) {
                for (i, chain) in chains.iter_mut().enumerate() {
                    *chain = self.combine(isa, *chain, isa.load(&group[i * I::LANES..]));
                }
                x = rest;
            }
            let [a, b, c, d] = chains;
            total = self.combine(isa, self.combine(isa, a, b), self.combine(isa, c, d));
        }
        while let Some((vector, rest)) = x.split_at_checked(I::LANES) {
            total = self.combine(isa, total, isa.load(vector));
            x = rest;
        }
        if !x.is_empty() {
            total = self.combine(isa, total, isa.keep_first(x.len(), isa.load(x), self.identity()));
        }
        isa.fold_lanes(
            total,
            #[inline(always)]
            |a, b| self.combine(isa, a, b),
        )
    }

    /// Combines a block of rows into `out`.
    ///
    /// # Safety
    /// Each of the `rows` rows at `x` must have `out.len()` readable floats.
    #[inline(always)]
    unsafe fn columns<I: Isa>(
        self,
        isa: I,
        mut x: *const f32,
        rows: usize,
        row_stride: usize,
        out: &mut [f32],
    ) {
        for out in out.chunks_mut(CHAINS * I::LANES) {
            // SAFETY: the caller's promise, for the columns of this chunk.
            unsafe {
                match out.len().div_ceil(I::LANES) {
                    1 => self.band::<I, 1>(isa, x, rows, row_stride, out),
                    2 => self.band::<I, 2>(isa, x, rows, row_stride, out),
                    3 => self.band::<I, 3>(isa, x, rows, row_stride, out),
                    _ => self.band::<I, CHAINS>(isa, x, rows, row_stride, out),
                }
            }
            x = x.wrapping_add(out.len());
        }
    }

    /// # Safety
    /// As for [`Reduce::columns`], and `out` must end within its `N`th vector.
    #[inline(always)]
    unsafe fn band<I: Isa, const N: usize>(
        self,
        isa: I,
        mut x: *const f32,
        rows: usize,
        row_stride: usize,
        out: &mut [f32],
    ) {
        let last = out.len() - (N - 1) * I::LANES;
        let mut chains = [isa.splat(self.identity()); N];
        for _ in 0..rows {
            for (i, chain) in chains.iter_mut().enumerate() {
                // SAFETY: the vectors together cover `out.len()` floats of the row.
                let value = unsafe {
                    isa.read_up_to(
                        x.wrapping_add(i * I::LANES),
                        if i + 1 < N { I::LANES } else { last },
                    )
                };
                *chain = self.combine(isa, *chain, value);
            }
            x = x.wrapping_add(row_stride);
        }
        for (i, chain) in chains.into_iter().enumerate() {
            let out = &mut out[i * I::LANES..];
            isa.store(out, self.combine(isa, isa.load(out), chain));
        }
    }
}
