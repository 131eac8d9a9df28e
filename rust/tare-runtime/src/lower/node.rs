//! Lowers one node whose inputs are lowered already.

use std::sync::Arc;

use tare_core::{Code, DType, Error, Result, ensure, error};
use tare_graph::{Node, NodeId, NodeOp, StaticShape, Weight};

use super::frames::Role;
use super::{Lowered, Lowering, Scope};
use crate::confinement::{Confined, touches_files};
use crate::custom;
use crate::draft::{Action, Instruction, Value, ValueInfo};

/// A node, and the values that it reads and waits for.
pub struct Site<'n> {
    pub node: &'n Arc<Node>,
    pub inputs: Vec<Value>,
    /// Values that may be dead, and that came by control edges.
    pub guards: Vec<Value>,
}

impl Site<'_> {
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.inputs.iter().chain(&self.guards).copied()
    }

    pub fn instruction(&self, action: Action, outputs: Vec<Value>) -> Instruction {
        let instruction = Instruction::new(action, self.node, self.inputs.clone(), outputs);
        Instruction { guards: self.guards.clone(), ..instruction }
    }
}

impl Lowering<'_, '_> {
    pub(super) fn node(&mut self, scope: &Scope<'_>, id: NodeId) -> Result<Lowered> {
        let node = scope.node(id);
        if std::ptr::eq(scope.graph, self.library) {
            self.is_confined = node.is_imported;
        }
        let is_exit = matches!(scope.frames.role(id), Role::Exit(_));
        let (mut guards, mut is_dead) = (Vec::new(), false);
        for control in node.control.iter().filter_map(|control| scope.lowered.get(control)) {
            self.pin(control);
            // An exit's control inputs are inside the loop, and their values gone when it is over.
            if !is_exit {
                guards.extend(&control.guards);
                is_dead |= control.is_dead;
            }
        }
        let inputs = node.inputs.iter().map(|&port| scope.value(port));
        let inputs = inputs.collect::<Result<Vec<_>>>().map_err(|error| node.blame(error))?;
        match node.op_name() {
            "Merge" => return self.merge(node, &inputs).map_err(|error| node.blame(error)),
            "ControlTrigger" => return Ok(Lowered::default()),
            _ => {}
        }
        let Some(inputs) = inputs.into_iter().collect::<Option<_>>().filter(|_| !is_dead) else {
            return Ok(Lowered::dead());
        };
        let mut site = Site { node, inputs, guards: self.few_guards(node, guards) };
        match node.op {
            NodeOp::Argument(position) => {
                let argument = scope.arguments.get(position as usize);
                Ok(Lowered::of([*argument.ok_or_else(|| error!("{node} is not given"))?]))
            }
            NodeOp::Unknown(ref name) if self.library.has_function(name) => {
                self.call_by_name(&mut site)
            }
            NodeOp::Unknown(ref name) if custom::is_registered(name) => {
                self.custom(&mut site, scope.outputs_read.get(&id).copied().unwrap_or(0))
            }
            _ => match self.check(&mut site, scope.after_write.contains(&id)) {
                Ok(()) => self.operation(&site),
                Err(error) => self.fail(&site, error),
            },
        }
    }

    /// Stands one guard in for many, or each node in a chain of effects would have all before it.
    fn few_guards(&mut self, node: &Arc<Node>, guards: Vec<Value>) -> Vec<Value> {
        const MAX_GUARDS: usize = 8;
        let guards = self.may_be_dead(guards);
        if guards.len() <= MAX_GUARDS {
            return guards;
        }
        let inputs = vec![self.draft.new_int(0)];
        self.pass_on(&Site { node, inputs, guards }).guards
    }

    /// Checks the node, and reads the reference variables that it takes as values.
    fn check(&mut self, site: &mut Site<'_>, is_after_write: bool) -> Result<()> {
        site.node.check(site.inputs.iter().map(|&input| self.draft[input].dtype))?;
        for (index, wanted) in site.node.input_types()?.into_iter().enumerate() {
            let given = &self.draft[site.inputs[index]];
            let fits = !wanted.is_ref || given.is_ref || given.dtype.is_none();
            ensure!(fits, "input {index} must be a reference variable");
            if !wanted.is_ref {
                site.inputs[index] = self.as_value(site, site.inputs[index], is_after_write);
                site.inputs[index] = self.typed(site.node, site.inputs[index], wanted.dtype)?;
            }
        }
        self.draft.make_room(site.inputs.len() + site.node.output_types()?.len())
    }

