//! Whether a result is the one that TensorFlow gave.

use std::fmt::Debug;

use tare_core::{Bool, C64, C128, DType, Element, Result, Tensor, bail, bf16, ensure, f16};

#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub rtol: f64,
    pub atol: f64,
}

impl Tolerance {
    fn accepts(self, got: C128, want: C128) -> bool {
        if want.is_finite() {
            return got.is_finite() && (got - want).norm() <= self.atol + self.rtol * want.norm();
        }
        let part = |got: f64, want: f64| match want.is_finite() {
            true => self.accepts(got.into(), want.into()),
            false => got == want || (got.is_nan() && want.is_nan()),
        };
        part(got.re, want.re) && part(got.im, want.im)
    }
}

/// Fails with the first difference, and how many there are.
pub(crate) fn compare(got: &Tensor, want: &Tensor, tolerance: Tolerance) -> Result<()> {
    let alike = got.dtype() == want.dtype() && got.shape() == want.shape();
    ensure!(alike, "got {got}, expected {want}");
    let close = |got: f64, want: f64| tolerance.accepts(got.into(), want.into());
    let wide = |z: &C64| C128::new(z.re.into(), z.im.into());
    match want.dtype() {
        DType::F64 => elements::<f64>(got, want, &|a, b| close(*a, *b)),
        DType::F32 => elements::<f32>(got, want, &|a, b| close((*a).into(), (*b).into())),
        DType::F16 => elements::<f16>(got, want, &|a, b| close(a.to_f64(), b.to_f64())),
        DType::BF16 => elements::<bf16>(got, want, &|a, b| close(a.to_f64(), b.to_f64())),
        DType::C64 => elements::<C64>(got, want, &|a, b| tolerance.accepts(wide(a), wide(b))),
        DType::C128 => elements::<C128>(got, want, &|a, b| tolerance.accepts(*a, *b)),
        DType::Bool => elements(got, want, &Bool::eq),
        DType::I8 => elements(got, want, &i8::eq),
        DType::I16 => elements(got, want, &i16::eq),
        DType::I32 => elements(got, want, &i32::eq),
        DType::I64 => elements(got, want, &i64::eq),
        DType::U8 => elements(got, want, &u8::eq),
        DType::U16 => elements(got, want, &u16::eq),
        DType::U32 => elements(got, want, &u32::eq),
        DType::U64 => elements(got, want, &u64::eq),
        DType::String => {
            let (ours, theirs) = (got.strings()?, want.strings()?);
            let shown = |string: &[u8]| format!("\"{}\"", string.escape_ascii());
            let same = |at| ours.get(at) == theirs.get(at);
            differences(want, &same, &|at| [shown(ours.get(at)), shown(theirs.get(at))])
        }
        DType::Resource | DType::Variant => bail!("a {want} can't be compared"),
    }
}

fn elements<T: Element + Debug>(
    got: &Tensor,
    want: &Tensor,
    same: &dyn Fn(&T, &T) -> bool,
) -> Result<()> {
    let (ours, theirs) = (got.values::<T>()?, want.values::<T>()?);
    let show = |at: usize| [ours[at], theirs[at]].map(|value| format!("{value:?}"));
    differences(want, &|at| same(&ours[at], &theirs[at]), &show)
}

fn differences(
    want: &Tensor,
    same: &dyn Fn(usize) -> bool,
    show: &dyn Fn(usize) -> [String; 2],
) -> Result<()> {
    let mut wrong = (0..want.len()).filter(|&at| !same(at));
    let Some(first) = wrong.next() else { return Ok(()) };
    let ([got, expected], count) = (show(first), 1 + wrong.count());
    bail!("element {first} of {want} is {got}, expected {expected} ({count} differ)")
}

#[cfg(test)]
mod tests {
    use super::*;

    const TENTH: Tolerance = Tolerance { rtol: 0.1, atol: 0.01 };

    fn passes<T: Element>(got: T, want: T) -> bool {
        compare(&Tensor::scalar(got), &Tensor::scalar(want), TENTH).is_ok()
    }

    #[test]
    fn floats_pass_within_the_tolerance_only() {
        assert!(passes(10.9_f32, 10.0) && passes(0.009_f64, 0.0));
        assert!(!passes(11.1_f32, 10.0) && !passes(0.011_f64, 0.0));
        assert!(!passes(C64::new(1.0, 0.2), C64::new(1.0, 0.0)));
    }

    #[test]
    fn nan_and_infinities_match_only_themselves() {
        let values = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX];
        for (i, got) in values.into_iter().enumerate() {
            for (j, want) in values.into_iter().enumerate() {
                assert_eq!(passes(got, want), i == j, "{got} for {want}");
            }
        }
    }

    #[test]
    fn integers_types_and_shapes_are_exact() {
        assert!(!passes(i64::MAX - 1, i64::MAX));
        let one = Tensor::scalar(1_i32);
        assert!(compare(&one, &Tensor::scalar(1_u32), TENTH).is_err());
        assert!(compare(&one, &one.clone().reshaped([1]).unwrap(), TENTH).is_err());
    }
}
