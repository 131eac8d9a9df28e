//! What a request would need, found without reading a weight or running a step.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::HashSet;
use tare_core::{Result, Tensor};
use tare_graph::{Cancel, Node, NodeOp, Variable, Weight};

use crate::draft::Draft;
use crate::{Request, Session, passes, plan};

type ConstantInputs = Vec<Option<Arc<Weight>>>;

#[derive(Debug, Default)]
pub struct Survey {
    /// The variables and tables that it reaches, each once.
    handles: Vec<Tensor>,
    written: HashSet<usize>,
    /// Whether it may write a variable.
    pub writes_variable: bool,
    pub writes_table_or_file: bool,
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

    /// Tells apart the variables and tables that it reaches, for as long as it lives.
    pub fn resource_ids(&self) -> impl Iterator<Item = usize> {
        self.handles.iter().filter_map(Tensor::object_id)
    }

    /// The variables that it may write, each once.
    pub fn written_variables(&self) -> impl Iterator<Item = &Variable> {
        let is_written = |at: &&Tensor| at.object_id().is_some_and(|id| self.written.contains(&id));
        self.handles.iter().filter(is_written).filter_map(Tensor::object)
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
            let (id, is_variable) = (handle.object_id()?, handle.object::<Variable>().is_some());
            survey.handles.extend(seen.insert(id).then_some(handle));
            is_variable.then_some(id)
        };
        draft.fetches.iter().for_each(|fetch| _ = note(fetch.value));
        for instruction in &draft.instructions {
            if let NodeOp::Known(op) = instruction.node.op {
                survey.ops.insert(op.name());
                survey.writes_table_or_file |= op.def().writes;
            }
            if instruction.is_pinned {
                let inputs = instruction.inputs.iter().map(|&input| draft[input].constant.clone());
                survey.effects.push((instruction.node.clone(), inputs.collect()));
            }
            let only_reads = instruction.reads_variable() || instruction.only_looks_at_variable();
            for &input in &instruction.inputs {
                survey.written.extend(note(input).filter(|_| !only_reads));
            }
        }
        survey.writes_variable = !survey.written.is_empty();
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
