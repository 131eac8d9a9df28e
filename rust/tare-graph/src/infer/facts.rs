//! Runs shape functions over a graph, on demand, and remembers what they found.

use std::cell::Cell;

use hashbrown::{HashMap, HashSet};
use tare_core::{Account, Charge, DType, Kind, Purse, Result, Tensor};
use tare_cpu::Threads;

use super::{Fact, Inference, StaticShape};
use crate::{
    Cancel, Effect, FunctionRef, Graph, Node, NodeId, NodeOp, Op, Port, PortType, Resources, Run,
    evaluate,
};

/// All that working out one node's values may allocate.
const EVALUATION_LIMIT: usize = 16 << 10;

/// How far inference follows calls from one node: how deep, and through how many nodes in all.
const MAX_CALL_DEPTH: usize = 16;
const MAX_CALLED_NODES: usize = 1 << 16;

/// The graph that is being inferred: the outermost, or the body of a call.
#[derive(Clone, Copy)]
struct Site<'a> {
    graph: &'a Graph,
    library: &'a Graph,
    arguments: &'a [&'a Fact],
    depth: usize,
    called_nodes: &'a Cell<usize>,
}

impl<'a> Site<'a> {
    fn outermost(graph: &'a Graph, called_nodes: &'a Cell<usize>) -> Self {
        Self { graph, library: graph, arguments: &[], depth: 0, called_nodes }
    }
}

/// What is known of the outputs of one graph's nodes.
#[derive(Debug)]
pub struct Facts {
    known: HashMap<NodeId, Vec<Fact>>,
    unknown: Fact,
    charge: Charge,
}

impl Facts {
    pub fn new(account: &Account) -> Self {
        let charge = account.purse(Kind::Graph).nothing();
        Self { known: HashMap::new(), unknown: Fact::default(), charge }
    }

    /// What is known of one output. Of a faulty node, that is nothing.
    pub fn of(&mut self, graph: &Graph, port: Port) -> Result<&Fact> {
        graph.get(port.node)?;
        self.learn(Site::outermost(graph, &Cell::new(0)), port.node)?;
        Ok(self.get(port))
    }

    /// Checks a node that is about to join the graph: its attributes, and its inputs' dtypes and
    /// shapes.
    pub fn check(&mut self, graph: &Graph, node: &Node) -> Result<()> {
        for &port in &node.inputs {
            self.of(graph, port)?;
        }
        self.infer(Site::outermost(graph, &Cell::new(0)), node)
            .map(drop)
            .map_err(|error| node.blame(error))
    }

    fn get(&self, port: Port) -> &Fact {
        let facts = self.known.get(&port.node);
        facts.and_then(|facts| facts.get(port.index as usize)).unwrap_or(&self.unknown)
    }

    /// Visits inputs first, without recursion. A loop's back edge counts as unknown.
    fn learn(&mut self, site: Site<'_>, root: NodeId) -> Result<()> {
        let graph = site.graph;
        let mut entered = HashSet::new();
        let mut pending = vec![(root, false)];
        while let Some((id, is_ready)) = pending.pop() {
            let node = graph.node(id);
            if is_ready {
                let facts = self.infer(site, node).unwrap_or_default();
                let bytes = size_of::<(NodeId, Vec<Fact>)>();
                let bytes = 2 * bytes + facts.iter().map(Fact::held_bytes).sum::<usize>();
                self.charge.grow(bytes, &"static shapes")?;
                self.known.insert(id, facts);
            } else if !self.known.contains_key(&id) && entered.insert(id) {
                pending.push((id, true));
                let is_forward = |port: &&Port| graph.node(port.node).op_name() != "NextIteration";
                pending.extend(node.inputs.iter().filter(is_forward).map(|at| (at.node, false)));
            }
        }
        Ok(())
    }

