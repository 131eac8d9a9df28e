//! Side effects happen, and later nodes see them, as in TensorFlow.

use tare::core::{Bool, Code, Tensor};

use crate::model::Model;

const T: &str = r#"attr { key: "T" value { type: DT_FLOAT } }"#;
const TWO: &str = r#"attr { key: "N" value { i: 2 } }"#;
const DTYPE: &str = r#"attr { key: "dtype" value { type: DT_FLOAT } }"#;
const SCALAR: &str = r#"attr { key: "shape" value { shape {} } }"#;
const FRAME: &str = r#"attr { key: "frame_name" value { s: "loop" } }"#;
const NAME: &str = r#"attr { key: "shared_name" value { s: "v" } }"#;

fn node(name: &str, op: &str, inputs: &[&str], attrs: &[&str]) -> String {
    format!("node {{ name: {name:?} op: {op:?} input: {inputs:?} {} }}\n", attrs.join(" "))
}

fn number(name: &str, value: f32, after: &[&str]) -> String {
    let tensor = format!("tensor {{ dtype: DT_FLOAT float_val: {value} }}");
    node(
        name,
        "Const",
        after,
        &[DTYPE, &format!(r#"attr {{ key: "value" value {{ {tensor} }} }}"#)],
    )
}

/// A reference variable `v` that holds 1, and that Python would read through `read`.
fn reference(nodes: &[String]) -> Model {
    let own = [
        node("v", "VariableV2", &[], &[DTYPE, SCALAR]),
        number("one", 1.0, &[]),
        node("init", "Assign", &["v", "one"], &[T]),
        node("read", "Identity", &["v"], &[T]),
    ];
    initialized(&(own.concat() + &nodes.concat()))
}

/// A resource variable `v` that holds 1.
fn resource(nodes: &[String]) -> Model {
    let own = [
        node("v", "VarHandleOp", &[], &[DTYPE, SCALAR, NAME]),
        number("one", 1.0, &[]),
        node("assign", "AssignVariableOp", &["v", "one"], &[DTYPE]),
        node("init", "Identity", &["one", "^assign"], &[T]),
    ];
    initialized(&(own.concat() + &nodes.concat()))
}

fn initialized(text: &str) -> Model {
    let model = Model::new();
    model.import(text);
    model.run(&[], &["init"]).unwrap();
    model
}

fn y(model: &Model) -> f32 {
    model.run(&[], &["y"]).unwrap()[0].value().unwrap()
}

/// A loop that counts to 3, whose result is `count`, and that adds 1 to `v` each time round.
fn counting_loop() -> String {
    [
        number("zero", 0.0, &[]),
        node("enter", "Enter", &["zero"], &[T, FRAME]),
        node("merge", "Merge", &["enter", "next"], &[T, TWO]),
        number("limit", 3.0, &["^merge"]),
        node("less", "Less", &["merge", "limit"], &[T]),
        node("cond", "LoopCond", &["less"], &[]),
        node("switch", "Switch", &["merge", "cond"], &[T]),
        node("pivot", "Identity", &["switch:1"], &[T]),
        number("step", 1.0, &["^pivot"]),
        node("sum", "AddV2", &["pivot", "step"], &[T]),
        node(
            "inside",
            "RefEnter",
            &["v"],
            &[T, FRAME, r#"attr { key: "is_constant" value { b: true } }"#],
        ),
        node("add", "AssignAdd", &["inside", "step"], &[T]),
        node("next", "NextIteration", &["sum", "^add"], &[T]),
        node("count", "Exit", &["switch"], &[T]),
    ]
    .concat()
}

#[test]
fn a_node_after_a_write_sees_it_through_an_earlier_identity() {
    let add = node("add", "AssignAdd", &["v", "one"], &[T]);
    assert_eq!(y(&reference(&[add, node("y", "Identity", &["read", "^add"], &[T])])), 2.0);
    assert_eq!(y(&reference(&[counting_loop(), node("y", "Mul", &["read", "count"], &[T])])), 12.0);
}

#[test]
fn a_snapshot_keeps_the_value_from_before_a_write() {
    let model = reference(&[
        node("before", "Snapshot", &["read"], &[T]),
        node("add", "AssignAdd", &["v", "before"], &[T]),
        node("y", "Sub", &["add", "before"], &[T]),
    ]);
    assert_eq!(y(&model), 1.0);
}

#[test]
fn a_value_inside_a_loop_cannot_be_read_from_outside() {
    let model = reference(&[counting_loop(), node("y", "AddV2", &["count", "next"], &[T])]);
    assert_eq!(model.run(&[], &["y"]).unwrap_err().code(), Code::InvalidArgument);
}

#[test]
fn a_function_that_lists_no_effects_runs_its_stateful_nodes() {
    let library = format!(
        r#"library {{ function {{
             signature {{ name: "Bump" input_arg {{ name: "v" type: DT_RESOURCE }}
                          input_arg {{ name: "x" type: DT_FLOAT }} output_arg {{ name: "same" type: DT_FLOAT }} }}
             node_def {{ name: "add" op: "AssignAddVariableOp" input: ["v", "x"] {DTYPE} }}
             ret {{ key: "same" value: "x" }} }} }}"#
    );
    let read = node("y", "ReadVariableOp", &["v", "^call"], &[DTYPE]);
    assert_eq!(y(&resource(&[node("call", "Bump", &["v", "one"], &[]), read, library])), 2.0);
}

#[test]
fn a_long_chain_of_effects_on_a_branch_runs_whole_or_not_at_all() {
    let mut nodes = vec![
        node("pred", "Placeholder", &[], &[r#"attr { key: "dtype" value { type: DT_BOOL } }"#]),
        node("switch", "Switch", &["one", "pred"], &[T]),
        node("add0", "Identity", &["switch:1"], &[T]),
    ];
    for link in 1..=40 {
        let (amount, before) = (format!("amount{link}"), format!("^add{}", link - 1));
        nodes.push(node(&amount, "Abs", &["switch:1"], &[T]));
        nodes.push(node(
            &format!("add{link}"),
            "AssignAddVariableOp",
            &["v", &amount, &before],
            &[DTYPE],
        ));
    }
    nodes.push(node("taken", "Identity", &["one", "^add40"], &[T]));
    nodes.push(node("done", "Merge", &["switch", "taken"], &[T, TWO]));
    nodes.push(node("y", "ReadVariableOp", &["v", "^done"], &[DTYPE]));
    let model = resource(&nodes);
    let y = |pred| {
        model.run(&[("pred", Tensor::scalar(pred))], &["y"]).unwrap()[0].value::<f32>().unwrap()
    };
    assert_eq!([y(Bool::FALSE), y(Bool::TRUE)], [1.0, 41.0]);
}
