//! A graph with arguments and results, which nodes call by name.

use tare_core::DType;

use crate::{Attrs, Graph, NodeId, Port};

/// The name and type of an argument or a result. The type is absent if Tare lacks it.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub dtype: Option<DType>,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// Its [`Argument`](crate::NodeOp::Argument) nodes stand for the arguments. The functions that
    /// it calls are in the library of the outermost graph, not in its own.
    pub body: Graph,
    pub arguments: Vec<Parameter>,
    pub results: Vec<(Parameter, Port)>,
    /// Nodes that run on each call even if no result needs them, with their names in the signature.
    pub effects: Vec<(String, NodeId)>,
    pub is_stateful: bool,
    pub attrs: Attrs,
}
