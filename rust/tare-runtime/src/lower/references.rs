//! Reads of TensorFlow 1's reference variables.
//!
//! There, an `Identity` of a variable shares its memory, and Python reads every variable through
//! one. So a node that comes after a write sees the new value, even if the `Identity` came before.
//! Here values never change, and such a node reads the variable again.

use std::sync::Arc;

use tare_graph::{Node, NodeId};

use super::node::Site;
use super::{Lowering, Scope};
use crate::draft::{Action, Value, ValueInfo};

impl Scope<'_> {
    /// Notes whether the node writes a reference variable, or needs a node that does.
    pub(super) fn note_writes(&mut self, id: NodeId) {
        let op = self.node(id).known_op();
        let writes = op.is_ok_and(|op| op.has_kernel() && op.inputs().iter().any(|arg| arg.is_ref));
        let follows = || self.sources(id).any(|source| self.after_write.contains(&source));
        if writes || !self.after_write.is_empty() && follows() {
            self.after_write.insert(id);
        }
    }
}

impl Lowering<'_, '_> {
    /// What a node gets for an input that it takes as a value.
    pub(super) fn as_value(
        &mut self,
        site: &Site<'_>,
        input: Value,
        is_after_write: bool,
    ) -> Value {
        let op = site.node.op_name();
        let viewed = self.views.get(&input).filter(|_| is_after_write || op == "Snapshot");
        let source = viewed.copied().unwrap_or(input);
        let value = self.read(site.node, source, &site.guards);
        if op == "Identity" && value != source && !self.draft[value].may_be_dead {
            self.views.insert(value, source);
        }
        value
    }

    /// The value of a reference variable at this point. Any other value is its own.
    pub(super) fn read(&mut self, node: &Arc<Node>, value: Value, guards: &[Value]) -> Value {
        let ValueInfo { dtype, is_ref, may_be_dead, .. } = self.draft[value];
        if !is_ref {
            return value;
        }
        let may_be_dead = may_be_dead || !guards.is_empty();
        let read = self.draft.new_value(ValueInfo { dtype, may_be_dead, ..ValueInfo::default() });
        let site = Site { node, inputs: vec![value], guards: guards.to_vec() };
        self.emit(site.instruction(Action::ReadRef, vec![read]));
        read
    }
}
