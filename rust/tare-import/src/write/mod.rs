//! From the graph to binary protobuf messages. The same graph always gives the same bytes.

mod attr;
mod function;

use bytes::Bytes;
use tare_core::{Charge, Purse, Result, bail};
use tare_graph::{AttrValue, Function, Graph, Node, NodeId, NodeOp, Port};

use crate::decode::encode;
use crate::proto::{FunctionDefLibrary, GraphDef, NodeDef, VersionDef};
use crate::read::LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS;

/// The GraphDef version of TensorFlow 2.18, whose ops Tare follows.
const PRODUCER: i32 = 1994;

/// Builds messages, and holds the charge for them.
struct Writer {
    made: Charge,
}

/// The nodes and functions of `graph` as a `GraphDef`.
pub fn to_graph_def(graph: &Graph, purse: &Purse) -> Result<Bytes> {
    let mut writer = Writer { made: purse.nothing() };
    let functions = graph.functions().into_iter().map(|function| writer.function(function));
    let function: Vec<_> = functions.collect::<Result<_>>()?;
    let library = FunctionDefLibrary { function, ..FunctionDefLibrary::default() };
    let nodes = graph.nodes().map(|(_, node)| writer.graph_node(graph, node));
    // Old placeholders were rewritten when they were read, and must not be again.
    let producer = graph.producer.unwrap_or(PRODUCER);
    let producer = producer.max(LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS + 1);
    let graph_def = GraphDef {
        node: nodes.collect::<Result<_>>()?,
        library: Some(library),
        versions: Some(VersionDef { producer, ..VersionDef::default() }),
        ..GraphDef::default()
    };
    encode(&graph_def, purse)
}

/// One node of `graph` as a `NodeDef`.
pub fn write_node(graph: &Graph, id: NodeId, purse: &Purse) -> Result<Bytes> {
    let mut writer = Writer { made: purse.nothing() };
    encode(&writer.graph_node(graph, graph.get(id)?)?, purse)
}

/// One attribute as an `AttrValue`.
pub fn write_attr(value: &AttrValue, purse: &Purse) -> Result<Bytes> {
    let mut writer = Writer { made: purse.nothing() };
    encode(&writer.attr(value)?, purse)
}

/// One function as a `FunctionDef`.
pub fn write_function(function: &Function, purse: &Purse) -> Result<Bytes> {
    let mut writer = Writer { made: purse.nothing() };
    encode(&writer.function(function)?, purse)
}

impl Writer {
    fn reserve<T>(&mut self, count: usize) -> Result<()> {
        self.made.grow(count.saturating_mul(size_of::<T>()), &"the message being written")
    }

    /// Charges for a string in a list that may have grown to twice its length.
    fn keep(&mut self, text: String) -> Result<String> {
        self.reserve::<u8>(text.capacity() + 2 * size_of::<String>()).map(|()| text)
    }

    fn graph_node(&mut self, graph: &Graph, node: &Node) -> Result<NodeDef> {
        self.node(graph, node, &|port| match port.index {
            0 => Ok(graph.node(port.node).name.to_string()),
            index => Ok(format!("{}:{index}", graph.node(port.node).name)),
        })
    }

    fn node(
        &mut self,
        graph: &Graph,
        node: &Node,
        port_name: &dyn Fn(Port) -> Result<String>,
    ) -> Result<NodeDef> {
        if let NodeOp::Argument(_) = node.op {
            bail!("{node} is a function's argument, and has no form as a node");
        }
        self.reserve::<[NodeDef; 2]>(1)?;
        let data = node.inputs.iter().map(|&port| port_name(port));
        let control = node.control.iter().map(|&id| Ok(format!("^{}", graph.node(id).name)));
        let input = data.chain(control).map(|name| self.keep(name?)).collect::<Result<_>>();
        Ok(NodeDef {
            input: input.map_err(|error| node.blame(error))?,
            name: self.keep(node.name.to_string())?,
            op: self.keep(node.op_name().into())?,
            device: self.keep(node.device.to_string())?,
            attr: self.attrs(&node.attrs).map_err(|error| node.blame(error))?,
            ..NodeDef::default()
        })
    }
}
