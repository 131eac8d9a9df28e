//! One operation in a graph.

use std::fmt;
use std::sync::Arc;

use tare_core::{Error, Result, error};

use crate::{AttrValue, Attrs, FromAttr, Op, PortTypes};

/// A node's position in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn output(self, index: u32) -> Port {
        Port { node: self, index }
    }
}

/// One output of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Port {
    pub node: NodeId,
    pub index: u32,
}

#[derive(Clone, Debug)]
pub enum NodeOp {
    Known(&'static Op),
    /// An op that Tare lacks. The node is kept, and is an error only for a run that needs it.
    Unknown(Box<str>),
    /// Stands for the argument at this position, in a function's body. It has one output.
    Argument(u32),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub name: Arc<str>,
    pub op: NodeOp,
    pub inputs: Vec<Port>,
    /// Nodes that run before this one.
    pub control: Vec<NodeId>,
    pub attrs: Attrs,
    /// Kept to be written back. It has no effect on where the node runs.
    pub device: Box<str>,
    /// Whether it was read from a definition, and so may not reach every file as the program can.
    pub is_imported: bool,
}

impl Node {
    /// A node with no inputs yet.
    pub fn new(name: impl Into<Arc<str>>, op: NodeOp, attrs: Attrs) -> Self {
        let (inputs, control, device) = Default::default();
        Self { name: name.into(), op, inputs, control, attrs, device, is_imported: false }
    }

    pub fn op_name(&self) -> &str {
        match &self.op {
            NodeOp::Known(op) => op.name(),
            NodeOp::Unknown(name) => name,
            NodeOp::Argument(_) => "_Arg",
        }
    }

    pub fn known_op(&self) -> Result<&'static Op> {
        match self.op {
            NodeOp::Known(op) => Ok(op),
            _ => Err(error!(NotFound, "Tare has no op '{}'", self.op_name())),
        }
    }

    /// The value that the node sets, or else its op's default.
    pub fn attr_value(&self, name: &str) -> Option<&AttrValue> {
        self.attrs.get(name).or_else(|| match self.op {
            NodeOp::Known(op) => op.default(name),
            _ => None,
        })
    }

    /// An attribute as a Rust value: `node.attr::<bool>("keep_dims")?`.
    pub fn attr<'a, T: FromAttr<'a>>(&'a self, name: &str) -> Result<T> {
        let value = self.attr_value(name);
        value.and_then(T::from_attr).ok_or_else(|| bad_attr(name, value, T::WANTED))
    }

    /// The type of each input, with lists spelt out.
    pub fn input_types(&self) -> Result<PortTypes> {
        self.port_types(self.known_op()?.inputs())
    }

    /// The type of each output, with lists spelt out.
    pub fn output_types(&self) -> Result<PortTypes> {
        self.port_types(self.known_op()?.outputs())
    }

    /// Says in an error that it happened at this node.
    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        error.within(self)
    }

    pub(crate) fn held_bytes(&self) -> usize {
        // The node and its name each have reference counts, and the graph lists and indexes it.
        const BOOKKEEPING: usize = 96;
        let edges = size_of_val(&self.inputs[..]) + size_of_val(&self.control[..]);
        let text = self.name.len() + self.device.len();
        BOOKKEEPING + size_of::<Self>() + edges + text + self.attrs.heap_bytes()
    }
}

#[cold]
pub(crate) fn bad_attr(name: &str, value: Option<&AttrValue>, wanted: &str) -> Error {
    match value {
        None => error!("attribute '{name}' is missing"),
        Some(AttrValue::Foreign(_)) => {
            error!(Unimplemented, "attribute '{name}' has a type or a value that Tare lacks")
        }
        Some(other) => error!("attribute '{name}' must be {wanted}, not {other:?}"),
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.name {
            "" => write!(f, "op {}", self.op_name()),
            name => write!(f, "node '{name}' ({})", self.op_name()),
        }
    }
}
