use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;

use super::*;
use crate::isa::on_each_instruction_set;
use crate::samples::{bits, integers, reals};
use crate::{Activation, Unary, set_threads};

fn at(matrix: Matrix, row: usize, column: usize) -> f32 {
    matrix.data[row * matrix.row_stride + column * matrix.column_stride]
}

fn by_definition(a: Matrix, b: Matrix) -> Vec<f32> {
    let element = |r, c| (0..a.columns).fold(0.0, |sum, k| sum + at(a, r, k) * at(b, k, c));
    (0..a.rows * b.columns).map(|i| element(i / b.columns, i % b.columns)).collect()
}

fn packed(b: Matrix) -> Vec<f32> {
    let mut out = vec![f32::NAN; Packed::len(b.rows, b.columns)];
    Packed::pack(b, &mut out);
    out
}

/// The product with a plain `b`, after checking that a packed one gives the same bits.
fn product(threads: Threads, a: Matrix, b: Matrix, epilogue: Epilogue) -> Vec<f32> {
    let data = packed(b);
    let [plain, packed] = [Right::Plain(b), Right::Packed(Packed::new(&data, b.rows, b.columns))]
        .map(|right| {
            let mut out = vec![f32::NAN; a.rows * b.columns];
            gemm(threads, a, right, epilogue, &mut out);
            out
        });
    assert_eq!(bits(&plain), bits(&packed));
    plain
}

/// A matrix by rows, by columns, or with gaps along both.
fn any_layout<'a>(rng: &mut Rng, data: &'a [f32], rows: usize, columns: usize) -> Matrix<'a> {
    match rng.u8(0..3) {
        0 => Matrix::new(data, rows, columns),
        1 => Matrix::new(data, columns, rows).transposed(),
        _ => Matrix::strided(data, rows, columns, 2 * columns + 1, rng.usize(1..=2)),
    }
}

#[test]
fn every_tile_shape_multiplies_and_applies_the_epilogue() {
    let mut rng = Rng::with_seed(1);
    on_each_instruction_set(|| {
        for (m, n) in (1..=9).flat_map(|m| (1..=132).map(move |n| (m, n))) {
            let k = rng.usize(1..6);
            let [a, b, scale, bias, residual] =
                [m * k, k * n, n, n, m * n].map(|len| integers(&mut rng, len));
            let (a, b) = (Matrix::new(&a, m, k), Matrix::new(&b, k, n));
            let activation = Activation::Clamp { low: -50.0, high: 60.0 };
            let epilogue = Epilogue {
                scale: Some(&scale),
                bias: Some(&bias),
                residual: Some(&residual),
                activation,
            };
            let finish = |(i, x): (usize, f32)| {
                (x * scale[i % n] + bias[i % n] + residual[i]).clamp(-50.0, 60.0)
            };
            let expected: Vec<f32> =
                by_definition(a, b).into_iter().enumerate().map(finish).collect();
            assert_eq!(product(Threads::unstoppable(), a, b, epilogue), expected, "{m}×{k}×{n}");
        }
    });
}

#[test]
fn any_sizes_and_layouts_multiply_across_blocks() {
    let mut rng = Rng::with_seed(2);
    let data = integers(&mut rng, 250_000);
    on_each_instruction_set(|| {
        let edges = [
            [0, 3, 4],
            [3, 0, 4],
            [3, 4, 0],
            [1, 700, 150],
            [160, 390, 21],
            [2, 3, 4200],
            [20, 769, 70],
        ];
        let random: Vec<_> =
            (0..60).map(|_| [rng.usize(1..40), rng.usize(1..60), rng.usize(1..70)]).collect();
        for [m, k, n] in edges.repeat(4).into_iter().chain(random) {
            let (a, b) =
                (any_layout(&mut rng, &data, m, k), any_layout(&mut rng, &data[7..], k, n));
            let epilogue = Epilogue { bias: Some(&data[..n]), ..Epilogue::default() };
            let expected: Vec<f32> =
                by_definition(a, b).iter().enumerate().map(|(i, x)| x + data[i % n]).collect();
            assert_eq!(product(Threads::unstoppable(), a, b, epilogue), expected, "{m}×{k}×{n}");
        }
    });
}

