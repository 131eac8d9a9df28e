//! Takes a case from its model's bytes to a verdict.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use tare_core::{Account, Error, Result, bail, ensure};
use tare_cuda::GpuOptions;
use tare_graph::{Port, Registry};
use tare_runtime::{Session, SharedGraph};

use crate::audit::Audit;
use crate::format::{Case, read_cases};
use crate::lacking::lacking_ops;
use crate::one_node::OneNode;
use crate::refuser::Refuse;
use crate::step::{Bound, check_static_shapes};
use crate::tally::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Input,
    Output,
}

/// What a case's steps run on. Dropping it frees all that it holds.
pub trait Model {
    fn session(&self) -> &Session;

    /// The tensor that a signature has under `key`.
    fn port(&self, signature: &str, side: Side, key: &str) -> Result<Port>;
}

impl Model for Session {
    fn session(&self) -> &Session {
        self
    }

    fn port(&self, signature: &str, _: Side, _: &str) -> Result<Port> {
        bail!("a GraphDef has no signatures, so none named '{signature}'")
    }
}

pub enum Loaded {
    Model(Box<dyn Model>),
    /// The model can't be loaded without these ops.
    Lacks(Vec<String>),
}

/// Loads and initializes the SavedModel in a folder, at the account's expense.
pub type LoadSavedModel =
    fn(folder: &Path, tags: &[String], GpuOptions, &Account) -> Result<Loaded>;

pub struct Replayer {
    registry: &'static Registry,
    load_saved_model: Option<LoadSavedModel>,
    options: GpuOptions,
}

impl Replayer {
    pub fn new(registry: &'static Registry) -> Self {
        Self { registry, load_saved_model: None, options: GpuOptions::default() }
    }

    /// Gives that device every step that it has a kernel for, however small.
    pub fn on(self, options: GpuOptions) -> Self {
        Self { options: GpuOptions { takes_everything: true, ..options }, ..self }
    }

    /// Without a loader, the cases of SavedModels count as needing something that is lacking.
    pub fn with_saved_models(self, load: LoadSavedModel) -> Self {
        Self { load_saved_model: Some(load), ..self }
    }

    /// Reports each case by its name. What can't be read is a failure under the file's name.
    pub fn replay_file(&self, path: &Path, report: &mut dyn FnMut(&str, Outcome)) {
        let file = path.display().to_string();
        let mut cases = match read_cases(path) {
            Ok(cases) => cases.peekable(),
            Err(error) => return report(&file, failed(error)),
        };
        if cases.peek().is_none() {
            report(&file, Outcome::Failed("it has no cases".into()));
        }
        for case in cases {
            match case {
                Ok(case) => report(&case.name, self.replay(&case)),
                Err(error) => report(&file, failed(error)),
            }
        }
    }

    pub fn replay(&self, case: &Case) -> Outcome {
        self.replay_under(case, &Audit::new(self.options, None))
    }

    /// Replays the case with a charge refused. The call that it fails must leave nothing behind,
    /// and work when it is made again. Gives `None` if the case makes too few charges.
    ///
    /// Charges are counted in the whole process, so nothing else may run meanwhile.
    pub fn replay_refusing(&self, case: &Case, refuse: Refuse) -> Option<Outcome> {
        let audit = Audit::new(self.options, Some(refuse));
        let outcome = self.replay_under(case, &audit);
        (matches!(outcome, Outcome::Failed(_)) || !audit.refuser.is_pending()).then_some(outcome)
    }

    fn replay_under(&self, case: &Case, audit: &Audit) -> Outcome {
        let audited = || {
            let outcome = self.run(case, audit)?;
            audit.after_closing().map(|()| outcome)
        };
        match catch_unwind(AssertUnwindSafe(audited)) {
            Ok(outcome) => outcome.unwrap_or_else(failed),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
                Outcome::Failed(format!("panicked: {}", text.unwrap_or("no message")))
            }
        }
    }

    fn run(&self, case: &Case, audit: &Audit) -> Result<Outcome> {
        ensure!(!case.steps.is_empty(), "it has no steps");
        let loaded = audit.refuser.call(|| self.load(case, audit), || audit.after_closing());
        let model = match loaded.flatten().map_err(|error| error.within("loading"))? {
            Loaded::Model(model) => model,
            Loaded::Lacks(ops) => return Ok(Outcome::Lacks(ops)),
        };
        let session = model.session();
        let in_step =
            |index: usize| move |error: Error| error.within(format_args!("step {}", index + 1));
        let steps = case.steps.iter().enumerate();
        let steps =
            steps.map(|(index, step)| Bound::new(case, step, &*model).map_err(in_step(index)));
        let steps = steps.collect::<Result<Vec<_>>>()?;

        let lacking = lacking_ops(&session.graph().read(), &steps);
        if !lacking.is_empty() {
            return Ok(Outcome::Lacks(lacking));
        }
        for (index, step) in steps.iter().enumerate() {
            step.run(session, audit).map_err(in_step(index))?;
            // Later steps may rest on what this one did by halves, or twice.
            if audit.refuser.has_failed_a_call() && step.has_effects(session) {
                return Ok(Outcome::Passed);
            }
        }
        if let Some(one_node) = OneNode::find(&session.graph().read(), &steps) {
            one_node.replay(&steps, self.registry, audit)?;
        }
        check_static_shapes(case, session.graph())?;
        Ok(Outcome::Passed)
    }

    fn load(&self, case: &Case, audit: &Audit) -> Result<Loaded> {
        let account = &audit.model;
        if let (None, None, Some(folder)) = (&case.graph, &case.graph_file, &case.saved_model) {
            return match self.load_saved_model {
                Some(load) => load(folder, &case.tags, self.options, account),
                None => Ok(Loaded::Lacks(vec!["SavedModel".into()])),
            };
        }
        let graph = case.import(self.registry, account)?;
        let session = Session::new(SharedGraph::new(graph), account.clone());
        Ok(Loaded::Model(Box::new(session.with_gpu(audit.gpu()?))))
    }
}

fn failed(error: Error) -> Outcome {
    Outcome::Failed(error.to_string())
}
