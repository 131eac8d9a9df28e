//! Arithmetic for the types that have no tuned kernel. Integers wrap, as they do in TensorFlow.

use tare_ops_kit::*;

pub trait Number: Element {
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($plus:path, $times:path: $($type:ty)*) => {$(
        impl Number for $type {
            #[inline]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }
        }
    )*};
}

numbers!(std::ops::Add::add, std::ops::Mul::mul: f16 bf16 f32 f64 C64 C128);
numbers!(Self::wrapping_add, Self::wrapping_mul: i8 i16 i32 i64 u8 u16 u32 u64);

/// `sums += factor * terms`.
pub fn add_multiple<T: Number>(sums: &mut [T], factor: T, terms: &[T]) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum = sum.plus(factor.times(term));
    }
}

/// `sums += terms`.
pub fn add<T: Number>(sums: &mut [T], terms: &[T]) {
    sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = sum.plus(term));
}

/// `sums += a * b`.
pub fn add_products<T: Number>(sums: &mut [T], a: &[T], b: &[T]) {
    for ((sum, &a), &b) in sums.iter_mut().zip(a).zip(b) {
        *sum = sum.plus(a.times(b));
    }
}

pub fn dot<T: Number>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(T::zeroed(), |sum, (&a, &b)| sum.plus(a.times(b)))
}

/// The types that floats are computed in.
pub trait Real: Number + num_traits::Float + Into<f64> {
    fn rounded(value: f64) -> Self;
}

impl Real for f32 {
    fn rounded(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    fn rounded(value: f64) -> Self {
        value
    }
}
