//! Reports the nodes that can't run, now that it is known which the run needs.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use tare_core::{Error, Result, error};
use tare_graph::{Node, NodeOp};

use crate::draft::{Action, Draft, Instruction};

/// Fails if every run would reach a faulty node. One on a branch is left for a run that takes it.
pub fn check(draft: &mut Draft<'_>) -> Result<()> {
    let all_lacking = needs_lacking_ops("the run", &lacking_ops(draft));
    if certain_faults(draft).any(|(instruction, _)| is_lacking(instruction)) {
        return Err(all_lacking);
    }
    for instruction in draft.instructions.iter_mut().filter(|at| is_lacking(at)) {
        instruction.action = Action::Fail(all_lacking.clone());
    }
    let first = certain_faults(draft).next();
    first.map_or(Ok(()), |(instruction, error)| Err(instruction.node.blame(error.clone())))
}

/// The faulty instructions that are on no branch.
pub fn certain_faults<'d>(
    draft: &'d Draft<'_>,
) -> impl Iterator<Item = (&'d Instruction, &'d Error)> {
    let mut choices = 0;
    draft.instructions.iter().filter_map(move |instruction| {
        match &instruction.action {
            Action::Choose(_) => choices += 1,
            Action::Join => choices -= 1,
            Action::Fail(error) if choices == 0 => {
                let is_certain = instruction.uses().all(|used| !draft[used].may_be_dead);
                return is_certain.then_some((instruction, error));
            }
            _ => {}
        }
        None
    })
}

pub fn is_lacking(instruction: &Instruction) -> bool {
    matches!((&instruction.action, &instruction.node.op), (Action::Fail(_), NodeOp::Unknown(_)))
}

/// The draft's ops that Tare lacks, with the name of a node of each.
pub fn lacking_ops<'d>(draft: &'d Draft<'_>) -> BTreeMap<&'d str, &'d Arc<str>> {
    let lacking = draft.instructions.iter().rev().filter(|at| is_lacking(at));
    lacking.map(|Instruction { node, .. }| (node.op_name(), &node.name)).collect()
}

/// The error for something that needs these ops, each given with a node.
pub fn needs_lacking_ops(who: &str, ops: &BTreeMap<impl Display, impl Display>) -> Error {
    let ops: Vec<_> = ops.iter().map(|(op, node)| format!("{op} (node '{node}')")).collect();
    error!(NotFound, "{who} needs ops that Tare lacks: {}", ops.join(", "))
}

pub fn not_taken(node: &Node) -> Error {
    error!("{node} has no value, because it is on a branch that was not taken")
}
