//! The types that a tensor's elements can have.

use std::fmt;

macro_rules! dtypes {
    ($($variant:ident = $code:literal, $name:literal, $width:expr;)+) => {
        /// An element type. The discriminant is its number in TensorFlow's `DataType`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum DType {
            $($variant = $code,)+
        }

        impl DType {
            pub const ALL: &[DType] = &[$(Self::$variant),+];

            /// The type with that `DataType` number. A reference type gives the type it refers to.
            pub fn from_code(code: i32) -> Option<Self> {
                match if code > REFERENCE_OFFSET { code - REFERENCE_OFFSET } else { code } {
                    $($code => Some(Self::$variant),)+
                    _ => None,
                }
            }

            /// The name in TensorFlow's messages; in upper case after `DT_`, the one in its files.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            /// The bytes of one element, unless elements aren't plain bytes of one size.
            #[inline]
            pub const fn width(self) -> Option<usize> {
                match self {
                    $(Self::$variant => $width,)+
                }
            }
        }
    };
}

const REFERENCE_OFFSET: i32 = 100;

dtypes! {
    F32 = 1, "float", Some(4);
    F64 = 2, "double", Some(8);
    I32 = 3, "int32", Some(4);
    U8 = 4, "uint8", Some(1);
    I16 = 5, "int16", Some(2);
    I8 = 6, "int8", Some(1);
    String = 7, "string", None;
    C64 = 8, "complex64", Some(8);
    I64 = 9, "int64", Some(8);
    Bool = 10, "bool", Some(1);
    BF16 = 14, "bfloat16", Some(2);
    U16 = 17, "uint16", Some(2);
    C128 = 18, "complex128", Some(16);
    F16 = 19, "half", Some(2);
    Resource = 20, "resource", None;
    Variant = 21, "variant", None;
    U32 = 22, "uint32", Some(4);
    U64 = 23, "uint64", Some(8);
}

impl DType {
    pub const fn code(self) -> i32 {
        self as i32
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C64 | Self::C128)
    }

    pub const fn is_integer(self) -> bool {
        use DType::*;
        matches!(self, I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
