//! The arithmetic of dense linear systems. Each function changes a batch of matrices, none of them
//! empty, in place; a run that is stopped leaves them half done.

use std::array;

use cpu::Threads;
use tare_ops_kit::*;
use tare_ops_math::Number;

/// A float or a complex number.
pub trait Scalar: Number {
    fn to_complex(self) -> C128;
    /// A real type keeps the real part.
    fn from_complex(z: C128) -> Self;

    fn magnitude(self) -> f64 {
        let z = self.to_complex();
        if Self::DTYPE.is_complex() { z.norm() } else { z.re.abs() }
    }
}

macro_rules! scalars {
    ($($type:ty: $x:ident => $wide:expr, $narrow:expr;)+) => {
        $(impl Scalar for $type {
            #[inline]
            fn to_complex(self) -> C128 {
                let $x = self;
                $wide
            }

            #[inline]
            fn from_complex($x: C128) -> Self {
                $narrow
            }
        })+
    };
}

scalars! {
    f32: x => f64::from(x).into(), x.re as f32;
    f64: x => x.into(), x.re;
    C64: x => C128::new(x.re.into(), x.im.into()), C64::new(x.re as f32, x.im as f32);
    C128: x => x, x;
}

/// Calls `f(index, matrix)` for each matrix of `len` values, which takes `passes` over them.
fn each_matrix<T: Send>(
    threads: Threads<'_>,
    batch: &mut [T],
    [len, passes]: [usize; 2],
    f: &(dyn Fn(usize, &mut [T]) + Sync),
) {
    threads.for_each_chunk(batch, chunk_len(len, len.saturating_mul(passes)), |offset, chunk| {
        (offset / len..).zip(chunk.chunks_exact_mut(len)).for_each(|(at, matrix)| f(at, matrix));
    });
}

/// `row -= factor * other`.
#[inline]
fn subtract<T: Scalar>(row: &mut [T], factor: T, other: &[T]) {
    row.iter_mut().zip(other).for_each(|(x, &y)| *x = x.minus(factor.times(y)));
}

/// Gaussian elimination with partial pivoting, on matrices of at least as many columns as rows. What
/// is left below the diagonal means nothing. One of two rows that swap is negated, so that the
/// determinant of the square part stays the same.
pub fn eliminate<T: Scalar>(threads: Threads<'_>, batch: &mut [T], [rows, columns]: [usize; 2]) {
    each_matrix(threads, batch, [rows * columns, rows], &|_, matrix| {
        for step in (0..rows).take_while(|_| !threads.stopped()) {
            let (pivots, below) = matrix[step * columns..].split_at_mut(columns);
            let pivots = &mut pivots[step..];
            let (mut best, mut largest) = (None, pivots[0].magnitude());
            for row in below.chunks_exact_mut(columns).map(|row| &mut row[step..]) {
                if row[0].magnitude() > largest {
                    (largest, best) = (row[0].magnitude(), Some(row));
                }
            }
            if let Some(best) = best {
                pivots.swap_with_slice(best);
                best.iter_mut().for_each(|x| *x = T::ZERO.minus(*x));
            }
            if largest == 0.0 {
                continue;
            }
            let pivots = &*pivots;
            threads.for_each_chunk(below, chunk_len(columns, pivots.len() / 4), |_, chunk| {
                for row in chunk.chunks_exact_mut(columns) {
                    let factor = row[step].over(pivots[0]);
                    subtract(&mut row[step + 1..], factor, &pivots[1..]);
                }
            });
        }
    });
}

/// Turns right-hand sides into solutions. `triangle(index)` is the square matrix of the system at
/// `index`, of which only the lower or the upper triangle is read.
pub fn substitute<'a, T: Scalar>(
    threads: Threads<'_>,
    triangle: &(dyn Fn(usize) -> &'a [T] + Sync),
    is_lower: bool,
    batch: &mut [T],
    [rows, columns]: [usize; 2],
) {
    each_matrix(threads, batch, [rows * columns, rows], &|index, sides| {
        let triangle = triangle(index);
        for step in (0..rows).take_while(|_| !threads.stopped()) {
            let at = if is_lower { step } else { rows - 1 - step };
            let factors = &triangle[at * rows..][..rows];
            let (above, rest) = sides.split_at_mut(at * columns);
            let (row, below) = rest.split_at_mut(columns);
            let (known, solved) =
                if is_lower { (&factors[..at], above) } else { (&factors[at + 1..], below) };
            if let [only] = row {
                *only = only.minus(dot(known, solved, |x| x));
            } else {
                let terms = known.iter().zip(solved.chunks_exact(columns));
                terms.for_each(|(&factor, solved)| subtract(row, factor, solved));
            }
            row.iter_mut().for_each(|x| *x = x.over(factors[at]));
        }
    });
}

/// The sum of `a[i] * f(b[i])`, over slices of one length.
#[inline]
fn dot<T: Scalar>(a: &[T], b: &[T], f: impl Fn(T) -> T) -> T {
    // Separate sums can share a vector.
    const LANES: usize = 8;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let sums = a.iter().zip(b).fold([T::ZERO; LANES], |sums, (a, b)| {
        array::from_fn(|lane| sums[lane].plus(a[lane].times(f(b[lane]))))
    });
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| a.times(f(b)));
    sums.into_iter().chain(rest).fold(T::ZERO, T::plus)
}

/// Replaces each matrix, of which the lower triangle is read, by its Cholesky factor.
pub fn cholesky<T: Scalar>(threads: Threads<'_>, batch: &mut [T], size: usize) {
    each_matrix(threads, batch, [size * size, size], &|_, matrix| {
        for at in (0..size).take_while(|_| !threads.stopped()) {
            let (done, row) = matrix[..(at + 1) * size].split_at_mut(at * size);
            for (column, other) in done.chunks_exact(size).enumerate() {
                let known = dot(&row[..column], &other[..column], T::conjugate);
                row[column] = row[column].minus(known).over(other[column]);
            }
            let square = row[at].minus(dot(&row[..at], &row[..at], T::conjugate)).to_complex().re;
            if square <= 0.0 {
                return mark_failed(matrix, size);
            }
            row[at] = T::from_complex(square.sqrt().into());
            row[at + 1..].fill(T::ZERO);
        }
    });
}

/// What TensorFlow gives for a matrix that isn't positive definite: a lower triangle of NaN, or
/// zeros for a complex one.
fn mark_failed<T: Scalar>(matrix: &mut [T], size: usize) {
    matrix.fill(T::ZERO);
    if !T::DTYPE.is_complex() {
        for (at, row) in matrix.chunks_exact_mut(size).enumerate() {
            row[..=at].fill(T::from_complex(f64::NAN.into()));
        }
    }
}

/// The sign of the product of `pivots`, and the logarithm of its magnitude.
pub fn log_product<T: Scalar>(pivots: &[T]) -> (C128, f64) {
    pivots.iter().fold((C128::ONE, 0.0), |(sign, log), pivot| {
        let (z, magnitude) = (pivot.to_complex(), pivot.magnitude());
        let unit = match magnitude {
            0.0 => z,
            _ if z.im == 0.0 => z.re.signum().into(),
            _ => z / magnitude,
        };
        (sign * unit, log + magnitude.ln())
    })
}
