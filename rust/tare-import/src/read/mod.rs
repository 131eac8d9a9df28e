//! From protobuf messages to the graph.
//!
//! A graph is decoded one node at a time, because a decoded `NodeDef` is many times larger than
//! both its bytes and the node that it becomes.

mod attr;
mod called;
mod edges;
mod function;
mod graph;
mod node;

use bytes::Bytes;
use tare_core::{Account, Charge, Kind, Purse, Result};
use tare_graph::{AttrValue, Facts, Function, Graph, Node, NodeId, Registry};

use crate::decode::decode;
use crate::{Constants, proto};
pub(crate) use graph::read_message;
pub use graph::{ImportOptions, import_graph_def, import_graph_file, import_graph_from};
pub(crate) use node::LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS;

/// Converts messages, and holds the charge for what it made until a graph takes that over.
struct Reader {
    weights: Purse,
    scratch: Purse,
    made: Charge,
    constants: Constants,
}

impl Reader {
    fn new(account: &Account) -> Self {
        let scratch = account.purse(Kind::Graph);
        let weights = account.purse(Kind::Weights);
        Self { weights, made: scratch.nothing(), scratch, constants: Constants::Read }
    }

    fn reserve<T>(&mut self, count: usize) -> Result<()> {
        self.made.grow(count.saturating_mul(size_of::<T>()), &"the nodes being read")
    }
}

/// Reads a binary `AttrValue`. `account` pays for a tensor in it.
pub fn read_attr(encoded: Bytes, account: &Account) -> Result<AttrValue> {
    let mut reader = Reader::new(account);
    reader.attr(&*decode::<proto::AttrValue>(encoded, &reader.scratch)?)
}

/// Reads a binary `NodeDef` whose inputs are in `graph`, without checking or adding it.
pub fn read_node(graph: &Graph, registry: &'static Registry, encoded: Bytes) -> Result<Node> {
    let mut reader = Reader::new(graph.account());
    let mut node = reader.node(&encoded, registry)?;
    node::check_name(&node.name)?;
    let edges = reader.graph_edges(&encoded, &|name| graph.named(name));
    (node.inputs, node.control) = edges.map_err(|error| node.blame(error))?;
    Ok(node)
}

/// Adds a binary `NodeDef` to `graph` if Tare has its op, and its attributes and its inputs' dtypes
/// and shapes fit that.
pub fn add_node(
    graph: &mut Graph,
    facts: &mut Facts,
    registry: &'static Registry,
    encoded: Bytes,
) -> Result<NodeId> {
    let node = read_node(graph, registry, encoded)?;
    registry.named(node.op_name())?;
    let source = |id| graph.node(id).as_ref();
    edges::check_inputs(&node, &source).map_err(|error| node.blame(error))?;
    facts.check(graph, &node)?;
    graph.add(node)
}

/// Reads a binary `FunctionDef`, at `account`'s expense.
pub fn read_function(
    encoded: &Bytes,
    registry: &'static Registry,
    account: &Account,
) -> Result<Function> {
    let library = function::Library {
        registry,
        signatures: Default::default(),
        producer: None,
        constants: Constants::Read,
    };
    library.function(encoded, account)
}
