//! Arithmetic between a tensor and values that each belong to one of its channels.

use cpu::{Binary, Operand};
use tare_ops_kit::*;

use crate::partial_sums::sum_in_parts;

/// A tensor that is not empty, seen as runs of `run` values, each of which belongs to the next of `count` channels.
#[derive(Clone, Copy)]
pub struct Channels {
    pub count: usize,
    pub run: usize,
}

/// The axis of the channels, for a rank of two or more.
pub fn channel_axis(channels_first: bool, rank: usize) -> usize {
    if channels_first { 1 } else { rank - 1 }
}

pub fn has_channels_first(node: &Node) -> Result<bool> {
    Ok(node.attr::<&str>("data_format")?.starts_with("NC"))
}

impl Channels {
    #[inline]
    pub fn of(shape: &[usize], axis: usize) -> Self {
        Self { count: shape[axis], run: shape[axis + 1..].iter().product() }
    }

    /// Each run, with its channel.
    pub fn runs<T>(self, values: &[T]) -> impl Iterator<Item = (usize, &[T])> {
        (0..self.count).cycle().zip(values.chunks_exact(self.run))
    }

    /// For each channel, the sum of `term(a - centre, b)` over its places in `a` and `b`.
    pub fn sums(
        self,
        ctx: &Ctx<'_>,
        [a, centres, b]: [&[f32]; 3],
        term: impl Fn(f32, f32) -> f64 + Sync,
    ) -> Result<Buffer<f64>> {
        let mut sums = Buffer::zeroed(self.count, ctx.purse(), &"scratch space")?;
        if a.is_empty() {
            return Ok(sums);
        }
        let Self { count, run } = self;
        let row = count * run;
        sum_in_parts(ctx, a.len() / row, row, &mut sums, &|_, rows, sums| {
            let [a, b] = [a, b].map(|all| all[rows.start * row..rows.end * row].chunks_exact(row));
            cpu::vectorized(
                #[inline(always)]
                || {
                    for (a, b) in a.zip(b) {
                        let totals = sums.iter_mut().zip(centres);
                        if run == 1 {
                            for ((sum, centre), (a, &b)) in totals.zip(a.iter().zip(b)) {
                                *sum += term(a - centre, b);
                            }
                            continue;
                        }
                        let runs = a.chunks_exact(run).zip(b.chunks_exact(run));
                        for ((sum, centre), (a, b)) in totals.zip(runs) {
                            *sum += a.iter().zip(b).map(|(a, &b)| term(a - centre, b)).sum::<f64>();
                        }
                    }
                },
            );
            Ok(())
        })?;
        Ok(sums)
    }

    /// Applies each step in turn, with a value for each channel on its right. Works in place if `x` is unique.
    pub fn apply(self, ctx: &Ctx<'_>, mut x: Tensor, steps: &[(Binary, &[f32])]) -> Result<Tensor> {
        if x.is_unique() {
            self.sweep(ctx, None, steps, x.values_mut()?);
            return Ok(x);
        }
        let mut out = ctx.unfilled(DType::F32, x.shape())?;
        self.sweep(ctx, Some(x.values()?), steps, out.values_mut()?);
        Ok(out)
    }

    fn sweep(self, ctx: &Ctx<'_>, x: Option<&[f32]>, steps: &[(Binary, &[f32])], out: &mut [f32]) {
        let columns = if self.run == 1 { self.count } else { self.run };
        ctx.threads().for_each_chunk(out, chunk_len(columns, columns), |mut offset, mut rest| {
            while !rest.is_empty() {
                // With the channels down a column, a matrix ends where they start again.
                let first = if self.run == 1 { 0 } else { offset / self.run % self.count };
                let len = if self.run == 1 {
                    rest.len()
                } else {
                    rest.len().min((self.count - first) * self.run)
                };
                let out;
                (out, rest) = rest.split_at_mut(len);
                let mut left = x.map_or(Operand::Output, |x| Operand::Full(&x[offset..][..len]));
                for &(op, values) in steps {
                    let right = if self.run == 1 {
                        Operand::Row(values)
                    } else {
                        Operand::Column(&values[first..][..len / self.run])
                    };
                    op.apply(std::mem::replace(&mut left, Operand::Output), right, out, columns);
                }
                offset += len;
            }
        });
    }
}
