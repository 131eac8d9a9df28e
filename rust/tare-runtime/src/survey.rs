//! What a request would need, found without reading a weight or running a step.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::HashSet;
use tare_core::{Result, Tensor};
use tare_graph::{Cancel, Node, NodeOp, Variable, Weight};

use crate::draft::Draft;
use crate::{Request, Session, passes, plan};

/// Ops that take a variable's handle and leave its value alone, though they aren't pure.
const ONLOOKERS: [&str; 3] = ["VarIsInitializedOp", "IsVariableInitialized", "DisableCopyOnRead"];

type ConstantInputs = Vec<Option<Arc<Weight>>>;

#[derive(Debug, Default)]
pub struct Survey {
    handles: Vec<Tensor>,
    /// Whether it may write a variable.
    pub writes_variable: bool,
    /// The ops that it runs.
    pub ops: BTreeSet<&'static str>,
    /// The ops that it needs and Tare lacks, with a node of each.
    pub lacking_ops: BTreeMap<String, Arc<str>>,
    /// Whether every run reaches one of those, and not only a run that takes some branch.
    pub always_lacks_op: bool,
    /// The number of steps before any is folded.
    pub steps: usize,
    /// The nodes that run for their effects, each with those of its inputs that are constants.
    pub effects: Vec<(Arc<Node>, ConstantInputs)>,
}

impl Survey {
    /// The variables that it reaches, each once.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.handles.iter().filter_map(Tensor::object)
    }

    fn of(draft: &Draft<'_>) -> Self {
        let lacking = plan::lacking_ops(draft).into_iter();
        let mut survey = Self {
            lacking_ops: lacking.map(|(op, node)| (op.into(), node.clone())).collect(),
            always_lacks_op: plan::certain_faults(draft).any(|(at, _)| plan::is_lacking(at)),
            steps: draft.instructions.len(),
            ..Self::default()
        };
        let mut seen = HashSet::new();
        let mut note = |value| {
            let handle = draft.handle(value)?;
            let is_new = seen.insert(std::ptr::from_ref::<Variable>(handle.object()?));
            survey.handles.extend(is_new.then_some(handle));
            Some(())
        };
        draft.fetches.iter().for_each(|fetch| _ = note(fetch.value));
        for instruction in &draft.instructions {
            if let NodeOp::Known(op) = instruction.node.op {
                survey.ops.insert(op.name());
            }
            if instruction.is_pinned {
                let inputs = instruction.inputs.iter().map(|&input| draft[input].constant.clone());
                survey.effects.push((instruction.node.clone(), inputs.collect()));
            }
            let only_reads =
                instruction.reads_variable() || ONLOOKERS.contains(&instruction.node.op_name());
            for &input in &instruction.inputs {
                survey.writes_variable |= note(input).is_some() && !only_reads;
            }
        }
        survey
    }
}

impl Session {
    pub fn survey(&self, request: Request<'_>) -> Result<Survey> {
        let cancel = Cancel::default();
        let mut draft = self.lower(request, &cancel)?;
        passes::resolve(&mut draft)?;
        Ok(Survey::of(&draft))
    }
}
