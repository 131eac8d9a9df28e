//! Finds the ops that a case needs and the registry lacks.

use std::collections::{BTreeSet, HashSet};

use tare_graph::{AttrValue, Graph, NodeId, NodeOp, Port};

use crate::step::Bound;

pub(crate) fn lacking_ops(graph: &Graph, steps: &[Bound<'_>]) -> Vec<String> {
    let mut search = Search::of(graph);
    for step in steps {
        let fed = step.feeds.iter().map(|&(port, _)| port).collect();
        search.walk(graph, step.fetches.iter().copied(), step.targets.clone(), &fed);
    }
    while let Some(name) = search.pending.pop() {
        let Ok(function) = graph.function(name) else { continue };
        let results = function.results.iter().map(|&(_, port)| port);
        let effects = function.effects.iter().map(|&(_, id)| id).collect();
        search.walk(&function.body, results, effects, &HashSet::new());
    }
    search.lacking.into_iter().map(String::from).collect()
}

struct Search<'g> {
    functions: HashSet<&'g str>,
    called: HashSet<&'g str>,
    /// Called, and not yet walked.
    pending: Vec<&'g str>,
    lacking: BTreeSet<&'g str>,
}

impl<'g> Search<'g> {
    fn of(graph: &'g Graph) -> Self {
        let functions = graph.functions().into_iter().map(|function| &*function.name).collect();
        let (called, pending, lacking) = Default::default();
        Self { functions, called, pending, lacking }
    }

    fn walk(
        &mut self,
        graph: &'g Graph,
        wanted: impl Iterator<Item = Port>,
        mut pending: Vec<NodeId>,
        fed: &HashSet<Port>,
    ) {
        let unfed = |port: Port| (!fed.contains(&port)).then_some(port.node);
        pending.extend(wanted.filter_map(unfed));
        let mut seen = HashSet::new();
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            let node = graph.node(id);
            pending.extend(node.inputs.iter().copied().filter_map(unfed));
            pending.extend(&node.control);
            match &node.op {
                NodeOp::Unknown(name) if self.functions.contains(&**name) => self.call(name),
                NodeOp::Unknown(name) => _ = self.lacking.insert(name),
                NodeOp::Known(_) | NodeOp::Argument(_) => {}
            }
            // Names with an underscore are notes, such as a call's gradient function.
            for (_, value) in node.attrs.iter().filter(|(name, _)| !name.starts_with('_')) {
                let items = match value {
                    AttrValue::List(items) => items,
                    single => std::slice::from_ref(single),
                };
                for item in items {
                    if let AttrValue::Function(function) = item {
                        self.call(&function.name);
                    }
                }
            }
        }
    }

    fn call(&mut self, name: &'g str) {
        if self.called.insert(name) {
            self.pending.push(name);
        }
    }
}
