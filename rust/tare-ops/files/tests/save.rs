//! The ops that write checkpoints, with `RestoreV2` reading what they wrote.

use tare_core::{Account, Code};
use tare_graph::{Cancel, Registry, Resources, Run, evaluate};
use tare_ops_kit::*;

fn purse() -> Purse {
    Account::root("test").purse(Kind::Activations)
}

fn text(string: &str) -> Tensor {
    Tensor::from_strings([], [string], &purse()).unwrap()
}

fn texts<S: AsRef<[u8]>>(strings: &[S]) -> Tensor {
    Tensor::from_strings([strings.len()], strings, &purse()).unwrap()
}

/// Runs an op, and checks that nothing but its outputs is still charged.
fn run(op: &str, dtypes: &[DType], inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    let registry = Box::leak(Box::new(Registry::new(tare_ops_files::OPS.iter().copied())));
    let dtypes = AttrValue::List(dtypes.iter().copied().map(AttrValue::Type).collect());
    let node = Node::new("", registry.resolve(op), [("dtypes", dtypes)].into_iter().collect());
    let (resources, cancel) = (&Resources::new(Account::root("session")), &Cancel::default());
    let run = Run { purse: &purse(), resources, cancel, threads: cpu::Threads::unstoppable() };
    let kernel = node.known_op()?.build(&node)?;
    let outputs = evaluate(&*kernel, inputs, node.output_types()?.len(), &run);
    let kept = outputs.iter().flatten().map(|output| output.copy(&purse())).collect();
    let outcome = outputs.map(drop).and(kept);
    assert_eq!(run.purse.account().live(), 0);
    outcome
}

fn save(prefix: &str, keys: &[&str], parts: &[&str], tensors: &[Tensor]) -> Result<Vec<Tensor>> {
    let dtypes: Vec<_> = tensors.iter().map(Tensor::dtype).collect();
    run("SaveV2", &dtypes, &[&[text(prefix), texts(keys), texts(parts)], tensors].concat())
}

fn restore(prefix: &str, key: &str, dtype: DType) -> Tensor {
    run("RestoreV2", &[dtype], &[text(prefix), texts(&[key]), texts(&[""])]).unwrap().remove(0)
}

#[test]
fn merged_checkpoints_give_back_strings_and_put_slices_together() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| format!("{}/{name}", folder.path().display());
    let row = |values: [i32; 2]| Tensor::from_values([1, 2], &values, &purse()).unwrap();
    let words = texts(&["", "größe"]);
    save(&at("temp/a"), &["m", "words"], &["2 2 0,1:-", ""], &[row([1, 2]), words]).unwrap();
    save(&at("temp/b"), &["m"], &["2 2 1,1:-"], &[row([3, 4])]).unwrap();
    run("MergeV2Checkpoints", &[], &[texts(&[at("temp/a"), at("temp/b")]), text(&at("all"))])
        .unwrap();
    assert_eq!(restore(&at("all"), "m", DType::I32).values::<i32>().unwrap(), [1, 2, 3, 4]);
    let words = restore(&at("all"), "words", DType::String);
    assert!(words.strings().unwrap().iter().eq(["", "größe"].map(str::as_bytes)));
    assert!(!folder.path().join("temp").exists());
}

#[test]
fn an_index_may_span_several_blocks() {
    let folder = tempfile::tempdir().unwrap();
    let prefix = format!("{}/many", folder.path().display());
    let keys: Vec<_> = (0..700).map(|number| format!("{number:01000}")).collect();
    let keys: Vec<_> = keys.iter().map(String::as_str).collect();
    let tensors: Vec<_> = (0..700_i32).map(Tensor::scalar).collect();
    save(&prefix, &keys, &[""; 700], &tensors).unwrap();
    assert_eq!(restore(&prefix, keys[699], DType::I32).value::<i32>().unwrap(), 699);
}

#[test]
fn a_faulty_save_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let prefix = format!("{}/step", folder.path().display());
    let tensors = [Tensor::scalar(1_i32), Tensor::scalar(2_i32)];
    for (keys, parts, words) in [
        (&["a", "a"][..], ["", ""], "saved twice"),
        (&["a", ""], ["", ""], "no name"),
        (&["a"], ["", ""], "2 tensors"),
        (&["a", "b"], ["", "4 0,2"], "'b'"),
    ] {
        let error = save(&prefix, keys, &parts, &tensors).unwrap_err();
        assert!(
            error.code() == Code::InvalidArgument && error.message().contains(words),
            "{error}"
        );
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_file_that_was_written_is_read_and_a_missing_one_is_not_found() {
    let folder = tempfile::tempdir().unwrap();
    let path = [text(&format!("{}/new/file", folder.path().display()))];
    assert_eq!(run("ReadFile", &[], &path).unwrap_err().code(), Code::NotFound);
    run("WriteFile", &[], &[path[0].clone(), text("a\0b")]).unwrap();
    assert_eq!(run("ReadFile", &[], &path).unwrap()[0].string().unwrap(), b"a\0b");
}

#[test]
fn a_shards_name_has_five_digits_for_each_number() {
    let inputs = [text("part"), Tensor::scalar(3_i32), Tensor::scalar(12_i32)];
    let name = run("ShardedFilename", &[], &inputs).unwrap();
    assert_eq!(name[0].string().unwrap(), b"part-00003-of-00012");
}
