//! Reports the nodes that can't run, now that it is known which the run needs.

use std::collections::BTreeMap;

use tare_core::{Error, Result, error};
use tare_graph::{Node, NodeOp};

use crate::draft::{Action, Draft, Instruction};

/// Fails if every run would reach a faulty node. One on a branch is left for a run that takes it.
pub fn check(draft: &mut Draft<'_>) -> Result<()> {
    if let Some(all_lacking) = lacking_ops(draft) {
        for instruction in draft.instructions.iter_mut().filter(|at| is_lacking(at)) {
            instruction.action = Action::Fail(all_lacking.clone());
        }
    }
    let (mut choices, mut first) = (0, None);
    for instruction in &draft.instructions {
        let always_runs = choices == 0 && instruction.uses().all(|used| !draft[used].may_be_dead);
        match &instruction.action {
            Action::Choose(_) => choices += 1,
            Action::Join => choices -= 1,
            Action::Fail(error) if always_runs && is_lacking(instruction) => {
                return Err(error.clone());
            }
            Action::Fail(error) if always_runs && first.is_none() => {
                first = Some(instruction.node.blame(error.clone()));
            }
            _ => {}
        }
    }
    first.map_or(Ok(()), Err)
}

fn is_lacking(instruction: &Instruction) -> bool {
    matches!((&instruction.action, &instruction.node.op), (Action::Fail(_), NodeOp::Unknown(_)))
}

/// One error that lists every op of the draft that Tare lacks.
fn lacking_ops(draft: &Draft<'_>) -> Option<Error> {
    let mut examples = BTreeMap::new();
    for Instruction { node, .. } in draft.instructions.iter().filter(|at| is_lacking(at)) {
        examples.entry(node.op_name()).or_insert(&node.name);
    }
    let ops: Vec<_> = examples.iter().map(|(op, node)| format!("{op} (node '{node}')")).collect();
    (!ops.is_empty())
        .then(|| error!(NotFound, "the run needs ops that Tare lacks: {}", ops.join(", ")))
}

pub fn not_taken(node: &Node) -> Error {
    error!("{node} has no value, because it is on a branch that was not taken")
}
