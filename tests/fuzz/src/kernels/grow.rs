//! Nodes made from nothing but an op's declaration.

use tare::core::DType;
use tare::graph::{Arg, ArgType, AttrKind, AttrValue, Node, NodeId, NodeOp, Op, Port};
use tare::registry;
use tare_runtime::touches_files;

use super::choices::Choices;
use super::literal::{Literal, Scalar};
use super::program::Program;

/// How many ops may be added in a row to make a resource or a list for an input.
const MOST_MAKERS: usize = 2;

impl Program {
    /// Adds a node, and has a step run it. It reads the program's values where their dtypes suit.
    pub(super) fn graft(&mut self, choices: &mut Choices<'_>) -> Option<()> {
        // Few ops take a handle or a list, so they get more than their share.
        let opaque = self.ports().into_iter().map(|(_, dtype)| dtype).filter(is_opaque);
        let wanted = choices.among(opaque).filter(|_| !choices.one_in(4));
        let takes_it = |op: &&Op| wanted.is_none_or(|dtype| has_fixed(op.inputs(), dtype));
        let op = choices.among(usable_ops().filter(takes_it))?;
        let id = self.grow(op, MOST_MAKERS, choices)?;
        let step = choices.among(&mut self.steps)?;
        step.demand(id, &self.nodes[id.index()]);
        Some(())
    }

    /// Gives a node another op that takes the same inputs.
    pub(super) fn replace_op(&mut self, choices: &mut Choices<'_>) -> Option<()> {
        let at = choices.among(self.ops())?;
        let node = &self.nodes[at];
        let dtypes = node.inputs.iter().map(|&port| self.dtype(port));
        let dtypes: Vec<_> = dtypes.collect::<Option<_>>()?;
        let suits = |op: &&Op| {
            op.inputs().len() == dtypes.len()
                && op.inputs().iter().zip(&dtypes).all(|(arg, &dtype)| takes(op, arg, dtype))
        };
        let op = NodeOp::Known(choices.among(usable_ops().filter(suits))?);
        let mut node = Node { op, ..node.clone() };
        node.infer_attrs(&vec![1; dtypes.len()], &dtypes).ok()?;
        self.complete(&mut node, choices)?;
        self.nodes[at] = node;
        Some(())
    }

    fn grow(&mut self, op: &Op, makers: usize, choices: &mut Choices<'_>) -> Option<NodeId> {
        let mut node = self.new_node(op.name());
        self.complete(&mut node, choices)?;
        for port in node.input_types().ok().filter(|ports| ports.len() < 32)? {
            node.inputs.push(self.source(port.dtype, makers, choices)?);
        }
        node.name = self.new_node(op.name()).name;
        Some(self.add(node))
    }

    /// Sets the attributes that the node lacks, but for most that have a default.
    fn complete(&self, node: &mut Node, choices: &mut Choices<'_>) -> Option<()> {
        for attr in node.known_op().ok()?.def().attrs {
            let default = attr.default_value();
            if node.attrs.get(attr.name).is_some() || default.is_some() && !choices.one_in(4) {
                continue;
            }
            let at_hand = self.ports().into_iter().map(|(_, dtype)| dtype);
            let suited = at_hand.filter(|&dtype| attr.types.contains(dtype));
            let value = match attr.kind {
                AttrKind::Type if !attr.is_list && !choices.one_in(4) => {
                    choices.among(suited).map(AttrValue::Type)
                }
                _ => None,
            };
            node.attrs.set(attr.name, value.or_else(|| choices.attr(attr, default.as_ref()))?);
        }
        Some(())
    }

    fn source(&mut self, dtype: DType, makers: usize, choices: &mut Choices<'_>) -> Option<Port> {
        let alike = self.ports().into_iter().filter(|&(_, own)| own == dtype);
        if let Some((port, _)) = choices.among(alike)
            && (is_opaque(&dtype) || choices.one_in(2))
        {
            return Some(port);
        }
        if is_opaque(&dtype) {
            let makes_it = |op: &&Op| has_fixed(op.outputs().get(..1).unwrap_or_default(), dtype);
            let maker = choices.among(usable_ops().filter(makes_it))?;
            return Some(self.grow(maker, makers.checked_sub(1)?, choices)?.output(0));
        }
        let rank = choices.pick(&[0, 0, 0, 1, 1, 1, 2, 2, 3, 4]);
        let dims = (0..rank).map(|_| choices.pick(&[2, 2, 2, 1, 1, 3, 4, 0])).collect();
        let values = (0..choices.below(3)).map(|_| Scalar::Int(choices.below(5) as i64 - 1));
        let port = self.add_constant(Literal { dtype, dims, values: values.collect() });
        self.feed(port.node);
        Some(port)
    }
}

fn usable_ops() -> impl Iterator<Item = &'static Op> {
    registry().ops().iter().filter(|op| !touches_files(op.name()))
}

fn is_opaque(dtype: &DType) -> bool {
    matches!(dtype, DType::Resource | DType::Variant)
}

fn has_fixed(args: &[Arg], dtype: DType) -> bool {
    args.iter().any(|arg| arg.dtype == ArgType::Fixed(dtype))
}

fn takes(op: &Op, arg: &Arg, dtype: DType) -> bool {
    match arg.dtype {
        ArgType::Fixed(fixed) => fixed == dtype,
        ArgType::Attr(name) | ArgType::ListAttr(name) => {
            op.def().attrs.iter().any(|attr| attr.name == name && attr.types.contains(dtype))
        }
    }
}
