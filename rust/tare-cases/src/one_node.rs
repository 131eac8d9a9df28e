//! The other ways to run a case of one node: eagerly, and with constants for inputs. They reach
//! code that a fed graph doesn't, and must give the same answers.

use std::sync::Arc;

use tare_core::{Kind, Result, Tensor, ensure, error};
use tare_graph::{AttrValue, Attrs, Effect, Graph, Node, NodeId, Op, Port, Registry, Weight};
use tare_runtime::{Eager, EagerOp, Session, SharedGraph};

use crate::audit::Audit;
use crate::format::Recorded;
use crate::step::Bound;

/// A graph whose nodes, but for one, are placeholders and constants.
pub(crate) struct OneNode<'g> {
    graph: &'g Graph,
    id: NodeId,
    op: &'static Op,
}

impl<'g> OneNode<'g> {
    pub fn find(graph: &'g Graph, steps: &[Bound<'_>]) -> Option<Self> {
        let is_source = |node: &Node| matches!(node.op_name(), "Placeholder" | "Const");
        let mut others = graph.nodes().filter(|(_, node)| !is_source(node));
        let (id, node) = others.next().filter(|_| others.next().is_none())?;
        let op = node.known_op().ok().filter(|op| op.has_kernel() && node.control.is_empty())?;
        let has_refs = op.inputs().iter().chain(op.outputs()).any(|arg| arg.is_ref);
        let only_runs_it = |step: &Bound<'_>| {
            let is_given = |port: &Port| {
                recorded(step, *port).is_some() || graph.node(port.node).op_name() == "Const"
            };
            let mut wanted = step.fetches.iter().map(|port| &port.node).chain(&step.targets);
            wanted.all(|&wanted| wanted == id)
                && node.inputs.iter().all(is_given)
                && step.feeds.iter().all(|(port, _)| port.node != id)
        };
        (!has_refs && steps.iter().all(only_runs_it)).then_some(Self { graph, id, op })
    }

    pub fn replay(
        &self,
        steps: &[Bound<'_>],
        registry: &'static Registry,
        audit: &Audit,
    ) -> Result<()> {
        let eager = Eager::new(audit.model.child("the eager session")).with_gpu(audit.gpu()?);
        for (index, step) in steps.iter().enumerate() {
            let place =
                |way: &'static str| move |error| error!("step {}, {way}: {error}", index + 1);
            self.run_eagerly(step, &eager, audit).map_err(place("run eagerly"))?;
            audit.after_run(&[]).map_err(place("run eagerly"))?;
            // Each of these has a session of its own, which knows nothing of earlier steps.
            if index > 0 && self.op.def().effect != Effect::Pure {
                continue;
            }
            // With only constants the node is folded. With one feed left it runs on packed weights.
            for (kept, way) in
                [(0, "with constant inputs"), (1, "with all inputs but one constant")]
            {
                if step.feeds.len() > kept {
                    self.run_on_constants(step, kept, registry, audit).map_err(place(way))?;
                }
            }
        }
        Ok(())
    }

    fn run_eagerly(&self, step: &Bound<'_>, eager: &Eager, audit: &Audit) -> Result<()> {
        let node = self.graph.node(self.id);
        let input = |&port: &Port| match recorded(step, port) {
            Some(value) => value.to_tensor(&audit.feeds),
            None => self.graph.node(port.node).attr::<&Arc<Weight>>("value")?.read(&audit.feeds),
        };
        let inputs = node.inputs.iter().map(input).collect::<Result<Vec<_>>>()?;
        let run = || {
            let lengths = self.op.inputs().iter().map(|arg| node.arg_len(arg));
            let lengths = lengths.collect::<Result<Vec<_>>>()?;
            let dtypes: Vec<_> = inputs.iter().map(Tensor::dtype).collect();
            let alone = Node::new(node.name.clone(), node.op.clone(), node.attrs.clone());
            let outputs =
                eager.run(&EagerOp::new(alone, &lengths, &dtypes)?, &inputs, &audit.results)?;
            let fetched = step.fetches.iter().map(|port| outputs.get(port.index as usize).cloned());
            Ok(fetched.flatten().collect())
        };
        let held = audit.model.live() + audit.results.account().live();
        let is_pure = self.op.def().effect == Effect::Pure;
        let outcome = audit.refuser.call(run, || {
            let now = audit.model.live() + audit.results.account().live();
            ensure!(now == held || !is_pure, "{now} bytes are charged, and {held} were");
            Ok(())
        })?;
        step.judge_unless(|| !is_pure, &outcome, audit)
    }

    /// Leaves the node's first `kept` inputs as they are, and makes the other feeds constants.
    fn run_on_constants(
        &self,
        step: &Bound<'_>,
        kept: usize,
        registry: &'static Registry,
        audit: &Audit,
    ) -> Result<()> {
        let weights = audit.model.purse(Kind::Weights);
        let kept = &self.graph.node(self.id).inputs[..].get(..kept).unwrap_or_default();
        let mut step = step.clone();
        let mut nodes: Vec<_> = self.graph.nodes().map(|(_, node)| Node::clone(node)).collect();
        for (port, value) in step.feeds.extract_if(.., |(port, _)| !kept.contains(port)) {
            let value = value.to_tensor(&weights)?;
            let dtype = ("dtype", AttrValue::Type(value.dtype()));
            let attrs = Attrs::from_iter([
                dtype,
                ("value", AttrValue::Tensor(Weight::new(value, &weights))),
            ]);
            let node = &mut nodes[port.node.index()];
            *node = Node::new(node.name.clone(), registry.resolve("Const"), attrs);
        }
        let mut graph = Graph::new(&audit.model);
        graph.producer = self.graph.producer;
        graph.extend(nodes, Vec::new())?;
        let session =
            Session::new(SharedGraph::new(graph), audit.model.clone()).with_gpu(audit.gpu()?);
        step.run(&session, audit)?;
        if self.op.def().effect == Effect::Pure {
            step.run(&session, audit).map_err(|error| error.within("on the second run"))?;
        }
        Ok(())
    }
}

fn recorded<'a>(step: &Bound<'a>, port: Port) -> Option<&'a Recorded> {
    step.feeds.iter().find(|(fed, _)| *fed == port).map(|&(_, value)| value)
}
