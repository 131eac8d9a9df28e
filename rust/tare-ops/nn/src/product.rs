//! The arithmetic of a batch of matrix products, for each type.

use std::ops::Range;

use cpu::{Epilogue, Right, Threads};
use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2, Axis, LinalgScalar, ShapeBuilder, Slice};
use tare_ops_kit::*;

use crate::number::{Number, add_multiple};
use crate::weights;

/// Multiply-adds of the tuned product that take as long as visiting one value in a plain loop.
pub const TUNED_GAIN: usize = 16;
/// A plain right-hand side, such as a weight in training, is packed again for each block of rows.
/// From this many rows on it is packed once ahead, if that copy is small enough to stay in cache.
const PACKING_ROWS: usize = 384;
const MOST_PACKED: usize = 1 << 18;
/// The rows of a task of `ndarray`'s. Fixed, so that results don't depend on the threads.
const LIBRARY_ROWS: usize = 64;
/// `ndarray` packs at most this many rows and columns at a time, this deep, and rounds each count up by this much.
const LIBRARY_BLOCK: [usize; 4] = [LIBRARY_ROWS, 1024, 256, 16];

/// Sizes that have been checked against both operands.
pub struct Product<'a> {
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    pub transposed: [bool; 2],
    /// The batch dimensions of each operand.
    pub batches: [&'a [usize]; 2],
}

