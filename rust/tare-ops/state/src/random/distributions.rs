//! Turns random bits into samples. Samples come in groups of four, or two if they are 64 bits wide,
//! and each group has its own place in the stream, so the thread count doesn't matter.

use std::{array, f64::consts::TAU};

use tare_ops_kit::cpu::Threads;
use tare_ops_kit::*;

use super::philox::{Block, Philox, wide};

/// Fills a tensor with samples.
pub type Distribution = fn(&mut Tensor, Philox, Threads<'_>) -> Result<()>;

const GROUPS_PER_TASK: usize = 4096;
/// What a sample that may be rejected has of the stream to itself.
const BLOCKS_PER_REJECTABLE: usize = 64;
/// Keeps the logarithm in Box and Muller's transform finite.
const LEAST_UNIT: f64 = 1e-7;

/// Uniform in [0, 1), with as many random bits as the type's mantissa has.
pub fn uniform(out: &mut Tensor, stream: Philox, threads: Threads<'_>) -> Result<()> {
    let fraction = |word: u32, bits: u32| (word % (1 << bits)) as f32 / (1 << bits) as f32;
    match out.dtype() {
        DType::F16 => fill(out.values_mut()?, stream, 1, threads, |mut at| {
            at.next_block().map(|word| f16::from_f32(fraction(word, 10)))
        }),
        DType::BF16 => fill(out.values_mut()?, stream, 1, threads, |mut at| {
            at.next_block().map(|word| bf16::from_f32(fraction(word, 7)))
        }),
        DType::F64 => {
            fill(out.values_mut()?, stream, 1, threads, |mut at| doubles(at.next_block()))
        }
        _ => fill(out.values_mut()?, stream, 1, threads, |mut at| at.next_block().map(float)),
    }
    Ok(())
}

pub fn normal(out: &mut Tensor, stream: Philox, threads: Threads<'_>) -> Result<()> {
    if out.dtype() != DType::F64 {
        return fill_floats(out, stream, 1, threads, |mut at| normal_floats(at.next_block()));
    }
    fill(out.values_mut()?, stream, 1, threads, |mut at| normal_doubles(at.next_block()));
    Ok(())
}

/// Normal, without the samples that are two or more deviations out.
pub fn truncated_normal(out: &mut Tensor, stream: Philox, threads: Threads<'_>) -> Result<()> {
    if out.dtype() != DType::F64 {
        let stride = 4 * BLOCKS_PER_REJECTABLE;
        return fill_floats(out, stream, stride, threads, |at| truncated(at, normal_floats));
    }
    let stride = 2 * BLOCKS_PER_REJECTABLE;
    fill(out.values_mut()?, stream, stride, threads, |at| truncated(at, normal_doubles));
    Ok(())
}

/// Uniform over all the values of a 32- or 64-bit integer type.
pub fn full_ints(out: &mut Tensor, stream: Philox, threads: Threads<'_>) -> Result<()> {
    match out.dtype().width() {
        Some(4) => fill(out.words_mut()?, stream, 1, threads, |mut at| at.next_block()),
        _ => fill(out.words_mut()?, stream, 1, threads, |mut at| longs(at.next_block())),
    }
    Ok(())
}

/// The integers in `[minval, maxval)`, as the bits of any 32- or 64-bit type.
pub struct IntRange {
    start: u64,
    len: u64,
}

impl IntRange {
    /// The range to fill `out` from, which may be empty only if `out` is.
    pub fn new(minval: &Tensor, maxval: &Tensor, out: &Tensor) -> Result<Self> {
        let bound = |bound: &Tensor| -> Result<i128> {
            ensure!(bound.rank() == 0, "minval and maxval must be scalars, but one is {bound}");
            by_type!(bound.dtype(), [i32, i64, u32, u64], T => Ok(bound.value::<T>()?.into()))
        };
        let (min, max) = (bound(minval)?, bound(maxval)?);
        ensure!(min < max || out.is_empty(), "minval {min} must be less than maxval {max}");
        Ok(Self { start: min as u64, len: (max - min) as u64 })
    }

    pub fn fill(&self, out: &mut Tensor, stream: Philox, threads: Threads<'_>) -> Result<()> {
        let Self { start, len } = *self;
        match out.dtype().width() {
            Some(4) => fill(out.words_mut()?, stream, 1, threads, |mut at| {
                at.next_block().map(|word| (start as u32).wrapping_add(word % len as u32))
            }),
            _ => fill(out.words_mut()?, stream, 1, threads, |mut at| {
                longs(at.next_block()).map(|long| start.wrapping_add(long % len))
            }),
        }
        Ok(())
    }
}

/// Writes groups of `N` samples, which are `stride` blocks apart in the stream.
fn fill<T: Copy + Send, const N: usize>(
    out: &mut [T],
    stream: Philox,
    stride: usize,
    threads: Threads<'_>,
    sample: impl Fn(Philox) -> [T; N] + Sync,
) {
    let group = |index: usize| sample(stream.skipping(index as u128 * stride as u128));
    threads.for_each_chunk(out, GROUPS_PER_TASK * N, |offset, chunk| {
        let (groups, rest) = chunk.as_chunks_mut::<N>();
        let first = offset / N;
        groups.iter_mut().zip(first..).for_each(|(samples, index)| *samples = group(index));
        if !rest.is_empty() {
            rest.copy_from_slice(&group(first + groups.len())[..rest.len()]);
        }
    });
}

/// [`fill`] for floats and the types that are rounded from them.
fn fill_floats(
    out: &mut Tensor,
    stream: Philox,
    stride: usize,
    threads: Threads<'_>,
    sample: fn(Philox) -> [f32; 4],
) -> Result<()> {
    match out.dtype() {
        DType::F16 => {
            fill(out.values_mut()?, stream, stride, threads, |at| sample(at).map(f16::from_f32));
        }
        DType::BF16 => {
            fill(out.values_mut()?, stream, stride, threads, |at| sample(at).map(bf16::from_f32));
        }
        _ => fill(out.values_mut()?, stream, stride, threads, sample),
    }
    Ok(())
}

#[inline]
fn float(word: u32) -> f32 {
    f32::from_bits(1_f32.to_bits() | word & 0x7f_ffff) - 1.0
}

/// Two doubles that are uniform in [0, 1).
#[inline]
pub fn doubles([a, b, c, d]: Block) -> [f64; 2] {
    let double =
        |high: u32, low| f64::from_bits(1_f64.to_bits() | wide(low, high & 0xf_ffff)) - 1.0;
    [double(a, b), double(c, d)]
}

#[inline]
fn longs([a, b, c, d]: Block) -> [u64; 2] {
    [wide(a, b), wide(c, d)]
}

fn normal_floats(block: Block) -> [f32; 4] {
    let pair = |radius: u32, angle: u32| {
        let radius = (-2.0 * float(radius).max(LEAST_UNIT as f32).ln()).sqrt();
        let (sin, cos) = ((TAU * f64::from(float(angle))) as f32).sin_cos();
        [sin * radius, cos * radius]
    };
    let ([a, b], [c, d]) = (pair(block[0], block[1]), pair(block[2], block[3]));
    [a, b, c, d]
}

fn normal_doubles(block: Block) -> [f64; 2] {
    let [radius, angle] = doubles(block);
    let radius = (-2.0 * radius.max(LEAST_UNIT).ln()).sqrt();
    let (sin, cos) = (TAU * angle).sin_cos();
    [sin * radius, cos * radius]
}

fn truncated<T: Copy + Into<f64>, const N: usize>(
    mut stream: Philox,
    normals: fn(Block) -> [T; N],
) -> [T; N] {
    let mut candidates = normals(stream.next_block()).into_iter();
    array::from_fn(|_| {
        loop {
            match candidates.find(|&sample| sample.into().abs() < 2.0) {
                Some(sample) => break sample,
                None => candidates = normals(stream.next_block()).into_iter(),
            }
        }
    })
}
