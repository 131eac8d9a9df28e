//! A lookup in a table that was never initialized names the nodes that would fill it.

use tare::core::Code;

use crate::model::Model;

const TYPES: &str = r#"attr { key: "Tin" value { type: DT_INT64 } }
                       attr { key: "Tout" value { type: DT_INT64 } }"#;

fn table(name: &str, shared_name: &str) -> String {
    format!(
        r#"node {{ name: "{name}" op: "HashTableV2"
                  attr {{ key: "key_dtype" value {{ type: DT_INT64 }} }}
                  attr {{ key: "value_dtype" value {{ type: DT_INT64 }} }}
                  attr {{ key: "shared_name" value {{ s: "{shared_name}" }} }} }}"#
    )
}

/// `fill_a` fills table `a`, and is part of `set_up`. `fill_b` fills `b`, and nothing fills `c`.
fn tables() -> Model {
    let tables = [table("a", ""), table("b", "shared"), table("b_again", "shared"), table("c", "")];
    let users = r#"
        node { name: "keys" op: "Const" attr { key: "dtype" value { type: DT_INT64 } }
               attr { key: "value" value { tensor {
                   dtype: DT_INT64 tensor_shape { dim { size: 1 } } int64_val: 7 } } } }
        node { name: "fill_a" op: "LookupTableImportV2" input: ["a", "keys", "keys"] TYPES }
        node { name: "set_up" op: "NoOp" input: "^fill_a" }
        node { name: "call" op: "StatefulPartitionedCall" input: ["a", "keys"]
               attr { key: "Tin" value { list { type: [DT_RESOURCE, DT_INT64] } } }
               attr { key: "Tout" value { list { type: DT_INT64 } } }
               attr { key: "f" value { func { name: "look_up" } } } }
        library { function {
          signature { name: "look_up" input_arg { name: "table" type: DT_RESOURCE }
                      input_arg { name: "x" type: DT_INT64 } output_arg { name: "y" type: DT_INT64 } }
          node_def { name: "find" op: "LookupTableFindV2" input: ["table", "x", "x"] TYPES }
          ret { key: "y" value: "find:values:0" }
        } }"#;
    let model = Model::new();
    model.import(&format!("{} {}", tables.join(" "), users.replace("TYPES", TYPES)));
    model.node("fill_b", "InitializeTableV2", &["b", "keys", "keys"]);
    model
}

fn failure(model: &Model, fetch: &str) -> String {
    let error = model.run(&[], &[fetch]).unwrap_err();
    assert_eq!(error.code(), Code::FailedPrecondition, "{error}");
    error.message().to_owned()
}

fn look_up(model: &Model, table: &str) -> String {
    model.node("find", "LookupTableFindV2", &[table, "keys", "keys"]);
    failure(model, "find")
}

#[test]
fn the_initializer_of_that_table_is_named_with_the_nodes_that_group_it() {
    let model = tables();
    model.node("alias", "Identity", &["a"]);
    let message = look_up(&model, "alias");
    assert!(message.ends_with(". It is initialized by 'fill_a', as part of 'set_up'"), "{message}");
}

#[test]
fn an_initializer_is_found_through_a_shared_name() {
    let message = look_up(&tables(), "b_again");
    assert!(message.ends_with(". It is initialized by 'fill_b'"), "{message}");
}

#[test]
fn a_table_that_nothing_fills_gets_no_other_tables_initializer() {
    let message = look_up(&tables(), "c");
    assert!(message.ends_with("run its initializer first"), "{message}");
}

#[test]
fn a_lookup_inside_a_function_gets_the_initializers_of_all_tables() {
    let message = failure(&tables(), "call");
    let advice = "tables are initialized by 'fill_a', 'fill_b', as part of 'set_up'";
    assert!(message.ends_with(advice), "{message}");
}
