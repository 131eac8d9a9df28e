//! Exports of only what a model's serving signature reaches.

use std::fs;

use tare::SavedModel;
use tare::core::{Account, Kind};
use tare::graph::Cancel;
use tare::import::saved_model::MetaGraph;
use tare::saving::{Export, Keep};
use tempfile::TempDir;

use crate::fixtures::{SHARD, call, count, load, look_up, model, vector};

fn strip(model: &SavedModel) -> TempDir {
    let purse = Account::root("the caller").purse(Kind::Graph);
    let loaded = MetaGraph::decode(model.description(), &purse).unwrap();
    let mut signatures = loaded.definition().signature_def.clone();
    signatures.retain(|key, _| key == "serving_default");
    let export = Export {
        session: model.session(),
        loaded: Some(&loaded),
        tags: vec!["serve".into()],
        signatures,
        initializers: &[],
        keep: Keep::Reached,
    };
    let folder = tempfile::tempdir().unwrap();
    export.write(folder.path(), &Cancel::default()).unwrap();
    folder
}

#[test]
fn a_stripped_model_lacks_the_optimizers_slots() {
    let original = model("keras2_with_optimizer");
    let stripped = strip(&load(&original));
    let sizes = [&original, stripped.path()].map(|at| fs::metadata(at.join(SHARD)).unwrap().len());
    assert!(sizes[1] > 0 && sizes[1] <= sizes[0] / 3, "{sizes:?}");
    assert_eq!(load(stripped.path()).signatures().len(), 1);
}

#[test]
fn a_stripped_model_keeps_what_was_trained_and_its_tables() {
    let counter = load(&model("v2_counter"));
    call(&counter, "add", vector(&[4_f32])).unwrap();
    assert_eq!(count(&load(strip(&counter).path())), 25.0);
    for name in ["vocabulary_asset", "mutable_table", "init_table_collection"] {
        assert_eq!(look_up(&load(strip(&load(&model(name))).path())), 2, "{name}");
    }
}
