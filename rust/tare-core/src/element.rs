//! The Rust types behind the fixed-width dtypes.

use std::fmt::{self, Debug};

use bytemuck::{Pod, Zeroable};
pub use half::{bf16, f16};

use crate::DType;

pub type C64 = num_complex::Complex<f32>;
pub type C128 = num_complex::Complex<f64>;

/// A type that a tensor's bytes can be read as. Every bit pattern is a valid value, because Java
/// may write any bytes at any time.
pub trait Element: Pod + Debug + PartialEq + Send + Sync {
    const DTYPE: DType;
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),+) => {
        $(impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        })+
    };
}

elements!(
    f32 => F32, f64 => F64, f16 => F16, bf16 => BF16, C64 => C64, C128 => C128, Bool => Bool,
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64
);

/// A truth value in a byte: anything but zero is true.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bool(u8);

impl Bool {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    #[inline]
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

impl From<bool> for Bool {
    #[inline]
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl PartialEq for Bool {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl Debug for Bool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
