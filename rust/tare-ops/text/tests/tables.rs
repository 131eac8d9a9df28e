//! What recorded cases can't show of tables: files, messages, limits and long lives.

mod session;

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use session::Session;
use tare_ops_kit::*;

const WHOLE_LINE: i64 = -2;
const LINE_NUMBER: i64 = -1;

/// Fills a table from a file of that text, and looks up "a", "b" and "c".
fn ids_from_file(text: &str, attrs: &[(&'static str, i64)]) -> Result<Vec<i64>> {
    let session = Session::new();
    let mut contents = Buffer::zeroed(text.len(), &session.purse, &"a file")?;
    contents.copy_from_slice(text.as_bytes());
    session.resources.files().hold("words.txt".into(), contents);
    let table = session.table("HashTableV2", DType::I64);
    let defaults = [("key_index", WHOLE_LINE), ("value_index", LINE_NUMBER)];
    let unset = defaults.iter().filter(|(name, _)| attrs.iter().all(|(given, _)| given != name));
    let attrs: Vec<_> =
        attrs.iter().chain(unset).map(|&(name, int)| (name, AttrValue::Int(int))).collect();
    for _ in 0..2 {
        session.run(
            "InitializeTableFromTextFileV2",
            &attrs,
            &[&table, &session.string("words.txt")],
        )?;
    }
    let (keys, default) = (session.strings(&["a", "b", "c"]), Tensor::scalar(-1_i64));
    Ok(session.run("LookupTableFindV2", &[], &[&table, &keys, &default])?[0].values()?.to_vec())
}

#[test]
fn any_line_ending_gives_the_same_vocabulary() {
    for text in ["b\na\n", "b\na", "b\r\na\r\n", "b\r\na\r", "b\r\na\r\n\r"] {
        assert_eq!(ids_from_file(text, &[]).unwrap(), [1, 0, -1], "{text:?}");
    }
}

#[test]
fn attributes_pick_the_lines_and_columns_of_a_file() {
    assert_eq!(
        ids_from_file("a\nb\nc\n", &[("vocab_size", 2), ("offset", 5)]).unwrap(),
        [5, 6, -1]
    );
    let columns = [("key_index", 2), ("value_index", 0)];
    assert_eq!(ids_from_file("7\t\tc\n-8\tx\ta\tmore\n", &columns).unwrap(), [-8, -1, 7]);
}

#[test]
fn a_faulty_file_is_named_with_its_line() {
    let check = |text, attrs: &[_], code, message: &str| {
        let error = ids_from_file(text, attrs).unwrap_err();
        assert_eq!(
            (error.code(), error.message()),
            (code, &*format!("file \"words.txt\": {message}"))
        );
    };
    let invalid = Code::InvalidArgument;
    check("a\n\r\nb\n", &[], invalid, "line 2: it is empty; remove it");
    check("a\n", &[("value_index", 1)], invalid, "line 1: \"a\" has no column 1");
    check(
        "a\n",
        &[("value_index", 0)],
        invalid,
        "line 1: \"a\" can't be read as a number of type int64",
    );
    check("a\n", &[("vocab_size", 3)], invalid, "vocab_size is 3, but there are only 1 lines");
    check("", &[], Code::OutOfRange, "there is no line to read");
    check(
        "a\na\n",
        &[],
        Code::FailedPrecondition,
        "table '' is given two different values for key \"a\"",
    );
}

#[test]
fn a_lookup_before_initialization_says_what_to_do() {
    let session = Session::new();
    let (table, word) = (session.table("HashTableV2", DType::String), session.string("a"));
    let error = session.run("LookupTableFindV2", &[], &[&table, &word, &word]).unwrap_err();
    assert!(error.message().contains("never initialized; run its initializer"), "{error}");
}

#[test]
fn a_refused_change_leaves_the_table_as_it_was() {
    let session = Session::new();
    let (table, one) = (session.table("MutableHashTableV2", DType::String), session.string("one"));
    session.run("LookupTableInsertV2", &[], &[&table, &one, &one]).unwrap();
    session.resources.account().set_limit(Some(4096));
    let many = session.strings(&(0..1000).map(|n| n.to_string()).collect::<Vec<_>>());
    for op in ["LookupTableInsertV2", "LookupTableImportV2"] {
        let error = session.run(op, &[], &[&table, &many, &many]).unwrap_err();
        assert_eq!(error.code(), Code::ResourceExhausted);
        let size = session.run("LookupTableSizeV2", &[], &[&table]).unwrap();
        assert_eq!(size[0].value::<i64>().unwrap(), 1);
    }
    drop(table);
    assert_eq!(session.table_bytes(), 0);
}

#[test]
fn replaced_and_removed_strings_are_reclaimed() {
    let session = Session::new();
    let (table, kept) =
        (session.table("MutableHashTableV2", DType::String), session.string("kept"));
    for round in 0..2000 {
        let passing = session.string(&format!("{round:100}"));
        session.run("LookupTableInsertV2", &[], &[&table, &kept, &passing]).unwrap();
        session.run("LookupTableInsertV2", &[], &[&table, &passing, &passing]).unwrap();
        session.run("LookupTableRemoveV2", &[], &[&table, &passing]).unwrap();
    }
    assert!(session.table_bytes() < 4096, "{} bytes", session.table_bytes());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_mutable_table_behaves_as_a_map(changes in prop::collection::vec((0..40_usize, any::<Option<u16>>()), 0..200)) {
        let (session, mut model) = (Session::new(), HashMap::new());
        let table = session.table("MutableHashTableV2", DType::String);
        let keys: Vec<_> = (0..40).map(|len| "k".repeat(len)).collect();
        for (key, value) in changes {
            let tensor = session.string(&keys[key]);
            let value = value.map(|value| value.to_string());
            match &value {
                Some(value) => session.run("LookupTableInsertV2", &[], &[&table, &tensor, &session.string(value)])?,
                None => session.run("LookupTableRemoveV2", &[], &[&table, &tensor])?,
            };
            model.insert(key, value.unwrap_or_default());
        }
        let found = session.run("LookupTableFindV2", &[], &[&table, &session.strings(&keys), &session.string("")])?;
        for (key, value) in found[0].strings()?.iter().enumerate() {
            prop_assert_eq!(value, model.get(&key).map_or(&[][..], String::as_bytes));
        }
    }
}
