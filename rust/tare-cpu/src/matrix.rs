//! A strided view of a slice as a matrix. Every element of a view lies inside its slice.

use std::ops::Range;

use crate::epilogue::unrolled;
use crate::isa::{Isa, MAX_LANES, dispatch};

#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    pub(crate) data: &'a [f32],
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) row_stride: usize,
    pub(crate) column_stride: usize,
}

/// Panics unless a matrix of these sizes and strides fits in `len` floats.
pub(crate) fn check_extent(
    len: usize,
    [rows, columns]: [usize; 2],
    [row_stride, column_stride]: [usize; 2],
) {
    if rows > 0 && columns > 0 {
        let last = (rows - 1)
            .saturating_mul(row_stride)
            .saturating_add((columns - 1).saturating_mul(column_stride));
        assert!(
            last < len,
            "{rows}×{columns} with strides {row_stride} and {column_stride} overruns {len} floats"
        );
    }
}

impl<'a> Matrix<'a> {
    /// Rows one after another.
    pub fn new(data: &'a [f32], rows: usize, columns: usize) -> Self {
        Matrix::strided(data, rows, columns, columns, 1)
    }

    pub fn strided(
        data: &'a [f32],
        rows: usize,
        columns: usize,
        row_stride: usize,
        column_stride: usize,
    ) -> Self {
        check_extent(data.len(), [rows, columns], [row_stride, column_stride]);
        Matrix { data, rows, columns, row_stride, column_stride }
    }

    #[must_use]
    pub fn transposed(self) -> Self {
        let Matrix { data, rows, columns, row_stride, column_stride } = self;
        Matrix {
            data,
            rows: columns,
            columns: rows,
            row_stride: column_stride,
            column_stride: row_stride,
        }
    }

    pub(crate) fn has_dense_rows(&self) -> bool {
        self.column_stride == 1 || self.columns <= 1
    }

    pub(crate) fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns);
        let start = rows.start * self.row_stride + columns.start * self.column_stride;
        Matrix {
            data: self.data.get(start..).unwrap_or_default(),
            rows: rows.len(),
            columns: columns.len(),
            ..self
        }
    }

    /// Copies the matrix into rows that begin `out_stride` apart. With [`Matrix::transposed`], this is a transpose.
    pub fn copy_to(self, out: &mut [f32], out_stride: usize) {
        check_extent(out.len(), [self.rows, self.columns], [out_stride, 1]);
        if self.rows == 0 || self.columns == 0 {
        } else if self.has_dense_rows() {
            // SAFETY: both extents are checked, and the rows are dense.
            dispatch!(|isa| unsafe { self.copy_rows(isa, out.as_mut_ptr(), out_stride) })
        } else if self.row_stride == 1 {
            // SAFETY: both extents are checked, and the columns are dense.
            dispatch!(|isa| unsafe { self.copy_columns(isa, out.as_mut_ptr(), out_stride) })
        } else {
            for row in 0..self.rows {
                for (column, out) in out[row * out_stride..][..self.columns].iter_mut().enumerate()
                {
                    *out = self.data[row * self.row_stride + column * self.column_stride];
                }
            }
        }
    }

    /// # Safety
    /// The rows must be dense, and the matrix must fit at `out`.
    #[inline(always)]
    unsafe fn copy_rows<I: Isa>(self, isa: I, mut out: *mut f32, out_stride: usize) {
        let mut row = self.data.as_ptr();
        for _ in 0..self.rows {
            // SAFETY: `fill` stays below `columns` in this row of each side.
            unsafe {
                crate::maths::fill(
                    isa,
                    out,
                    self.columns,
                    #[inline(always)]
                    |i, n| isa.read_up_to(row.wrapping_add(i), n),
                );
            }
            (row, out) = (row.wrapping_add(self.row_stride), out.wrapping_add(out_stride));
        }
    }

    /// Transposes square blocks in registers.
    ///
    /// # Safety
    /// The columns must be dense, and the matrix must fit at `out`.
    #[inline(always)]
    unsafe fn copy_columns<I: Isa>(self, isa: I, out: *mut f32, out_stride: usize) {
        for column in (0..self.columns).step_by(I::LANES) {
            for row in (0..self.rows).step_by(I::LANES) {
                let from = self.data.as_ptr().wrapping_add(column * self.column_stride + row);
                let to = out.wrapping_add(row * out_stride + column);
                let (rows, columns) =
                    (I::LANES.min(self.rows - row), I::LANES.min(self.columns - column));
                // SAFETY: only the part of the block that is inside the matrix is touched.
                unsafe {
                    if rows == I::LANES && columns == I::LANES {
                        let mut block = [isa.splat(0.0); MAX_LANES];
                        unrolled!(i < I::LANES => block[i] = isa.read(from.wrapping_add(i.wrapping_mul(self.column_stride))));
                        transpose(isa, &mut block);
                        unrolled!(i < I::LANES => isa.write(to.wrapping_add(i.wrapping_mul(out_stride)), block[i]));
                    } else {
                        for c in 0..columns {
                            for r in 0..rows {
                                *to.add(r * out_stride + c) = *from.add(c * self.column_stride + r);
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Transposes the first `LANES` vectors, by exchanging the off-diagonal quarters of ever larger squares.
#[inline(always)]
fn transpose<I: Isa>(isa: I, block: &mut [I::Vector; MAX_LANES]) {
    unrolled!(level < I::LANES.ilog2() as usize => {
        let distance = 1 << level;
        let is_upper: [f32; MAX_LANES] = std::array::from_fn(|lane| (lane & distance) as f32);
        let upper = isa.lt(isa.splat(0.0), isa.load(&is_upper));
        for pair in 0..I::LANES / 2 {
            let i = pair / distance * 2 * distance + pair % distance;
            let (a, b) = (block[i], block[i + distance]);
            block[i] = isa.select(upper, isa.swap_lanes(b, distance), a);
            block[i + distance] = isa.select(upper, b, isa.swap_lanes(a, distance));
        }
    });
}