    fn operation(&mut self, site: &Site<'_>) -> Result<Lowered> {
        let node = site.node;
        let lowered = match node.op_name() {
            "Identity"
            | "IdentityN"
            | "Snapshot"
            | "StopGradient"
            | "PreventGradient"
            | "NoOp"
            | "PlaceholderWithDefault"
            | "Enter"
            | "RefEnter"
            | "Exit"
            | "NextIteration"
            | "LoopCond" => Ok(self.pass_on(site)),
            "Const" => self.constant(site),
            "Placeholder" | "PlaceholderV2" => Err(unfed(node)),
            "Switch" | "RefSwitch" => Ok(self.switch(site)),
            // These have emitted instructions by the time they fail, so their errors can't wait.
            "PartitionedCall" | "StatefulPartitionedCall" => return self.call(site),
            "If" | "StatelessIf" | "Case" | "StatelessCase" => return self.choice(site),
            "While" | "StatelessWhile" => return self.while_loop(site),
            _ => self.kernel(site),
        };
        lowered.or_else(|error| self.fail(site, error))
    }

    fn kernel(&mut self, site: &Site<'_>) -> Result<Lowered> {
        let op = site.node.known_op()?;
        let (mut kernel, mut inputs) = (op.build(site.node)?, site.inputs.clone());
        if self.is_confined && touches_files(op.name()) {
            kernel = Box::new(Confined { op: op.name(), kernel, inputs: inputs.len() });
            let feeds = self.draft.feeds.iter().map(|feed| feed.value);
            inputs.extend(feeds.filter(|&feed| self.draft[feed].dtype == Some(DType::String)));
            self.draft.make_room(inputs.len())?;
        }
        let site = &Site { node: site.node, inputs, guards: site.guards.clone() };
        let action = Action::Kernel(kernel, op.def().effect);
        let may_be_dead = !self.may_be_dead(site.uses()).is_empty();
        let outputs = site.node.output_types()?.into_iter().map(|port| {
            let (dtype, is_ref) = (Some(port.dtype), port.is_ref);
            self.draft.new_value(ValueInfo { dtype, is_ref, may_be_dead, ..ValueInfo::default() })
        });
        let outputs = outputs.collect();
        Ok(self.step(site, action, outputs))
    }

    fn constant(&mut self, site: &Site<'_>) -> Result<Lowered> {
        site.node.known_op()?.build(site.node)?;
        let value = self.draft.new_constant(site.node.attr::<&Arc<Weight>>("value")?.clone());
        Ok(self.pass_on(&Site {
            node: site.node,
            inputs: vec![value],
            guards: site.guards.clone(),
        }))
    }

    /// Gives the inputs as the outputs. That takes a step only if a control edge may make them dead.
    pub(super) fn pass_on(&mut self, site: &Site<'_>) -> Lowered {
        let is_unguarded = site.guards.iter().all(|guard| site.inputs == [*guard]);
        if is_unguarded || site.inputs.is_empty() {
            let instructions = site.inputs.iter().filter_map(|input| self.definers.get(input));
            return Lowered {
                guards: self.may_be_dead(site.uses()),
                instructions: instructions.copied().collect(),
                ..Lowered::of(site.inputs.iter().copied())
            };
        }
        let outputs = site.inputs.iter().map(|&input| self.value_like(input, true)).collect();
        self.step(site, Action::Pass, outputs)
    }

    /// Puts off a node's error until it is known that the run needs the node. A lack of memory or
    /// time is not the node's fault, and must not stay in a plan.
    fn fail(&mut self, site: &Site<'_>, error: Error) -> Result<Lowered> {
        match error.code() {
            Code::ResourceExhausted => return Err(site.node.blame(error)),
            Code::Cancelled | Code::DeadlineExceeded => return Err(error),
            _ => {}
        }
        let may_be_dead = !self.may_be_dead(site.uses()).is_empty();
        let output = self.draft.new_value(ValueInfo { may_be_dead, ..ValueInfo::default() });
        Ok(Lowered { is_opaque: true, ..self.step(site, Action::Fail(error), vec![output]) })
    }

    pub(super) fn step(&mut self, site: &Site<'_>, action: Action, outputs: Vec<Value>) -> Lowered {
        let guards = match outputs.first() {
            Some(&first) => self.may_be_dead([first]),
            None => self.may_be_dead(site.uses()),
        };
        let lowered = Lowered::of(outputs.iter().copied());
        Lowered {
            guards,
            instructions: vec![self.emit(site.instruction(action, outputs))],
            ..lowered
        }
    }
}

fn unfed(node: &Node) -> Error {
    let dtype = node.attr::<DType>("dtype").map_or("", |dtype| dtype.name());
    let shape = node.attr::<StaticShape>("shape").unwrap_or_default();
    error!("you must feed a value for this placeholder, with dtype {dtype} and shape {shape}")
}
