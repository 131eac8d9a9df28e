use tare_core::{Account, Code};
use tare_graph::{Facts, Graph, NodeId, StaticShape};
use tare_import::{add_node, proto, text_to_binary, write_node};

use crate::{
    REGISTRY, X, assert_refused, binary, export, import, import_into, message, spare_purse,
};

pub const LOOP: &str = "
    node { name: 'next' op: 'NextIteration' input: 'merge' }
    node { name: 'merge' op: 'Merge' input: ['enter', 'next'] attr { key: 'N' value { i: 2 } } }
    node { name: 'enter' op: 'Enter' input: ['x', '^x']
           attr { key: 'T' value { type: DT_FLOAT } }
           attr { key: 'frame_name' value { s: 'loop' } }
           attr { key: '_class' value { list { s: 'loc:@x' } } } }";

#[test]
fn nodes_come_in_any_order_and_loops_close_through_next_iteration() {
    let graph = import(&format!("{LOOP} {X}"));
    assert_eq!(graph.node(NodeId(1)).inputs, [NodeId(2).output(0), NodeId(0).output(0)]);
    assert_eq!(graph.node(NodeId(2)).control, [NodeId(3)]);
}

#[test]
fn a_prefix_renames_nodes_frames_and_colocations() {
    let mut graph = import(X);
    import_into(&mut graph, &format!("{LOOP} {X}"), "a").unwrap();
    import_into(&mut graph, &format!("{LOOP} {X}"), "b/").unwrap();
    let enter = graph.node(graph.named("b/enter").unwrap());
    assert_eq!(enter.inputs, [graph.port("b/x").unwrap()]);
    assert_eq!(enter.attr::<&str>("frame_name").unwrap(), "b/loop");
    assert_eq!(enter.attr::<Vec<&str>>("_class").unwrap(), ["loc:@b/x"]);
}

#[test]
fn a_clash_with_an_existing_node_changes_nothing() {
    let mut graph = import(X);
    let before = graph.account().live();
    let error = import_into(&mut graph, &format!("{LOOP} {X}"), "").unwrap_err();
    assert!(error.code() == Code::InvalidArgument && error.message().contains("'x'"), "{error}");
    assert_eq!((graph.len(), graph.account().live()), (1, before));
}

#[test]
fn faulty_graphs_are_refused_with_the_node_named() {
    let sqrt = |input| format!("{X} node {{ name: 'y' op: 'Sqrt' input: {input} }}");
    assert_refused(&format!("{X} {X}"), "two nodes are named 'x'");
    assert_refused(&sqrt("'xx'"), "node 'y' (Sqrt): input 'xx': there is no node named 'xx'");
    assert_refused(&sqrt("['x', '^z']"), "no node named 'z'");
    assert_refused(&sqrt("'x:1'"), "reads output 1 of node 'x'");
    assert_refused(&sqrt("['x', 'x']"), "takes 1 inputs, not 2");
    assert_refused(&sqrt("['^x', 'x']"), "before the control inputs");
    assert_refused(&sqrt("'y'"), "node 'y' (Sqrt) depends on itself");
    assert_refused(&sqrt("'x'").replace("FLOAT", "INT32"), "must be float");
    assert_refused("node { name: 'a b' op: 'NoOp' }", "no name for a node");
    assert_refused("node { name: 'a' }", "node 'a' has no op");
}

#[test]
fn a_long_chain_needs_no_stack() {
    let link = |at| proto::NodeDef {
        name: format!("n{at}"),
        op: "NoOp".into(),
        input: if at < 20_000 { vec![format!("^n{}", at + 1)] } else { vec![] },
        ..Default::default()
    };
    let chain = proto::GraphDef { node: (0..=20_000).map(link).collect(), ..Default::default() };
    let encoded = tare_import::encode(&chain, &spare_purse()).unwrap();
    let import = move || {
        let mut graph = Graph::new(&Account::root("the test"));
        tare_import::import_graph_def(&mut graph, &REGISTRY, &encoded, Default::default()).unwrap()
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(import).unwrap();
    assert_eq!(thread.join().unwrap(), 0..20_001);
}

#[test]
fn an_old_empty_placeholder_shape_is_unknown_also_after_a_round_trip() {
    let node = X.replace("} } }", "} } attr { key: 'shape' value { shape {} } } }");
    for (producer, rank) in [(21, None), (22, Some(0))] {
        let graph = import(&format!("{node} versions {{ producer: {producer} }}"));
        assert_eq!(graph.node(NodeId(0)).attr::<StaticShape>("shape").unwrap().rank(), rank);
        assert_eq!(export(&graph).versions.unwrap().producer, 22);
    }
}

pub const EXOTIC: &str = "
    node { name: 'q' op: 'Quantize' input: ['p:7', '^p'] device: '/cpu:0'
      attr { key: 'a' value { type: DT_QINT8 } }
      attr { key: 'b' value { list { type: [DT_FLOAT, DT_QUINT8] } } }
      attr { key: 'c' value { tensor { dtype: DT_QINT8 int_val: 3 } } }
      attr { key: 'd' value { list {} } }
      attr { key: 'e' value { list { shape { dim { size: -1 } } shape { unknown_rank: true } } } }
      attr { key: 'f' value { func { name: 'f' attr { key: 'T' value { placeholder: 'T' } } } } }
      attr { key: 'g' value { tensor { dtype: DT_INT32 tensor_shape {} int_val: 3 } } }
      attr { key: 'h' value { list { f: [1e-05, -inf] } } }
      attr { key: 'i' value { s: '\\000\\377' } } }
    node { name: 'p' op: 'Produce' }";

#[test]
fn unknown_ops_and_attribute_values_are_written_back() {
    assert_eq!(export(&import(EXOTIC)).node, message::<proto::GraphDef>(EXOTIC).node);
}

#[test]
fn text_may_have_a_byte_order_mark_and_windows_line_ends() {
    assert_eq!(import(&format!("\u{feff}# a {{ comment\r\n{X}\r\n")).len(), 1);
}

#[test]
fn bad_text_is_refused_with_its_line() {
    let refusal = |text: &str| {
        text_to_binary::<proto::GraphDef>(text.as_bytes(), &spare_purse()).unwrap_err().to_string()
    };
    assert!(refusal("node {\n\n nmae: 'x' }").contains("at line 3"));
    let deep = format!("node {{ {}", "attr { value { func { ".repeat(10_000));
    assert!(refusal(&deep).contains("nested more than"));
}

#[test]
fn a_single_node_is_checked_added_and_written_back() {
    let mut graph = import(X);
    let mut facts = Facts::new(graph.account());
    let mut add =
        |text| add_node(&mut graph, &mut facts, &REGISTRY, binary::<proto::NodeDef>(text));
    assert_eq!(add("name: 'y' op: 'Sqr' input: 'x'").unwrap_err().code(), Code::NotFound);
    assert_eq!(add("name: 'y' op: 'Sqrt' input: 'x:1'").unwrap_err().code(), Code::InvalidArgument);
    let text = "name: 'y' op: 'Sqrt' input: 'x'";
    let id = add(text).unwrap();
    assert_eq!(write_node(&graph, id, &spare_purse()).unwrap(), binary::<proto::NodeDef>(text));
}
