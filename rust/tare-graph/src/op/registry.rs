//! The ops that a program has, by name.

use std::fmt;

use hashbrown::HashMap;
use tare_core::{Result, bail, error};

use super::def::Body;
use super::{Arg, OpDef, signature};
use crate::{AttrValue, Kernel, Node, NodeOp, suggest};

/// An [`OpDef`] with its signature read.
pub struct Op {
    name: &'static str,
    def: &'static OpDef,
    inputs: Vec<Arg>,
    outputs: Vec<Arg>,
    defaults: Vec<(&'static str, AttrValue)>,
}

impl Op {
    fn new(def: &'static OpDef) -> Self {
        let (inputs, outputs) = signature::parse(def);
        let defaults = def.attrs.iter().filter_map(|attr| Some((attr.name, attr.default_value()?)));
        Self { name: def.name(), def, inputs, outputs, defaults: defaults.collect() }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn def(&self) -> &'static OpDef {
        self.def
    }

    pub fn inputs(&self) -> &[Arg] {
        &self.inputs
    }

    pub fn outputs(&self) -> &[Arg] {
        &self.outputs
    }

    pub fn default(&self, attr: &str) -> Option<&AttrValue> {
        self.defaults.iter().find(|(name, _)| *name == attr).map(|(_, value)| value)
    }

    /// Whether the op runs by itself. Those that don't, such as `While`, exist only in a plan.
    pub fn has_kernel(&self) -> bool {
        !matches!(self.def.body, Body::Planned)
    }

    /// The kernel for a node of this op that passed [`Node::check`].
    pub fn build(&self, node: &Node) -> Result<Box<dyn Kernel>> {
        match self.def.body {
            Body::Run(run) => Ok(Box::new(run)),
            Body::Build(build) => build(node),
            Body::Planned => bail!(Unimplemented, "{} runs only as part of a graph", self.name),
        }
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

#[derive(Debug)]
pub struct Registry {
    ops: Vec<Op>,
    positions: HashMap<&'static str, usize>,
}

impl Registry {
    /// Panics if two ops have one name.
    pub fn new(families: impl IntoIterator<Item = &'static [OpDef]>) -> Self {
        let mut ops: Vec<_> = families.into_iter().flatten().map(Op::new).collect();
        ops.sort_by_key(|op| op.name);
        if let Some(twins) = ops.windows(2).find(|pair| pair[0].name == pair[1].name) {
            panic!("op {} is declared twice", twins[0].name);
        }
        let positions = ops.iter().enumerate().map(|(position, op)| (op.name, position)).collect();
        Self { ops, positions }
    }

    /// All ops, sorted by name.
    pub fn ops(&self) -> &[Op] {
        &self.ops
    }

    /// Where the op stands in [`ops`](Self::ops).
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn find(&self, name: &str) -> Option<&Op> {
        self.position(name).map(|position| &self.ops[position])
    }

    /// The op of that name, or an error that suggests the nearest names.
    pub fn named(&self, name: &str) -> Result<&Op> {
        self.find(name).ok_or_else(|| {
            let nearest = suggest(name, self.ops.iter().map(Op::name));
            error!(NotFound, "Tare has no op '{name}'.{nearest}")
        })
    }

    /// What an imported node with that op name refers to.
    pub fn resolve(&'static self, name: &str) -> NodeOp {
        self.find(name).map_or_else(|| NodeOp::Unknown(name.into()), NodeOp::Known)
    }
}
