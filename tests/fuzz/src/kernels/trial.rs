//! Runs a program in each way that reaches other code.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tare::core::{Account, Code, Kind, Result, Shape, Tensor, bail, ensure};
use tare::graph::{
    AttrValue, Cancel, Facts, Graph, Node, NodeId, Port, Resources, Run, StaticShape, Weight,
    evaluate,
};
use tare::{Passes, Request, RunOptions, Session, SharedGraph};
use tare_cpu::Threads;

use super::literal::Literal;
use super::oracle::{assert_alike, audited, has_code, proper};
use super::program::{Program, Step};

pub const MEMORY: usize = 4 << 20;
const TIMEOUT: Duration = Duration::from_secs(1);
/// A changed loop is often endless. It must then stop when it is told to.
const LOOP_TIMEOUT: Duration = Duration::from_millis(30);
/// What a kernel does depends on its threads, and a trial must be the same on any machine.
const THREADS: usize = 2;
/// More only make a trial slow.
const MOST_OUTPUTS: usize = 1 << 10;

impl Program {
    /// Panics if anything but a result or a proper error comes of it.
    pub fn try_every_way(&self) {
        let outputs = |node: &Node| node.output_types().map_or(0, |types| types.len());
        if self.nodes.iter().any(|node| outputs(node) > MOST_OUTPUTS) {
            return;
        }
        let fed = self.in_session(Passes::ALL);
        // Nothing would stop an eager op, or shape inference on constants.
        if fed.iter().any(|outcome| has_code(outcome, Code::DeadlineExceeded)) {
            return;
        }
        self.with_constants().in_session(Passes::ALL);
        if self.ops().count() > 1 && self.is_plain() {
            fed.iter().zip(&self.in_session(Passes::NONE)).for_each(|(a, b)| assert_alike(a, b));
        }
        let (peak, polls) = self.eagerly(MEMORY, usize::MAX);
        self.eagerly(peak - peak * (self.variant % 5) / 8 - peak.min(1), usize::MAX);
        if polls > 0 {
            self.eagerly(MEMORY, self.variant % polls);
        }
    }

    /// What the first step fetches, as text, or its error.
    pub fn result(&self) -> Result<String> {
        audited(MEMORY, |account| {
            let outputs = run(&self.session(account)?, &self.steps[0], &Cancel::default())?;
            let shown = outputs.iter().map(|output| Ok(Literal::of(output)?.to_string()));
            Ok(shown.collect::<Result<Vec<_>>>()?.join(" "))
        })
    }

    /// What is inferred of the shapes that the first step fetches, as text.
    pub fn inferred(&self) -> Result<String> {
        let session = self.session(&Account::root("the graph"))?;
        let shape = |&port: &Port| Ok(session.graph().shape(port)?.to_string());
        Ok(self.steps[0].fetches.iter().map(shape).collect::<Result<Vec<_>>>()?.join(" "))
    }

    /// The ops of the first step's plan.
    pub fn planned_ops(&self) -> Result<Vec<String>> {
        let Step { feeds, fetches, targets } = &self.steps[0];
        let feeds = &feeds.keys().copied().collect::<Vec<_>>();
        let session = self.session(&Account::root("the plan"))?;
        let plan = session.explain(Request { feeds, fetches, targets })?;
        Ok(plan.lines().filter_map(|step| Some(step.split_whitespace().next()?.into())).collect())
    }

    /// Gives the shapes that each step fetched.
    fn in_session(&self, passes: Passes) -> Vec<Result<Vec<Shape>>> {
        let outcomes = audited(MEMORY, |account| {
            let session = self.session(account)?.with_passes(passes);
            let loops =
                |node: &Node| node.op_name().ends_with("While") || node.op_name() == "LoopCond";
            let timeout = if self.nodes.iter().any(loops) { LOOP_TIMEOUT } else { TIMEOUT };
            let cancel = Cancel::after(Some(timeout));
            Ok(self.steps.iter().map(|step| self.checked_run(&session, step, &cancel)).collect())
        });
        outcomes.unwrap_or_default()
    }

    fn checked_run(&self, session: &Session, step: &Step, cancel: &Cancel) -> Result<Vec<Shape>> {
        let outputs = proper(run(session, step, cancel));
        cancel.check()?;
        let infer = |&port: &Port| session.graph().shape(port).unwrap_or_default();
        let (inferred, outputs): (Vec<_>, _) = (step.fetches.iter().map(infer).collect(), outputs?);
        for ((&port, output), inferred) in step.fetches.iter().zip(&outputs).zip(inferred) {
            self.check_output(port, output);
            let fits = inferred.admits(output.shape()) || !self.is_plain() || self.is_refused(step);
            assert!(fits, "{output} was inferred to be {inferred}");
        }
        Ok(outputs.iter().map(|output| output.shape().clone()).collect())
    }

    /// Whether the graph couldn't be built if its feeds' shapes were known. As in TensorFlow, some
    /// kernels take more than their shape functions do.
    fn is_refused(&self, step: &Step) -> bool {
        let exact = Self { steps: vec![step.clone()], variant: 0, ..self.clone() };
        let account = Account::root("the graph");
        let session = exact.session(&account).unwrap();
        let (graph, mut facts) = (session.graph().read(), Facts::new(&account));
        graph.nodes().any(|(_, node)| facts.check(&graph, node).is_err())
    }

