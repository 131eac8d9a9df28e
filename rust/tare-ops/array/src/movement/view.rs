//! A regular selection of a tensor's elements.

use tare_ops_kit::*;

/// Where each element of a box lies among a tensor's elements.
///
/// A view starts as a whole tensor, and its methods keep it inside that tensor if their arguments
/// are inside the view; the caller checks that they are. The positions of an empty view mean nothing.
#[derive(Clone, Debug)]
pub struct View {
    pub(super) start: isize,
    /// The length and the stride of each axis.
    pub(super) axes: SmallVec<[(usize, isize); 6]>,
}

impl View {
    /// All of a tensor, in order. `dims` may be any shape of that tensor's size.
    #[inline]
    pub fn whole(dims: &[usize]) -> Self {
        let mut axes: SmallVec<[_; 6]> = dims.iter().map(|&len| (len, 0)).collect();
        let mut stride = 1_isize;
        for axis in axes.iter_mut().rev() {
            axis.1 = stride;
            stride = stride.wrapping_mul(axis.0 as isize);
        }
        Self { start: 0, axes }
    }

    /// All of a tensor as three axes: those before `axis` together, that one, and those after.
    #[inline]
    pub fn around(dims: &[usize], axis: usize) -> Self {
        Self::whole(&[dims[..axis].iter().product(), dims[axis], dims[axis + 1..].iter().product()])
    }

    /// A tensor's first element, at every place of a box of this one's size.
    pub fn of_first_element(&self) -> Self {
        Self { start: 0, axes: self.axes.iter().map(|&(len, _)| (len, 0)).collect() }
    }

    pub fn dims(&self) -> Shape {
        self.axes.iter().map(|axis| axis.0).collect()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.axes.iter().any(|axis| axis.0 == 0)
    }

    /// Keeps `len` places along an axis, from `first` on.
    #[inline]
    pub fn narrowed(self, axis: usize, first: usize, len: usize) -> Self {
        self.stepped(axis, first, len, 1)
    }

    /// Keeps `len` places along an axis: `first`, `first + step` and so on.
    #[inline]
    pub fn stepped(mut self, axis: usize, first: usize, len: usize, step: isize) -> Self {
        self.step(axis, first, len, step);
        self
    }

    #[inline]
    pub(super) fn step(&mut self, axis: usize, first: usize, len: usize, step: isize) {
        // These wrap only where the result is never used: on an axis with one place or none.
        let stride = self.axes[axis].1;
        self.start = self.start.wrapping_add(stride.wrapping_mul(first as isize));
        self.axes[axis] = (len, stride.wrapping_mul(step));
    }

    pub fn reversed(self, axis: usize) -> Self {
        let len = self.axes[axis].0;
        self.stepped(axis, len.saturating_sub(1), len, -1)
    }

    /// Shows an axis's first place `len` times.
    pub fn repeated(self, axis: usize, len: usize) -> Self {
        self.stepped(axis, 0, len, 0)
    }

    /// Keeps the places that are equally far along `axis` and a `later` one, which is dropped.
    pub fn diagonal(mut self, axis: usize, later: usize) -> Self {
        let ((len, stride), (own_len, own_stride)) = (self.axes.remove(later), self.axes[axis]);
        self.axes[axis] = (own_len.min(len), own_stride.wrapping_add(stride));
        self
    }

    /// Makes axis `order[i]` the `i`th.
    pub fn permuted(&self, order: &[usize]) -> Self {
        Self { start: self.start, axes: order.iter().map(|&axis| self.axes[axis]).collect() }
    }

    /// Whether the elements follow one another, in order.
    #[inline]
    pub(super) fn is_contiguous(&self) -> bool {
        let mut run = 1;
        self.axes.iter().rev().filter(|axis| axis.0 != 1).all(|&(len, stride)| {
            let follows = stride == run;
            run *= len as isize;
            follows
        })
    }

    /// The position of the element that comes `index`th in row-major order.
    pub(super) fn position(&self, mut index: usize) -> usize {
        let mut position = self.start;
        for &(len, stride) in self.axes.iter().rev().filter(|axis| axis.0 != 1) {
            position += (index % len) as isize * stride;
            index /= len;
        }
        position as usize
    }
}
