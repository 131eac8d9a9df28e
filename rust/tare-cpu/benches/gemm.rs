//! One core's GFLOP/s in the matrix product, beside the `gemm` crate's and the core's peak.
//!
//! `cargo bench -p tare-cpu --features peer --bench gemm [-- M,K,N ...]`
//!
//! The contestants take turns, and each one's least processor time counts, so that other work on the machine
//! matters little.
#![allow(unsafe_code)]

use std::hint::black_box;

use cpu_time::ThreadTime;
use tare_cpu::{Epilogue, InstructionSet, Matrix, Packed, Right, Threads, gemm, vectorized};

const SHAPES: [[usize; 3]; 5] =
    [[32, 768, 3072], [1024, 384, 1536], [200, 2304, 288], [1, 768, 3072], [1, 200, 400]];
const ROUNDS: usize = 60;
/// Large weights are used in rotation from this many floats, so that they come from memory, as a big model's do.
const ROTATION: usize = 32 << 20;
/// Weights with fewer floats than this are a small model's, and stay in the cache.
const CACHED: usize = 1 << 17;

/// Copies of one matrix, each aligned as a tensor is.
struct Copies {
    data: Vec<f32>,
    len: usize,
    count: usize,
    turn: usize,
}

impl Copies {
    fn new(values: &[f32], count: usize) -> Self {
        let len = values.len();
        let mut copies =
            Copies { data: vec![0.0; len.next_multiple_of(16) * count + 16], len, count, turn: 0 };
        (0..count).for_each(|_| copies.next().copy_from_slice(values));
        copies
    }

    fn next(&mut self) -> &mut [f32] {
        self.turn = (self.turn + 1) % self.count;
        let start = self.data.as_ptr().align_offset(64) + self.turn * self.len.next_multiple_of(16);
        &mut self.data[start..][..self.len]
    }
}

fn gflops(multiply_adds: usize, f: impl FnOnce()) -> f64 {
    let start = ThreadTime::now();
    f();
    2e-9 * multiply_adds as f64 / start.elapsed().as_secs_f64()
}

/// Independent fused multiply-adds on `N` floats that stay in registers.
fn peak_of<const N: usize>() -> f64 {
    const STEPS: usize = 50_000;
    gflops(N * STEPS, || {
        vectorized(
            #[inline(always)]
            || {
                let (mut sums, factor) = (black_box([1.0f32; N]), black_box(0.5));
                for _ in 0..STEPS {
                    for sum in &mut sums {
                        *sum = sum.mul_add(factor, factor);
                    }
                }
                black_box(sums);
            },
        );
    })
}

fn peak() -> f64 {
    if InstructionSet::current() == InstructionSet::Avx512 {
        peak_of::<192>()
    } else {
        peak_of::<96>()
    }
}

fn peer([m, k, n]: [usize; 3], a: &[f32], b: &[f32], out: &mut [f32]) {
    assert!(a.len() == m * k && b.len() == k * n && out.len() == m * n);
    let (a, b, out, k_stride, n_stride) =
        (a.as_ptr(), b.as_ptr(), out.as_mut_ptr(), k as isize, n as isize);
    let alone = gemm::Parallelism::None;
    // SAFETY: the three matrices are dense rows of the lengths just checked.
    unsafe {
        gemm::gemm(
            m, n, k, out, 1, n_stride, false, a, 1, k_stride, b, 1, n_stride, 0.0, 1.0, false,
            false, false, alone,
        )
    }
}

fn compare(shape @ [m, k, n]: [usize; 3]) {
    let mut rng = fastrand::Rng::with_seed(1);
    let [a, b] = [m * k, k * n].map(|len| (0..len).map(|_| rng.f32() - 0.5).collect::<Vec<_>>());
    let mut packed = vec![0.0; Packed::len(k, n)];
    Packed::pack(Matrix::new(&b, k, n), &mut packed);
    let count = if k * n < CACHED { 1 } else { ROTATION.div_ceil(k * n) };
    let (mut plain, mut packed) = (Copies::new(&b, count), Copies::new(&packed, count));
    let mut outputs = [(); 3].map(|()| Copies::new(&vec![0.0; m * n], 1));
    let threads = Threads::unstoppable().at_most(1);
    let ours = |b: Right, out: &mut [f32]| {
        gemm(threads, Matrix::new(&a, m, k), b, Epilogue::default(), out)
    };
    let repeats = (1usize << 22).div_ceil(m * k * n);
    let mut best = [0f64; 4];
    for _ in 0..ROUNDS {
        for (contestant, out) in outputs.iter_mut().enumerate() {
            let rate = gflops(repeats * m * k * n, || {
                (0..repeats).for_each(|_| match contestant {
                    0 => ours(Right::Packed(Packed::new(packed.next(), k, n)), out.next()),
                    1 => ours(Right::Plain(Matrix::new(plain.next(), k, n)), out.next()),
                    _ => peer(shape, &a, plain.next(), out.next()),
                });
            });
            best[contestant] = best[contestant].max(rate);
        }
        best[3] = best[3].max(peak());
    }
    let [first, second, theirs] = outputs.each_mut().map(Copies::next);
    assert!(
        first == second && first.iter().zip(theirs).all(|(x, y)| (x - *y).abs() < 1e-3),
        "the answers differ"
    );
    let [packed, plain, peer, peak] = best;
    let (shape, weights) = (format!("{m}, {k}, {n}"), if count == 1 { "cache" } else { "memory" });
    println!(
        "| {shape:16} | {weights:7} | {packed:12.1} | {plain:11.1} | {peer:10.1} | {peak:5.1} |"
    );
}

fn main() {
    let parse = |text: String| {
        text.split(',')
            .map(|size| size.parse().ok().filter(|&size| size > 0))
            .collect::<Option<Vec<usize>>>()?
            .try_into()
            .ok()
    };
    let given: Vec<[usize; 3]> = std::env::args().filter_map(parse).collect();
    println!(
        "f32 GFLOP/s on one core with {}, best of {ROUNDS}\n",
        InstructionSet::current().name()
    );
    println!("| m, k, n          | weights | Tare, packed | Tare, plain | gemm crate |  peak |");
    println!("| ---------------- | ------- | ------------ | ----------- | ---------- | ----- |");
    if given.is_empty() { &SHAPES[..] } else { &given }.iter().copied().for_each(compare);
}
