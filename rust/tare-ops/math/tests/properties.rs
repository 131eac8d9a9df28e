//! What recorded cases are too small for: tiles, blocks, several tasks, and inputs that are reused.
//! Values are small whole numbers, whose sums are exact in any order.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tare_core::Account;
use tare_graph::{Attrs, Cancel, Input, Registry, Run, Slot, Slots, Source};
use tare_ops_kit::*;

static REGISTRY: LazyLock<Registry> =
    LazyLock::new(|| Registry::new(tare_ops_math::OPS.iter().copied()));
static PURSE: LazyLock<Purse> = LazyLock::new(|| Account::root("tests").purse(Kind::Activations));

const DTYPES: [DType; 4] = [DType::F32, DType::F64, DType::F16, DType::I16];

/// Runs an op on the `values` at `slots`, each of which dies with its last mention.
fn run_on(op: &str, values: Vec<Tensor>, slots: &[u32], attrs: Attrs, threads: usize) -> Tensor {
    let node = Node::new("", REGISTRY.resolve(op), attrs);
    let kernel = node.known_op().unwrap().build(&node).unwrap();
    let input = |(at, slot): (usize, &u32)| Input {
        source: Source::Slot(Slot(*slot)),
        is_last_use: !slots[at + 1..].contains(slot),
    };
    let inputs: Vec<_> = slots.iter().enumerate().map(input).collect();
    let outputs = [Some(Slot(values.len() as u32))];
    let mut values: Vec<_> = values.into_iter().map(Some).chain([None]).collect();
    let run = Run {
        purse: &PURSE,
        resources: &Resources::new(Account::root("resources")),
        cancel: &Cancel::after(None),
        threads: cpu::Threads::unstoppable().at_most(threads),
    };
    let slots = Slots { values: &mut values, constants: &[] };
    Ctx::call(&*kernel, slots, &inputs, &outputs, &run).unwrap();
    values.pop().flatten().unwrap()
}

fn typed(dtype: DType) -> Attrs {
    Attrs::from_iter([("T", AttrValue::Type(dtype))])
}

fn run(op: &str, dtype: DType, inputs: Vec<Tensor>) -> Tensor {
    let slots: Vec<_> = (0..inputs.len() as u32).collect();
    run_on(op, inputs, &slots, typed(dtype), usize::MAX)
}

fn cast(x: Tensor, to: DType) -> Tensor {
    let types = [("SrcT", x.dtype()), ("DstT", to)];
    let attrs = types.into_iter().map(|(name, dtype)| (name, AttrValue::Type(dtype))).collect();
    run_on("Cast", vec![x], &[0], attrs, usize::MAX)
}

fn size(shape: &[usize]) -> usize {
    shape.iter().product()
}

/// Numbers from -5 to 5, in no short cycle.
fn scattered(shape: &[usize], seed: usize) -> Vec<i32> {
    (seed..seed + size(shape)).map(|i| (i * i % 10007 % 11) as i32 - 5).collect()
}

fn tensor(dtype: DType, shape: &[usize], values: &[i32]) -> Tensor {
    cast(Tensor::from_values(shape, values, &PURSE).unwrap(), dtype)
}

fn numbers(x: Tensor) -> Vec<i32> {
    cast(x, DType::I32).values().unwrap().to_vec()
}

/// The element of a tensor of shape `dims` that broadcasts to element `index` of `full`.
fn broadcast_index(mut index: usize, full: &[usize], dims: &[usize]) -> usize {
    let (mut offset, mut stride) = (0, 1);
    for (&len, &dim) in full.iter().zip(dims).rev() {
        offset += index % len % dim * stride;
        (index, stride) = (index / len, stride * dim);
    }
    offset
}

/// `full`, with 1 for each axis whose bit is set.
fn collapsed(full: &[usize], mask: usize) -> Vec<usize> {
    full.iter()
        .enumerate()
        .map(|(axis, &dim)| if mask >> axis & 1 == 1 { 1 } else { dim })
        .collect()
}

fn shapes() -> impl Strategy<Value = Vec<usize>> {
    let large = [&[70_001][..], &[3, 23_003], &[23_003, 3], &[5, 43, 311], &[2, 9_001, 2, 2]];
    prop_oneof![
        2 => prop::collection::vec(1_usize..9, 1..5),
        1 => prop::sample::select(large.map(<[usize]>::to_vec).to_vec()),
    ]
}

