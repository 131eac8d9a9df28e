//! Transforms of one length, with their memory charged.

use std::sync::Arc;

use rustfft::num_complex::Complex;
use rustfft::{Fft, FftDirection, FftNum, FftPlannerScalar};
use tare_ops_kit::*;

use crate::tasks::for_row_runs;

/// An upper bound on the complex numbers that planning holds for each point. The worst is
/// Bluestein's algorithm, with a table, an inner plan and scratch space of under four times the
/// length each.
const PLAN_VALUES: usize = 16;

/// A planned transform of lines. It is not normalised.
pub struct Lines<T> {
    plan: Arc<dyn Fft<T>>,
    _charge: Charge,
}

impl<T: FftNum> Lines<T>
where
    Complex<T>: Element,
{
    /// `len` is not zero.
    pub fn new(len: usize, direction: FftDirection, purse: &Purse) -> Result<Self> {
        let bytes = len.saturating_mul(PLAN_VALUES * size_of::<Complex<T>>());
        let _charge = purse.charge(bytes, &format_args!("a Fourier transform of {len} points"))?;
        Ok(Self { plan: FftPlannerScalar::new().plan_fft(len, direction), _charge })
    }

    /// A line to work on, and the scratch space that its transform needs.
    fn workspace(&self, purse: &Purse) -> Result<Buffer<Complex<T>>> {
        let len = self.plan.len() + self.plan.get_inplace_scratch_len();
        Buffer::unfilled(len, purse, &"a Fourier transform")
    }

    /// Fills each row of `out`, which is not empty: `load` writes the line of that index, and
    /// `store` gets its transform.
    pub fn map<U: Send>(
        &self,
        ctx: &Ctx<'_>,
        out: &mut [U],
        row_len: usize,
        load: impl Fn(usize, &mut [Complex<T>]) + Sync,
        store: impl Fn(&[Complex<T>], &mut [U]) + Sync,
    ) -> Result<()> {
        let (len, purse) = (self.plan.len(), ctx.purse());
        for_row_runs(ctx, out, row_len, 4 * len, &|first, rows| {
            let mut workspace = self.workspace(purse)?;
            let (line, scratch) = workspace.split_at_mut(len);
            for (index, row) in (first..).zip(rows.chunks_exact_mut(row_len)) {
                load(index, line);
                self.plan.process_with_scratch(line, scratch);
                store(line, row);
            }
            Ok(())
        })
    }

    /// Transforms `values` in place, along an axis whose points are `stride` apart.
    pub fn along(&self, ctx: &Ctx<'_>, values: &mut [Complex<T>], stride: usize) -> Result<()> {
        let (len, purse) = (self.plan.len(), ctx.purse());
        for_row_runs(ctx, values, len * stride, 4 * len * stride, &|_, blocks| {
            let mut workspace = self.workspace(purse)?;
            let (line, scratch) = workspace.split_at_mut(len);
            for block in blocks.chunks_exact_mut(len * stride) {
                for start in 0..stride {
                    let points = block[start..].iter().step_by(stride);
                    line.iter_mut().zip(points).for_each(|(to, from)| *to = *from);
                    self.plan.process_with_scratch(line, scratch);
                    let points = block[start..].iter_mut().step_by(stride);
                    points.zip(line.iter()).for_each(|(to, from)| *to = *from);
                }
            }
            Ok(())
        })
    }
}
