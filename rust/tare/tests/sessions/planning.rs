//! What a plan leaves out, and what it takes for constant.

use tare::core::{Bool, DType, Kind, Tensor};
use tare::graph::{AttrValue, StaticShape, Variable, Weight};

use crate::model::{LOOP, Model};

#[test]
fn constants_are_folded_and_identities_vanish() {
    let model = Model::new();
    model.placeholder("x", DType::F32);
    model.constant("two", [], &[2.0_f32]);
    model.node("four", "Mul", &["two", "two"]);
    model.node("same", "Identity", &["x"]);
    model.node("y", "AddV2", &["same", "four"]);
    assert_eq!(model.steps(&["x"], &["y"]), ["AddV2 'y'"]);
    let y = model.run(&[("x", Tensor::scalar(1.0_f32))], &["y"]).unwrap();
    assert_eq!(y[0].value::<f32>().unwrap(), 5.0);
}

#[test]
fn a_folded_node_can_still_be_fed() {
    let model = Model::new();
    model.constant("two", [], &[2.0_f32]);
    model.node("four", "Mul", &["two", "two"]);
    assert_eq!(model.run(&[], &["four"]).unwrap()[0].value::<f32>().unwrap(), 4.0);
    let nine = model.run(&[("two", Tensor::scalar(3.0_f32))], &["four"]).unwrap();
    assert_eq!(nine[0].value::<f32>().unwrap(), 9.0);
}

#[test]
fn a_branch_with_a_constant_predicate_leaves_no_steps() {
    let model = Model::new();
    model.placeholder("x", DType::F32);
    model.constant("training", [], &[Bool::FALSE]);
    model.node("switch", "Switch", &["x", "training"]);
    model.node("serve", "Neg", &["switch:0"]);
    model.node("train", "Sin", &["switch:1"]);
    model.node("y", "Merge", &["serve", "train"]);
    assert_eq!(model.steps(&["x"], &["y"]), ["Neg 'serve'"]);
    assert_eq!(model.steps(&["x", "training"], &["y"]).len(), 4);
}

#[test]
fn a_weight_that_a_loop_only_carries_is_packed() {
    let model = Model::new();
    model.import(LOOP);
    let steps = model.steps(&["go", "x"], &["loop:1"]);
    assert!(steps.iter().any(|step| step.starts_with("MatMul 'product' packed as")), "{steps:?}");
}

#[test]
fn an_unwritten_variable_is_a_constant_until_its_first_write() {
    let model = Model::new();
    let float = || ("dtype", AttrValue::Type(DType::F32));
    model.node_with(
        "v",
        "VarHandleOp",
        &[],
        [
            float(),
            ("shape", AttrValue::Shape(StaticShape::scalar())),
            ("shared_name", AttrValue::Bytes("v".into())),
        ],
    );
    model.node_with("read", "ReadVariableOp", &["v"], [float()]);
    model.node("y", "Neg", &["read"]);
    let resources = model.session.resources();
    let variable =
        resources.named::<Variable>("v", || Ok(resources.new_variable("v", DType::F32))).unwrap();
    variable
        .load(Weight::new(Tensor::scalar(1.0_f32), &model.account.purse(Kind::Weights)))
        .unwrap();
    let y = || model.run(&[], &["y"]).unwrap()[0].value::<f32>().unwrap();
    assert_eq!((y(), model.steps(&[], &["y"]).len()), (-1.0, 0));
    variable.assign(Tensor::scalar(2.0_f32)).unwrap();
    assert_eq!((y(), model.steps(&[], &["y"]).len()), (-2.0, 2));
}

#[test]
fn a_deep_graph_is_planned_run_and_dropped_on_a_small_stack() {
    let work = || {
        let model = Model::new();
        model.placeholder("n0", DType::F32);
        for depth in 1..=20_000 {
            model.node(&format!("n{depth}"), "Neg", &[&format!("n{}", depth - 1)]);
        }
        model.run(&[("n0", Tensor::scalar(7.0_f32))], &["n20000"]).unwrap()[0].value::<f32>()
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap();
    assert_eq!(thread.join().unwrap().unwrap(), 7.0);
}

#[test]
fn a_function_can_be_called_by_using_its_name_as_an_op() {
    let model = Model::new();
    model.import(
        r#"node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
           node { name: "y" op: "Negate" input: "x" }
           library { function {
             signature { name: "Negate" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT } }
             node_def { name: "neg" op: "Neg" input: "a" attr { key: "T" value { type: DT_FLOAT } } }
             ret { key: "b" value: "neg:y:0" } } }"#,
    );
    let y = model.run(&[("x", Tensor::scalar(3.0_f32))], &["y"]).unwrap();
    assert_eq!(y[0].value::<f32>().unwrap(), -3.0);
}
