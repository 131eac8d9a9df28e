//! `tare run`

use crate::{Outcome, assert_fails, scratch, tare, tare_reading};

#[track_caller]
pub fn assert_prints(outcome: Outcome, json: &str) {
    assert!(outcome.went_well && outcome.err.starts_with("ok: "), "{outcome:?}");
    assert_eq!(outcome.out.trim_end(), json);
}

#[test]
fn a_signature_takes_json_by_key_or_bare_if_it_has_one_input() {
    assert_prints(tare(&["run", "v2_counter", "-i", "x=[1, 2.5]"]), r#"{"y":[3.0,6.0]}"#);
    assert_prints(tare(&["run", "v2_counter", "-s", "add", "-i", "x=[]"]), r#"{"calls":6}"#);
    assert_prints(tare_reading(b"[1]", &["run", "v2_counter", "--inputs", "-"]), r#"{"y":[3.0]}"#);
}

#[test]
fn an_output_saved_as_npy_can_be_fed_back() {
    let folder = scratch("saved");
    let saved = tare(&["run", "v2_counter", "-i", "x=[1, 2]", "--save", folder.to_str().unwrap()]);
    assert!(saved.went_well, "{saved:?}");
    let input = format!("x={}", folder.join("y.npy").display());
    assert_prints(tare(&["run", "v2_counter", "-i", &input]), r#"{"y":[7.0,11.0]}"#);
}

#[test]
fn a_frozen_graph_is_fed_and_fetched_at_any_tensor() {
    assert_prints(tare(&["run", "frozen_dense.pb", "-i", "x=[[0,0,0,0]]"]), r#"{"y:0":[0.0]}"#);
    assert_prints(
        tare(&["run", "frozen_dense.pb", "-i", "hidden:0=[[1,2]]", "-o", "y"]),
        r#"{"y":[1.5]}"#,
    );
}

#[test]
fn a_frozen_graphs_table_needs_its_initializer_which_the_error_names() {
    let call = ["run", "frozen_lookup.pb", "-i", r#"words=["net"]"#, "--init", "init_all_tables"];
    assert_prints(tare(&call), r#"{"ids:0":[2]}"#);
    assert_fails(&call[..4], "init_all_tables");
}

#[test]
fn a_sparse_input_is_given_in_three_parts() {
    let parts =
        r#"{"counts.indices": [[0, 1]], "counts.values": [0], "counts.dense_shape": [1, 3]}"#;
    let outcome = tare_reading(parts.as_bytes(), &["run", "sparse_input", "--inputs", "-"]);
    let outputs: serde_json::Value = serde_json::from_str(&outcome.out).expect(&outcome.err);
    assert_eq!(outputs["scaled"], serde_json::json!([[0.0, 0.0, 0.0]]));
}

#[test]
fn a_wrong_call_says_what_would_be_right() {
    let run = |rest: &[&str], words| assert_fails(&[&["run", "v2_counter"], rest].concat(), words);
    run(&[], r#"no --input was given for ["x"]"#);
    run(&["-i", "z=1"], r#"no input 'z'; it has ["x"]"#);
    run(&["-i", "x=1", "-i", "x=2"], "given twice");
    run(&["-i", "x=[1,"], "input 'x': it isn't JSON");
    run(&["-i", "x=absent.npy"], "can't read absent.npy");
    run(&["-s", "ad"], r#"it has ["add", "serving_default"]"#);
    run(&["--memory-limit", "8k"], "raise --memory-limit");
    run(&["--memory-limit", "lots"], "such as 512m");
}
