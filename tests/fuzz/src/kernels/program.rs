//! A graph with its inputs, and what to run of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use tare::core::DType;
use tare::graph::{AttrValue, Attrs, Function, Node, NodeId, Port};
use tare::registry;

use super::literal::Literal;

/// The attribute in which a file says what shapes a node's outputs have, truly or not.
pub const RECORDED_SHAPES: &str = "_output_shapes";

#[derive(Clone, Default)]
pub struct Program {
    /// A constant has its value in `constants`, and a placeholder in the steps that feed it.
    pub(super) nodes: Vec<Node>,
    pub(super) constants: BTreeMap<NodeId, Literal>,
    pub(super) functions: Vec<Arc<Function>>,
    pub(super) steps: Vec<Step>,
    /// Picks the details of each way to run it, such as which feed doesn't become a constant.
    pub(super) variant: usize,
}

/// One run. All of a program's share a session.
#[derive(Clone, Default)]
pub struct Step {
    pub feeds: BTreeMap<Port, Literal>,
    pub fetches: Vec<Port>,
    pub targets: Vec<NodeId>,
}

impl Step {
    /// Runs that node, and fetches all that it gives.
    pub fn demand(&mut self, id: NodeId, node: &Node) {
        let outputs = node.output_types().map_or(1, |types| types.len());
        self.fetches.extend((0..outputs as u32).map(|index| id.output(index)));
        self.targets.push(id);
    }
}

impl Program {
    pub(super) fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub(super) fn new_node(&self, op: &str) -> Node {
        Node::new(format!("n{}", self.nodes.len()), registry().resolve(op), Attrs::default())
    }

    pub(super) fn add_constant(&mut self, value: Literal) -> Port {
        let mut node = self.new_node("Const");
        node.attrs.set("dtype", AttrValue::Type(value.dtype));
        let id = self.add(node);
        self.constants.insert(id, value);
        id.output(0)
    }

    /// Makes a constant a placeholder that every step feeds.
    pub(super) fn feed(&mut self, id: NodeId) {
        let Some(value) = self.constants.remove(&id) else { return };
        self.nodes[id.index()].op = registry().resolve("Placeholder");
        self.steps.iter_mut().for_each(|step| drop(step.feeds.insert(id.output(0), value.clone())));
    }

    /// The same, with constants for the placeholders: all of them, or all but one. A node with only
    /// constants is folded, and one with some has them packed.
    pub(super) fn with_constants(&self) -> Self {
        let mut program = self.clone();
        let mut kept = None;
        for step in &mut program.steps {
            kept = kept.or(step.feeds.keys().nth(self.variant % 4).copied());
            let is_replaced = |port: &Port| {
                Some(*port) != kept && self.nodes[port.node.index()].op_name() == "Placeholder"
            };
            for (port, value) in step.feeds.iter().filter(|(port, _)| is_replaced(port)) {
                program.nodes[port.node.index()].op = registry().resolve("Const");
                program.constants.entry(port.node).or_insert_with(|| value.clone());
            }
            step.feeds.retain(|port, _| !is_replaced(port));
        }
        program
    }

    pub(super) fn literals(&mut self) -> Vec<&mut Literal> {
        let fed = self.steps.iter_mut().flat_map(|step| step.feeds.values_mut());
        fed.chain(self.constants.values_mut()).collect()
    }

    /// The nodes that aren't constants or placeholders.
    pub(super) fn ops(&self) -> impl Iterator<Item = usize> {
        let is_op = |&at: &usize| !matches!(self.nodes[at].op_name(), "Const" | "Placeholder");
        (0..self.nodes.len()).filter(is_op)
    }

    /// The first few outputs of each node.
    pub(super) fn ports(&self) -> Vec<(Port, DType)> {
        let outputs = |(node, id): (&Node, u32)| {
            let types = node.output_types().unwrap_or_default().into_iter().zip(0..4);
            types.map(move |(port, index)| (NodeId(id).output(index), port.dtype))
        };
        self.nodes.iter().zip(0..).flat_map(outputs).collect()
    }

    pub(super) fn dtype(&self, port: Port) -> Option<DType> {
        let types = self.nodes.get(port.node.index())?.output_types().ok()?;
        Some(types.get(port.index as usize)?.dtype)
    }
}
