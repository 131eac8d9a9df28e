//! The ends of a graph that has no signatures.

use std::collections::HashSet;

use tare_core::DType;
use tare_graph::{Graph, Node, Port, StaticShape};

/// A node of a few bytes can declare any number of outputs.
const MAX_OUTPUTS: usize = 1 << 12;

/// Where a frozen graph is likely to be fed and fetched, in the order of its nodes.
#[derive(Clone, Debug)]
pub struct GraphEnds {
    /// The placeholders that have no default.
    pub inputs: Vec<Port>,
    /// The computed tensors whose nodes nothing else uses: the first 4,096 of them.
    pub outputs: Vec<Port>,
}

impl GraphEnds {
    pub fn of(graph: &Graph) -> Self {
        let mut used = HashSet::new();
        for (_, node) in graph.nodes() {
            used.extend(
                node.inputs.iter().map(|port| port.node).chain(node.control.iter().copied()),
            );
        }
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (id, node) in graph.nodes() {
            if matches!(node.op_name(), "Placeholder" | "PlaceholderV2") {
                inputs.push(id.output(0));
            } else if !used.contains(&id) && !node.inputs.is_empty() && !is_plumbing(node) {
                let count = node.output_types().map_or(1, |types| types.len());
                let count = count.min(MAX_OUTPUTS - outputs.len());
                outputs.extend((0..count as u32).map(|index| id.output(index)));
            }
        }
        Self { inputs, outputs }
    }
}

/// Loops leave results that nothing reads, and an assignment is run for its effect.
fn is_plumbing(node: &Node) -> bool {
    matches!(node.op_name(), "Exit" | "Switch" | "Assign")
}

/// The type of a tensor, if its op is one that Tare has.
pub fn dtype_of(graph: &Graph, port: Port) -> Option<DType> {
    Some(graph.node(port.node).output_types().ok()?.get(port.index as usize)?.dtype)
}

/// The shape that a placeholder declares. That of any other node is unknown.
pub fn declared_shape(graph: &Graph, port: Port) -> StaticShape {
    let node = graph.node(port.node);
    let declared = node.attr("shape").ok().filter(|_| node.op_name().starts_with("Placeholder"));
    declared.unwrap_or(StaticShape::UNKNOWN)
}
