//! What recorded cases can't show: who pays for state, when it is freed, and its limits.

use std::sync::LazyLock;

use tare_core::Account;
use tare_graph::{Cancel, Ctx, Input, Registry, Run, Slot, Slots, Source};
use tare_ops_kit::*;
use tare_ops_state::TensorList;

static OPS: LazyLock<Registry> =
    LazyLock::new(|| Registry::new(tare_ops_state::OPS.iter().copied()));

const FLOAT: AttrValue = AttrValue::Type(DType::F32);
const ROW_BYTES: usize = 4096;

/// A session, and one run in it with an account of its own.
struct Bench {
    resources: Resources,
    purse: Purse,
}

impl Bench {
    fn new() -> Self {
        let purse = Account::root("run").purse(Kind::Activations);
        Self { resources: Resources::new(Account::root("session")), purse }
    }

    fn run_bytes(&self) -> usize {
        self.purse.account().live()
    }

    fn row(&self) -> Tensor {
        Tensor::zeros(DType::F32, [ROW_BYTES / 4], &self.purse).unwrap()
    }

    fn list(&self, dtype: DType) -> Tensor {
        TensorList::new(dtype, StaticShape::UNKNOWN, 0, &self.purse).unwrap().into_variant()
    }

    /// Runs an op as the last user of each input.
    fn run<const N: usize>(
        &self,
        op: &str,
        attrs: &[(&'static str, AttrValue)],
        inputs: Vec<Tensor>,
    ) -> Result<[Tensor; N]> {
        let node = Node::new("", OPS.resolve(op), attrs.iter().cloned().collect());
        let dying =
            |slot| Input { source: Source::Slot(Slot((N + slot) as u32)), is_last_use: true };
        let sources: Vec<_> = (0..inputs.len()).map(dying).collect();
        let targets: Vec<_> = (0..N as u32).map(|slot| Some(Slot(slot))).collect();
        let mut values: Vec<_> = (0..N).map(|_| None).chain(inputs.into_iter().map(Some)).collect();
        let (purse, resources, threads) =
            (&self.purse, &self.resources, cpu::Threads::unstoppable());
        let run = Run { purse, resources, cancel: &Cancel::default(), threads };
        let slots = Slots { values: &mut values, constants: &[] };
        Ctx::call(&*node.known_op()?.build(&node)?, slots, &sources, &targets, &run)?;
        Ok(std::array::from_fn(|slot| values[slot].take().unwrap()))
    }

    fn push(&self, list: Tensor, item: Tensor) -> Result<Tensor> {
        self.run("TensorListPushBack", &[], vec![list, item]).map(|[list]| list)
    }
}

#[test]
fn reading_an_array_frees_the_element() {
    let (bench, dtype, zero) = (Bench::new(), [("dtype", FLOAT)], Tensor::scalar(0_i32));
    let [array, flow] = bench.run("TensorArrayV3", &dtype, vec![Tensor::scalar(1_i32)]).unwrap();
    let empty = bench.run_bytes();
    let inputs = vec![array.clone(), zero.clone(), bench.row(), flow];
    let [flow] = bench.run("TensorArrayWriteV3", &[], inputs).unwrap();
    assert_eq!(bench.run_bytes(), empty + ROW_BYTES);
    bench.run::<1>("TensorArrayReadV3", &dtype, vec![array.clone(), zero, flow]).unwrap();
    assert_eq!(bench.run_bytes(), empty);
    drop(array);
    assert_eq!(bench.run_bytes(), 0);
}

#[test]
fn a_huge_sequence_is_refused_before_it_is_made() {
    let bench = Bench::new();
    bench.purse.account().set_limit(Some(1 << 20));
    let (huge, unknown) = (Tensor::scalar(i32::MAX), Tensor::scalar(-1_i32));
    let array = bench.run::<2>("TensorArrayV3", &[("dtype", FLOAT)], vec![huge.clone()]);
    assert_eq!(array.unwrap_err().code(), Code::ResourceExhausted);
    let empty_rows = Tensor::zeros(DType::F32, [1 << 60, 0], &bench.purse).unwrap();
    let list = bench.run::<1>("TensorListFromTensor", &[], vec![empty_rows, unknown]);
    assert_eq!(list.unwrap_err().code(), Code::ResourceExhausted);
    let list = bench.run::<1>("TensorListResize", &[], vec![bench.list(DType::F32), huge]);
    assert_eq!(list.unwrap_err().code(), Code::ResourceExhausted);
    assert_eq!(bench.run_bytes(), 0);
}

#[test]
fn a_list_is_copied_only_while_it_is_shared() {
    let bench = Bench::new();
    let address = |list: &Tensor| std::ptr::from_ref(TensorList::of(list).unwrap());
    let empty = bench.list(DType::F32);
    let original = address(&empty);
    let one = bench.push(empty, bench.row()).unwrap();
    assert_eq!(address(&one), original);
    let two = bench.push(one.clone(), bench.row()).unwrap();
    assert_eq!([&one, &two].map(|list| TensorList::of(list).unwrap().items().len()), [1, 2]);
}

#[test]
fn lists_nest_only_so_deep() {
    let bench = Bench::new();
    let wrap = |inner, _| bench.push(bench.list(DType::Variant), inner);
    (1..64).try_fold(bench.list(DType::F32), wrap).unwrap();
    let error = (1..100_000).try_fold(bench.list(DType::F32), wrap).unwrap_err();
    assert_eq!(error.message(), "lists and optionals can't be nested more than 64 deep");
    assert_eq!(bench.run_bytes(), 0);
}

#[test]
fn a_stack_cannot_keep_itself_alive() {
    let (bench, handles) = (Bench::new(), [("elem_type", AttrValue::Type(DType::Resource))]);
    let [stack] = bench.run("StackV2", &handles, vec![Tensor::scalar(-1_i32)]).unwrap();
    let pushed = bench.run::<1>("StackPushV2", &[], vec![stack.clone(), stack]);
    assert_eq!(pushed.unwrap_err().code(), Code::Unimplemented);
}

#[test]
fn the_session_pays_for_what_a_variable_is_given() {
    let bench = Bench::new();
    let holding = |value: Tensor| {
        let dtype = [("dtype", AttrValue::Type(value.dtype()))];
        let [handle] = bench.run("VarHandleOp", &dtype, vec![]).unwrap();
        bench.run::<0>("AssignVariableOp", &[], vec![handle.clone(), value]).unwrap();
        handle
    };
    let list = holding(bench.push(bench.list(DType::F32), bench.row()).unwrap());
    let word = |text| Tensor::from_strings([1], [text], &bench.purse).unwrap();
    let words = holding(word("old"));
    let first = Tensor::from_values([1], &[0_i32], &bench.purse).unwrap();
    bench.run::<0>("ResourceScatterUpdate", &[], vec![words.clone(), first, word("new")]).unwrap();
    assert_eq!(bench.run_bytes(), 0);
    assert!(bench.resources.account().live_of(Kind::Weights) > ROW_BYTES);
    drop((list, words));
    assert_eq!(bench.resources.account().live(), 0);
}

#[test]
fn readers_take_a_frozen_value_in_place_of_the_handle() {
    let (bench, dtype) = (Bench::new(), [("dtype", FLOAT)]);
    let value = Tensor::from_values([3], &[5_f32, 6.0, 7.0], &bench.purse).unwrap();
    let last = Tensor::from_values([1], &[2_i32], &bench.purse).unwrap();
    for op in ["ResourceGather", "ResourceGatherNd"] {
        let [picked] = bench.run(op, &dtype, vec![value.clone(), last.clone()]).unwrap();
        assert_eq!(picked.values::<f32>().unwrap(), [7.0]);
    }
    let [read] = bench.run("ReadVariableOp", &dtype, vec![value.clone()]).unwrap();
    assert_eq!(read.values::<f32>().unwrap(), [5.0, 6.0, 7.0]);
    let [shape] = bench.run("VariableShape", &[], vec![value]).unwrap();
    assert_eq!(shape.values::<i32>().unwrap(), [3]);
}

#[test]
fn only_a_seeded_stream_repeats_in_another_session() {
    let draw = |seed| {
        let (bench, attrs) = (Bench::new(), [("dtype", FLOAT), ("seed", AttrValue::Int(seed))]);
        let shape = Tensor::from_values([1], &[8_i32], &bench.purse).unwrap();
        let [samples] = bench.run("RandomUniform", &attrs, vec![shape]).unwrap();
        samples.values::<f32>().unwrap().to_vec()
    };
    assert_eq!(draw(1), draw(1));
    assert_ne!(draw(0), draw(0));
}
