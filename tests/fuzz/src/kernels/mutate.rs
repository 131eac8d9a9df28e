//! Small changes to a program. Many are made to all its tensors alike, so that they still agree.

use tare::core::DType;
use tare::graph::{Attr, AttrKind, AttrValue, Node, Port};
use tare::registry;

use super::choices::Choices;
use super::literal::{Literal, Scalar};
use super::program::{Program, RECORDED_SHAPES};

impl Program {
    /// Some changes find nothing to change.
    pub(super) fn mutate(&mut self, choices: &mut Choices<'_>) {
        match choices.below(32) {
            0..3 => self.resize_one(choices),
            3..7 => self.resize_all(choices, |choices, old| choices.dim(old)),
            7..10 => self
                .resize_all(choices, |_, _| 0)
                .and(self.resize_all(choices, |choices, _| choices.huge())),
            10..12 => self.change_rank(choices),
            12..20 => self.change_values(choices),
            20..26 => self.change_attr(choices),
            26 => self.retype(choices),
            27 => self.rewire(choices),
            28 => self.change_steps(choices),
            29 => self.replace_op(choices),
            _ => self.graft(choices),
        };
        self.literals().into_iter().for_each(Literal::rein_in);
    }

    fn resize_one(&mut self, choices: &mut Choices<'_>) -> Option<()> {
        let dim = choices.among(self.literals().into_iter().flat_map(|x| &mut x.dims))?;
        *dim = choices.dim(*dim);
        Some(())
    }

