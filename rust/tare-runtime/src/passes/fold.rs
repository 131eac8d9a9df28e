//! Runs, while planning, the kernels whose results are the same in every run.

use std::sync::Arc;

use tare_core::{Code, DType, Kind, Result, Tensor};
use tare_cpu::Threads;
use tare_graph::{Effect, Kernel, Run, Weight, evaluate};

use crate::draft::{Action, Draft, Instruction};

/// A folded result is kept beside what it came from, so only small ones are worth it.
pub const MAX_INPUT_ELEMENTS: usize = 16 << 10;
const MAX_BYTES: usize = 256 << 10;

/// Looks up the session's variables and tables, so that runs needn't.
pub fn bind_handles(draft: &mut Draft<'_>) -> Result<()> {
    fold_all(draft, Effect::Handle)
}

pub fn fold(draft: &mut Draft<'_>) -> Result<()> {
    fold_all(draft, Effect::Pure)
}

fn fold_all(draft: &mut Draft<'_>, effect: Effect) -> Result<()> {
    draft.rewrite(|draft, instruction| {
        draft.cancel.check()?;
        let Some(call) = foldable(draft, instruction, effect) else { return Ok(true) };
        let results = match results(draft, call, instruction.outputs.len()) {
            Ok(results) => results,
            // Saving, restoring and freezing all rest on knowing which resources a plan reaches.
            Err(error) if effect == Effect::Handle && error.code() == Code::ResourceExhausted => {
                return Err(instruction.node.blame(error));
            }
            // It is left for the run to report.
            Err(_) => return Ok(true),
        };
        let purse = draft.purse();
        for (&output, result) in instruction.outputs.iter().zip(results) {
            draft[output].constant = Some(Weight::new(result, &purse));
        }
        Ok(false)
    })
}

/// A kernel that can run now, and its inputs.
type Foldable<'d> = (&'d dyn Kernel, Vec<&'d Arc<Weight>>);

fn foldable<'d>(
    draft: &'d Draft<'_>,
    instruction: &'d Instruction,
    wanted: Effect,
) -> Option<Foldable<'d>> {
    let Action::Kernel(kernel, effect) = &instruction.action else { return None };
    // A shared list would be copied by each run that changes it.
    let gives_list =
        instruction.outputs.iter().any(|&out| draft[out].dtype == Some(DType::Variant));
    if *effect != wanted || !instruction.guards.is_empty() || gives_list {
        return None;
    }
    let small = |&input| draft[input].constant.as_ref().filter(|w| w.size() <= MAX_INPUT_ELEMENTS);
    Some((&**kernel, instruction.inputs.iter().map(small).collect::<Option<_>>()?))
}

fn results(draft: &Draft<'_>, (kernel, inputs): Foldable<'_>, count: usize) -> Result<Vec<Tensor>> {
    let account = draft.account().run();
    account.set_limit(Some(MAX_BYTES));
    let purse = &account.purse(Kind::Activations);
    let inputs: Vec<_> = inputs.iter().map(|weight| weight.read(purse)).collect::<Result<_>>()?;
    let (resources, cancel) = (draft.resources, draft.cancel);
    let run = Run { purse, resources, cancel, threads: Threads::unstoppable() };
    let results = evaluate(kernel, &inputs, count, &run);
    account.settle();
    results?.iter().map(|result| result.copy(&draft.purse())).collect()
}
