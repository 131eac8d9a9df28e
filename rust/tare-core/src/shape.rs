//! The dimensions of a tensor that exists.

use std::fmt;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use crate::{Result, ensure, error};

/// The most dimensions that a tensor can have, as in TensorFlow.
pub const MAX_RANK: usize = 254;

/// Dimensions, outermost first. Up to four need no allocation.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Shape(SmallVec<[usize; 4]>);

impl Shape {
    pub const SCALAR: Self = Self(SmallVec::new_const());

    /// Reads dimensions that a model or a caller gave, and refuses negative ones.
    pub fn from_ints(dims: &[i64]) -> Result<Self> {
        check_rank(dims.len())?;
        let size = |&dim| usize::try_from(dim).map_err(|_| error!("shape {dims:?} is negative"));
        dims.iter().map(size).collect()
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.0.len()
    }

    /// The number of elements, or an error if no tensor can have this shape. Empty dimensions don't
    /// excuse the others, so no product of a tensor's dimensions ever overflows.
    #[inline]
    pub fn checked_size(&self) -> Result<usize> {
        check_rank(self.rank())?;
        let bound = self.iter().try_fold(1_usize, |size, &dim| size.checked_mul(dim.max(1)));
        ensure!(
            bound.is_some_and(|bound| isize::try_from(bound).is_ok()),
            "shape {self} has too many elements"
        );
        Ok(self.iter().product())
    }

    #[inline]
    pub fn push(&mut self, dim: usize) {
        self.0.push(dim);
    }

    pub fn insert(&mut self, axis: usize, dim: usize) {
        self.0.insert(axis, dim);
    }

    pub fn remove(&mut self, axis: usize) -> usize {
        self.0.remove(axis)
    }
}

#[inline]
fn check_rank(rank: usize) -> Result<()> {
    ensure!(rank <= MAX_RANK, "a shape has {rank} dimensions; the most is {MAX_RANK}");
    Ok(())
}

impl Clone for Shape {
    #[inline]
    fn clone(&self) -> Self {
        Self::from(&**self)
    }
}

impl Deref for Shape {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl DerefMut for Shape {
    #[inline]
    fn deref_mut(&mut self) -> &mut [usize] {
        &mut self.0
    }
}

impl From<&[usize]> for Shape {
    #[inline]
    fn from(dims: &[usize]) -> Self {
        // Spelt out, because a copy of unknown length is a call to memcpy.
        Self(match *dims {
            [] => SmallVec::new(),
            [a] => SmallVec::from_buf_and_len([a, 0, 0, 0], 1),
            [a, b] => SmallVec::from_buf_and_len([a, b, 0, 0], 2),
            [a, b, c] => SmallVec::from_buf_and_len([a, b, c, 0], 3),
            _ => SmallVec::from_slice(dims),
        })
    }
}

impl From<&Shape> for Shape {
    #[inline]
    fn from(shape: &Shape) -> Self {
        shape.clone()
    }
}

impl<const N: usize> From<[usize; N]> for Shape {
    #[inline]
    fn from(dims: [usize; N]) -> Self {
        Self::from(&dims[..])
    }
}

impl FromIterator<usize> for Shape {
    fn from_iter<I: IntoIterator<Item = usize>>(dims: I) -> Self {
        Self(dims.into_iter().collect())
    }
}

impl Extend<usize> for Shape {
    fn extend<I: IntoIterator<Item = usize>>(&mut self, dims: I) {
        self.0.extend(dims);
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dims: Vec<_> = self.iter().map(usize::to_string).collect();
        write!(f, "[{}]", dims.join(","))
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
