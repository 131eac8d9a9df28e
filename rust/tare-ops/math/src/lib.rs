//! Element-wise ops and reductions, and their drivers, which other ops may use too.

mod arithmetic;
mod basic_math;
mod cast;
mod declare;
pub mod elementwise;
mod gradient;
mod logical;
mod number;
mod reduction;

pub use cast::converted;
pub use number::Number;
pub use reduction::{Reducer, reduce};
use tare_ops_kit::OpDef;

pub const OPS: &[&[OpDef]] = &[
    arithmetic::basic::OPS,
    arithmetic::division::OPS,
    arithmetic::guarded::OPS,
    arithmetic::power::OPS,
    basic_math::activation::OPS,
    basic_math::complex::OPS,
    basic_math::exponential::OPS,
    basic_math::rounding::OPS,
    basic_math::sign::OPS,
    basic_math::special::OPS,
    basic_math::trigonometry::OPS,
    cast::OPS,
    gradient::activation::OPS,
    gradient::from_output::OPS,
    logical::bitwise::OPS,
    logical::boolean::OPS,
    logical::comparison::OPS,
    logical::select::OPS,
    reduction::arg::OPS,
    reduction::bincount::OPS,
    reduction::cumulative::OPS,
    reduction::over_axes::OPS,
];
