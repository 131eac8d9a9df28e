use tare_core::Account;
use tare_graph::{Graph, NodeId};
use tare_import::{ImportOptions, import_graph_def, proto};

use crate::{REGISTRY, assert_refused, binary, export, import, import_into, message};

pub const LIBRARY: &str = "library { function {
    signature { name: 'f' input_arg { name: 'a' type: DT_FLOAT } is_stateful: true
                output_arg { name: 'r' type: DT_FLOAT } control_output: 'done' }
    attr { key: '_noinline' value { b: true } }
    arg_attr { key: 0 value { attr { key: '_user_specified_name' value { s: 'a' } } } }
    node_def { name: 'odd' op: 'Odd' input: ['cut:rest:0', 'cut:parts:1', '^a'] }
    node_def { name: 'cut' op: 'Cut' input: 'a' attr { key: 'N' value { i: 2 } } }
    node_def { name: 'y' op: 'Sqrt' input: 'odd:second:0' }
    ret { key: 'r' value: 'odd:first:0' }
    control_ret { key: 'done' value: 'y' } } }";

#[test]
fn named_outputs_become_numbers() {
    let graph = import(&LIBRARY.replace("'cut:parts:1'", "'cut:parts'"));
    let function = graph.function("f").unwrap();
    let cut = function.body.named("cut").unwrap();
    assert_eq!(function.body.node(NodeId(1)).inputs, [2, 0, 1].map(|index| cut.output(index)));
    assert_eq!(function.effects, [("done".into(), NodeId(3))]);
}

#[test]
fn functions_are_written_back_with_unknown_ops_and_types() {
    for text in [LIBRARY.to_owned(), LIBRARY.replace("'r' type: DT_FLOAT", "'r' type: DT_QINT8")] {
        assert_eq!(export(&import(&text)).library, message::<proto::GraphDef>(&text).library);
    }
}

#[test]
fn a_signature_orders_the_outputs_of_an_unknown_op() {
    let odd = message("name: 'Odd' output_arg { name: 'first' } output_arg { name: 'second' }");
    let options = ImportOptions { op_signatures: &[odd], ..ImportOptions::default() };
    let mut graph = Graph::new(&Account::root("the test"));
    import_graph_def(&mut graph, &REGISTRY, &binary::<proto::GraphDef>(LIBRARY), options).unwrap();
    let function = graph.function("f").unwrap();
    assert_eq!(function.results[0].1, NodeId(1).output(0));
    assert_eq!(function.body.node(NodeId(3)).inputs, [NodeId(1).output(1)]);
}

#[test]
fn a_function_may_be_imported_again_only_unchanged() {
    let mut graph = import(LIBRARY);
    import_into(&mut graph, LIBRARY, "again").unwrap();
    let error = import_into(&mut graph, &LIBRARY.replace("i: 2", "i: 3"), "other").unwrap_err();
    assert!(error.message().contains("different function named 'f'"), "{error}");
}

#[test]
fn faulty_functions_are_refused_with_their_name() {
    let with = |old, new| LIBRARY.replace(old, new);
    assert_refused(&with("cut:rest:0", "cut:more:0"), "function 'f': node 'odd' (Odd)");
    assert_refused(&with("cut:parts:1", "cut:parts:2"), "is 2 tensors");
    assert_refused(&with("cut:rest:0", "cut"), "'node:output:index'");
    assert_refused(&with("key: 'r'", "key: 's'"), "result 'r'");
    assert_refused(&with("input: 'a'", "input: 'y:y:0'"), "depends on itself");
}
