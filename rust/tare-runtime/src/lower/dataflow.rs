//! Lowers TensorFlow 1's control flow. A branch whose predicate is a constant leaves no trace.

use std::sync::Arc;

use tare_core::{Bool, DType, Result, error};
use tare_graph::{Node, NodeId, Port};

use super::frames::{Frame, FrameId};
use super::node::Site;
use super::schedule::Schedule;
use super::{Lowered, Lowering, Scope};
use crate::draft::{Action, Instruction, Value, ValueInfo};

impl Lowering<'_, '_> {
    pub(super) fn switch(&mut self, site: &Site<'_>) -> Lowered {
        let (data, pred) = (site.inputs[0], site.inputs[1]);
        let known = self.draft.scalar(pred).filter(|pred| pred.rank() == 0);
        if let Some(taken) = known.and_then(|pred| pred.value::<Bool>().ok()) {
            let data = Site { node: site.node, inputs: vec![data], guards: site.guards.clone() };
            let mut lowered = self.pass_on(&data);
            lowered.outputs.insert(usize::from(!taken.get()), None);
            return lowered;
        }
        let outputs = vec![self.value_like(data, true), self.value_like(data, true)];
        Lowered {
            guards: self.may_be_dead(site.uses()),
            instructions: vec![self.emit(site.instruction(Action::Switch, outputs.clone()))],
            ..Lowered::of(outputs)
        }
    }

    pub(super) fn merge(&mut self, node: &Arc<Node>, inputs: &[Option<Value>]) -> Result<Lowered> {
        node.check(inputs.iter().map(|input| self.draft[(*input)?].dtype))?;
        let live = inputs.iter().zip(0..).filter_map(|(input, at)| Some((at, (*input)?)));
        let (positions, inputs): (Vec<i32>, Vec<_>) =
            live.map(|(at, input)| (at, self.read(node, input, &[]))).unzip();
        let dtype: DType = node.attr("T")?;
        let inputs = inputs.into_iter().map(|input| self.typed(node, input, dtype));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let may_be_dead = inputs.iter().all(|&input| self.draft[input].may_be_dead);
        match (&inputs[..], &positions[..]) {
            ([], _) => Ok(Lowered::dead()),
            (&[only], &[position]) if !may_be_dead => {
                let inputs = vec![only, self.draft.new_int(position)];
                Ok(self.pass_on(&Site { node, inputs, guards: Vec::new() }))
            }
            (&[first, ..], _) => {
                let position =
                    ValueInfo { dtype: Some(DType::I32), may_be_dead, ..Default::default() };
                let outputs =
                    vec![self.value_like(first, may_be_dead), self.draft.new_value(position)];
                let merge =
                    Instruction::new(Action::Merge(positions), node, inputs, outputs.clone());
                Ok(Lowered {
                    guards: self.may_be_dead([outputs[0]]),
                    instructions: vec![self.emit(merge)],
                    ..Lowered::of(outputs)
                })
            }
        }
    }

    /// Lowers a loop frame, whose `Enter` nodes are lowered already.
    pub(super) fn frame(&mut self, scope: &mut Scope<'_>, id: FrameId) -> Result<()> {
        let frame = scope.frames[id].clone();
        let unending = || error!("{} enters a loop with no LoopCond", scope.node(frame.enters[0]));
        let condition = frame.condition.ok_or_else(unending)?;
        let node = scope.node(condition);
        let enters = frame.enters.iter().filter_map(|enter| scope.lowered.get(enter));
        if enters.clone().any(|enter| enter.is_dead) {
            scope.lowered.extend(frame.switches.iter().map(|&switch| (switch, Lowered::dead())));
            return Ok(());
        }
        let guards = self.may_be_dead(enters.flat_map(|enter| enter.guards.iter().copied()));
        let schedule = Schedule::of(scope, Some(id), &roots(&frame, condition));

        let inputs = values(scope, frame.variables.iter().map(|variable| variable.initial))?;
        let site = Site { node, inputs, guards };
        let open = self.start_loop(&site);
        for (variable, &carried) in frame.variables.iter().zip(&open.carried) {
            scope.note_writes(variable.merge);
            scope.lowered.insert(variable.merge, Lowered::of([carried]));
        }
        self.units(scope, &schedule.head)?;

        let switches = frame.switches.iter().map(|&switch| scope.node(switch));
        let leaving = values(scope, switches.clone().map(|switch| switch.inputs[0]))?;
        let leaving: Vec<_> = switches
            .zip(leaving)
            .map(|(switch, data)| match switch.op_name() {
                "Switch" => self.read(switch, data, &[]),
                _ => data,
            })
            .collect();
        let results = self.test_loop(&site, values(scope, [condition.output(0)])?[0], &leaving);
        for ((&switch, &result), &data) in frame.switches.iter().zip(&results).zip(&leaving) {
            let lowered = Lowered { instructions: vec![open.start], ..Lowered::of([result, data]) };
            scope.note_writes(switch);
            scope.lowered.insert(switch, lowered);
        }
        self.units(scope, &schedule.body)?;

        let mut next = frame.variables.iter().map(|variable| variable.next.node);
        if next.any(|next| scope.after_write.contains(&next)) {
            scope.after_write.extend(&frame.switches);
        }
        let structure = frame.switches.iter().chain(frame.variables.iter().map(|v| &v.merge));
        let controls = structure.flat_map(|&id| &scope.node(id).control);
        controls.filter_map(|id| scope.lowered.get(id)).for_each(|control| self.pin(control));
        let next = values(scope, frame.variables.iter().map(|variable| variable.next))?;
        self.end_loop(&site, open, next)
    }
}

fn roots(frame: &Frame, condition: NodeId) -> Vec<NodeId> {
    let next = frame.variables.iter().map(|variable| variable.next.node);
    [condition]
        .into_iter()
        .chain(next)
        .chain(frame.switches.clone())
        .chain(frame.effects.clone())
        .collect()
}

/// The values that a loop can't do without.
fn values(scope: &Scope<'_>, ports: impl IntoIterator<Item = Port>) -> Result<Vec<Value>> {
    let value = |port: Port| {
        let dead = || {
            error!("{} is on a branch never taken, but its loop needs it", scope.node(port.node))
        };
        scope.value(port)?.ok_or_else(dead)
    };
    ports.into_iter().map(value).collect()
}
