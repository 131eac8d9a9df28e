//! The inner loops of reductions.

use bytemuck::{cast_slice, cast_slice_mut};
use tare_ops_kit::*;

use crate::Number;
use crate::elementwise::for_types;

/// How elements are combined. Of truth values, `Max` is "any" and `Min` is "all".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reducer {
    Sum,
    Prod,
    Max,
    Min,
}

/// A reducer for one dtype, on that type's bytes. No elements give the reducer's identity.
pub trait Fold: Sync {
    /// Reduces each run of `len` elements to one of `out`.
    fn rows(&self, x: &[u8], len: usize, out: &mut [u8]);

    /// Reduces `rows` runs as long as `out`, which begin `stride` elements apart, to one.
    fn columns(&self, x: &[u8], rows: usize, stride: usize, out: &mut [u8]);
}

impl Reducer {
    /// Calls `run` with the loops for `dtype`, which isn't a half type.
    pub(super) fn with_fold(
        self,
        dtype: DType,
        run: &dyn Fn(&dyn Fold) -> Result<Tensor>,
    ) -> Result<Tensor> {
        match (self, dtype) {
            (Self::Sum, DType::F32) => run(&cpu::Reduce::Sum),
            (Self::Max, DType::F32) => run(&cpu::Reduce::Max),
            (Self::Min, DType::F32) => run(&cpu::Reduce::Min),
            (Self::Max, DType::Bool) => run(&Scalar(0, |a: u8, b| u8::from(a | b != 0))),
            (Self::Min, DType::Bool) => run(&Scalar(1, |a: u8, b| a & u8::from(b != 0))),
            (Self::Sum, _) => {
                for_types!(dtype, f64 integers complex => run(&Scalar(T::ZERO, T::plus)))
            }
            (Self::Prod, _) => {
                for_types!(dtype, floats integers complex => run(&Scalar(T::ONE, T::times)))
            }
            (Self::Max, _) => for_types!(dtype,
                f64 => run(&Scalar(T::NEG_INFINITY, T::greater)),
                integers => run(&Scalar(T::MIN, T::greater)),
            ),
            (Self::Min, _) => for_types!(dtype,
                f64 => run(&Scalar(T::INFINITY, T::lesser)),
                integers => run(&Scalar(T::MAX, T::lesser)),
            ),
        }
    }
}

impl Fold for cpu::Reduce {
    fn rows(&self, x: &[u8], _len: usize, out: &mut [u8]) {
        self.each_row(cast_slice(x), cast_slice_mut(out));
    }

    fn columns(&self, x: &[u8], rows: usize, stride: usize, out: &mut [u8]) {
        self.each_column_strided(cast_slice(x), rows, stride, cast_slice_mut(out));
    }
}

/// An identity, and a step that takes in one more element.
struct Scalar<T, F>(T, F);

impl<T: Element, F: Fn(T, T) -> T + Sync> Fold for Scalar<T, F> {
    fn rows(&self, x: &[u8], len: usize, out: &mut [u8]) {
        let x: &[T] = cast_slice(x);
        for (row, out) in cast_slice_mut(out).iter_mut().enumerate() {
            *out = x[row * len..][..len].iter().fold(self.0, |total, &x| self.1(total, x));
        }
    }

    fn columns(&self, x: &[u8], rows: usize, stride: usize, out: &mut [u8]) {
        let (x, out): (&[T], &mut [T]) = (cast_slice(x), cast_slice_mut(out));
        out.fill(self.0);
        for row in 0..rows {
            for (total, &x) in out.iter_mut().zip(&x[row * stride..]) {
                *total = self.1(*total, x);
            }
        }
    }
}