#[test]
fn bits_depend_neither_on_the_threads_nor_on_the_other_rows() {
    set_threads(7);
    let mut rng = Rng::with_seed(3);
    on_each_instruction_set(|| {
        for [m, k, n] in [[1, 900, 1300], [13, 600, 500], [330, 300, 50], [100, 2000, 17]] {
            let [a, b] = [m * k, k * n].map(|len| reals(&mut rng, len));
            let (a, b) = (Matrix::new(&a, m, k), Matrix::new(&b, k, n));
            let epilogue =
                Epilogue { activation: Activation::Function(Unary::Gelu), ..Epilogue::default() };
            let mut expected =
                product(Threads::unstoppable().at_most(1), a, b, Epilogue::default());
            Unary::Gelu.apply_in_place(&mut expected);
            for threads in [1, 2, 7] {
                assert!(
                    product(Threads::unstoppable().at_most(threads), a, b, epilogue) == expected
                );
            }
            assert!(
                product(Threads::unstoppable(), a.block(0..1, 0..k), b, epilogue) == expected[..n]
            );
        }
    });
}

#[test]
fn packing_can_be_undone_either_way_round() {
    let mut rng = Rng::with_seed(4);
    on_each_instruction_set(|| {
        for (k, n) in [(0, 5), (5, 0), (1, 1), (40, 1), (3, 16), (33, 17), (37, 70)] {
            let b = reals(&mut rng, k * n);
            let (data, mut out) = (packed(Matrix::new(&b, k, n)), vec![0.0; k * n]);
            assert!(data.len() <= b.len() + 16);
            Packed::new(&data, k, n).unpack(&mut out);
            assert_eq!(out, b);
            Packed::new(&packed(Matrix::new(&b, n, k).transposed()), k, n)
                .unpack_transposed(&mut out);
            assert_eq!(out, b);
        }
    });
}

#[test]
fn nan_stays_in_its_own_column_and_survives_relu() {
    on_each_instruction_set(|| {
        let (a, b) = (
            Matrix::new(&[1.0, 1.0], 1, 2),
            Matrix::new(&[1.0, -2.0, 3.0, f32::NAN, -2.0, 4.0], 2, 3),
        );
        let epilogue = Epilogue { activation: Activation::RELU6, ..Epilogue::default() };
        assert_eq!(
            bits(&product(Threads::unstoppable(), a, b, epilogue)),
            bits(&[f32::NAN, 0.0, 6.0])
        );
    });
}

#[test]
fn a_strided_output_keeps_its_gaps() {
    let (a, b, mut out) =
        (Matrix::new(&[1.0, 2.0], 2, 1), Matrix::new(&[3.0, 4.0], 1, 2), [9.0; 5]);
    gemm_strided(Threads::unstoppable(), a, Right::Plain(b), Epilogue::default(), &mut out, 3);
    assert_eq!(out, [3.0, 4.0, 9.0, 6.0, 8.0]);
}

#[test]
fn a_product_on_one_thread_stops_between_blocks() {
    let (ones, mut out, asked) = (vec![1.0; 4000], vec![0.0; 1000], AtomicUsize::new(0));
    let stop = || asked.fetch_add(1, Relaxed) > 0;
    let (a, b) = (Matrix::new(&ones, 1000, 4), Matrix::new(&ones, 4, 1));
    gemm(Threads::new(&stop).at_most(1), a, Right::Plain(b), Epilogue::default(), &mut out);
    assert_eq!((out[0], out[999]), (4.0, 0.0));
}

#[test]
#[should_panic(expected = "overruns 6 floats")]
fn a_view_past_the_end_of_its_slice_is_refused() {
    Matrix::strided(&[0.0; 6], 3, 2, usize::MAX / 2 + 1, 1);
}
