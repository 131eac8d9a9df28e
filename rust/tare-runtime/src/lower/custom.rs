//! Lowers the nodes of custom ops, which declare neither how many outputs they have nor their types.

use hashbrown::HashMap;
use tare_core::{DType, Result, ensure};
use tare_graph::{Effect, Node, NodeId, NodeOp, Port, kernel};

use super::node::Site;
use super::{Lowered, Lowering, Scope};
use crate::custom::CustomStep;
use crate::draft::{Action, Value, ValueInfo};

/// For each node whose op Tare lacks, how many outputs it must give to those that read it.
pub fn outputs_read(
    scope: &Scope<'_>,
    reached: &[NodeId],
    wanted: &[Port],
) -> HashMap<NodeId, usize> {
    let read = reached.iter().flat_map(|&id| &scope.node(id).inputs).chain(wanted);
    let mut counts = HashMap::new();
    for port in read.filter(|port| matches!(scope.node(port.node).op, NodeOp::Unknown(_))) {
        let count = counts.entry(port.node).or_insert(0);
        *count = (port.index as usize + 1).max(*count);
    }
    counts
}

impl Lowering<'_, '_> {
    pub(super) fn custom(&mut self, site: &mut Site<'_>, outputs: usize) -> Result<Lowered> {
        self.has_untyped_source = true;
        self.draft.make_room(site.inputs.len() + outputs)?;
        for input in &mut site.inputs {
            *input = self.read(site.node, *input, &site.guards);
        }
        let may_be_dead = !self.may_be_dead(site.uses()).is_empty();
        let output = |_| self.draft.new_value(ValueInfo { may_be_dead, ..ValueInfo::default() });
        let outputs = (0..outputs).map(output).collect();
        let step = Box::new(CustomStep(site.node.clone()));
        Ok(self.step(site, Action::Kernel(step, Effect::Stateful), outputs))
    }

    /// A value that a node needs to have that type, checked during the run if it may have any.
    pub(super) fn typed(&mut self, node: &Node, value: Value, dtype: DType) -> Result<Value> {
        let ValueInfo { dtype: None, may_be_dead, .. } = self.draft[value] else {
            return Ok(value);
        };
        if !self.has_untyped_source {
            return Ok(value);
        }
        let check = kernel(move |ctx| {
            let given = ctx.take_input(0);
            let fits = given.dtype() == dtype;
            ensure!(fits, "it needs {dtype}, but a custom op or a feed gave {given}");
            ctx.output(given)
        })?;
        let info = ValueInfo { dtype: Some(dtype), may_be_dead, ..ValueInfo::default() };
        let checked = self.draft.new_value(info);
        // The passes know a step by its node, and this step is none of the ops that they know.
        let mut node = node.clone();
        node.op = NodeOp::Unknown(node.op_name().to_lowercase().into());
        let site = Site { node: &node.into(), inputs: vec![value], guards: Vec::new() };
        self.emit(site.instruction(Action::Kernel(check, Effect::Pure), vec![checked]));
        Ok(checked)
    }
}
