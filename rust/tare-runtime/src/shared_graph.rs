//! A graph that sessions run while a program goes on adding to it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use tare_core::{Account, Result};
use tare_graph::{Facts, Graph, Node, NodeId, Port, StaticShape};

/// Only building and planning take its lock; a run whose plan exists doesn't.
#[derive(Debug)]
pub struct SharedGraph {
    graph: RwLock<Graph>,
    facts: Mutex<Facts>,
    account: Account,
}

impl SharedGraph {
    pub fn new(graph: Graph) -> Arc<Self> {
        let account = graph.account().clone();
        let facts = Mutex::new(Facts::new(&account));
        Arc::new(Self { graph: RwLock::new(graph), facts, account })
    }

    /// Takes no lock, so it never waits for an import.
    pub fn account(&self) -> &Account {
        &self.account
    }

    pub fn read(&self) -> RwLockReadGuard<'_, Graph> {
        self.graph.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// For importing, which leaves the checks to the runs that need a node.
    pub fn write(&self) -> RwLockWriteGuard<'_, Graph> {
        self.graph.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a node that a program built, after checking its op, attributes, dtypes and shapes.
    pub fn add(&self, node: Node) -> Result<NodeId> {
        let mut graph = self.write();
        self.facts().check(&graph, &node)?;
        graph.add(node)
    }

    /// What is known of an output's shape before a run.
    pub fn shape(&self, port: Port) -> Result<StaticShape> {
        let graph = self.read();
        Ok(self.facts().of(&graph, port)?.shape.clone())
    }

    fn facts(&self) -> MutexGuard<'_, Facts> {
        self.facts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
