//! Runs a model's own restore op, in two halves, so that no tensor is read before it is needed.
//!
//! Only that op knows which key of a checkpoint belongs to which variable. The first half finds that
//! out, and hands each variable a weight that is still on disk. The second runs whatever else the op
//! does, such as filling tables.

use std::sync::Arc;

use hashbrown::HashMap;
use tare_core::{DType, Result, Tensor, ensure, error};
use tare_graph::{Cancel, NodeId, Port, Variable, Weight};

use crate::draft::{Draft, Instruction};
use crate::plan::Plan;
use crate::{Request, RunOptions, Session, passes, touches_files};

/// Finds a checkpoint's tensor by its key, the part of it that is wanted, and its dtype.
pub type FindStored<'a> = dyn Fn(&[u8], &[u8], DType) -> Result<Arc<Weight>> + 'a;

pub struct Restoration {
    feeds: Vec<Port>,
    targets: Vec<NodeId>,
    stored: HashMap<(Vec<u8>, Vec<u8>), Arc<Weight>>,
    assignments: Vec<(Tensor, Arc<Weight>)>,
    read: Vec<Arc<Weight>>,
}

impl Restoration {
    /// Each variable, and the weight that it gets.
    pub fn assignments(&self) -> impl Iterator<Item = (&Variable, &Arc<Weight>)> {
        self.assignments.iter().filter_map(|(handle, weight)| Some((handle.object()?, weight)))
    }

    /// The constants that the second half reads.
    pub fn weights_read(&self) -> impl Iterator<Item = Arc<Weight>> {
        self.read.iter().cloned()
    }

    /// Changes every variable, or none if a weight doesn't fit the value that it would replace.
    pub fn assign_variables(&self) -> Result<()> {
        for (variable, weight) in self.assignments() {
            let (dtype, shape) = (variable.dtype(), variable.shape());
            let shape = shape.as_ref().unwrap_or(weight.shape());
            ensure!(
                dtype == weight.dtype() && shape == weight.shape(),
                "variable '{}' is {dtype}{shape}, but the checkpoint has {weight:?} for it",
                variable.name()
            );
        }
        self.assignments().try_for_each(|(variable, weight)| variable.load(weight.clone()))
    }
}

impl Session {
    /// The first half. The request's target is the restore op. Nothing is read, run or changed.
    pub fn plan_restore(&self, request: Request<'_>, find: &FindStored<'_>) -> Result<Restoration> {
        let (cancel, mut stored) = (Cancel::default(), HashMap::new());
        let mut draft = self.lower(request, &cancel)?;
        let assignments = defer(&mut draft, &mut |key, part, dtype| {
            let weight = find(key, part, dtype)?;
            stored.insert((key.into(), part.into()), weight.clone());
            Ok(weight)
        })?;
        let inputs = draft.instructions.iter().flat_map(|instruction| &instruction.inputs);
        let read = inputs.filter_map(|&input| draft[input].constant.clone()).collect();
        let (feeds, targets) = (request.feeds.into(), request.targets.into());
        Ok(Restoration { feeds, targets, stored, assignments, read })
    }

    /// The second half, with a value for each of the request's feeds. `once_planned` is called
    /// before it runs, when most of what can fail is over.
    pub fn finish_restore(
        &self,
        restoration: Restoration,
        feeds: Vec<Tensor>,
        options: &RunOptions<'_>,
        once_planned: impl FnOnce(&Restoration) -> Result<()>,
    ) -> Result<()> {
        let Restoration { feeds: ports, targets, stored, .. } = &restoration;
        let mut draft =
            self.lower(Request { feeds: ports, fetches: &[], targets }, options.cancel)?;
        defer(&mut draft, &mut |key, part, _| {
            let weight = stored.get(&(key.to_vec(), part.to_vec())).cloned();
            weight.ok_or_else(|| error!(Internal, "the restore op changed while it ran"))
        })?;
        let plan = Plan::compile(draft)?;
        once_planned(&restoration)?;
        drop(restoration);
        if plan.is_empty() {
            return Ok(());
        }
        self.execute(&plan, feeds, options).map(drop)
    }
}

type Find<'a> = dyn FnMut(&[u8], &[u8], DType) -> Result<Arc<Weight>> + 'a;

/// Turns each `RestoreV2` into constants, and takes out the assignments of those to variables.
fn defer(draft: &mut Draft<'_>, find: &mut Find<'_>) -> Result<Vec<(Tensor, Arc<Weight>)>> {
    passes::resolve(draft)?;
    let (mut restored, mut assignments) = (HashMap::new(), Vec::new());
    draft.rewrite(|draft, instruction| {
        match (instruction.node.op_name(), &instruction.inputs[..]) {
            ("RestoreV2", _) => {
                let weights =
                    stored_by(draft, instruction, find).map_err(|e| instruction.node.blame(e))?;
                for (&output, weight) in instruction.outputs.iter().zip(weights) {
                    draft[output].constant = Some(weight.clone());
                    restored.insert(output, weight);
                }
                Ok(false)
            }
            ("Assign" | "AssignVariableOp", &[variable, value])
                if instruction.guards.is_empty() =>
            {
                let Some(assignment) = draft.handle(variable).zip(restored.get(&value).cloned())
                else {
                    return Ok(true);
                };
                Variable::of(&assignment.0)?;
                assignments.push(assignment);
                instruction
                    .outputs
                    .iter()
                    .for_each(|&reference| draft.replace(reference, variable));
                Ok(false)
            }
            // It is fed the paths of the model's assets, which would allow it to.
            (op, _) if touches_files(op) && instruction.node.known_op()?.def().writes => {
                let error = error!(PermissionDenied, "a restore op may not write files");
                Err(instruction.node.blame(error))
            }
            _ => Ok(true),
        }
    })?;
    Ok(assignments)
}

fn stored_by(
    draft: &Draft<'_>,
    restore: &Instruction,
    find: &mut Find<'_>,
) -> Result<Vec<Arc<Weight>>> {
    let dtypes: Vec<DType> = restore.node.attr("dtypes")?;
    let list = |input: usize| {
        let constant = restore.inputs.get(input).and_then(|&input| draft[input].constant.as_ref());
        let computed = || error!(Unimplemented, "its tensors' names must be constants");
        let list = constant.ok_or_else(computed)?.read(&draft.purse())?;
        ensure!(
            list.len() == dtypes.len(),
            "it has {} dtypes, but input {input} is {list}",
            dtypes.len()
        );
        Ok(list)
    };
    let (keys, parts) = (list(1)?, list(2)?);
    let wanted = keys.strings()?.iter().zip(parts.strings()?.iter()).zip(&dtypes);
    wanted.map(|((key, part), &dtype)| find(key, part, dtype)).collect()
}