fn config() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases: 64, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn broadcasts_pair_the_right_elements(
        shape in shapes(),
        masks in [0_usize..16, 0_usize..16],
        dtype in prop::sample::select(&DTYPES[..]),
        is_shared: bool,
    ) {
        let [a, b] = [masks[0], masks[1] & !masks[0]].map(|mask| collapsed(&shape, mask));
        let (x, y) = (scattered(&a, 1), scattered(&b, 500));
        let inputs = vec![tensor(dtype, &a, &x), tensor(dtype, &b, &y)];
        let kept = is_shared.then(|| inputs.clone());
        let difference = |i| x[broadcast_index(i, &shape, &a)] - y[broadcast_index(i, &shape, &b)];
        let expected: Vec<_> = (0..size(&shape)).map(difference).collect();

        let is_less = run("Less", dtype, inputs.clone());
        let lesser = numbers(run("SelectV2", dtype, [vec![is_less], inputs.clone()].concat()));
        prop_assert!(numbers(run("Sub", dtype, inputs)) == expected);
        let least = |i| x[broadcast_index(i, &shape, &a)].min(y[broadcast_index(i, &shape, &b)]);
        prop_assert!(lesser.into_iter().eq((0..size(&shape)).map(least)));
        if let Some(kept) = kept {
            prop_assert!(kept.into_iter().map(numbers).eq([x, y]));
        }
    }

    #[test]
    fn sums_take_each_element_once(
        shape in shapes(),
        mask in 0_usize..16,
        dtype in prop::sample::select(&[DType::F32, DType::I64][..]),
    ) {
        let (x, kept) = (scattered(&shape, 1), collapsed(&shape, mask));
        let mut expected = vec![0; size(&kept)];
        for (index, value) in x.iter().enumerate() {
            expected[broadcast_index(index, &shape, &kept)] += value;
        }
        let axes: Vec<_> = (0..shape.len() as i32).filter(|axis| mask >> axis & 1 == 1).collect();
        let inputs = vec![tensor(dtype, &shape, &x), tensor(DType::I32, &[axes.len()], &axes)];
        prop_assert!(numbers(run("Sum", dtype, inputs)) == expected);
    }

    #[test]
    fn searches_and_scans_follow_their_axis(shape in shapes(), axis in 0_usize..4) {
        let (x, axis) = (scattered(&shape, 1), axis % shape.len());
        let (kept, inner) = (collapsed(&shape, 1 << axis), size(&shape[axis + 1..]));
        let (mut best, mut totals) = (vec![(i32::MIN, 0); size(&kept)], vec![0; size(&kept)]);
        let mut running = Vec::new();
        for (index, &value) in x.iter().enumerate() {
            let lane = broadcast_index(index, &shape, &kept);
            if value > best[lane].0 {
                best[lane] = (value, (index / inner % shape[axis]) as i32);
            }
            totals[lane] += value;
            running.push(totals[lane]);
        }
        let inputs = || vec![tensor(DType::F32, &shape, &x), Tensor::scalar(axis as i32)];
        let found = numbers(run("ArgMax", DType::F32, inputs()));
        prop_assert!(found.into_iter().eq(best.into_iter().map(|(_, index)| index)));
        prop_assert!(numbers(run("Cumsum", DType::F32, inputs())) == running);
    }
}

#[test]
fn a_dying_input_becomes_the_output() {
    for dtype in DTYPES {
        let values = scattered(&[3000], 1);
        let x = tensor(dtype, &[3000], &values);
        let address = x.bytes().unwrap().as_ptr();
        let doubled = run("Mul", dtype, vec![tensor(dtype, &[], &[2]), x]);
        let out = run("Relu", dtype, vec![doubled]);
        assert_eq!(out.bytes().unwrap().as_ptr(), address);
        assert!(numbers(out).into_iter().eq(values.iter().map(|x| 2 * x.max(&0))));
    }
}

#[test]
fn one_tensor_can_be_several_inputs() {
    let values = scattered(&[100], 1);
    let x = || vec![tensor(DType::F32, &[100], &values)];
    let squares = run_on("Mul", x(), &[0, 0], typed(DType::F32), 1);
    assert!(numbers(squares).into_iter().eq(values.iter().map(|x| x * x)));
    let mut attrs = typed(DType::F32);
    attrs.set("N", AttrValue::Int(3));
    let triples = run_on("AddN", x(), &[0, 0, 0], attrs, 1);
    assert!(numbers(triples).into_iter().eq(values.iter().map(|x| 3 * x)));
}

#[test]
fn rounded_sums_have_the_same_bits_on_any_number_of_threads() {
    let values: Vec<f32> = (0..300_000).map(|i| 1.0 / (1 + i % 977) as f32).collect();
    for (shape, axis) in [([300_000, 1], 0), ([30_000, 10], 0), ([300, 1000], 0), ([300, 1000], 1)]
    {
        let inputs =
            vec![Tensor::from_values(shape, &values, &PURSE).unwrap(), Tensor::scalar(axis)];
        let [one, many] =
            [1, 8].map(|n| run_on("Sum", inputs.clone(), &[0, 1], typed(DType::F32), n));
        assert_eq!(one.bytes().unwrap(), many.bytes().unwrap());
    }
}
