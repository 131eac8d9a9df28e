//! Finds TensorFlow 1's loops. Each is a frame: values come in through `Enter`, go round through
//! `Merge`, `Switch` and `NextIteration`, and leave through `Exit`.

use std::ops::Index;

use hashbrown::HashMap;
use tare_core::{Result, bail, ensure, error};
use tare_graph::{NodeId, Port};

use super::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameId(usize);

#[derive(Clone, Default)]
pub struct Frame {
    parent: Option<FrameId>,
    pub enters: Vec<NodeId>,
    pub variables: Vec<LoopVariable>,
    pub condition: Option<NodeId>,
    pub switches: Vec<NodeId>,
    /// Nodes of the frame that only an `Exit`'s control edge asks for.
    pub effects: Vec<NodeId>,
}

#[derive(Clone, Copy)]
pub struct LoopVariable {
    pub merge: NodeId,
    pub initial: Port,
    pub next: Port,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    Enter(FrameId),
    LoopMerge,
    LoopSwitch,
    Exit(FrameId),
}

#[derive(Default)]
pub struct Frames {
    frames: Vec<Frame>,
    /// The frame that schedules a node, and its role. `Enter` and `Exit` are the outer frame's.
    /// Plain nodes outside all loops aren't listed.
    places: HashMap<NodeId, (Option<FrameId>, Role)>,
}

impl Frames {
    /// `reached` has each node after its inputs, apart from back edges.
    pub(super) fn find(scope: &Scope<'_>, reached: &[NodeId], roots: &[NodeId]) -> Result<Self> {
        let (mut frames, mut named) = (Self::default(), HashMap::new());
        for &id in reached {
            frames.place(scope, id, &mut named).map_err(|error| scope.node(id).blame(error))?;
        }
        for variable in frames.frames.iter().flat_map(|frame| &frame.variables) {
            let is_closed = frames.home(variable.next.node) == frames.home(variable.merge);
            ensure!(
                is_closed,
                "{} gets its next value from another loop",
                scope.node(variable.merge)
            );
        }
        for &id in roots.iter().chain(scope.fed.keys().map(|port| &port.node)) {
            let node = scope.node(id);
            ensure!(
                frames.outputs_in(id).is_none(),
                "{node} is in a loop; it can't be fed or fetched"
            );
        }
        Ok(frames)
    }

    pub fn home(&self, id: NodeId) -> Option<FrameId> {
        self.places.get(&id)?.0
    }

    pub fn role(&self, id: NodeId) -> Role {
        self.places.get(&id).map_or(Role::Plain, |place| place.1)
    }

    /// The frame in which a node's outputs are read.
    fn outputs_in(&self, id: NodeId) -> Option<FrameId> {
        if let Role::Enter(inner) = self.role(id) { Some(inner) } else { self.home(id) }
    }

    fn place<'s>(
        &mut self,
        scope: &Scope<'s>,
        id: NodeId,
        named: &mut HashMap<(Option<FrameId>, &'s [u8]), FrameId>,
    ) -> Result<()> {
        let node = scope.node(id);
        let frame = self.frame_of_inputs(scope, id)?;
        let is_next = |source| scope.node(source).op_name() == "NextIteration";
        let may_close_loop = node.op_name() == "Merge" && frame.is_some();
        ensure!(
            may_close_loop || !scope.sources(id).any(is_next),
            "only a loop's Merge may read a NextIteration"
        );
        let role = match (node.op_name(), frame) {
            ("Enter" | "RefEnter", _) => {
                let inner = *named.entry((frame, node.attr("frame_name")?)).or_insert_with(|| {
                    self.frames.push(Frame { parent: frame, ..Frame::default() });
                    FrameId(self.frames.len() - 1)
                });
                self.frames[inner.0].enters.push(id);
                Role::Enter(inner)
            }
            ("Exit" | "NextIteration", None) => bail!("it is outside any loop"),
            (_, None) => return Ok(()),
            (_, Some(frame)) => self.role_in_loop(scope, id, frame)?,
        };
        let home = if let Role::Exit(inner) = role { self[inner].parent } else { frame };
        self.places.insert(id, (home, role));
        Ok(())
    }

    fn frame_of_inputs(&self, scope: &Scope<'_>, id: NodeId) -> Result<Option<FrameId>> {
        if self.frames.is_empty() {
            return Ok(None);
        }
        let forward = scope.sources(id).filter(|&id| scope.node(id).op_name() != "NextIteration");
        let mut frames = forward.map(|source| self.outputs_in(source));
        let frame = frames.next().flatten();
        ensure!(frames.all(|other| other == frame), "its inputs come from different loops");
        Ok(frame)
    }

    fn role_in_loop(&mut self, scope: &Scope<'_>, id: NodeId, frame: FrameId) -> Result<Role> {
        let node = scope.node(id);
        let leaves = |port: &Port| port.index == 0 && self.role(port.node) == Role::LoopSwitch;
        let leaving = node.inputs.iter().any(leaves);
        ensure!(
            leaving == (node.op_name() == "Exit"),
            Unimplemented,
            "a value must leave a loop by an Exit directly after a Switch on the loop's LoopCond"
        );
        let is_next = |port: &Port| scope.node(port.node).op_name() == "NextIteration";
        let own = &mut self.frames[frame.0];
        Ok(match (node.op_name(), &node.inputs[..]) {
            ("Exit", _) => {
                own.effects.extend(&node.control);
                Role::Exit(frame)
            }
            ("LoopCond", _) => {
                ensure!(own.condition.replace(id).is_none(), "its loop has another LoopCond");
                Role::Plain
            }
            ("Switch" | "RefSwitch", [_, pred]) if own.condition == Some(pred.node) => {
                own.switches.push(id);
                Role::LoopSwitch
            }
            ("Merge", &[initial, next] | &[next, initial])
                if is_next(&next) && !is_next(&initial) =>
            {
                own.variables.push(LoopVariable { merge: id, initial, next });
                Role::LoopMerge
            }
            (_, inputs) if inputs.iter().any(is_next) => {
                return Err(error!("only a Merge with one Enter may read a NextIteration"));
            }
            _ => Role::Plain,
        })
    }
}

impl Index<FrameId> for Frames {
    type Output = Frame;

    fn index(&self, id: FrameId) -> &Frame {
        &self.frames[id.0]
    }
}
