//! A load that fails names the cause and what to do, and leaves no bytes and no open files.

use std::fs;
use std::path::Path;

use tare::core::{Account, Code};
use tare::{LoadOptions, ModelInfo, SavedModel};
use tempfile::TempDir;
use zip::CompressionMethod;

use crate::fixtures::*;

const LFS_POINTER: &str =
    "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";

#[track_caller]
fn refused_with(path: &Path, options: &LoadOptions, code: Code, words: &[&str]) {
    let (account, files) = (Account::root("test"), Watched::new(path));
    let outcome = match path.is_dir() {
        true => SavedModel::load_from(files.source(), options, &account),
        false => SavedModel::load(path, options, &account),
    };
    let error = outcome.err().expect("it loaded");
    assert!(words.iter().all(|word| error.message().contains(word)), "{error}");
    assert_eq!(
        (error.code(), account.live(), files.open_files()),
        (code, 0, Vec::new()),
        "{error}"
    );
}

#[track_caller]
fn refused(path: &Path, code: Code, words: &[&str]) {
    refused_with(path, &LoadOptions::default(), code, words);
}

fn damaged(name: &str, file: &str, change: impl FnOnce(&mut Vec<u8>)) -> TempDir {
    let folder = copy(name);
    let mut bytes = fs::read(folder.path().join(file)).unwrap();
    change(&mut bytes);
    fs::write(folder.path().join(file), bytes).unwrap();
    folder
}

#[test]
fn a_file_of_another_format_is_known_by_its_contents() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("model");
    for (head, words) in [
        (&b"\x89HDF\r\n\x1a\n"[..], ["a Keras file", "model.export"]),
        (b"\x1c\0\0\0TFL3", ["TensorFlow Lite", "Use the SavedModel"]),
        (b"\x08\x08\x12\x07tf2onnx", ["ONNX", "as a SavedModel"]),
        (b"\x1f\x8b\x08", ["gzip", "Unpack it"]),
    ] {
        fs::write(&path, head).unwrap();
        refused(&path, Code::InvalidArgument, &words);
        let error = ModelInfo::read(&path, None, &Account::root("test")).unwrap_err();
        assert!(error.message().contains(words[0]), "{error}");
    }
}

#[test]
fn a_keras_archive_is_not_taken_for_a_zipped_model() {
    let (contents, elsewhere) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    for name in ["config.json", "metadata.json", "model.weights.h5"] {
        fs::write(contents.path().join(name), "{}").unwrap();
    }
    let path = elsewhere.path().join("model.keras");
    write_zip(contents.path(), "", CompressionMethod::Stored, fs::File::create(&path).unwrap());
    refused(&path, Code::NotFound, &[".keras file", "model.export"]);
}

#[test]
fn a_git_lfs_pointer_is_known_in_place_of_any_file() {
    let counter =
        ["saved_model.pb", "variables/variables.index", SHARD].map(|at| ("v2_counter", at));
    for (name, file) in counter.into_iter().chain([("vocabulary_asset", "assets/words.txt")]) {
        let folder = damaged(name, file, |bytes| *bytes = LFS_POINTER.into());
        refused(folder.path(), Code::DataLoss, &[file.rsplit('/').next().unwrap(), "git lfs pull"]);
    }
}

#[test]
fn a_path_that_is_nearly_right_says_where_the_model_is() {
    let folder = TempDir::new().unwrap();
    let inner = folder.path().join("counter");
    copy_to("v2_counter", &inner);
    refused(folder.path(), Code::NotFound, &["one level too high", inner.to_str().unwrap()]);
    refused(&inner.join("variables"), Code::NotFound, &["one level too low"]);
    refused(&inner.join("saved_model.pb"), Code::InvalidArgument, &["Give the folder"]);
    refused(&inner.join("absent"), Code::NotFound, &["absent"]);
    refused(&model("frozen_dense.pb"), Code::InvalidArgument, &["frozen graph"]);
}