    /// Changes every dimension of some size, and perhaps the integers that spell it.
    fn resize_all(
        &mut self,
        choices: &mut Choices<'_>,
        resize: fn(&mut Choices<'_>, usize) -> usize,
    ) -> Option<()> {
        let mut literals = self.literals();
        let old = *choices.among(literals.iter().flat_map(|x| &x.dims).filter(|&&dim| dim > 0))?;
        let (new, spares_lists) = (resize(choices, old), !choices.one_in(3));
        for literal in &mut literals {
            let is_list = literal.dtype.is_integer() && literal.dims.len() < 2;
            if is_list && spares_lists {
                let spelt = literal.values.iter_mut().filter(|value| value.int() == old as i64);
                spelt.for_each(|value| *value = Scalar::Int(new as i64));
            } else {
                literal.dims.iter_mut().filter(|dim| **dim == old).for_each(|dim| *dim = new);
            }
        }
        Some(())
    }

    fn change_rank(&mut self, choices: &mut Choices<'_>) -> Option<()> {
        let mut literals = self.literals();
        let like = choices.among(&literals)?.dims.clone();
        let (at, mut dims) = (choices.below(like.len() + 1), like.clone());
        match choices.below(6) {
            0 => dims.truncate(at),
            1 => drop(dims.drain(..at)),
            2 => drop(dims.splice(at..at, vec![1; choices.pick(&[2, 4, 7, 70, 254])])),
            3 => dims.rotate_left(at),
            _ => dims.insert(at, choices.dim(1)),
        }
        literals.retain(|literal| literal.dims == like);
        if choices.one_in(2) {
            literals = vec![choices.among(literals)?];
        }
        literals.into_iter().for_each(|literal| literal.dims.clone_from(&dims));
        Some(())
    }

    fn change_values(&mut self, choices: &mut Choices<'_>) -> Option<()> {
        let mut literals = self.literals();
        // Integers and strings steer more code than floats do.
        if literals.iter().any(|literal| !literal.dtype.is_float()) && !choices.one_in(4) {
            literals.retain(|literal| !literal.dtype.is_float());
        }
        let literal = choices.among(literals)?;
        let len = literal.len().clamp(1, literal.values.len().max(64));
        let mut values: Vec<_> = literal.pattern().into_iter().cycle().take(len).collect();
        let at = choices.below(len);
        let new = choices.scalar(literal.dtype, &values[at]);
        match choices.below(8) {
            0 => values = vec![new],
            1 => values[at..].fill(new),
            2 => values.reverse(),
            _ => values[at] = new,
        }
        literal.values = values;
        Some(())
    }

    fn change_attr(&mut self, choices: &mut Choices<'_>) -> Option<()> {
        if choices.one_in(12) {
            return self.add_undeclared_attr(choices);
        }
        let declared = |at: usize| {
            let attrs = self.nodes[at].known_op().map_or(&[][..], |op| op.def().attrs);
            attrs.iter().map(move |attr| (at, attr))
        };
        let mut attrs: Vec<_> = self.ops().flat_map(declared).collect();
        // A dtype that changes alone seldom gets past the declaration.
        if !choices.one_in(6) {
            attrs.retain(|(_, attr)| attr.kind != AttrKind::Type);
        }
        let Some((at, attr)) = choices.among(attrs) else { return self.change_values(choices) };
        let value = choices.attr(attr, self.nodes[at].attr_value(attr.name))?;
        self.nodes[at].attrs.set(attr.name, value);
        Some(())
    }

    /// Nothing checks such an attribute. Ops of one family share code, which may yet read it.
    fn add_undeclared_attr(&mut self, choices: &mut Choices<'_>) -> Option<()> {
        let node = choices.among(&mut self.nodes)?;
        let (own, stem) = (node.known_op().ok()?.def().attrs, node.op_name().get(..5)?);
        let family = registry().ops().iter().filter(|op| op.name().contains(stem));
        let attrs = family.flat_map(|op| op.def().attrs).copied();
        let attrs = attrs.chain([Attr::shape(RECORDED_SHAPES).list()]);
        let attr =
            choices.among(attrs.filter(|attr| own.iter().all(|own| own.name != attr.name)))?;
        node.attrs.set(attr.name, choices.attr(&attr, attr.default_value().as_ref())?);
        Some(())
    }

    /// Puts one dtype for another throughout.
    fn retype(&mut self, choices: &mut Choices<'_>) -> Option<()> {
        let node = &self.nodes[choices.among(self.ops())?];
        let typed = node.known_op().ok()?.def().attrs.iter();
        let (old, allowed) = choices
            .among(typed.filter_map(|attr| Some((node.attr(attr.name).ok()?, attr.types))))?;
        let new = choices.among(allowed.without(DType::Resource).without(DType::Variant).iter())?;
        self.literals().into_iter().filter(|x| x.dtype == old).for_each(|x| x.dtype = new);
        self.nodes.iter_mut().for_each(|node| retype_attrs(node, old, new));
        Some(())
    }

    fn rewire(&mut self, choices: &mut Choices<'_>) -> Option<()> {
        let at = choices.among(self.ops())?;
        let input = choices.among(0..self.nodes[at].inputs.len())?;
        let dtype = self.dtype(self.nodes[at].inputs[input])?;
        let is_alike = |&(port, own): &(Port, DType)| own == dtype && port.node.index() != at;
        self.nodes[at].inputs[input] = choices.among(self.ports().into_iter().filter(is_alike))?.0;
        Some(())
    }

    fn change_steps(&mut self, choices: &mut Choices<'_>) -> Option<()> {
        let [at, other] = [(); 2].map(|()| choices.below(self.steps.len()));
        match choices.below(4) {
            0 => self.steps.swap(at, other),
            1 => self.steps.insert(other, self.steps[at].clone()),
            2 => {
                let (port, _) = choices.among(self.ports())?;
                self.steps[at].fetches.push(port);
            }
            _ => self.feed(*choices.among(self.constants.keys())?),
        }
        Some(())
    }
}

fn retype_attrs(node: &mut Node, old: DType, new: DType) {
    fn retyped(value: &AttrValue, old: DType, new: DType) -> AttrValue {
        match value {
            AttrValue::Type(dtype) if *dtype == old => AttrValue::Type(new),
            AttrValue::List(items) => {
                AttrValue::List(items.iter().map(|item| retyped(item, old, new)).collect())
            }
            _ => value.clone(),
        }
    }
    let attrs = node.known_op().map_or(&[][..], |op| op.def().attrs);
    for attr in attrs.iter().filter(|attr| attr.kind == AttrKind::Type) {
        if let Some(value) = node.attr_value(attr.name).map(|value| retyped(value, old, new)) {
            node.attrs.set(attr.name, value);
        }
    }
}
