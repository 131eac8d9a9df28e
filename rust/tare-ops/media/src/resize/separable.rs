//! Resizing by a filter that is applied down the columns, and then along the rows.

use num_traits::AsPrimitive;
use tare_ops_kit::*;

use super::old_and_new;
use crate::sample::by_sample;
use crate::tasks::for_row_runs;

/// An old pixel along one axis, and its weight in a new one.
pub type Tap = (usize, f32);

/// One axis of the images.
#[derive(Clone, Copy)]
pub struct Axis {
    /// 0 for the height, 1 for the width.
    pub index: usize,
    pub old: usize,
    pub new: usize,
}

/// Appends the taps of one new pixel.
pub type Filter<'a> = &'a dyn Fn(Axis, usize, &mut ChargedVec<Tap>) -> Result<()>;

/// The taps of each new pixel along an axis.
struct Taps {
    all: ChargedVec<Tap>,
    starts: ChargedVec<usize>,
}

impl Taps {
    fn new(ctx: &Ctx<'_>, axis: Axis, filter: Filter<'_>) -> Result<Self> {
        let mut all = ChargedVec::new(ctx.purse(), "filter weights");
        let mut starts = ChargedVec::with_capacity(axis.new + 1, ctx.purse(), "filter weights")?;
        starts.push(0)?;
        for pixel in 0..axis.new {
            filter(axis, pixel, &mut all)?;
            starts.push(all.len())?;
        }
        Ok(Self { all, starts })
    }

    fn of(&self, pixel: usize) -> &[Tap] {
        &self.all[self.starts[pixel]..self.starts[pixel + 1]]
    }
}

/// Resizes the images in input 0 to the size in input 1.
pub fn resize(ctx: &mut Ctx<'_>, filter: Filter<'_>) -> Result<()> {
    let ([_, old_height, old_width, channels], new @ [_, height, width, _]) = old_and_new(ctx)?;
    let mut out = ctx.unfilled(DType::F32, new)?;
    if out.is_empty() {
        return ctx.output(out);
    }
    let ys = Taps::new(ctx, Axis { index: 0, old: old_height, new: height }, filter)?;
    let xs = Taps::new(ctx, Axis { index: 1, old: old_width, new: width }, filter)?;
    let (images, purse) = (ctx.input(0), ctx.purse());
    let (old_len, row_len) = (old_width * channels, width * channels);
    let cost = old_len.saturating_mul(ys.all.len() / height) + xs.all.len() * channels;
    for_row_runs(ctx, out.values_mut::<f32>()?, row_len, cost, &|first, rows| {
        let mut line = Buffer::<f32>::unfilled(old_len, purse, &"a row of pixels")?;
        for (index, row) in (first..).zip(rows.chunks_exact_mut(row_len)) {
            line.fill(0.0);
            for &(y, weight) in ys.of(index % height) {
                add_row(images, (index / height * old_height + y) * old_len, weight, &mut line)?;
            }
            for (x, pixel) in row.chunks_exact_mut(channels).enumerate() {
                for (channel, value) in pixel.iter_mut().enumerate() {
                    let term = |&(x, weight): &Tap| line[x * channels + channel] * weight;
                    *value = xs.of(x).iter().map(term).fold(0.0, |sum, term| sum + term);
                }
            }
        }
        Ok(())
    })?;
    ctx.output(out)
}

fn add_row(images: &Tensor, start: usize, weight: f32, sums: &mut [f32]) -> Result<()> {
    by_sample!(images.dtype(), T => {
        for (sum, &value) in sums.iter_mut().zip(&images.values::<T>()?[start..]) {
            *sum += weight * AsPrimitive::<f32>::as_(value);
        }
        Ok(())
    })
}

/// Scales weights to a sum of one, or to zero if they cancel out.
pub fn normalise(taps: &mut [Tap]) {
    let sum: f32 = taps.iter().map(|tap| tap.1).sum();
    let factor = if sum.abs() >= 1000.0 * f32::MIN_POSITIVE { sum.recip() } else { 0.0 };
    taps.iter_mut().for_each(|tap| tap.1 *= factor);
}
