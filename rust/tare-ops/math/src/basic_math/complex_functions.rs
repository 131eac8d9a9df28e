//! Complex functions whose textbook formulas overflow, cancel, or take the wrong side of a branch
//! cut. The inverse functions are Kahan's, so the sign of a zero picks the side, as in C.

use tare_ops_kit::C128;

use crate::Number;

fn times_i(z: C128) -> C128 {
    C128::new(-z.im, z.re)
}

fn over_i(z: C128) -> C128 {
    C128::new(z.im, -z.re)
}

pub fn sqrt(z: C128) -> C128 {
    if z.im.is_infinite() {
        return C128::new(f64::INFINITY, z.im);
    }
    let large = (0.5 * z.re.abs() + 0.5 * z.norm()).sqrt();
    let small = if large == 0.0 { 0.0 } else { z.im.abs() / (2.0 * large) };
    let (re, im) = if z.re >= 0.0 { (large, small) } else { (small, large) };
    C128::new(re, im.copysign(z.im))
}

pub fn exp_m1(z: C128) -> C128 {
    let half_sine = (0.5 * z.im).sin();
    let re = z.re.exp_m1() * z.im.cos() - 2.0 * half_sine * half_sine;
    C128::new(re, z.re.exp() * z.im.sin())
}

pub fn ln_1p(z: C128) -> C128 {
    let sum = z + 1.0;
    if z.norm_sqr() > 0.25 {
        return sum.ln();
    }
    C128::new(0.5 * (2.0 * z.re + z.norm_sqr()).ln_1p(), sum.arg())
}

pub fn pow(base: C128, exponent: C128) -> C128 {
    if base == C128::ZERO && exponent.re > 0.0 { base } else { (exponent * base.ln()).exp() }
}

pub fn sigmoid(z: C128) -> C128 {
    if z.re < 0.0 { z.exp().over(z.exp() + 1.0) } else { C128::ONE.over((-z).exp() + 1.0) }
}

pub fn tanh(z: C128) -> C128 {
    let (sin, cos) = z.im.sin_cos();
    // From here on the real part is 1 to the last bit, and soon `sinh` would overflow.
    if z.re.abs() > 22.0 {
        return C128::new(z.re.signum(), 4.0 * sin * cos * (-2.0 * z.re.abs()).exp());
    }
    let sinh = z.re.sinh();
    C128::new(sinh * z.re.cosh(), sin * cos) / (sinh * sinh + cos * cos)
}

pub fn tan(z: C128) -> C128 {
    over_i(tanh(times_i(z)))
}

pub fn asin(z: C128) -> C128 {
    let (below, above) = (sqrt(-z + 1.0), sqrt(z + 1.0));
    C128::new(z.re.atan2((below * above).re), libm::asinh((below.conj() * above).im))
}

pub fn acos(z: C128) -> C128 {
    let (below, above) = (sqrt(-z + 1.0), sqrt(z + 1.0));
    C128::new(2.0 * below.re.atan2(above.re), libm::asinh((above.conj() * below).im))
}

pub fn atan(z: C128) -> C128 {
    over_i(atanh(times_i(z)))
}

pub fn asinh(z: C128) -> C128 {
    over_i(asin(times_i(z)))
}

pub fn acosh(z: C128) -> C128 {
    let (below, above) = (sqrt(z - 1.0), sqrt(z + 1.0));
    C128::new(libm::asinh((below.conj() * above).re), 2.0 * below.im.atan2(above.re))
}

pub fn atanh(z: C128) -> C128 {
    (ln_1p(z) - ln_1p(-z)) * 0.5
}
