//! The sets of dtypes that ops commonly allow. Others are made with `and`, `with` and `without`.

use tare_core::DType::*;
use tare_graph::Types;

pub const ANY: Types = Types::ANY;
pub const FLOATS: Types = Types::of(&[F16, BF16, F32, F64]);
pub const COMPLEX: Types = Types::of(&[C64, C128]);
pub const SIGNED: Types = Types::of(&[I8, I16, I32, I64]);
pub const UNSIGNED: Types = Types::of(&[U8, U16, U32, U64]);
pub const INTEGERS: Types = SIGNED.and(UNSIGNED);
pub const REALS: Types = FLOATS.and(INTEGERS);
pub const NUMBERS: Types = REALS.and(COMPLEX);
pub const INDICES: Types = Types::of(&[I32, I64]);
