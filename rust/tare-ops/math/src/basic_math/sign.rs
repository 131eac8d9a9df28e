//! Signs and magnitudes. The least integer is its own negative.

use tare_ops_kit::*;

use crate::Number;
use crate::declare::*;
use crate::elementwise::map;

pub const OPS: &[OpDef] = &[
    unary("Abs(x: T) -> (y: T)", &[Attr::dtype("T", FLOATS.and(SIGNED))])
        .java("math.Abs")
        .doc("Gives the absolute value.")
        .run(map!(|x| floats => x.abs(), signed => x.wrapping_abs())),
    unary("Neg(x: T) -> (y: T)", ON_INEXACT_OR_SIGNED)
        .java("math.Neg")
        .doc("Computes `-x`.")
        .run(map!(|x| floats complex => -x, signed => x.wrapping_neg())),
    unary("Sign(x: T) -> (y: T)", ON_INEXACT_OR_SIGNED)
        .java("math.Sign")
        .doc("Computes `x / |x|`, or zero where `x` is zero.")
        .run(map!(|x|
            floats => if x == 0.0 { 0.0 } else { x.signum() },
            signed => x.signum(),
            complex => if x == <T as Number>::ZERO { x } else { x / x.norm() },
        )),
];
