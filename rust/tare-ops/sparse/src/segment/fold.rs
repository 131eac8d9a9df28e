//! The driver that folds rows into segments. Each segment takes its rows in order, on one thread,
//! so the results don't depend on the number of threads.

use num_traits::AsPrimitive;
use tare_ops_array::movement::filled;
use tare_ops_kit::*;
use tare_ops_math::{Number, Reducer};

use crate::declare::{counters, picked, rows_per_task};

/// Below this many elements in a row, finding a thread's rows costs more than folding them.
const NARROWEST_SHARED_ROW: usize = 16;

/// Where a maximum or a minimum starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// The type's last finite value.
    Finite,
    /// The segment's first row. A segment without any is zero.
    FirstRow,
}

/// Which rows go into which segments. Both lists have been checked.
#[derive(Clone, Copy)]
pub struct Fold<'a> {
    /// The segment of each row, or a negative number to leave it out. Sorted for
    /// [`Start::FirstRow`].
    pub segments: &'a [i64],
    /// The rows, unless they are all of the data's in order.
    pub rows: Option<&'a [i64]>,
    pub reducer: Reducer,
    pub start: Start,
}

impl<'a> Fold<'a> {
    pub fn new(reducer: Reducer, segments: &'a [i64]) -> Self {
        Self { segments, rows: None, reducer, start: Start::FirstRow }
    }

    /// Gives the segments as a tensor of `shape`. Half types stay [`widened`].
    pub fn run(self, ctx: &Ctx<'_>, data: &Tensor, shape: Shape) -> Result<Tensor> {
        if let (Some(rows), DType::F16 | DType::BF16) = (self.rows, data.dtype()) {
            // Only the rows that are used are widened: the data may be a large table.
            return Self { rows: None, ..self }.run(ctx, &picked(ctx, data, rows)?, shape);
        }
        let initial = widened(self.initial(data.dtype())?, ctx.purse())?;
        let mut output = filled(ctx, &initial, shape)?.into_unique(ctx.purse())?;
        if output.is_empty() {
            return Ok(output);
        }
        let (data, out) = (&widened(data.clone(), ctx.purse())?, &mut output);
        macro_rules! fold {
            ($($types:ident),+ => $step:expr) => {
                by_type!(data.dtype(), [f32, f64, $($types),+], T => self.fold::<T>(ctx, data, out, $step))
            };
        }
        match self.reducer {
            Reducer::Sum => fold!(integers, complex => T::plus),
            Reducer::Prod => fold!(integers, complex => T::times),
            Reducer::Max => fold!(integers => |old, new| if new < old { old } else { new }),
            Reducer::Min => fold!(integers => |old, new| if old < new { old } else { new }),
        }?;
        Ok(output)
    }

    fn initial(self, dtype: DType) -> Result<Tensor> {
        match (self.reducer, self.start) {
            (Reducer::Prod, _) => {
                by_type!(dtype, [numbers], T => Ok(Tensor::scalar(num_traits::one::<T>())))
            }
            (Reducer::Max, Start::Finite) => {
                by_type!(dtype, [reals], T => Ok(Tensor::scalar(T::MIN)))
            }
            (Reducer::Min, Start::Finite) => {
                by_type!(dtype, [reals], T => Ok(Tensor::scalar(T::MAX)))
            }
            _ => by_type!(dtype, [numbers], T => Ok(Tensor::scalar(num_traits::zero::<T>()))),
        }
    }

    fn fold<T: Number>(
        self,
        ctx: &Ctx<'_>,
        data: &Tensor,
        output: &mut Tensor,
        step: impl Fn(T, T) -> T + Sync,
    ) -> Result<()> {
        self.walk(ctx, data, output, &|totals, row| {
            let (totals, row): (&mut [T], &[T]) =
                (bytemuck::cast_slice_mut(totals), bytemuck::cast_slice(row));
            totals.iter_mut().zip(row).for_each(|(total, &x)| *total = step(*total, x));
        })
    }

    /// Calls `step` with the bytes of each row's segment, and of the row.
    fn walk(
        self,
        ctx: &Ctx<'_>,
        data: &Tensor,
        output: &mut Tensor,
        step: &Step<'_>,
    ) -> Result<()> {
        let (count, row_len) = (output.shape()[0], output.len() / output.shape()[0]);
        let (data, output) = (data.bytes()?, output.bytes_mut()?);
        let (width, rows_per_task) = (output.len() / count, rows_per_task(row_len));
        let tasks = match row_len {
            ..NARROWEST_SHARED_ROW => 1,
            _ => (self.segments.len() / rows_per_task).clamp(1, ctx.threads().count()),
        };
        let copies_first =
            self.start == Start::FirstRow && matches!(self.reducer, Reducer::Max | Reducer::Min);
        let threads = ctx.threads();
        threads.for_each_chunk(output, count.div_ceil(tasks) * width, |start, totals| {
            let own = (start / width) as i64..((start + totals.len()) / width) as i64;
            let mut until_check = rows_per_task;
            for (at, segment) in self.segments.iter().enumerate().filter(|(_, id)| own.contains(id))
            {
                let row = &data[self.rows.map_or(at, |rows| rows[at] as usize) * width..][..width];
                let totals = &mut totals[(segment - own.start) as usize * width..][..width];
                if copies_first && self.segments[..at].last() != Some(segment) {
                    totals.copy_from_slice(row);
                } else {
                    step(totals, row);
                }
                until_check = until_check.checked_sub(1).unwrap_or(rows_per_task);
                if until_check == 0 && threads.stopped() {
                    return;
                }
            }
        });
        ctx.cancel().check()
    }
}

type Step<'a> = dyn Fn(&mut [u8], &[u8]) + Sync + 'a;

/// What the sum of a segment is divided by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Divisor {
    One,
    Count,
    RootOfCount,
}

impl Divisor {
    /// Divides each row of `sums` by what its count in `segments`, which are in range, gives.
    pub fn divide(self, ctx: &Ctx<'_>, sums: Tensor, segments: &[i64]) -> Result<Tensor> {
        if self == Self::One || sums.is_empty() {
            return Ok(sums);
        }
        let mut counts = counters(ctx, sums.shape()[0])?;
        segments.iter().for_each(|&segment| counts[segment as usize] += 1);
        let mut sums = widened(sums, ctx.purse())?.into_unique(ctx.purse())?;
        let divisor =
            |count| if self == Self::Count { count as f64 } else { (count as f64).sqrt() };
        match sums.dtype() {
            // An integer count wraps as the sum does.
            dtype if dtype.is_integer() => by_type!(dtype, [integers], T => {
                divide_rows::<T>(sums.values_mut()?, &counts, &|count| count.as_())
            }),
            DType::F32 | DType::C64 => {
                divide_rows(sums.words_mut()?, &counts, &|count| divisor(count) as f32)
            }
            _ => divide_rows(sums.words_mut()?, &counts, &divisor),
        }?;
        Ok(sums)
    }
}

/// Always `Ok`, so that it can end a match of types.
fn divide_rows<T: Number>(
    sums: &mut [T],
    counts: &[i64],
    divisor: &dyn Fn(i64) -> T,
) -> Result<()> {
    let rows = sums.chunks_mut(sums.len() / counts.len());
    for (row, &count) in rows.zip(counts).filter(|(_, count)| **count > 1) {
        let divisor = divisor(count);
        row.iter_mut().for_each(|sum| *sum = sum.over(divisor));
    }
    Ok(())
}
