//! `RestoreV2` on a checkpoint that TensorFlow wrote, which has two shards and a sliced variable.

use tare_core::{Account, Code};
use tare_graph::{Cancel, Registry, Resources, Run, evaluate};
use tare_ops_kit::*;

const CHECKPOINT: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/models/v1_sharded/variables/variables");

fn restore(prefix: &str, wanted: &[(&str, &str, DType)]) -> Result<Vec<Tensor>> {
    let registry = Box::leak(Box::new(Registry::new(tare_ops_files::OPS.iter().copied())));
    let dtypes =
        AttrValue::List(wanted.iter().map(|&(.., dtype)| AttrValue::Type(dtype)).collect());
    let node =
        Node::new("", registry.resolve("RestoreV2"), [("dtypes", dtypes)].into_iter().collect());
    let purse = &Account::root("run").purse(Kind::Activations);
    let inputs = [
        Tensor::from_strings([], [prefix], purse)?,
        Tensor::from_strings([wanted.len()], wanted.iter().map(|(key, ..)| key), purse)?,
        Tensor::from_strings([wanted.len()], wanted.iter().map(|(_, part, _)| part), purse)?,
    ];
    let (resources, cancel) = (&Resources::new(Account::root("session")), &Cancel::default());
    let run = Run { purse, resources, cancel, threads: cpu::Threads::unstoppable() };
    let outputs = evaluate(&*node.known_op()?.build(&node)?, &inputs, wanted.len(), &run)?;
    Ok(outputs.into_iter().collect())
}

#[test]
fn tensors_come_from_both_shards() {
    let found = restore(CHECKPOINT, &[("global_step", "", DType::I64), ("kernel", "", DType::F32)]);
    let [step, kernel] = &found.unwrap()[..] else { panic!("two were asked for") };
    assert_eq!((step.value::<i64>().unwrap(), &kernel.shape()[..]), (7, &[4, 2][..]));
}

#[test]
fn a_sliced_variable_is_read_whole_as_saved_or_across_its_slices() {
    let parts = ["", "10 4 4,3:0,4", "10 4 3,5:1,1"].map(|part| ("table", part, DType::F32));
    let found = restore(CHECKPOINT, &parts).unwrap();
    let [whole, saved, across] = [0, 1, 2].map(|at| found[at].values::<f32>().unwrap());
    assert!(whole.len() == 40 && whole.iter().all(|&value| value != 0.0));
    assert_eq!(saved, &whole[16..28]);
    assert_eq!(across, [13, 17, 21, 25, 29].map(|at| whole[at]));
}

#[test]
fn what_the_checkpoint_lacks_is_an_error_that_names_it() {
    for (prefix, wanted, code, words) in [
        (CHECKPOINT, ("kernal", "", DType::F32), Code::NotFound, "'kernel'"),
        (CHECKPOINT, ("kernel", "", DType::I32), Code::InvalidArgument, "is float"),
        (CHECKPOINT, ("table", "10 4 8,3:-", DType::F32), Code::InvalidArgument, "not within"),
        (CHECKPOINT, ("table", "9 4 0,1:-", DType::F32), Code::InvalidArgument, "the shape"),
        ("no/such/prefix", ("kernel", "", DType::F32), Code::NotFound, "prefix.index"),
    ] {
        let error = restore(prefix, &[wanted]).unwrap_err();
        assert!(error.code() == code && error.message().contains(words), "{error}");
    }
}
