//! Each check of a replay, tripped by an op with that fault.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tare_cases::{Outcome, Replayer};
use tare_core::{Account, Kind, Result, Tensor};
use tare_graph::{Ctx, OpDef, Registry};
use tare_import::{proto::GraphDef, text_to_binary};

const OPS: &[OpDef] = &[
    OpDef::new("Sound(x: int32) -> (y: int32)").run(pass),
    OpDef::new("Wrong(x: int32) -> (y: int32)").run(|ctx| ctx.output(Tensor::scalar(8_i32))),
    OpDef::new("Panics(x: int32) -> (y: int32)").run(|_| panic!("a slip")),
    OpDef::new("Misshapen(x: int32) -> (y: int32)").shape(|op| op.output([None])).run(pass),
    OpDef::new("Leaks(x: int32) -> (y: int32)").run(|ctx| leak(ctx).and_then(|()| pass(ctx))),
    OpDef::new("LeaksAndFails(x: int32) -> (y: int32)")
        .run(|ctx| leak(ctx).and_then(|()| Err(tare_core::error!("no good")))),
    OpDef::new("Hoards(x: int32) -> (y: int32)").run(|ctx| {
        std::mem::forget(ctx.resources().account().purse(Kind::Tables).charge(9, &"a table")?);
        pass(ctx)
    }),
    OpDef::new("FailsEagerly(x: int32) -> (y: int32)").run(|ctx| {
        tare_core::ensure!(ctx.resources().account().name() != "the eager session", "not here");
        pass(ctx)
    }),
];

fn pass(ctx: &mut Ctx<'_>) -> Result<()> {
    let input = ctx.take_input(0);
    ctx.output(input)
}

fn leak(ctx: &mut Ctx<'_>) -> Result<()> {
    ctx.purse().charge(9, &"scratch").map(std::mem::forget)
}

/// A case in which `op` is fed 7, and gives 7.
fn case(op: &str) -> Value {
    let text = format!(
        "node {{ name: 'in' op: 'Placeholder' attr {{ key: 'dtype' value {{ type: DT_INT32 }} }} }}
         node {{ name: 'op' op: '{op}' input: 'in' }}"
    );
    let purse = Account::root("the test").purse(Kind::Graph);
    let graph =
        BASE64_STANDARD.encode(text_to_binary::<GraphDef>(text.as_bytes(), &purse).unwrap());
    let seven = json!({"dtype": "DT_INT32", "shape": [], "data": "BwAAAA=="});
    json!({"name": op, "graph": graph, "steps": [{"feeds": {"in:0": seven}, "expect": {"op:0": seven}}]})
}

fn failing_with(code: &str, mut case: Value) -> Value {
    let feeds = case["steps"][0]["feeds"].take();
    case["steps"] = json!([{"feeds": feeds, "fetch": ["op:0"], "error": code}]);
    case
}

fn replay(case: Value) -> Outcome {
    static REGISTRY: LazyLock<Registry> =
        LazyLock::new(|| Registry::new([tare_ops_flow::OPS, &[OPS]].concat()));
    Replayer::new(&REGISTRY).replay(&serde_json::from_value(case).unwrap())
}

#[track_caller]
fn assert_fails(case: Value, words: &str) {
    let outcome = replay(case);
    assert!(matches!(&outcome, Outcome::Failed(why) if why.contains(words)), "{outcome:?}");
}

#[test]
fn a_sound_op_passes() {
    assert_eq!(replay(case("Sound")), Outcome::Passed);
}

#[test]
fn wrong_values_wrong_codes_and_panics_fail() {
    assert_fails(case("Wrong"), "is 8, expected 7");
    assert_fails(failing_with("NOT_FOUND", case("Sound")), "expected NOT_FOUND, but got");
    assert_fails(failing_with("NOT_FOUND", case("LeaksAndFails")), "not INVALID_ARGUMENT");
    assert_fails(case("Panics"), "panicked: a slip");
    assert_fails(case("FailsEagerly"), "run eagerly");
}

#[test]
fn leaks_fail_also_on_error_paths_and_at_closing() {
    assert_fails(case("Leaks"), "9 bytes of activations");
    assert_fails(failing_with("INVALID_ARGUMENT", case("LeaksAndFails")), "9 bytes of activations");
    assert_fails(case("Hoards"), "after closing");
}

#[test]
fn an_inferred_shape_must_fit_the_result_and_equal_tensorflows() {
    assert_fails(case("Misshapen"), "the inferred shape is [?]");
    let mut vague = case("Sound");
    vague["static_shapes"] = json!({"op:0": []});
    assert_fails(vague, "TensorFlow infers []");
}

#[test]
fn lacking_ops_and_saved_models_are_counted_apart() {
    assert_eq!(replay(case("Absent")), Outcome::Lacks(vec!["Absent".into()]));
    let saved = json!({"name": "saved", "saved_model": "model", "steps": [{}]});
    assert_eq!(replay(saved), Outcome::Lacks(vec!["SavedModel".into()]));
}
