//! Drops what no fetch and no pinned instruction needs, down to single loop variables.

use tare_core::Result;

use crate::draft::{Action, Draft, Instruction, Value};

pub fn prune(draft: &mut Draft<'_>) -> Result<()> {
    let needed = Needed::find(draft);
    let mut instructions = needed.instructions.into_iter();
    draft.rewrite(|_, instruction| {
        if let Some(first) = first_handed_on(instruction) {
            let is_needed = |output: &Value| needed.values[output.index()];
            let handed_on = instruction.inputs.split_off(first);
            let kept =
                handed_on.into_iter().zip(&instruction.outputs).filter(|(_, to)| is_needed(to));
            instruction.inputs.extend(kept.map(|(input, _)| input));
            instruction.outputs.retain(is_needed);
        }
        Ok(instructions.next() == Some(true))
    })
}

/// For a bracket, the input from which on each is merely handed to one output.
fn first_handed_on(instruction: &Instruction) -> Option<usize> {
    match instruction.action {
        Action::LoopStart | Action::LoopEnd | Action::ArmEnd => Some(0),
        Action::LoopTest => Some(1),
        _ => None,
    }
}

struct Needed {
    values: Vec<bool>,
    instructions: Vec<bool>,
}

#[derive(Clone, Copy)]
enum Item {
    Value(Value),
    Instruction(usize),
}

impl Needed {
    fn find(draft: &Draft<'_>) -> Self {
        let (of_values, of_instructions) = needs(draft);
        let mut needed = Self {
            values: vec![false; draft.value_count()],
            instructions: vec![false; draft.instructions.len()],
        };
        let pinned = (0..draft.instructions.len()).filter(|&at| draft.instructions[at].is_pinned);
        let fetched = draft.fetches.iter().map(|fetch| Item::Value(fetch.value));
        let mut pending: Vec<_> = pinned.map(Item::Instruction).chain(fetched).collect();
        while let Some(item) = pending.pop() {
            let (is_needed, needs) = match item {
                Item::Value(value) => {
                    (&mut needed.values[value.index()], &of_values[value.index()])
                }
                Item::Instruction(at) => (&mut needed.instructions[at], &of_instructions[at]),
            };
            if !std::mem::replace(is_needed, true) {
                pending.extend(needs);
            }
        }
        needed
    }
}

/// What each value needs, and what each instruction does.
fn needs(draft: &Draft<'_>) -> (Vec<Vec<Item>>, Vec<Vec<Item>>) {
    let mut of_values = vec![Vec::new(); draft.value_count()];
    let mut of_instructions = vec![Vec::new(); draft.instructions.len()];
    let mut open = Vec::new();
    for (at, instruction) in draft.instructions.iter().enumerate() {
        let first = first_handed_on(instruction).unwrap_or(instruction.inputs.len());
        let (read, handed_on) = instruction.inputs.split_at(first);
        for (index, output) in instruction.outputs.iter().enumerate() {
            let input = handed_on.get(index).copied().map(Item::Value);
            of_values[output.index()].extend(input.into_iter().chain([Item::Instruction(at)]));
        }
        let read = read.iter().chain(&instruction.guards).copied().map(Item::Value);
        of_instructions[at].extend(read.chain(open.last().copied().map(Item::Instruction)));
        match instruction.action {
            Action::LoopStart | Action::Choose(_) => open.push(at),
            Action::LoopExit | Action::Join => drop(open.pop()),
            _ => {}
        }
    }
    for construct in draft.constructs() {
        let brackets = construct.middle.iter().chain([&construct.end]);
        of_instructions[construct.start].extend(brackets.copied().map(Item::Instruction));
    }
    (of_values, of_instructions)
}
