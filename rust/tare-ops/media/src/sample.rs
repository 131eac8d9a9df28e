//! The types of an image's samples. Whichever it is, interpolation is done in `f32`.

use num_traits::AsPrimitive;
use tare_ops_kit::*;

pub const SAMPLES: Types = REALS.without(DType::U32).without(DType::U64);

/// The attribute `T` of the ops that take only those two types.
pub const HALF_OR_FLOAT: Attr =
    Attr::dtype("T", Types::of(&[DType::F16, DType::F32])).or_type(DType::F32);

/// `by_type!` over [`SAMPLES`].
macro_rules! by_sample {
    ($dtype:expr, $T:ident => $body:expr) => {
        by_type!($dtype, [floats, u8, u16, signed], $T => $body)
    };
}
pub(crate) use by_sample;

pub trait Sample: Element + AsPrimitive<f32> {
    /// Integers are rounded toward zero.
    fn from_float(value: f32) -> Self;

    /// Integers wrap.
    fn plus(self, other: Self) -> Self;
}

macro_rules! samples {
    ($plus:path: $($type:ty)*) => {$(
        impl Sample for $type {
            #[inline]
            fn from_float(value: f32) -> Self {
                value.as_()
            }

            #[inline]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
        }
    )*};
}

samples!(std::ops::Add::add: f16 bf16 f32 f64);
samples!(Self::wrapping_add: i8 i16 i32 i64 u8 u16);
