//! Adds to the error of a lookup in an empty table the nodes that would fill it.
//!
//! A frozen graph doesn't say which of its nodes to run first, and a kernel sees no graph.

use std::sync::Arc;

use hashbrown::HashSet;
use tare_core::{Code, Error};
use tare_graph::{Graph, Node, NodeId};

use crate::SharedGraph;

/// These fail a precondition only if their table was never initialized.
const READERS: [&str; 3] = ["LookupTableFind", "LookupTableFindV2", "LookupTableExportV2"];
const INITIALIZERS: [&str; 6] = [
    "InitializeTable",
    "InitializeTableV2",
    "InitializeTableFromTextFile",
    "InitializeTableFromTextFileV2",
    "LookupTableImport",
    "LookupTableImportV2",
];
const TABLES: [&str; 2] = ["HashTable", "HashTableV2"];
const FORWARDERS: [&str; 6] =
    ["Identity", "RefIdentity", "Enter", "RefEnter", "Switch", "RefSwitch"];
/// Bounds the search, since forwarders may form a cycle.
const MAX_FORWARDERS: usize = 64;
const MAX_NAMES: usize = 4;

/// Gives back any other error as it is.
#[cold]
pub fn name_initializers(graph: &SharedGraph, failed: &Arc<Node>, error: Error) -> Error {
    if error.code() != Code::FailedPrecondition || !READERS.contains(&failed.op_name()) {
        return error;
    }
    let graph = &*graph.read();
    // The inputs of a function's node are not of this graph, so its table may be any of them.
    let own = graph.find(&failed.name).filter(|&id| Arc::ptr_eq(graph.node(id), failed));
    let table = own.and_then(|_| table_of(graph, failed));
    let fills_it = |node: &Node| {
        INITIALIZERS.contains(&node.op_name())
            && table_of(graph, node).is_some_and(|its| table.is_none_or(|it| are_one(it, its)))
    };
    let initializers = select(graph, fills_it);
    if initializers.is_empty() {
        return error;
    }
    let wanted: HashSet<_> = initializers.iter().collect();
    let groups = select(graph, |node| {
        node.op_name() == "NoOp" && node.control.iter().any(|id| wanted.contains(id))
    });

    let what = if table.is_some() { "It is" } else { "The graph's tables are" };
    let mut message = format!("{error}. {what} initialized by {}", names(graph, &initializers));
    if !groups.is_empty() {
        message += &format!(", as part of {}", names(graph, &groups));
    }
    Error::new(error.code(), message)
}

/// The node that makes the table which `user` takes as its first input.
fn table_of<'g>(graph: &'g Graph, user: &Node) -> Option<&'g Node> {
    let source = |node: &Node| node.inputs.first().map(|port| &**graph.node(port.node));
    std::iter::successors(source(user), |node| source(node))
        .take(MAX_FORWARDERS)
        .find(|node| !FORWARDERS.contains(&node.op_name()))
        .filter(|node| TABLES.contains(&node.op_name()))
}

fn are_one(a: &Node, b: &Node) -> bool {
    std::ptr::eq(a, b) || shared_as(a).is_some_and(|name| shared_as(b) == Some(name))
}

/// The container and the name under which other nodes may open the same table.
fn shared_as(table: &Node) -> Option<(&str, &str)> {
    let container = match table.attr("container").ok()? {
        "" => "localhost",
        container => container,
    };
    match table.attr("shared_name").ok()? {
        "" => {
            table.attr::<bool>("use_node_name_sharing").ok()?.then_some((container, &*table.name))
        }
        name => Some((container, name)),
    }
}

fn select(graph: &Graph, is_wanted: impl Fn(&Node) -> bool) -> Vec<NodeId> {
    graph.nodes().filter(|(_, node)| is_wanted(node)).map(|(id, _)| id).collect()
}

fn names(graph: &Graph, nodes: &[NodeId]) -> String {
    let quoted = nodes.iter().take(MAX_NAMES).map(|&id| format!("'{}'", graph.node(id).name));
    let listed = quoted.collect::<Vec<_>>().join(", ");
    match nodes.len().saturating_sub(MAX_NAMES) {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}
