//! Nodes with unique names, and the functions that they call.
//!
//! A graph only grows: a node never changes once it is added, so a plan made earlier stays right.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use tare_core::{Account, Charge, Kind, Result, bail, ensure, error};

use crate::{Function, Node, NodeId, Port, suggest};

#[derive(Debug)]
pub struct Graph {
    nodes: Vec<Arc<Node>>,
    ids: HashMap<Arc<str>, NodeId>,
    functions: HashMap<String, Arc<Function>>,
    charge: Charge,
    /// The GraphDef version of the program that wrote the nodes, if one was given.
    pub producer: Option<i32>,
}

impl Graph {
    /// An empty graph whose nodes and constants `account` pays for.
    pub fn new(account: &Account) -> Self {
        let (nodes, ids, functions) = Default::default();
        Self { nodes, ids, functions, charge: account.purse(Kind::Graph).nothing(), producer: None }
    }

    pub fn account(&self) -> &Account {
        self.charge.purse().account()
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Panics unless the id is of this graph; [`get`](Self::get) is for ids from outside.
    pub fn node(&self, id: NodeId) -> &Arc<Node> {
        &self.nodes[id.index()]
    }

    pub fn get(&self, id: NodeId) -> Result<&Arc<Node>> {
        self.nodes.get(id.index()).ok_or_else(|| error!("the graph has no node number {}", id.0))
    }

    /// The nodes in the order they were added, which need not be an order they can run in.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (NodeId, &Arc<Node>)> {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId(index as u32), node))
    }

    pub fn find(&self, name: &str) -> Option<NodeId> {
        self.ids.get(name).copied()
    }

    /// The node of that name, or an error that suggests the nearest names.
    pub fn named(&self, name: &str) -> Result<NodeId> {
        self.find(name).ok_or_else(|| {
            let nearest = suggest(name, self.nodes.iter().map(|node| &*node.name));
            error!("the graph has no node named '{name}'.{nearest}")
        })
    }

    /// The output named `node:index`, or `node` for its first.
    pub fn port(&self, name: &str) -> Result<Port> {
        let indexed = name.rsplit_once(':').and_then(|(node, at)| Some((node, at.parse().ok()?)));
        let (node, index) = indexed.unwrap_or((name, 0));
        Ok(self.named(node)?.output(index))
    }

    /// Adds one node, whose inputs are in the graph already.
    pub fn add(&mut self, node: Node) -> Result<NodeId> {
        self.extend(vec![node], Vec::new())?;
        Ok(NodeId(self.len() as u32 - 1))
    }

    /// Adds all of the nodes and functions, or none. The nodes get the ids from [`len`](Self::len)
    /// on, and may refer to each other in any order. A function whose name is taken is left out.
    pub fn extend(&mut self, nodes: Vec<Node>, functions: Vec<Function>) -> Result<()> {
        let end = self.len() + nodes.len();
        ensure!(u32::try_from(end).is_ok(), "a graph can't have {end} nodes");
        let mut names = HashSet::with_capacity(nodes.len());
        for node in &nodes {
            if self.ids.contains_key(&node.name) || !names.insert(&*node.name) {
                bail!("the graph already has a node named '{}'", node.name);
            }
            let mut sources = node.inputs.iter().map(|port| &port.node).chain(&node.control);
            ensure!(sources.all(|id| id.index() < end), "{node} has an input from another graph");
        }
        drop(names);
        self.charge.grow(nodes.iter().map(Node::held_bytes).sum(), &"the graph's nodes")?;
        self.ids.reserve(nodes.len());
        self.nodes.reserve(nodes.len());
        for node in nodes {
            self.ids.insert(node.name.clone(), NodeId(self.nodes.len() as u32));
            self.nodes.push(Arc::new(node));
        }
        for function in functions {
            self.functions.entry(function.name.clone()).or_insert_with(|| Arc::new(function));
        }
        Ok(())
    }

    /// Adds a function of another graph, which goes on paying for it, unless its name is taken.
    pub fn share_function(&mut self, function: &Arc<Function>) {
        self.functions.entry(function.name.clone()).or_insert_with(|| function.clone());
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.functions.contains_key(name)
    }

    pub fn function(&self, name: &str) -> Result<&Arc<Function>> {
        self.functions.get(name).ok_or_else(|| {
            let nearest = suggest(name, self.functions.keys().map(String::as_str));
            error!(NotFound, "the graph has no function named '{name}'.{nearest}")
        })
    }

    /// The library, sorted by name.
    pub fn functions(&self) -> Vec<&Arc<Function>> {
        let mut functions: Vec<_> = self.functions.values().collect();
        functions.sort_by_key(|function| &function.name);
        functions
    }
}
