//! The Java types of an op's inputs, outputs and attributes, by TensorFlow Java's rules.
//!
//! A type attribute becomes a type variable where that ties two things together or is asked for as
//! a `Class`, and otherwise a wildcard. Either is bounded by the family of its dtypes.

use tare_core::DType;
use tare_graph::{Arg, ArgType, Attr, AttrKind, AttrValue, Op};

use crate::java::SHAPE;

const ANY_TENSOR: &str = "? extends TType";

/// The interface for tensors of a dtype, if Java has one.
pub fn tensor_type(dtype: DType) -> Option<&'static str> {
    Some(match dtype {
        DType::BF16 => "TBfloat16",
        DType::Bool => "TBool",
        DType::F16 => "TFloat16",
        DType::F32 => "TFloat32",
        DType::F64 => "TFloat64",
        DType::I32 => "TInt32",
        DType::I64 => "TInt64",
        DType::String => "TString",
        DType::U8 => "TUint8",
        DType::U16 => "TUint16",
        _ => return None,
    })
}

fn family(op: &Op, attr: &Attr) -> &'static str {
    // TensorFlow declares each optimizer for complex numbers, whether or not it has the kernel.
    let is_optimizer = attr.name == "T" && op.name().contains("Apply");
    let is_real = |dtype: DType| {
        !dtype.is_complex()
            && !matches!(dtype, DType::Bool | DType::String | DType::Resource | DType::Variant)
    };
    if !is_optimizer && attr.types.iter().all(is_real) { "TNumber" } else { "TType" }
}

pub fn is_single_type(attr: &Attr) -> bool {
    attr.kind == AttrKind::Type && !attr.is_list
}

/// Whether an input's or output's dtype or length is the value of `attr`.
pub fn depends_on(arg: &Arg, attr: &Attr) -> bool {
    arg.count == Some(attr.name)
        || matches!(arg.dtype, ArgType::Attr(name) | ArgType::ListAttr(name) if name == attr.name)
}

/// Whether the engine works the attribute out from the inputs.
pub fn is_inferred(op: &Op, attr: &Attr) -> bool {
    op.inputs().iter().any(|input| depends_on(input, attr))
}

/// The tensor type that a `Class` parameter stands for when it is left out.
pub fn default_type(op: &Op, attr: &Attr) -> Option<&'static str> {
    match op.default(attr.name) {
        Some(&AttrValue::Type(dtype)) if !is_inferred(op, attr) => tensor_type(dtype),
        _ => None,
    }
}

pub struct Typing<'a> {
    op: &'a Op,
    /// The attributes that are type variables: first the class's, then those of `create` alone.
    variables: Vec<&'a Attr>,
    class_variables: usize,
}

impl<'a> Typing<'a> {
    pub fn new(op: &'a Op) -> Self {
        let types = || op.def().attrs.iter().filter(|attr| is_single_type(attr));
        let type_of = |arg: &Arg| types().find(|attr| depends_on(arg, attr));
        let is_shared =
            |attr: &&Attr| op.inputs().iter().filter(|input| depends_on(input, attr)).count() > 1;

        let mut typing = Self { op, variables: Vec::new(), class_variables: 0 };
        typing.declare(op.outputs().iter().filter_map(type_of));
        typing.class_variables = typing.variables.len();
        typing.declare(op.inputs().iter().filter_map(type_of).filter(is_shared));
        typing.declare(types().filter(|attr| !is_inferred(op, attr)));
        typing
    }

    fn declare(&mut self, attrs: impl Iterator<Item = &'a Attr>) {
        for attr in attrs {
            if self.variables.iter().all(|known| known.name != attr.name) {
                self.variables.push(attr);
            }
        }
    }

    pub fn class_variables(&self) -> &[&'a Attr] {
        &self.variables[..self.class_variables]
    }

    pub fn method_variables(&self) -> &[&'a Attr] {
        &self.variables
    }

    /// A type attribute's variable, or else its wildcard.
    pub fn name(&self, attr: &Attr) -> String {
        match self.variables.iter().position(|variable| variable.name == attr.name) {
            Some(index) => ('T'..='Z').chain('A'..'T').skip(index).take(1).collect(),
            None => format!("? extends {}", family(self.op, attr)),
        }
    }

    /// Such as `T extends TNumber`.
    pub fn declaration(&self, attr: &Attr) -> String {
        format!("{} extends {}", self.name(attr), family(self.op, attr))
    }

    /// The type argument of the `Operand` or `Output` for an input or output.
    pub fn element(&self, arg: &Arg) -> String {
        match arg.dtype {
            ArgType::Fixed(dtype) => tensor_type(dtype).unwrap_or(ANY_TENSOR).to_owned(),
            ArgType::Attr(name) => {
                let attr = self.op.def().attrs.iter().find(|attr| attr.name == name);
                self.name(attr.expect("the registry checks that a signature's types are declared"))
            }
            ArgType::ListAttr(_) => "?".to_owned(),
        }
    }

    /// The type of an attribute, or of each of its items if it is a list.
    pub fn item(&self, attr: &Attr) -> String {
        match attr.kind {
            AttrKind::Int => "Long",
            AttrKind::Float => "Float",
            AttrKind::Bool => "Boolean",
            AttrKind::String => "String",
            AttrKind::Shape => SHAPE,
            AttrKind::Tensor => "Tensor",
            AttrKind::Function => "io.tare.ConcreteFunction",
            AttrKind::Type => return format!("Class<{}>", self.name(attr)),
        }
        .to_owned()
    }

    pub fn attribute(&self, attr: &Attr) -> String {
        if attr.is_list { format!("List<{}>", self.item(attr)) } else { self.item(attr) }
    }

    /// Converts `value`, of type [`attribute`](Self::attribute), for `OperationBuilder.setAttr`.
    pub fn builder_value(&self, attr: &Attr, value: &str) -> String {
        match (attr.kind, attr.is_list) {
            (AttrKind::Type, false) => format!("Operands.toDataType({value})"),
            (_, false) => value.to_owned(),
            (AttrKind::Type, true) => format!("Lists.toDataTypes({value})"),
            (AttrKind::Int | AttrKind::Float | AttrKind::Bool, true) => {
                format!("Lists.to{}s({value})", self.item(attr))
            }
            (_, true) => format!("{value}.toArray(new {}[0])", self.item(attr)),
        }
    }
}