impl Product<'_> {
    /// Multiplies operands of one dtype, neither of them empty.
    #[inline]
    pub fn compute(&self, ctx: &Ctx<'_>, a: &Tensor, b: &Tensor, shape: Shape) -> Result<Tensor> {
        let mut out = ctx.unfilled(a.dtype(), shape)?;
        match a.dtype() {
            DType::F32 => self.tuned(ctx, a.values()?, b, out.values_mut()?)?,
            DType::F64 | DType::C64 | DType::C128 => by_type!(a.dtype(), [f64, complex], T => {
                self.by_library::<T>(ctx, a.values()?, b.values()?, out.values_mut()?)
            })?,
            // Signed integers wrap to the same bits as unsigned ones.
            dtype => match dtype.width() {
                Some(1) => {
                    self.by_loops::<u8>(ctx.threads(), a.words()?, b.words()?, out.words_mut()?)
                }
                Some(2) => {
                    self.by_loops::<u16>(ctx.threads(), a.words()?, b.words()?, out.words_mut()?)
                }
                Some(4) => {
                    self.by_loops::<u32>(ctx.threads(), a.words()?, b.words()?, out.words_mut()?)
                }
                _ => self.by_loops::<u64>(ctx.threads(), a.words()?, b.words()?, out.words_mut()?),
            },
        }
        Ok(out)
    }

    /// Where each operand holds its matrix for the output's matrix at `index`.
    fn operands(&self, mut index: usize) -> [Range<usize>; 2] {
        let mut dims = self.batches.map(|batch| batch.iter().rev());
        let lens = [self.rows * self.depth, self.depth * self.columns];
        let (mut starts, mut strides) = ([0, 0], lens);
        while index > 0 {
            let sizes = dims.each_mut().map(|dims| dims.next().copied().unwrap_or(1));
            let size = sizes[0].max(sizes[1]);
            for side in 0..2 {
                starts[side] += index % size % sizes[side] * strides[side];
                strides[side] *= sizes[side];
            }
            index /= size;
        }
        [0, 1].map(|side| starts[side]..starts[side] + lens[side])
    }

    /// Calls `f(threads, a's range, b's range, matrix)` for each matrix of `out`.
    fn each_matrix<T: Send>(
        &self,
        threads: Threads<'_>,
        gain: usize,
        out: &mut [T],
        f: impl Fn(Threads<'_>, Range<usize>, Range<usize>, &mut [T]) + Sync,
    ) {
        let len = self.rows * self.columns;
        let chunk_len = chunk_len(len, len.saturating_mul(self.depth) / gain);
        // With plenty of matrices to share out, cutting each one up would only cost.
        let inner =
            if out.len() / chunk_len >= 4 * threads.count() { threads.at_most(1) } else { threads };
        threads.for_each_chunk(out, chunk_len, |offset, out| {
            for (index, out) in (offset / len..).zip(out.chunks_exact_mut(len)) {
                let [a, b] = self.operands(index);
                f(inner, a, b, out);
            }
        });
    }

    #[inline]
    fn tuned(&self, ctx: &Ctx<'_>, a: &[f32], b: &Tensor, out: &mut [f32]) -> Result<()> {
        let Self { rows, depth, columns, transposed, batches } = *self;
        let threads = ctx.threads();
        let is_shared = b.len() == depth * columns;
        let mut shared = if is_shared { Some(weights::right(b, transposed[1])?) } else { None };
        let mut packed;
        if let Some(Right::Plain(plain)) = shared
            && out.len() / columns >= PACKING_ROWS
            && b.len() <= MOST_PACKED
        {
            packed = ctx.scratch(cpu::Packed::len(depth, columns))?;
            shared = Some(Right::Packed(cpu::Packed::pack(plain, &mut packed)));
        }
        if let (Some(b), false) = (shared, transposed[0]) {
            // The batch is one tall matrix.
            let a = cpu::Matrix::new(a, batches[0].iter().product::<usize>() * rows, depth);
            cpu::gemm(threads, a, b, Epilogue::default(), out);
            return Ok(());
        }
        let b = if is_shared { &[] } else { b.values::<f32>()? };
        self.each_matrix(threads, TUNED_GAIN, out, |threads, in_a, in_b, out| {
            let a = weights::matrix(&a[in_a], [rows, depth], transposed[0]);
            let b = shared.unwrap_or_else(|| {
                Right::Plain(weights::matrix(&b[in_b], [depth, columns], transposed[1]))
            });
            cpu::gemm(threads, a, b, Epilogue::default(), out);
        });
        Ok(())
    }

    fn by_library<T: Element + LinalgScalar>(
        &self,
        ctx: &Ctx<'_>,
        a: &[T],
        b: &[T],
        out: &mut [T],
    ) -> Result<()> {
        const FITS: &str = "a matrix has as many values as its sizes say";
        let Self { rows, depth, columns, transposed, .. } = *self;
        let [block_rows, block_columns, block_depth, rounding] = LIBRARY_BLOCK;
        let packed = (rows.min(block_rows) + columns.min(block_columns) + 2 * rounding)
            * depth.min(block_depth);
        let tasks = ctx.threads().count().min(out.len() / columns);
        let _packing = ctx.purse().charge(packed * size_of::<T>() * tasks, &"scratch space")?;
        self.each_matrix(ctx.threads(), 1, out, |threads, in_a, in_b, out| {
            let a =
                ArrayView2::from_shape((rows, depth).set_f(transposed[0]), &a[in_a]).expect(FITS);
            let b = ArrayView2::from_shape((depth, columns).set_f(transposed[1]), &b[in_b])
                .expect(FITS);
            threads.for_each_chunk(out, LIBRARY_ROWS * columns, |offset, out| {
                let (first, count) = (offset / columns, out.len() / columns);
                let mut out = ArrayViewMut2::from_shape((count, columns), out).expect(FITS);
                general_mat_mul(
                    T::one(),
                    &a.slice_axis(Axis(0), Slice::from(first..first + count)),
                    &b,
                    T::zero(),
                    &mut out,
                );
            });
        });
        Ok(())
    }

    fn by_loops<T: Number>(&self, threads: Threads<'_>, a: &[T], b: &[T], out: &mut [T]) {
        let Self { rows, depth, columns, transposed, .. } = *self;
        let (row_stride, depth_stride) = if transposed[0] { (1, rows) } else { (depth, 1) };
        self.each_matrix(threads, 1, out, |threads, in_a, in_b, out| {
            let (a, b) = (&a[in_a], &b[in_b]);
            threads.for_each_chunk(out, chunk_len(columns, b.len()), |offset, out| {
                for (row, out) in (offset / columns..).zip(out.chunks_exact_mut(columns)) {
                    let factors = || a[row * row_stride..].iter().step_by(depth_stride);
                    if transposed[1] {
                        for (out, column) in out.iter_mut().zip(b.chunks_exact(depth)) {
                            *out = factors()
                                .zip(column)
                                .fold(T::zeroed(), |sum, (&x, &y)| sum.plus(x.times(y)));
                        }
                    } else {
                        out.fill(T::zeroed());
                        factors()
                            .zip(b.chunks_exact(columns))
                            .for_each(|(&x, terms)| add_multiple(out, x, terms));
                    }
                }
            });
        });
    }
}
