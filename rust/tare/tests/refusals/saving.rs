use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tare::core::{Account, Kind, Result};
use tare::graph::Cancel;
use tare::import::saved_model::MetaGraph;
use tare::saving::{self, Export, Keep, Strip};
use tare::{ModelInfo, SavedModel};
use tempfile::tempdir;

use crate::fixtures::{call, copy, count, load, look_up, model, vector};
use crate::{for_each_charge, turn};

type CheckAnswer = fn(&SavedModel);

const MODELS: [(&str, CheckAnswer); 2] = [
    ("v2_counter", |model| assert_eq!(count(model), 21.0)),
    ("vocabulary_asset", |model| assert_eq!(look_up(model), 2)),
];

/// Everything under a folder, hidden files too. A folder has no bytes.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        found.insert(path.clone(), fs::read(&path).unwrap_or_default());
        if path.is_dir() {
            found.extend(contents(&path));
        }
    }
    found
}

fn description(model: &SavedModel) -> MetaGraph {
    MetaGraph::decode(model.description(), &Account::root("").purse(Kind::Graph)).unwrap()
}

fn export(model: &SavedModel, loaded: &MetaGraph, folder: &Path) -> Result<()> {
    Export {
        session: model.session(),
        loaded: Some(loaded),
        tags: vec!["serve".into()],
        signatures: loaded.definition().signature_def.clone(),
        initializers: &[],
        keep: Keep::Everything,
    }
    .write(folder, &Cancel::default())
}

/// A counter that has moved on from its checkpoint, and what it now answers.
fn trained_counter(by: f32) -> (SavedModel, f32) {
    let counter = load(&model("v2_counter"));
    call(&counter, "add", vector(&[by])).unwrap();
    let answer = count(&counter);
    (counter, answer)
}

fn assert_idle(model: &SavedModel) {
    assert_eq!(model.session().account().live_of(Kind::Activations), 0);
}

#[test]
fn a_refused_inspection_holds_nothing() {
    let _turn = turn();
    for (name, _) in MODELS {
        let (path, account) = (model(name), Account::root("the inspection"));
        let describe = |info| format!("{info:?}");
        let want = describe(ModelInfo::read(&path, None, &account).unwrap());
        for_each_charge(|trial| {
            if let Some(info) = trial.attempt(|| ModelInfo::read(&path, None, &account)) {
                assert_eq!(describe(info), want);
            }
            assert_eq!(account.live(), 0);
        });
    }
}

#[test]
fn a_refused_serving_copy_holds_nothing_and_leaves_the_original_whole() {
    let _turn = turn();
    for (name, check) in MODELS {
        let (original, account) = (load(&model(name)), Account::root("the copy"));
        let held = original.session().account().live();
        for_each_charge(|trial| {
            trial.attempt(|| original.for_serving(&[], &account)).inspect(check);
            assert_eq!((account.live(), original.session().account().live()), (0, held));
        });
        check(&original);
    }
}

#[test]
fn a_refused_checkpoint_leaves_the_one_before_it() {
    let _turn = turn();
    let ((old, old_answer), (new, new_answer)) = (trained_counter(1.0), trained_counter(2.0));
    let (reader, loaded) = (load(&model("v2_counter")), description(&old));
    for saver in [loaded.definition().saver_def.as_ref(), None] {
        for_each_charge(|trial| {
            let folder = tempdir().unwrap();
            let prefix = folder.path().join("checkpoint").into_os_string().into_string().unwrap();
            saving::save(old.session(), saver, &prefix, &Cancel::default()).unwrap();
            let saved =
                trial.attempt(|| saving::save(new.session(), saver, &prefix, &Cancel::default()));
            assert_idle(&new);
            saving::restore(reader.session(), saver, &prefix, &Cancel::default()).unwrap();
            assert_eq!(count(&reader), if saved.is_some() { new_answer } else { old_answer });
            saving::save(new.session(), saver, &prefix, &Cancel::default()).unwrap();
            assert_eq!(contents(folder.path()).len(), 2, "an index and a shard");
        });
    }
}

#[test]
fn a_refused_restore_leaves_the_variables_as_they_were() {
    let _turn = turn();
    let (saved, saved_answer) = trained_counter(1.0);
    let (folder, loaded) = (tempdir().unwrap(), description(&saved));
    let prefix = folder.path().join("checkpoint").into_os_string().into_string().unwrap();
    for saver in [loaded.definition().saver_def.as_ref(), None] {
        saving::save(saved.session(), saver, &prefix, &Cancel::default()).unwrap();
        for_each_charge(|trial| {
            let (counter, answer) = trained_counter(2.0);
            let restored = trial
                .attempt(|| saving::restore(counter.session(), saver, &prefix, &Cancel::default()));
            assert_idle(&counter);
            assert_eq!(count(&counter), if restored.is_some() { saved_answer } else { answer });
            saving::restore(counter.session(), saver, &prefix, &Cancel::default()).unwrap();
            assert_eq!(count(&counter), saved_answer);
        });
    }
}

#[test]
fn a_refused_export_leaves_the_model_that_it_was_to_replace() {
    let _turn = turn();
    for (name, check) in MODELS {
        let original = load(&model(name));
        let loaded = description(&original);
        for_each_charge(|trial| {
            let folder = copy("v1_sharded");
            let before = contents(folder.path());
            match trial.attempt(|| export(&original, &loaded, folder.path())) {
                Some(()) => check(&load(folder.path())),
                None => assert!(contents(folder.path()) == before),
            }
            assert_idle(&original);
        });
    }
}

#[test]
fn a_refused_strip_writes_nothing() {
    let _turn = turn();
    for (name, check) in MODELS {
        let (input, account) = (&model(name), Account::root("the strip"));
        for_each_charge(|trial| {
            let folder = tempdir().unwrap();
            let (output, tags) = (&folder.path().join("stripped"), vec!["serve".into()]);
            let strip = Strip { input, output, tags, keys: &[], may_replace: false };
            match trial.attempt(|| strip.write(&account)) {
                Some(_) => check(&load(output)),
                None => assert_eq!(contents(folder.path()), BTreeMap::new()),
            }
            assert_eq!(account.live(), 0);
        });
    }
}
