//! Seeded inputs for the tests.

use fastrand::Rng;

/// Small whole numbers, whose sums and products are exact in any order, so that results can be compared exactly.
pub fn integers(rng: &mut Rng, len: usize) -> Vec<f32> {
    (0..len).map(|_| f32::from(rng.i8(-4..=4))).collect()
}

/// Uniform in ±1.
pub fn reals(rng: &mut Rng, len: usize) -> Vec<f32> {
    (0..len).map(|_| rng.f32() * 2.0 - 1.0).collect()
}

/// For comparing exactly, with every NaN alike.
pub fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|x| if x.is_nan() { f32::NAN } else { *x }.to_bits()).collect()
}
