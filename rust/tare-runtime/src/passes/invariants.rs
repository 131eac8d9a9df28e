//! Reads a value directly where a loop or a choice only hands it on. TensorFlow 2 passes every weight
//! round its loops that way, and only a weight seen as a constant can be packed.

use tare_core::Result;

use crate::draft::{Action, Construct, Draft, Value};

pub fn forward(draft: &mut Draft<'_>) -> Result<()> {
    let mut constructs = draft.constructs();
    constructs.sort_by_key(|construct| construct.end);
    for construct in &constructs {
        let start = &draft.instructions[construct.start];
        // The results of a construct that may be skipped have to be dead when it is.
        let always_runs = start.guards.is_empty();
        let same = match start.action {
            Action::LoopStart => unchanged_by_loop(draft, construct, always_runs),
            _ if always_runs => same_in_all_arms(draft, construct),
            _ => Vec::new(),
        };
        // A run that reads a result still waits for the construct, which may fail or never end.
        let is_loop = matches!(start.action, Action::LoopStart);
        let is_result = |value| !is_loop || !start.outputs.contains(value);
        let is_awaited = same.iter().any(|(old, _)| is_result(old));
        draft.instructions[construct.start].is_pinned |= is_awaited;
        same.into_iter().for_each(|(old, new)| draft.replace(old, new));
    }
    draft.rewrite(|_, _| Ok(true))
}

fn unchanged_by_loop(draft: &Draft<'_>, at: &Construct, always_runs: bool) -> Vec<(Value, Value)> {
    let [start, test, end] =
        [at.start, at.middle[0], at.middle[1]].map(|at| &draft.instructions[at]);
    let variables = start.outputs.iter().zip(&start.inputs).zip(&end.inputs);
    let unchanged = variables.filter(|&((&carried, _), &next)| draft.current(next) == carried);
    let initial: hashbrown::HashMap<_, _> = unchanged.map(|((&old, &new), _)| (old, new)).collect();
    let results = test.outputs.iter().zip(&test.inputs[1..]).filter(|_| always_runs);
    let results =
        results.filter_map(|(&old, &left)| Some((old, *initial.get(&draft.current(left))?)));
    results.chain(initial.iter().map(|(&old, &new)| (old, new))).collect()
}

fn same_in_all_arms(draft: &Draft<'_>, at: &Construct) -> Vec<(Value, Value)> {
    let ends: Vec<_> = at.arm_ends().map(|end| &draft.instructions[end]).collect();
    let [first, _, ..] = ends[..] else { return Vec::new() };
    let given = |arm: usize, index: usize| draft.current(ends[arm].inputs[index]);
    let is_same = |&index: &usize| (1..ends.len()).all(|arm| given(arm, index) == given(0, index));
    (0..first.outputs.len()).filter(is_same).map(|at| (first.outputs[at], given(0, at))).collect()
}
