//! Imports graphs that are written as text, against a handful of ops.

mod damage;
mod functions;
mod graphs;
mod tensors;

use std::sync::LazyLock;

use tare_core::{Account, Code, Kind, Purse, Result};
use tare_graph::{Attr, Graph, OpDef, Registry, Types};
use tare_import::{Bytes, ImportOptions, Schema, import_graph_def, proto, text_to_binary};

const T: Attr = Attr::dtype("T", Types::ANY);
const DTYPE: Attr = Attr::dtype("dtype", Types::ANY);
const OPS: &[OpDef] = &[
    OpDef::new("Const() -> (output: dtype)").attrs(&[DTYPE, Attr::tensor("value")]),
    OpDef::new("Placeholder() -> (output: dtype)")
        .attrs(&[DTYPE, Attr::shape("shape").or_unknown()]),
    OpDef::new("NoOp() -> ()"),
    OpDef::new("Sqrt(x: float) -> (y: float)"),
    OpDef::new("Cut(x: float) -> (parts: N * float, rest: float)").attrs(&[Attr::int("N")]),
    OpDef::new("Enter(data: T) -> (output: T)").attrs(&[T, Attr::string("frame_name")]),
    OpDef::new("Merge(inputs: N * float) -> (output: float)").attrs(&[Attr::int("N")]),
    OpDef::new("NextIteration(data: float) -> (output: float)"),
];

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::new([OPS]));

const X: &str =
    "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }";

fn spare_purse() -> Purse {
    Account::root("the test").purse(Kind::Graph)
}

fn binary<M: Schema>(text: &str) -> Bytes {
    text_to_binary::<M>(text.as_bytes(), &spare_purse()).unwrap()
}

fn message<M: Schema>(text: &str) -> M {
    M::decode(binary::<M>(text)).unwrap()
}

fn import_into(graph: &mut Graph, text: &str, prefix: &str) -> Result<()> {
    let options = ImportOptions { prefix, ..ImportOptions::default() };
    import_graph_def(graph, &REGISTRY, &binary::<proto::GraphDef>(text), options).map(drop)
}

fn import(text: &str) -> Graph {
    let mut graph = Graph::new(&Account::root("the test"));
    import_into(&mut graph, text, "").unwrap();
    graph
}

fn export(graph: &Graph) -> proto::GraphDef {
    prost::Message::decode(tare_import::to_graph_def(graph, &spare_purse()).unwrap()).unwrap()
}

#[track_caller]
fn assert_refused(text: &str, words: &str) {
    let account = Account::root("the test");
    let mut graph = Graph::new(&account);
    let error = import_into(&mut graph, text, "").unwrap_err();
    assert_eq!(error.code(), Code::InvalidArgument, "{error}");
    assert!(error.message().contains(words), "{error}");
    assert_eq!((graph.len(), graph.functions().len(), account.live()), (0, 0, 0));
}