    fn infer(&self, site: Site<'_>, node: &Node) -> Result<Vec<Fact>> {
        if let NodeOp::Argument(position) = node.op {
            return Ok(site
                .arguments
                .get(position as usize)
                .map(|&fact| fact.clone())
                .into_iter()
                .collect());
        }
        let graph = site.graph;
        let dtype = |port: &Port| {
            Some(graph.node(port.node).output_types().ok()?.get(port.index as usize)?.dtype)
        };
        node.check(node.inputs.iter().map(dtype))?;
        let types = node.output_types()?;
        let input = |port: &Port| match graph.node(port.node).op_name() {
            "NextIteration" => &self.unknown,
            _ => self.get(*port),
        };
        let inputs: Vec<_> = node.inputs.iter().map(input).collect();
        let outputs = Vec::with_capacity(types.len());
        let mut inference = Inference { node, inputs: &inputs, outputs, output_count: types.len() };
        (node.known_op()?.def().shape)(&mut inference)?;
        let mut facts = match node.op_name() {
            "PartitionedCall" | "StatefulPartitionedCall" => {
                self.through_call(site, node, &inputs)?
            }
            _ => inference.outputs,
        };
        facts.resize_with(types.len(), Fact::default);
        let recorded = node.attr::<Vec<StaticShape>>("_output_shapes").unwrap_or_default();
        for (fact, recorded) in facts.iter_mut().zip(recorded) {
            fact.shape = fact.shape.merge(&recorded).unwrap_or(recorded);
        }
        facts.iter_mut().for_each(Fact::forget_the_impossible);
        self.add_values(node, &inputs, &types, &mut facts);
        Ok(facts)
    }

    fn through_call(&self, site: Site<'_>, call: &Node, arguments: &[&Fact]) -> Result<Vec<Fact>> {
        let Ok(function) = site.library.function(&call.attr::<&FunctionRef>("f")?.name) else {
            return Ok(Vec::new());
        };
        let before = if site.depth == 0 { 0 } else { site.called_nodes.get() };
        site.called_nodes.set(before + function.body.len() + 1);
        if site.depth == MAX_CALL_DEPTH || site.called_nodes.get() > MAX_CALLED_NODES {
            return Ok(Vec::new());
        }
        let site = Site { graph: &function.body, arguments, depth: site.depth + 1, ..site };
        let mut body = Self::new(self.charge.purse().account());
        let result = |&(_, port): &(_, Port)| {
            body.learn(site, port.node)?;
            let Fact { shape, held, .. } = body.get(port).clone();
            Ok(Fact { shape, held, ..Fact::default() })
        };
        function.results.iter().map(result).collect()
    }

    /// Works out the small outputs that follow from constants, since later shapes may hang on them.
    fn add_values(&self, node: &Node, inputs: &[&Fact], types: &[PortType], facts: &mut [Fact]) {
        let purse = self.charge.purse();
        let is_small = |fact: &Fact| fact.shape.size().is_some_and(|size| size <= Fact::SMALL);
        let values: Option<Vec<_>> = inputs.iter().map(|fact| fact.value.clone()).collect();
        let values = values.filter(|_| facts.iter().all(is_small));
        let mut results =
            values.map_or_else(Vec::new, |values| run(node, &values, facts.len(), purse));
        results.reverse();
        for (fact, port) in facts.iter_mut().zip(types) {
            let value = results.pop().or_else(|| tensor_of_ints(fact, port.dtype, purse));
            if let Some(value) = value.and_then(|value| value.copy(purse).ok()) {
                *fact = Fact { held: fact.held.clone(), ..Fact::of_value(value) };
            }
        }
    }
}

/// The outputs of a pure node, or none if they can't be had cheaply.
fn run(node: &Node, inputs: &[Tensor], outputs: usize, purse: &Purse) -> Vec<Tensor> {
    let is_fixed = |op: &&Op| op.def().effect == Effect::Pure && !is_meant_to_be_fed(op);
    let Some(op) = node.known_op().ok().filter(is_fixed) else { return Vec::new() };
    let account = purse.account().run();
    account.set_limit(Some(EVALUATION_LIMIT));
    let run = Run {
        purse: &account.purse(Kind::Activations),
        resources: &Resources::new(account.clone()),
        cancel: &Cancel::default(),
        threads: Threads::unstoppable(),
    };
    let results = op.build(node).and_then(|kernel| evaluate(&*kernel, inputs, outputs, &run));
    let results = results.unwrap_or_default().into_vec();
    if results.iter().all(|result| result.dtype() != DType::Variant) { results } else { Vec::new() }
}

fn tensor_of_ints(fact: &Fact, dtype: DType, purse: &Purse) -> Option<Tensor> {
    let ints: Vec<i64> = fact.ints.as_ref()?.iter().copied().collect::<Option<_>>()?;
    let shape = fact.shape.known()?;
    match dtype {
        DType::I64 => Tensor::from_values(shape, &ints, purse).ok(),
        DType::I32 => {
            let ints: Option<Vec<i32>> = ints.iter().map(|&int| int.try_into().ok()).collect();
            Tensor::from_values(shape, &ints?, purse).ok()
        }
        _ => None,
    }
}

fn is_meant_to_be_fed(op: &Op) -> bool {
    op.name() == "PlaceholderWithDefault"
}
