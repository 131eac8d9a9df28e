//! Folders, versions, zips and streams.

use std::fs;

use tare::core::Account;
use tare::{LoadOptions, SavedModel};
use tempfile::TempDir;
use zip::CompressionMethod;

use crate::fixtures::*;

const METHODS: [CompressionMethod; 2] = [CompressionMethod::Stored, CompressionMethod::Deflated];

#[test]
fn a_zip_loads_stored_or_deflated_and_with_or_without_top_folders() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("model.zip");
    for (method, top) in
        METHODS.into_iter().flat_map(|m| ["", "counter/", "export/12/"].map(|t| (m, t)))
    {
        fs::write(&path, zipped("v2_counter", top, method)).unwrap();
        assert_eq!(count(&load(&path)), 21.0, "{method} under '{top}'");
    }
}

#[test]
fn a_zip_that_is_on_no_disk_loads_with_its_assets() {
    for method in METHODS {
        let source = streamed("words.zip", zipped("vocabulary_asset", "", method));
        let model = SavedModel::load_from(source, &LoadOptions::default(), &Account::root("test"));
        assert_eq!(look_up(&model.unwrap()), 2);
    }
}

#[test]
fn an_accented_asset_is_found_whether_or_not_the_zip_marks_its_names_as_utf_8() {
    let replaced = |mut bytes: Vec<u8>| {
        while let Some(at) = bytes.windows(9).position(|name| name == b"words.txt") {
            bytes[at..at + 9].copy_from_slice("wörd.txt".as_bytes());
        }
        bytes
    };
    let folder = copy("vocabulary_asset");
    let read = |file| fs::read(folder.path().join(file)).unwrap();
    // The writer marks only names that are not ASCII, so one that is changed afterwards has no mark.
    for asset in ["assets/wörd.txt", "assets/words.txt"] {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        let variables = ["variables/variables.index", "variables/variables.data-00000-of-00001"];
        let files = [
            (asset, read("assets/words.txt")),
            ("saved_model.pb", replaced(read("saved_model.pb"))),
        ];
        for (name, bytes) in files.into_iter().chain(variables.map(|name| (name, read(name)))) {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            std::io::Write::write_all(&mut zip, &bytes).unwrap();
        }
        let path = folder.path().join("modèle à moi.zip");
        fs::write(&path, replaced(zip.finish().unwrap().into_inner())).unwrap();
        assert_eq!(look_up(&load(&path)), 2, "{asset}");
    }
}

#[test]
fn the_highest_whole_version_is_loaded() {
    let folder = TempDir::new().unwrap();
    copy_to("keras3_dense", &folder.path().join("9"));
    copy_to("v2_counter", &folder.path().join("10"));
    fs::create_dir_all(folder.path().join("11/variables")).unwrap();
    assert_eq!(count(&load(folder.path())), 21.0);
}

#[test]
fn a_model_outlives_its_files_even_for_variables_that_were_not_read_yet() {
    let folders = [copy("v2_counter"), copy("vocabulary_asset")];
    let [counter, vocabulary] = folders.each_ref().map(|folder| load(folder.path()));
    drop(folders);
    assert_eq!(look_up(&vocabulary), 2);
    assert_eq!(call(&counter, "add", vector(&[4_f32])).unwrap().value::<i32>().unwrap(), 6);
    assert_eq!(count(&counter), 25.0);
}

#[test]
fn another_graph_is_chosen_by_its_tags_in_any_order() {
    let options = LoadOptions { tags: vec!["gpu".into(), "train".into()], ..Default::default() };
    let model = SavedModel::load(&model("v1_sharded"), &options, &Account::root("test")).unwrap();
    assert!(model.signatures().is_empty());
}

#[test]
fn two_loads_of_one_model_share_no_state() {
    let [first, second] = [(); 2].map(|()| load(&model("v2_counter")));
    call(&first, "add", vector(&[4_f32])).unwrap();
    assert_eq!([count(&first), count(&second)], [25.0, 21.0]);
}

#[test]
#[ignore = "takes 2.5 GB of memory and of disk"]
fn a_tensor_of_over_2_gb_loads_from_a_folder_and_from_a_zip() {
    let (folder, elsewhere) = (copy("huge_zeros"), TempDir::new().unwrap());
    fs::File::create(folder.path().join(SHARD)).unwrap().set_len(2_500_000_000).unwrap();
    let zip = elsewhere.path().join("huge.zip");
    write_zip(folder.path(), "", CompressionMethod::Stored, fs::File::create(&zip).unwrap());
    for path in [folder.path(), &zip] {
        let last = call(&load(path), "serving_default", vector(&[624_999])).unwrap();
        assert_eq!(last.values::<f32>().unwrap(), [0.0; 1000]);
    }
}
