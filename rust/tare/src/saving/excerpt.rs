//! A copy of the part of a graph that some nodes need. It shares their constants and functions.

use std::collections::{BTreeMap, BTreeSet};

use tare_core::{Account, Result};
use tare_graph::{AttrValue, Graph, Node, NodeId};

pub fn excerpt(
    whole: &Graph,
    roots: impl IntoIterator<Item = NodeId>,
    account: &Account,
) -> Result<Graph> {
    let ids: BTreeMap<_, _> = upstream(whole, roots).into_iter().zip((0..).map(NodeId)).collect();
    let names: BTreeSet<_> = ids.keys().map(|&id| whole.node(id).name.as_bytes()).collect();
    let copy = |&id: &NodeId| {
        let mut node = Node::clone(whole.node(id));
        node.inputs.iter_mut().for_each(|port| port.node = ids[&port.node]);
        node.control.iter_mut().for_each(|source| *source = ids[source]);
        drop_absent_colocations(&mut node, &names);
        node
    };
    let mut graph = Graph::new(account);
    graph.producer = whole.producer;
    graph.extend(ids.keys().map(copy).collect(), Vec::new())?;
    let mut pending: Vec<&Node> = ids.keys().map(|&id| &**whole.node(id)).collect();
    while let Some(node) = pending.pop() {
        for name in called_by(node) {
            if whole.has_function(name) && !graph.has_function(name) {
                let function = whole.function(name)?;
                graph.share_function(function);
                pending.extend(function.body.nodes().map(|(_, node)| &**node));
            }
        }
    }
    Ok(graph)
}

/// The roots, and all that they read or wait for.
pub fn upstream(graph: &Graph, roots: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(sources(graph.node(id)));
        }
    }
    reached
}

pub fn sources(node: &Node) -> impl Iterator<Item = NodeId> {
    node.inputs.iter().map(|port| port.node).chain(node.control.iter().copied())
}

/// The names that may be of functions. Old graphs call one by using its name as an op.
fn called_by(node: &Node) -> Vec<&str> {
    let mut names = vec![node.op_name()];
    let mut values: Vec<_> = node.attrs.iter().map(|(_, value)| value).collect();
    while let Some(value) = values.pop() {
        match value {
            AttrValue::List(items) => values.extend(items),
            AttrValue::Function(function) => {
                names.push(&function.name);
                values.extend(function.attrs.iter().map(|(_, value)| value));
            }
            _ => {}
        }
    }
    names
}

/// TensorFlow refuses a node that asks to be placed with one that isn't there.
fn drop_absent_colocations(node: &mut Node, names: &BTreeSet<&[u8]>) {
    let Ok(classes) = node.attr::<Vec<&[u8]>>("_class") else { return };
    let is_there = |class: &&[u8]| class.strip_prefix(b"loc:@").is_none_or(|at| names.contains(at));
    let kept = classes.into_iter().filter(is_there).map(|class| AttrValue::Bytes(class.into()));
    node.attrs.set("_class", AttrValue::List(kept.collect()));
}
