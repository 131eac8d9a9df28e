//! Reads the edges between nodes, and refuses those that TensorFlow refuses at import.
//!
//! Whether Tare can run a node is not asked here: that is an error only for a run that needs it.

use bytes::Bytes;
use tare_core::{ChargedVec, Purse, Result, bail, ensure, error};
use tare_graph::{Node, NodeId, NodeOp, Port};

use super::Reader;
use super::node::Batch;
use crate::ports::{dtype_at, port_count, spans};
use crate::wire;

const NODE_INPUT: u32 = 3;

/// A node's data inputs, and its control inputs.
pub(super) type Edges = (Vec<Port>, Vec<NodeId>);

impl Reader {
    /// The edges of a `NodeDef` outside any function: `node`, `node:index` and `^node`.
    pub(super) fn graph_edges(
        &mut self,
        encoded: &Bytes,
        named: &dyn Fn(&str) -> Result<NodeId>,
    ) -> Result<Edges> {
        let mut edges = Edges::default();
        for_each_input(encoded, &mut |input| {
            self.reserve::<[Port; 2]>(1)?;
            if let Some(name) = input.strip_prefix('^') {
                edges.1.push(named(name)?);
                return Ok(());
            }
            ensure!(edges.1.is_empty(), "it must come before the control inputs");
            let indexed =
                input.rsplit_once(':').and_then(|(name, at)| Some((name, at.parse().ok()?)));
            let (name, index) = indexed.unwrap_or((input, 0));
            edges.0.push(named(name)?.output(index));
            Ok(())
        })?;
        Ok(trimmed(edges))
    }
}

pub(super) fn trimmed(mut edges: Edges) -> Edges {
    edges.0.shrink_to_fit();
    edges.1.shrink_to_fit();
    edges
}

pub(super) fn for_each_input(
    encoded: &Bytes,
    visit: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<()> {
    wire::payloads(encoded, NODE_INPUT).try_for_each(|input| {
        let input = input?;
        let input = str::from_utf8(&input).map_err(|_| error!("an input's name isn't UTF-8"))?;
        visit(input).map_err(|error| error.within(format_args!("input '{input}'")))
    })
}

pub(super) fn check_batch(batch: &Batch, purse: &Purse) -> Result<()> {
    for node in &batch.nodes {
        check_inputs(node, &|id| batch.node(id)).map_err(|error| node.blame(error))?;
    }
    check_acyclic(batch, purse)
}

/// Checks the number and the dtypes of a node's inputs, as far as the ops are known.
pub(super) fn check_inputs<'a>(node: &Node, source: &dyn Fn(NodeId) -> &'a Node) -> Result<()> {
    let wanted = if let NodeOp::Known(op) = node.op { spans(node, op.inputs()) } else { None };
    if let Some(count) = wanted.as_deref().map(port_count) {
        ensure!(count == node.inputs.len(), "it takes {count} inputs, not {}", node.inputs.len());
    }
    for (position, port) in node.inputs.iter().enumerate() {
        let (source, index) = (source(port.node), port.index as usize);
        let NodeOp::Known(op) = source.op else { continue };
        let Some(outputs) = spans(source, op.outputs()) else { continue };
        let count = port_count(&outputs);
        ensure!(index < count, "it reads output {index} of {source}, which has {count}");
        let wanted = wanted.as_deref().and_then(|wanted| dtype_at(node, wanted, position));
        if let (Some(wanted), Some(given)) = (wanted, dtype_at(source, &outputs, index)) {
            ensure!(
                given == wanted,
                "input {position} must be {wanted}, but {source} gives {given}"
            );
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    OnPath,
    Done,
}

/// A depth-first search, with its path in a list so that depth costs no stack.
fn check_acyclic(batch: &Batch, purse: &Purse) -> Result<()> {
    let mut visits = ChargedVec::new(purse, "the search for cycles");
    visits.resize(batch.nodes.len(), Visit::NotYet)?;
    let mut path = ChargedVec::new(purse, "the search for cycles");
    for root in 0..batch.nodes.len() {
        if visits[root] == Visit::NotYet {
            path.push((root, 0))?;
        }
        while let Some((at, edge)) = path.pop() {
            let node = &batch.nodes[at];
            let data = node.inputs.get(edge).map(|port| port.node);
            let Some(id) = data.or_else(|| node.control.get(edge - node.inputs.len()).copied())
            else {
                visits[at] = Visit::Done;
                continue;
            };
            visits[at] = Visit::OnPath;
            path.push((at, edge + 1))?;
            match visits[batch.position(id)] {
                _ if is_back_edge(batch.node(id), node) => {}
                Visit::NotYet => path.push((batch.position(id), 0))?,
                Visit::OnPath => bail!(
                    "{node} depends on itself, through '{}'. Only an edge from a NextIteration to \
                     a Merge may close a cycle",
                    batch.node(id).name
                ),
                Visit::Done => {}
            }
        }
    }
    Ok(())
}

fn is_back_edge(from: &Node, to: &Node) -> bool {
    matches!(from.op_name(), "NextIteration" | "RefNextIteration")
        && matches!(to.op_name(), "Merge" | "RefMerge")
}
