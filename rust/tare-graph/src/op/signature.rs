//! Reads an op's signature. Signatures are part of Tare's source, so a bad one is a panic that any
//! test finds.

use tare_core::DType;

use super::{AttrKind, OpDef};

/// A named input or output, which may be a list.
#[derive(Clone, Copy, Debug)]
pub struct Arg {
    pub name: &'static str,
    pub dtype: ArgType,
    /// The attribute that holds the length, for a list of one type.
    pub count: Option<&'static str>,
    pub is_ref: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgType {
    Fixed(DType),
    /// The value of this attribute.
    Attr(&'static str),
    /// A list, with the types that this attribute lists.
    ListAttr(&'static str),
}

impl Arg {
    pub fn is_list(&self) -> bool {
        self.count.is_some() || matches!(self.dtype, ArgType::ListAttr(_))
    }
}

/// The inputs and the outputs.
pub(super) fn parse(def: &OpDef) -> (Vec<Arg>, Vec<Arg>) {
    let sides = def.signature.split_once('(').and_then(|(_, rest)| {
        let (inputs, outputs) = rest.strip_suffix(')')?.split_once(") -> (")?;
        Some((parse_args(def, inputs)?, parse_args(def, outputs)?))
    });
    sides.unwrap_or_else(|| panic!("a malformed or undeclared type in: {}", def.signature))
}

fn parse_args(def: &OpDef, args: &'static str) -> Option<Vec<Arg>> {
    args.split_terminator(',').map(|arg| parse_arg(def, arg.trim())).collect()
}

fn parse_arg(def: &OpDef, arg: &'static str) -> Option<Arg> {
    let (name, written) = arg.split_once(": ")?;
    let referent = written.strip_prefix("Ref(").and_then(|inner| inner.strip_suffix(')'));
    let written = referent.unwrap_or(written);
    let (count, element) = written.split_once(" * ").map_or((None, written), |(n, t)| (Some(n), t));
    let declared = |name, kind| def.attrs.iter().find(|a| a.name == name && a.kind == kind);
    if let Some(count) = count {
        declared(count, AttrKind::Int)?;
    }
    let dtype = match declared(element, AttrKind::Type) {
        Some(attr) if attr.is_list => ArgType::ListAttr(element),
        Some(_) => ArgType::Attr(element),
        None => ArgType::Fixed(parse_dtype(element)?),
    };
    Some(Arg { name, dtype, count, is_ref: referent.is_some() })
}

fn parse_dtype(name: &str) -> Option<DType> {
    match name {
        "float16" => Some(DType::F16),
        "float32" => Some(DType::F32),
        "float64" => Some(DType::F64),
        _ => DType::ALL.iter().copied().find(|dtype| dtype.name() == name),
    }
}
