//! Each mistake is named, and the session works afterwards.

use std::time::Duration;

use tare::core::{Bool, Code, DType, Kind, Tensor};
use tare::graph::Cancel;

use crate::model::{LOOP, Model};

fn negation() -> Model {
    let model = Model::new();
    model.placeholder("x", DType::F32);
    model.node("y", "Neg", &["x"]);
    model
}

#[test]
fn a_missing_feed_is_named() {
    let error = negation().run(&[], &["y"]).unwrap_err();
    assert_eq!(error.code(), Code::InvalidArgument);
    assert!(
        error.message().starts_with("node 'x' (Placeholder): you must feed a value"),
        "{error}"
    );
}

#[test]
fn a_feed_of_the_wrong_dtype_is_named() {
    let error = negation().run(&[("x", Tensor::scalar(1_i64))], &["y"]).unwrap_err();
    assert_eq!(error.message(), "'x:0' takes float, but was fed int64[]");
}

#[test]
fn an_output_that_a_node_lacks_is_refused() {
    let error = negation().run(&[("x", Tensor::scalar(1.0_f32))], &["y:3"]).unwrap_err();
    assert_eq!(error.message(), "node 'y' (Neg) has no output 3; it has 1");
}

#[test]
fn ops_that_tare_lacks_are_listed_together_and_only_if_the_run_needs_them() {
    let model = Model::new();
    model.import(
        r#"node { name: "text" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
           node { name: "folded" op: "CaseFoldUTF8" input: "text" }
           node { name: "ids" op: "SentencepieceOp" input: "folded" }
           node { name: "y" op: "Neg" input: "ids:1" attr { key: "T" value { type: DT_INT32 } } }"#,
    );
    assert_eq!(
        model.run(&[], &["y"]).unwrap_err().message(),
        "the run needs ops that Tare lacks: CaseFoldUTF8 (node 'folded'), SentencepieceOp (node 'ids')"
    );
    let y = model.run(&[("ids:1", Tensor::scalar(4_i32))], &["y"]).unwrap();
    assert_eq!(y[0].value::<i32>().unwrap(), -4);
}

#[test]
fn fetching_from_a_branch_not_taken_is_an_error() {
    let model = negation();
    model.placeholder("pred", DType::Bool);
    model.node("switch", "Switch", &["y", "pred"]);
    let feeds = [("x", Tensor::scalar(1.0_f32)), ("pred", Tensor::scalar(Bool::TRUE))];
    assert!(model.run(&feeds, &["switch:0"]).unwrap_err().message().contains("not taken"));
    assert_eq!(model.run(&feeds, &["switch:1"]).unwrap()[0].value::<f32>().unwrap(), -1.0);
}

#[test]
fn a_timeout_ends_an_endless_loop_and_frees_its_memory() {
    let model = Model::new();
    model.import(LOOP);
    let feeds = |go| [("go", Tensor::scalar(go)), ("x", model.floats([2, 96], 3.0))];
    let cancel = Cancel::after(Some(Duration::from_millis(20)));
    let error = model.run_until(&cancel, &feeds(Bool::TRUE), &["loop:1"]).unwrap_err();
    assert_eq!(error.code(), Code::DeadlineExceeded);
    assert_eq!(model.account.live_of(Kind::Activations), 0);
    let cancel = Cancel::after(Some(Duration::from_millis(20)));
    let unchanged = model.run_until(&cancel, &feeds(Bool::TRUE), &["loop:0"]);
    assert_eq!(unchanged.unwrap_err().code(), Code::DeadlineExceeded);
    let x = model.run(&feeds(Bool::FALSE), &["loop:1"]).unwrap();
    assert_eq!(x[0].values::<f32>().unwrap(), [3.0; 192]);
}

#[test]
fn a_function_that_calls_itself_is_refused() {
    let model = Model::new();
    model.import(
        r#"node { name: "y" op: "Again" }
           library { function { signature { name: "Again" output_arg { name: "b" type: DT_FLOAT } }
                                node_def { name: "inner" op: "Again" } ret { key: "b" value: "inner:b:0" } } }"#,
    );
    assert_eq!(model.run(&[], &["y"]).unwrap_err().code(), Code::Unimplemented);
}
