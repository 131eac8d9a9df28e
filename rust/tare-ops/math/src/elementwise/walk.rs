//! Where the elements of a broadcast come from.

use std::ops::Range;

use tare_ops_kit::*;

#[derive(Clone, Copy)]
struct Axis<const N: usize> {
    len: usize,
    /// Zero for an operand that is repeated along this axis.
    strides: [usize; N],
}

/// The axes of a non-empty output and of `N` operands, innermost first. Neighbours that every
/// operand treats alike are merged, and there are at least two.
pub struct Walk<const N: usize>(SmallVec<[Axis<N>; 4]>);

/// A run of the output, as a matrix.
pub struct Block<const N: usize> {
    pub rows: usize,
    pub columns: usize,
    /// Each operand's first element.
    pub offsets: [usize; N],
}

impl<const N: usize> Walk<N> {
    pub fn new(out: &[usize], operands: [&[usize]; N]) -> Self {
        let mut axes = SmallVec::<[Axis<N>; 4]>::new();
        let mut sizes = [1; N];
        for (depth, &len) in out.iter().rev().enumerate().filter(|&(_, &len)| len != 1) {
            let mut strides = [0; N];
            for (at, dims) in operands.iter().enumerate() {
                if depth < dims.len() && dims[dims.len() - 1 - depth] != 1 {
                    strides[at] = sizes[at];
                    sizes[at] *= len;
                }
            }
            match axes.last_mut() {
                Some(inner) if inner.strides.map(|step| step * inner.len) == strides => {
                    inner.len *= len;
                }
                _ => axes.push(Axis { len, strides }),
            }
        }
        while axes.len() < 2 {
            axes.push(Axis { len: 1, strides: [0; N] });
        }
        Self(axes)
    }

    /// Whether an operand changes from row to row of a block, and from column to column.
    pub fn varies(&self, operand: usize) -> (bool, bool) {
        (self.0[1].strides[operand] != 0, self.0[0].strides[operand] != 0)
    }

    /// The element of each operand that goes into that element of the output.
    pub fn offsets(&self, mut index: usize) -> [usize; N] {
        let mut offsets = [0; N];
        for axis in &self.0 {
            if index == 0 {
                break;
            }
            let step = index % axis.len;
            offsets.iter_mut().zip(axis.strides).for_each(|(at, stride)| *at += step * stride);
            index /= axis.len;
        }
        offsets
    }

    /// Covers a range of the output in order, with whole rows or with a part of one. What a block
    /// needs of an operand is contiguous.
    pub fn blocks(&self, mut range: Range<usize>) -> impl Iterator<Item = Block<N>> {
        let (width, height) = (self.0[0].len, self.0[1].len);
        std::iter::from_fn(move || {
            if range.is_empty() {
                return None;
            }
            let (row, column) = (range.start / width, range.start % width);
            let columns = range.len().min(width - column);
            let rows =
                if columns < width { 1 } else { (range.len() / width).min(height - row % height) };
            let offsets = self.offsets(range.start);
            range.start += rows * columns;
            Some(Block { rows, columns, offsets })
        })
    }
}