    fn session(&self, account: &Account) -> Result<Session> {
        let (weights, mut nodes) = (&account.purse(Kind::Weights), self.nodes.clone());
        for (node, id) in nodes.iter_mut().zip((0..).map(NodeId)) {
            if let Some(value) = self.constants.get(&id) {
                let value = Weight::new(value.to_tensor(weights)?, weights);
                node.attrs.set("value", AttrValue::Tensor(value));
            } else if node.op_name() == "Placeholder" && node.attrs.get("shape").is_none() {
                node.attrs.set("shape", AttrValue::Shape(self.declared_shape(id)));
            } else if matches!(node.attr::<i64>("seed"), Ok(0)) {
                // Otherwise two runs that are compared would draw different numbers.
                node.attrs.set("seed", AttrValue::Int(1));
            }
        }
        let mut graph = Graph::new(account);
        graph.extend(nodes, Vec::new())?;
        self.functions.iter().for_each(|function| graph.share_function(function));
        Ok(Session::new(SharedGraph::new(graph), account.clone()))
    }

    /// All, part or none of what is true of a placeholder in every step.
    fn declared_shape(&self, id: NodeId) -> StaticShape {
        let (manner, phase) = (self.variant % 3, self.variant / 3 + id.index());
        let is_told = |axis: usize| manner != 1 || (axis + phase).is_multiple_of(2);
        let told = |value: &Literal| {
            let dims = value.dims.iter().enumerate();
            StaticShape::of(dims.map(|(axis, &dim)| Some(dim).filter(|_| is_told(axis))))
        };
        let fed = self.steps.iter().filter_map(|step| step.feeds.get(&id.output(0)));
        let shape = fed.map(told).reduce(|a, b| a.relax(&b));
        shape.filter(|_| manner != 2 || !phase.is_multiple_of(3)).unwrap_or_default()
    }

    /// Runs each node by itself, and is cancelled once the kernels have asked that often whether they
    /// are. Gives the most memory that it held, and how often they asked.
    fn eagerly(&self, memory: usize, most_polls: usize) -> (usize, usize) {
        let (cancel, polls) = (&Cancel::default(), AtomicUsize::new(0));
        let stop = || {
            (polls.fetch_add(1, Relaxed) >= most_polls).then(|| cancel.cancel());
            cancel.is_stopped()
        };
        let peak = audited(memory, |account| {
            let (purse, resources) =
                (&account.purse(Kind::Tensors), &Resources::new(account.clone()));
            let run =
                Run { purse, resources, cancel, threads: Threads::new(&stop).at_most(THREADS) };
            self.steps.iter().try_for_each(|step| self.node_by_node(step, &run))?;
            Ok(account.peak())
        });
        (peak.unwrap_or(0), polls.into_inner())
    }

    fn node_by_node(&self, step: &Step, run: &Run<'_>) -> Result<()> {
        let constants = self.constants.iter().map(|(id, value)| (id.output(0), value));
        let given = constants.chain(step.feeds.iter().map(|(&port, value)| (port, value)));
        let values = given.map(|(port, value)| Ok((port, value.to_tensor(run.purse)?)));
        let mut values: HashMap<_, _> = values.collect::<Result<_>>()?;
        for at in self.ops() {
            let outputs = proper(run_alone(&self.nodes[at], &values, run)).unwrap_or_default();
            for (output, index) in outputs.into_iter().zip(0..) {
                let port = NodeId(at as u32).output(index);
                self.check_output(port, &output);
                values.insert(port, output);
            }
        }
        Ok(())
    }
}

fn run(session: &Session, step: &Step, cancel: &Cancel) -> Result<Vec<Tensor>> {
    let (Step { feeds, fetches, targets }, purse) = (step, &session.account().purse(Kind::Tensors));
    let values = feeds.values().map(|value| value.to_tensor(purse)).collect::<Result<_>>()?;
    let feeds = &feeds.keys().copied().collect::<Vec<_>>();
    let options = RunOptions { threads: THREADS, ..RunOptions::new(purse, cancel) };
    session.run(Request { feeds, fetches, targets }, values, &options)
}

/// What an eager session does.
fn run_alone(node: &Node, values: &HashMap<Port, Tensor>, run: &Run<'_>) -> Result<Vec<Tensor>> {
    let inputs = node.inputs.iter().map(|port| values.get(port).cloned());
    let Some(inputs) = inputs.collect::<Option<Vec<_>>>() else { bail!("an input is missing") };
    node.check(inputs.iter().map(|input| Some(input.dtype())))?;
    let outputs = node.output_types()?;
    let has_refs = node.input_types()?.iter().chain(&outputs).any(|port| port.is_ref);
    ensure!(!has_refs, "reference variables exist only in graphs");
    let results = evaluate(&*node.known_op()?.build(node)?, &inputs, outputs.len(), run);
    Ok(results.map_err(|error| node.blame(error))?.into_vec())
}