#[test]
fn a_uri_is_refused_by_its_scheme() {
    refused(Path::new("s3://bucket/model"), Code::Unimplemented, &["scheme 's3'"]);
}

#[test]
fn a_wrong_tag_lists_the_right_ones() {
    let options = LoadOptions { tags: vec!["train".into()], ..LoadOptions::default() };
    refused_with(&model("v1_sharded"), &options, Code::NotFound, &[r#"["serve"] or ["#, "gpu"]);
}

#[test]
fn a_missing_part_is_named() {
    for (name, part, words) in [
        ("v1_sharded", "variables/variables.data-00001-of-00002", ["00001-of-00002", "Copy all 2"]),
        ("v2_counter", "variables/variables.index", ["variables.index", "can't read"]),
        ("v2_counter", "variables", ["lacks the variables folder", "Copy the whole model"]),
        ("vocabulary_asset", "assets", ["words.txt", "can't read"]),
    ] {
        let folder = copy(name);
        let part = folder.path().join(part);
        fs::remove_file(&part).or_else(|_| fs::remove_dir_all(&part)).unwrap();
        refused(folder.path(), Code::NotFound, &words);
    }
}

#[test]
fn a_failed_checksum_names_the_tensor_and_the_file() {
    let flip = |bytes: &mut Vec<u8>| bytes.iter_mut().step_by(100).for_each(|byte| *byte ^= 1);
    let shard = damaged("keras3_dense", SHARD, flip);
    refused(shard.path(), Code::DataLoss, &["VARIABLE_VALUE", "checksum", "data-00000", "again"]);
    let table = damaged("mutable_table", SHARD, flip);
    refused(table.path(), Code::DataLoss, &["checksum"]);
    let index = damaged("keras3_dense", "variables/variables.index", |bytes| bytes[20] ^= 1);
    refused(index.path(), Code::DataLoss, &["variables.index", "checksum"]);
}

#[test]
fn a_file_that_is_cut_short_says_so() {
    let halve = |bytes: &mut Vec<u8>| bytes.truncate(bytes.len() / 2);
    for (file, code) in [
        ("saved_model.pb", Code::InvalidArgument),
        ("variables/variables.index", Code::DataLoss),
        (SHARD, Code::DataLoss),
    ] {
        refused(damaged("keras3_dense", file, halve).path(), code, &["cut short"]);
    }
    let (folder, mut zip) =
        (TempDir::new().unwrap(), zipped("v2_counter", "", CompressionMethod::Stored));
    halve(&mut zip);
    fs::write(folder.path().join("model.zip"), zip).unwrap();
    refused(&folder.path().join("model.zip"), Code::DataLoss, &["not a whole zip"]);
}

#[test]
fn one_error_lists_every_op_that_serving_lacks() {
    refused(&model("missing_op_reached"), Code::NotFound, &["EagerPyFunc (node", " PyFunc (node"]);
}

#[test]
fn a_variable_that_was_not_saved_is_named_at_load() {
    refused(
        &model("unsaved_variable"),
        Code::FailedPrecondition,
        &["'dense/bias'", "model.export"],
    );
}

#[test]
fn no_damage_to_a_graph_makes_loading_or_inspecting_panic_or_leak() {
    let folder = copy("v2_counter");
    let path = folder.path().join("saved_model.pb");
    let (whole, mut failures) = (fs::read(&path).unwrap(), 0);
    for at in (0..whole.len()).step_by(whole.len() / 60) {
        let mut bytes = whole.clone();
        bytes[at] ^= 1 << (at % 8);
        fs::write(&path, bytes).unwrap();
        let account = Account::root("test");
        account.set_limit(Some(16 << 20));
        failures +=
            usize::from(SavedModel::load(folder.path(), &Default::default(), &account).is_err());
        failures += usize::from(ModelInfo::read(folder.path(), None, &account).is_err());
        assert_eq!(account.live(), 0);
    }
    assert!(failures > 0);
}
