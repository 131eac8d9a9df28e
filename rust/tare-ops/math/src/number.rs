//! The arithmetic that all element types share. Integers wrap, and NaN spreads.

use tare_ops_kit::*;

/// A type that kernels compute in. Half types aren't among them: they go through `f32`.
pub trait Number: Element {
    const ZERO: Self;
    const ONE: Self;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// Integers round towards zero. Their ops refuse a zero divisor first; here it gives zero.
    fn over(self, other: Self) -> Self;
    /// NaN if either is. Complex numbers are compared part by part.
    fn greater(self, other: Self) -> Self;
    /// The counterpart of [`greater`](Self::greater).
    fn lesser(self, other: Self) -> Self;

    #[inline]
    fn conjugate(self) -> Self {
        self
    }
}

macro_rules! methods {
    ($($name:ident($a:ident, $b:ident) => $body:expr;)+) => {
        $(#[inline]
        fn $name(self, $b: Self) -> Self {
            let $a = self;
            $body
        })+
    };
}

macro_rules! integers {
    ($($type:ty)+) => {
        $(impl Number for $type {
            const ZERO: Self = 0;
            const ONE: Self = 1;

            methods! {
                plus(a, b) => a.wrapping_add(b);
                minus(a, b) => a.wrapping_sub(b);
                times(a, b) => a.wrapping_mul(b);
                over(a, b) => if b == 0 { 0 } else { a.wrapping_div(b) };
                greater(a, b) => a.max(b);
                lesser(a, b) => a.min(b);
            }
        })+
    };
}

macro_rules! floats {
    ($($real:ty, $complex:ty;)+) => {
        $(impl Number for $real {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            methods! {
                plus(a, b) => a + b;
                minus(a, b) => a - b;
                times(a, b) => a * b;
                over(a, b) => a / b;
                greater(a, b) => if b > a || b.is_nan() { b } else { a };
                lesser(a, b) => if b < a || b.is_nan() { b } else { a };
            }
        }

        impl Number for $complex {
            const ZERO: Self = Self::new(0.0, 0.0);
            const ONE: Self = Self::new(1.0, 0.0);

            methods! {
                plus(a, b) => a + b;
                minus(a, b) => a - b;
                times(a, b) => a * b;
                over(a, b) => {
                    // Scaled, so that the divisor's square neither overflows nor vanishes.
                    let scale = b.re.abs().max(b.im.abs());
                    let unit = b / scale;
                    a * unit.conj() / unit.norm_sqr() / scale
                };
                greater(a, b) => Self::new(a.re.greater(b.re), a.im.greater(b.im));
                lesser(a, b) => Self::new(a.re.lesser(b.re), a.im.lesser(b.im));
            }

            #[inline]
            fn conjugate(self) -> Self {
                self.conj()
            }
        })+
    };
}

integers!(i8 i16 i32 i64 u8 u16 u32 u64);
floats!(f32, C64; f64, C128;);

pub(crate) fn to_double(z: C64) -> C128 {
    C128::new(z.re.into(), z.im.into())
}

pub(crate) fn to_single(z: C128) -> C64 {
    C64::new(z.re as f32, z.im as f32)
}

/// Zero if `guard` is, even where `result` is NaN or infinite.
#[inline]
pub(crate) fn unless_zero<T: Number>(guard: T, result: T) -> T {
    if guard == T::ZERO { T::ZERO } else { result }
}
