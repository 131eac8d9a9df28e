//! Making complex numbers, and taking them apart.

use tare_ops_kit::*;

use crate::declare::*;
use crate::elementwise::{map, zip};

const PARTS: Types = Types::of(&[DType::F32, DType::F64]);
const TO_COMPLEX: &[Attr] = &[
    Attr::dtype("T", PARTS).or_type(DType::F32),
    Attr::dtype("Tout", COMPLEX).or_type(DType::C64),
];
const TO_REAL: &[Attr] = &[
    Attr::dtype("T", COMPLEX).or_type(DType::C64),
    Attr::dtype("Tout", PARTS).or_type(DType::F32),
];

pub const OPS: &[OpDef] = &[
    binary("Complex(real: T, imag: T) -> (out: Tout)", TO_COMPLEX)
        .java("dtypes.Complex")
        .doc("Makes complex numbers of their two parts.")
        .kernel(|node| {
            paired(node, zip!(|re, im| f32 => C64::new(re, im), f64 => C128::new(re, im)))
        }),
    unary("Real(input: T) -> (output: Tout)", TO_REAL)
        .java("math.Real")
        .doc("Gives the real part.")
        .kernel(|node| paired(node, map!(|z| complex => z.re))),
    unary("Imag(input: T) -> (output: Tout)", TO_REAL)
        .java("math.Imag")
        .doc("Gives the imaginary part.")
        .kernel(|node| paired(node, map!(|z| complex => z.im))),
    unary("ComplexAbs(x: T) -> (y: Tout)", TO_REAL)
        .java("math.ComplexAbs")
        .doc("Gives the magnitude of a complex number.")
        .kernel(|node| paired(node, map!(|z| complex => z.norm()))),
    unary("Angle(input: T) -> (output: Tout)", TO_REAL)
        .java("math.Angle")
        .doc("Gives the argument of a complex number, from -π to π.")
        .kernel(|node| paired(node, map!(|z| complex => z.arg()))),
    unary("Conj(input: T) -> (output: T)", &[Attr::dtype("T", COMPLEX).or_type(DType::C64)])
        .java("math.Conj")
        .doc("Gives the complex conjugate.")
        .run(map!(|z| complex => z.conj())),
];

/// The kernel, if the real and the complex type have the same precision.
fn paired(node: &Node, run: fn(&mut Ctx<'_>) -> Result<()>) -> Result<Box<dyn Kernel>> {
    let (from, to): (DType, DType) = (node.attr("T")?, node.attr("Tout")?);
    let is_single = |dtype| matches!(dtype, DType::F32 | DType::C64);
    ensure!(is_single(from) == is_single(to), "'Tout' is {to}, but needs the precision of {from}");
    kernel(run)
}
