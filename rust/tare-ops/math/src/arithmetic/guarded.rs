//! Products and quotients that are zero when one operand is, even if the other is NaN or infinite.

use tare_ops_kit::*;

use crate::Number;
use crate::basic_math::complex_functions::ln_1p;
use crate::declare::*;
use crate::elementwise::zip;
use crate::number::{to_double, to_single, unless_zero};

pub const OPS: &[OpDef] = &[
    binary("DivNoNan(x: T, y: T) -> (z: T)", ON_INEXACT)
        .java("math.DivNoNan")
        .doc("Computes `x / y`, or zero where `y` is zero.")
        .run(zip!(|x, y| floats complex => unless_zero(y, x.over(y)))),
    binary("MulNoNan(x: T, y: T) -> (z: T)", ON_INEXACT)
        .java("math.MulNoNan")
        .doc("Computes `x * y`, or zero where `y` is zero.")
        .run(zip!(|x, y| floats complex => unless_zero(y, x * y))),
    binary("Xdivy(x: T, y: T) -> (z: T)", ON_INEXACT)
        .java("math.Xdivy")
        .doc("Computes `x / y`, or zero where `x` is zero.")
        .run(zip!(|x, y| floats complex => unless_zero(x, x.over(y)))),
    binary("Xlogy(x: T, y: T) -> (z: T)", ON_INEXACT)
        .java("math.Xlogy")
        .doc("Computes `x * ln(y)`, or zero where `x` is zero.")
        .run(zip!(|x, y| floats complex => unless_zero(x, x * y.ln()))),
    binary("Xlog1py(x: T, y: T) -> (z: T)", ON_INEXACT)
        .java("math.Xlog1py")
        .doc("Computes `x * ln(1 + y)`, or zero where `x` is zero.")
        .run(zip!(|x, y|
            floats => unless_zero(x, x * y.ln_1p()),
            C64 => unless_zero(x, x * to_single(ln_1p(to_double(y)))),
            C128 => unless_zero(x, x * ln_1p(y)),
        )),
];
