//! Ops on truth values.

use tare_ops_kit::*;

use crate::declare::*;
use crate::elementwise::{map_with, zip_with};

pub const OPS: &[OpDef] = &[
    binary("LogicalAnd(x: bool, y: bool) -> (z: bool)", &[])
        .java("math.LogicalAnd")
        .doc("Says where both are true.")
        .run(|ctx| zip_with(ctx, |x: Bool, y: Bool| Bool::from(x.get() & y.get()))),
    binary("LogicalOr(x: bool, y: bool) -> (z: bool)", &[])
        .java("math.LogicalOr")
        .doc("Says where either is true.")
        .run(|ctx| zip_with(ctx, |x: Bool, y: Bool| Bool::from(x.get() | y.get()))),
    unary("LogicalNot(x: bool) -> (y: bool)", &[])
        .java("math.LogicalNot")
        .doc("Says where `x` is false.")
        .run(|ctx| map_with(ctx, |x: Bool| Bool::from(!x.get()))),
];
