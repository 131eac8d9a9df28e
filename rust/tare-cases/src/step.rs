//! Runs one step in a session, and judges what came of it.

use std::time::Duration;

use tare_core::{Code, Result, Tensor, bail, ensure, error};
use tare_graph::{Cancel, Facts, Graph, NodeId, Port, StaticShape};
use tare_runtime::{Request, RunOptions, Session, SharedGraph};

use crate::audit::Audit;
use crate::compare::{Tolerance, compare};
use crate::format::{Case, Recorded, Step};
use crate::replay::{Model, Side};

/// Ends a loop that a fault made endless. No sound case comes near it.
const TIMEOUT: Duration = Duration::from_secs(600);

/// A step with its names looked up.
#[derive(Clone)]
pub(crate) struct Bound<'a> {
    pub case: &'a Case,
    pub step: &'a Step,
    pub feeds: Vec<(Port, &'a Recorded)>,
    pub fetches: Vec<Port>,
    pub targets: Vec<NodeId>,
}

impl<'a> Bound<'a> {
    pub fn new(case: &'a Case, step: &'a Step, model: &dyn Model) -> Result<Self> {
        let graph = model.session().graph();
        let port = |side, key: &str| match &step.signature {
            Some(signature) => model.port(signature, side, key),
            None => graph.read().port(key),
        };
        let feeds = step.feeds.iter().map(|(key, value)| Ok((port(Side::Input, key)?, value)));
        let targets = step.targets.iter().map(|name| Ok(graph.read().port(name)?.node));
        Ok(Self {
            case,
            step,
            feeds: feeds.collect::<Result<_>>()?,
            fetches: step.fetches().map(|key| port(Side::Output, key)).collect::<Result<_>>()?,
            targets: targets.collect::<Result<_>>()?,
        })
    }

    /// Checks the outcome, the ledger, and that what was inferred fits the results.
    pub fn run(&self, session: &Session, audit: &Audit) -> Result<()> {
        let ports = self.fed_ports();
        let request = Request { feeds: &ports, fetches: &self.fetches, targets: &self.targets };
        let cancel = Cancel::after(Some(TIMEOUT));
        let options = RunOptions::new(&audit.results, &cancel);
        let run = || {
            let values = self.feeds.iter().map(|(_, value)| value.to_tensor(&audit.feeds));
            session.run(request, values.collect::<Result<_>>()?, &options)
        };
        let outcome = audit.refuser.call(run, || audit.after_run(&[]))?;
        self.judge_unless(|| self.has_effects(session), &outcome, audit)?;
        let outputs = outcome.unwrap_or_default();
        audit.after_run(&outputs)?;
        for ((name, &port), output) in self.step.fetches().zip(&self.fetches).zip(&outputs) {
            check_inference(session.graph(), port, output).map_err(|error| error.within(name))?;
        }
        Ok(())
    }

    /// Whether it may change a resource, or draw random numbers.
    pub fn has_effects(&self, session: &Session) -> bool {
        let feeds = &self.fed_ports();
        let survey =
            session.survey(Request { feeds, fetches: &self.fetches, targets: &self.targets });
        survey.is_ok_and(|survey| survey.writes_variable || !survey.effects.is_empty())
    }

    fn fed_ports(&self) -> Vec<Port> {
        self.feeds.iter().map(|&(port, _)| port).collect()
    }

    /// As [`judge`](Self::judge). But a run with effects that was refused halfway and then repeated
    /// may differ from the record, though it may not reveal a bug.
    pub fn judge_unless(
        &self,
        has_effects: impl FnOnce() -> bool,
        outcome: &Result<Vec<Tensor>>,
        audit: &Audit,
    ) -> Result<()> {
        let is_bug = outcome.as_ref().is_err_and(|error| error.code() == Code::Internal);
        if audit.refuser.has_failed_a_call() && !is_bug && has_effects() {
            return Ok(());
        }
        self.judge(outcome, audit)
    }

    /// Compares an outcome with the recorded one.
    fn judge(&self, outcome: &Result<Vec<Tensor>>, audit: &Audit) -> Result<()> {
        let outputs = match (outcome, &self.step.error) {
            (Ok(outputs), None) => outputs,
            (Err(error), Some(code)) if error.code().name() == code => return Ok(()),
            (Ok(outputs), Some(code)) => bail!("expected {code}, but got {outputs:?}"),
            (Err(error), Some(code)) => {
                bail!("expected {code}, not {}: {error}", error.code().name())
            }
            (Err(error), None) => bail!("{}: {error}", error.code().name()),
        };
        let (count, wanted) = (outputs.len(), self.fetches.len());
        ensure!(count == wanted, "got {count} results for {wanted} fetches");
        let tolerance = Tolerance { rtol: self.case.rtol, atol: self.case.atol };
        self.step.expect.iter().zip(outputs).try_for_each(|((name, want), got)| {
            let want = want.to_tensor(&audit.expected);
            want.and_then(|want| compare(got, &want, tolerance)).map_err(|error| error.within(name))
        })
    }
}

/// A program could have built the node, and would have been told the truth about this output.
fn check_inference(shared: &SharedGraph, port: Port, output: &Tensor) -> Result<()> {
    let shape = shared.shape(port)?;
    ensure!(shape.admits(output.shape()), "the inferred shape is {shape}, but it is {output}");
    let graph: &Graph = &shared.read();
    let node = graph.node(port.node);
    if node.known_op().is_ok() {
        let refused = |error| error!("a program couldn't build it: {error}");
        Facts::new(graph.account()).check(graph, node).map_err(refused)?;
        let dtype = node.output_types()?.get(port.index as usize).map(|port| port.dtype);
        ensure!(
            dtype == Some(output.dtype()),
            "the declared type is {dtype:?}, but it is {output}"
        );
    }
    Ok(())
}

/// Holds the inferred shapes to TensorFlow's.
pub(crate) fn check_static_shapes(case: &Case, graph: &SharedGraph) -> Result<()> {
    case.static_shapes.iter().try_for_each(|(name, dims)| {
        let port = graph.read().port(name)?;
        let got = graph.shape(port)?;
        let want = dims.as_deref().map_or(Ok(StaticShape::UNKNOWN), StaticShape::from_ints)?;
        ensure!(got == want, "{name}: the inferred shape is {got}, but TensorFlow infers {want}");
        Ok(())
    })
}
