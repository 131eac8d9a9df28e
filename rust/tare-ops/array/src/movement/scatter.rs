//! Updating slices by index.
//!
//! Updates apply in order, so of two for one place the last is assigned. A target that is shared is
//! replaced by a copy. Everything is checked first: after an error the target is unchanged.

use tare_ops_kit::*;

use super::transfer::update;
use super::{BadIndices, Rows};

/// How an update and the value that it meets make the new value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    Assign,
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

/// Updates the slices along the first axis at `indices`. `updates` has a slice for each, or is a
/// scalar.
pub fn scatter(
    ctx: &Ctx<'_>,
    target: &mut Tensor,
    indices: &Tensor,
    updates: &Tensor,
    how: Combine,
) -> Result<()> {
    let Some((&limit, slice)) = target.shape().split_first() else {
        bail!("the tensor to update must have at least one dimension, but is {target}")
    };
    ensure!(
        updates.rank() == 0 || updates.shape().iter().eq(indices.shape().iter().chain(slice)),
        "updates {updates} must be a scalar, or a slice of {target} for each of indices {indices}"
    );
    scatter_rows(ctx, target, &Rows::of(ctx, indices, limit)?, updates, how)
}

/// Updates the slices that the tuples along the last axis of `indices` lead to. A vector of indices
/// holds tuples of one.
pub fn scatter_nd(
    ctx: &Ctx<'_>,
    target: &mut Tensor,
    indices: &Tensor,
    updates: &Tensor,
    how: Combine,
    policy: BadIndices,
) -> Result<()> {
    ensure!(target.rank() > 0, "the tensor to update must have a dimension, but is {target}");
    let (outer, depth) = match &indices.shape()[..] {
        [] => bail!("indices must have at least one dimension, but is {indices}"),
        vector @ [_] => (vector, 1),
        [outer @ .., depth] => (outer, *depth),
    };
    let slice = target.shape().get(depth..);
    ensure!(
        slice.is_some_and(|slice| updates.shape().iter().eq(outer.iter().chain(slice))),
        "updates {updates} must have a slice of {target} for each tuple of indices {indices}"
    );
    if indices.is_empty() && updates.is_empty() {
        return Ok(());
    }
    ensure!(!target.is_empty(), "there are indices {indices} for the empty {target}");
    ensure!(depth > 0, "the tuples of indices {indices} are empty");
    let rows =
        Rows::of_tuples(ctx, indices, (indices.len() / depth, depth), target.shape(), policy)?;
    scatter_rows(ctx, target, &rows, updates, how)
}

/// Updates those rows of `target`, which has [`Rows::limit`] of them. `updates` has a row for each,
/// or one element for all.
pub fn scatter_rows(
    ctx: &Ctx<'_>,
    target: &mut Tensor,
    rows: &Rows,
    updates: &Tensor,
    how: Combine,
) -> Result<()> {
    if rows.is_empty() || target.is_empty() {
        return Ok(());
    }
    let row_len = target.len() / rows.limit().max(1);
    let fits = updates.len() == 1 || row_len.checked_mul(rows.len()) == Some(updates.len());
    ensure!(
        fits && row_len * rows.limit() == target.len(),
        "{updates} isn't {} of the {} rows of {target}",
        rows.len(),
        rows.limit()
    );
    let dtype = target.dtype();
    ensure!(dtype != DType::String || how == Combine::Assign, "can't {how:?} strings");
    let job = Job { rows, row_len, how };
    update(ctx, target, updates, &|updates, target| match (how, dtype) {
        (Combine::Assign, _) => by_width!(target.dtype(), W => {
            job.apply::<W>(target.words_mut()?, updates.words()?, |_, new| new)
        }),
        (_, DType::Bool) => job.on_bools(target.values_mut()?, updates.values()?),
        _ => {
            by_type!(dtype, [numbers], T => T::combine(&job, target.values_mut()?, updates.values()?))
        }
    })
}

struct Job<'a> {
    rows: &'a [i64],
    row_len: usize,
    how: Combine,
}

impl Job<'_> {
    /// Always `Ok`, so that it can end a match of ways that may fail.
    fn apply<T: Copy>(&self, target: &mut [T], updates: &[T], f: impl Fn(T, T) -> T) -> Result<()> {
        let len = self.row_len;
        for (at, &row) in self.rows.iter().enumerate().filter(|(_, row)| **row != Rows::NONE) {
            let row = target[row as usize * len..][..len].iter_mut();
            match *updates {
                [new] => row.for_each(|old| *old = f(*old, new)),
                _ => row.zip(&updates[at * len..]).for_each(|(old, &new)| *old = f(*old, new)),
            }
        }
        Ok(())
    }

    fn on_bools(&self, target: &mut [Bool], updates: &[Bool]) -> Result<()> {
        let f: fn(bool, bool) -> bool = match self.how {
            Combine::Add | Combine::Max => |old, new| old | new,
            Combine::Mul | Combine::Min => |old, new| old & new,
            Combine::Sub => |old, new| old ^ new,
            how => bail!("can't {how:?} bools"),
        };
        self.apply(target, updates, |old, new| f(old.get(), new.get()).into())
    }
}

trait Number: Sized {
    /// Applies any job but an assignment.
    fn combine(job: &Job<'_>, target: &mut [Self], updates: &[Self]) -> Result<()>;
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        impl Number for $type {
            fn combine(job: &Job<'_>, target: &mut [Self], updates: &[Self]) -> Result<()> {
                match job.how {
                    Combine::Add => job.apply(target, updates, Self::wrapping_add),
                    Combine::Sub => job.apply(target, updates, Self::wrapping_sub),
                    Combine::Mul => job.apply(target, updates, Self::wrapping_mul),
                    Combine::Min => job.apply(target, updates, Self::min),
                    Combine::Max => job.apply(target, updates, Self::max),
                    _ if updates.contains(&0) => bail!("updates must not contain 0"),
                    _ => job.apply(target, updates, |a, b| a.checked_div(b).unwrap_or(a)),
                }
            }
        }
    )+};
}

macro_rules! fractions {
    ($($type:ty: $is_less:expr),+) => {$(
        impl Number for $type {
            fn combine(job: &Job<'_>, target: &mut [Self], updates: &[Self]) -> Result<()> {
                let is_less: Option<fn(&Self, &Self) -> bool> = $is_less;
                match (job.how, is_less) {
                    (Combine::Add, _) => job.apply(target, updates, |a, b| a + b),
                    (Combine::Sub, _) => job.apply(target, updates, |a, b| a - b),
                    (Combine::Mul, _) => job.apply(target, updates, |a, b| a * b),
                    (Combine::Div, _) => job.apply(target, updates, |a, b| a / b),
                    (Combine::Min, Some(less)) => {
                        job.apply(target, updates, |a, b| if less(&b, &a) { b } else { a })
                    }
                    (Combine::Max, Some(less)) => {
                        job.apply(target, updates, |a, b| if less(&a, &b) { b } else { a })
                    }
                    _ => bail!("complex numbers have no order"),
                }
            }
        }
    )+};
}

integers!(i8, i16, i32, i64, u8, u16, u32, u64);
fractions!(
    f32: Some(f32::lt), f64: Some(f64::lt), f16: Some(f16::lt), bf16: Some(bf16::lt),
    C64: None, C128: None
);
