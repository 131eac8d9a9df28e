//! Sets of dtypes.

use std::fmt;

use tare_core::DType;

/// The dtypes that a type attribute allows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Types(u32);

impl Types {
    pub const ANY: Self = Self::of(DType::ALL);

    pub const fn of(dtypes: &[DType]) -> Self {
        match dtypes {
            [] => Self(0),
            [first, rest @ ..] => Self::of(rest).with(*first),
        }
    }

    pub const fn and(self, more: Self) -> Self {
        Self(self.0 | more.0)
    }

    pub const fn with(self, dtype: DType) -> Self {
        Self(self.0 | 1 << dtype as u32)
    }

    pub const fn without(self, dtype: DType) -> Self {
        Self(self.0 & !(1 << dtype as u32))
    }

    pub const fn contains(self, dtype: DType) -> bool {
        self.0 & 1 << dtype as u32 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = DType> {
        DType::ALL.iter().copied().filter(move |&dtype| self.contains(dtype))
    }
}

impl fmt::Debug for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(DType::name).collect::<Vec<_>>().join(", "))
    }
}
