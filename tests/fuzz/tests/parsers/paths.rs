//! No path in a model or an archive leads outside it.

use std::fs;
use std::path::Path;

use tare::graph::files::Access;
use tare::saving::Strip;
use tare::{LoadOptions, SavedModel};
use tare_core::{Account, Code, Result};
use tare_fuzz::{ARCHIVE, Files, zipped};
use tempfile::TempDir;

use crate::{assert_refused, constant, model_with};

const READS_ASSET: &str = "node { name: 'init' op: 'ReadFile' input: 'asset' }";

fn write(files: &Files, folder: &Path) {
    for (path, contents) in &files.by_path {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), contents).unwrap();
    }
}

fn load(folder: &Path, allowed: &[&Path]) -> Result<SavedModel> {
    let allowed_paths = allowed.iter().map(|&path| (path.into(), Access::Read)).collect();
    SavedModel::load(
        folder,
        &LoadOptions { allowed_paths, ..Default::default() },
        &Account::root("the test"),
    )
}

fn strip(input: &Path, output: &Path) -> Result<()> {
    let strip = Strip { input, output, tags: vec!["serve".into()], keys: &[], may_replace: false };
    strip.write(&Account::root("the test")).map(drop)
}

#[test]
fn an_assets_name_cannot_lead_out() {
    let top = TempDir::new().unwrap();
    let (outside, folder) = (top.path().join("outside"), top.path().join("model"));
    fs::write(&outside, "words").unwrap();
    for name in [
        "../../outside",
        "a/../../../outside",
        "..\\..\\outside",
        "C:outside",
        outside.to_str().unwrap(),
    ] {
        let files = model_with(READS_ASSET, name);
        write(&files, &folder);
        assert_refused(load(&folder, &[]), Code::PermissionDenied, "leads out of");
        let zip = zipped(&files, "", Default::default());
        assert_refused(ARCHIVE.run(&zip), Code::PermissionDenied, "leads out of");
    }
}

#[test]
fn a_model_cannot_write_at_the_paths_that_loading_feeds_it() {
    let folder = TempDir::new().unwrap();
    let writes = constant("text", "DT_STRING", "string_val: 'changed'")
        + "node { name: 'init' op: 'WriteFile' input: ['asset', 'text'] }";
    for name in ["words.txt", "new.txt"] {
        let mut files = model_with(&writes, name);
        files.by_path.insert("assets/words.txt".into(), b"words".into());
        write(&files, folder.path());
        assert_refused(load(folder.path(), &[]), Code::PermissionDenied, "may not write");
    }
    assert_eq!(fs::read(folder.path().join("assets/words.txt")).unwrap(), b"words");
    assert!(!folder.path().join("assets/new.txt").exists());
}

#[test]
fn an_asset_that_a_zip_lacks_is_said_to_be_missing() {
    let zip = zipped(&model_with(READS_ASSET, "words.txt"), "", Default::default());
    assert_refused(ARCHIVE.run(&zip), Code::NotFound, "words.txt");
}

#[test]
fn an_entry_of_a_zip_is_never_written_outside_a_stripped_model() {
    let top = TempDir::new().unwrap();
    let mut files = Files::of_model("pinned_to_gpu");
    files.by_path.insert("assets.extra/../../outside".into(), b"words".into());
    let input = top.path().join("model.zip");
    fs::write(&input, zipped(&files, "", Default::default())).unwrap();
    assert_refused(strip(&input, &top.path().join("out")), Code::PermissionDenied, "leads out of");
    assert_eq!(top.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::symlink;

    use super::*;

    /// Moves a file or a folder, and leaves a link to it.
    fn move_and_link(from: &Path, to: &Path) {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::rename(from, to).and_then(|()| symlink(to, from)).unwrap();
    }

    fn linked(moves: &[(&str, &str)]) -> TempDir {
        let top = TempDir::new().unwrap();
        write(&Files::of_model("init_main_op"), &top.path().join("model"));
        for (from, to) in moves {
            let from: std::path::PathBuf =
                top.path().join("model").join(from).components().collect();
            move_and_link(&from, &top.path().join(to));
        }
        top
    }

    #[test]
    fn an_asset_that_links_out_must_be_allowed() {
        let graph_above = ("saved_model.pb", "graph");
        for moves in [
            &[("assets/words.txt", "outside/words.txt")][..],
            &[("assets", "outside")],
            &[("assets", "outside"), graph_above],
        ] {
            let top = linked(moves);
            let model = top.path().join("model");
            assert_refused(load(&model, &[]), Code::PermissionDenied, "leads out of the model");
            load(&model, &[&top.path().join("outside")]).unwrap();
        }
    }

    #[test]
    fn links_within_a_model_or_into_its_cache_are_followed() {
        for moves in [
            &[("assets/words.txt", "model/..data/words.txt")][..],
            &[("assets/words.txt", "blobs/1"), ("saved_model.pb", "blobs/2")],
            &[("", "elsewhere/model")],
        ] {
            load(&linked(moves).path().join("model"), &[]).unwrap();
        }
    }

    #[test]
    fn stripping_copies_no_file_from_outside() {
        let top = linked(&[]);
        let model = top.path().join("model");
        fs::write(top.path().join("outside"), "words").unwrap();
        fs::create_dir(model.join("assets.extra")).unwrap();
        symlink("../../outside", model.join("assets.extra/labels")).unwrap();
        let outcome = strip(&model, &top.path().join("out"));
        assert_refused(outcome, Code::PermissionDenied, "leads out of the model");
    }
}
