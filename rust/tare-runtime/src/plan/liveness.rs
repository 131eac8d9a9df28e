//! Finds each value's last use, on every path, so that it is freed or reused there.

use hashbrown::{HashMap, HashSet};

use crate::draft::{Action, Construct, Draft, Instruction, Value};

type Live = HashSet<Value>;

pub struct Liveness {
    /// For each instruction, the values that nothing reads after it.
    pub dying: Vec<Vec<Value>>,
    /// For each instruction, whether anything reads each output.
    pub is_read: Vec<Vec<bool>>,
    /// The feeds that are read.
    pub at_start: Live,
}

/// A loop or a choice that the backward walk is inside of.
struct Open {
    /// Its last bracket, and what is live after that.
    end: usize,
    after: Live,
    /// Each arm's first bracket, and what is live there.
    arms: Vec<(usize, Live)>,
}

impl Liveness {
    /// Walks backwards. Constants have no slots, and are never live.
    pub fn of(draft: &Draft<'_>, constructs: &[Construct]) -> Self {
        let count = draft.instructions.len();
        let in_slot = |value: &Value| draft[*value].constant.is_none();
        let mut live: Live =
            draft.fetches.iter().map(|fetch| fetch.value).filter(in_slot).collect();
        let (mut dying, mut is_read) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let by_end: HashMap<_, _> = constructs.iter().map(|found| (found.end, found)).collect();
        let mut open: Vec<Open> = Vec::new();
        for (at, instruction) in draft.instructions.iter().enumerate().rev() {
            let outputs = &instruction.outputs;
            match (&instruction.action, open.last_mut()) {
                (Action::LoopExit | Action::Join, _) => {
                    open.push(Open { end: at, after: live.clone(), arms: Vec::new() });
                }
                (Action::LoopEnd, Some(inner)) => {
                    let whole = by_end[&inner.end];
                    draft.instructions[whole.middle[0]]
                        .outputs
                        .iter()
                        .for_each(|v| _ = live.remove(v));
                    // What the loop reads from outside, it reads again in its next iteration.
                    live.extend(captured(&draft.instructions, whole).filter(in_slot));
                    live.extend(outputs);
                }
                (Action::LoopTest, Some(inner)) => {
                    dying[inner.end] = live.difference(&inner.after).copied().collect();
                    live.extend(outputs.iter().filter(|result| inner.after.contains(*result)));
                }
                (Action::ArmEnd, Some(inner)) => live.clone_from(&inner.after),
                (Action::ArmStart, Some(inner)) => inner.arms.push((at, std::mem::take(&mut live))),
                (Action::Choose(_), Some(inner)) => {
                    live = inner.arms.iter().flat_map(|(_, arm)| arm).copied().collect();
                    for (bracket, onward) in inner.arms.iter().map(|(at, arm)| (*at, arm)) {
                        dying[bracket] = live.difference(onward).copied().collect();
                    }
                    dying[inner.end] = live.difference(&inner.after).copied().collect();
                }
                _ => {}
            }
            if matches!(instruction.action, Action::LoopStart | Action::Choose(_)) {
                open.pop();
            }
            is_read[at] = outputs.iter().map(|output| live.remove(output)).collect();
            dying[at].extend(instruction.uses().filter(|used| in_slot(used) && live.insert(*used)));
        }
        Self { dying, is_read, at_start: live }
    }
}

/// The values that a loop reads but doesn't define.
fn captured(instructions: &[Instruction], whole: &Construct) -> impl Iterator<Item = Value> {
    let inside = &instructions[whole.start..whole.end];
    let defined: Live =
        inside.iter().flat_map(|instruction| &instruction.outputs).copied().collect();
    inside[1..].iter().flat_map(Instruction::uses).filter(move |used| !defined.contains(used))
}
