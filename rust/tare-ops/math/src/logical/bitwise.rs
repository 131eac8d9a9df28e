//! Ops on the bits of integers.

use tare_ops_kit::*;

use crate::declare::*;
use crate::elementwise::{map, zip};

pub const OPS: &[OpDef] = &[
    binary("BitwiseAnd(x: T, y: T) -> (z: T)", ON_INTEGERS)
        .java("bitwise.BitwiseAnd")
        .doc("Keeps the bits that are set in both.")
        .run(zip!(|x, y| integers => x & y)),
    binary("BitwiseOr(x: T, y: T) -> (z: T)", ON_INTEGERS)
        .java("bitwise.BitwiseOr")
        .doc("Keeps the bits that are set in either.")
        .run(zip!(|x, y| integers => x | y)),
    binary("BitwiseXor(x: T, y: T) -> (z: T)", ON_INTEGERS)
        .java("bitwise.BitwiseXor")
        .doc("Keeps the bits that are set in just one.")
        .run(zip!(|x, y| integers => x ^ y)),
    unary("Invert(x: T) -> (y: T)", ON_INTEGERS)
        .java("bitwise.Invert")
        .doc("Flips every bit.")
        .run(map!(|x| integers => !x)),
    binary("LeftShift(x: T, y: T) -> (z: T)", ON_INTEGERS)
        .java("bitwise.LeftShift")
        .doc("Shifts `x` left by `y` bits, with `y` clamped to below the width of the type.")
        .run(zip!(|x, y| integers => x << y.clamp(0, T::BITS as T - 1))),
    binary("RightShift(x: T, y: T) -> (z: T)", ON_INTEGERS)
        .java("bitwise.RightShift")
        .doc("Shifts `x` right by `y` bits, keeping its sign, with `y` clamped to below the width.")
        .run(zip!(|x, y| integers => x >> y.clamp(0, T::BITS as T - 1))),
    unary("PopulationCount(x: T) -> (y: uint8)", ON_INTEGERS)
        .java("math.PopulationCount")
        .doc("Counts the bits that are set.")
        .run(map!(|x| integers => x.count_ones() as u8)),
];
