//! The declaration of one attribute: its kind, its default, and the values that it allows.

use tare_core::{DType, Result, ensure};

use super::Types;
use crate::node::bad_attr;
use crate::{AttrValue, StaticShape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrKind {
    Int,
    Float,
    Bool,
    String,
    Type,
    Shape,
    Tensor,
    Function,
}

#[derive(Clone, Copy, Debug)]
pub struct Attr {
    pub name: &'static str,
    pub kind: AttrKind,
    pub is_list: bool,
    /// For types, those allowed.
    pub types: Types,
    /// For strings, those allowed, unless any is.
    pub choices: &'static [&'static str],
    /// The least value of an integer, or the least length of a list.
    pub minimum: Option<i64>,
    default: Option<Literal>,
}

#[derive(Clone, Copy, Debug)]
enum Literal {
    Int(i64),
    Ints(&'static [i64]),
    Float(f32),
    Bool(bool),
    Str(&'static str),
    Type(DType),
    Empty,
    UnknownShape,
}

impl Attr {
    const fn new(name: &'static str, kind: AttrKind) -> Self {
        let (types, choices) = (Types::ANY, &[]);
        Self { name, kind, is_list: false, types, choices, minimum: None, default: None }
    }

    pub const fn dtype(name: &'static str, types: Types) -> Self {
        Self { types, ..Self::new(name, AttrKind::Type) }
    }

    pub const fn int(name: &'static str) -> Self {
        Self::new(name, AttrKind::Int)
    }

    pub const fn float(name: &'static str) -> Self {
        Self::new(name, AttrKind::Float)
    }

    pub const fn bool(name: &'static str) -> Self {
        Self::new(name, AttrKind::Bool)
    }

    pub const fn string(name: &'static str) -> Self {
        Self::new(name, AttrKind::String)
    }

    pub const fn shape(name: &'static str) -> Self {
        Self::new(name, AttrKind::Shape)
    }

    pub const fn tensor(name: &'static str) -> Self {
        Self::new(name, AttrKind::Tensor)
    }

    pub const fn function(name: &'static str) -> Self {
        Self::new(name, AttrKind::Function)
    }

    /// Makes it a list of its kind.
    pub const fn list(self) -> Self {
        Self { is_list: true, ..self }
    }

    pub const fn min(self, minimum: i64) -> Self {
        Self { minimum: Some(minimum), ..self }
    }

    pub const fn one_of(self, choices: &'static [&'static str]) -> Self {
        Self { choices, ..self }
    }

    const fn or(self, default: Literal) -> Self {
        Self { default: Some(default), ..self }
    }

    pub const fn or_int(self, default: i64) -> Self {
        self.or(Literal::Int(default))
    }

    pub const fn or_ints(self, default: &'static [i64]) -> Self {
        self.or(Literal::Ints(default))
    }

    pub const fn or_float(self, default: f32) -> Self {
        self.or(Literal::Float(default))
    }

    pub const fn or_bool(self, default: bool) -> Self {
        self.or(Literal::Bool(default))
    }

    pub const fn or_str(self, default: &'static str) -> Self {
        self.or(Literal::Str(default))
    }

    pub const fn or_type(self, default: DType) -> Self {
        self.or(Literal::Type(default))
    }

    /// Defaults to an empty list, or to the shape of a scalar.
    pub const fn or_empty(self) -> Self {
        self.or(Literal::Empty)
    }

    /// Defaults to a shape of unknown rank.
    pub const fn or_unknown(self) -> Self {
        self.or(Literal::UnknownShape)
    }

    pub fn default_value(&self) -> Option<AttrValue> {
        Some(match self.default? {
            Literal::Int(int) => AttrValue::Int(int),
            Literal::Ints(ints) => {
                AttrValue::List(ints.iter().copied().map(AttrValue::Int).collect())
            }
            Literal::Float(float) => AttrValue::Float(float),
            Literal::Bool(flag) => AttrValue::Bool(flag),
            Literal::Str(text) => AttrValue::Bytes(text.into()),
            Literal::Type(dtype) => AttrValue::Type(dtype),
            Literal::Empty if self.is_list => AttrValue::List(Vec::new()),
            Literal::Empty => AttrValue::Shape(StaticShape::scalar()),
            Literal::UnknownShape => AttrValue::Shape(StaticShape::UNKNOWN),
        })
    }

    pub(super) fn check(&self, value: Option<&AttrValue>) -> Result<()> {
        let name = self.name;
        match value {
            Some(AttrValue::List(items)) if self.is_list => {
                let (len, least) = (items.len(), self.minimum.unwrap_or(0));
                ensure!(
                    len as i64 >= least,
                    "attribute '{name}' has {len} items; it needs {least}"
                );
                items.iter().try_for_each(|item| self.check_item(item))
            }
            Some(item) if !self.is_list => self.check_item(item),
            _ => Err(bad_attr(name, value, "a list")),
        }
    }

    fn check_item(&self, item: &AttrValue) -> Result<()> {
        let Self { name, types, choices, .. } = *self;
        match (self.kind, item) {
            (AttrKind::Type, AttrValue::Type(dtype)) => ensure!(
                types.contains(*dtype),
                "attribute '{name}' can't be {dtype}; it may be {types:?}"
            ),
            (AttrKind::Int, AttrValue::Int(int)) => {
                let least = self.minimum.filter(|_| !self.is_list).unwrap_or(i64::MIN);
                ensure!(*int >= least, "attribute '{name}' is {int}, but must be at least {least}");
            }
            (AttrKind::String, AttrValue::Bytes(text)) => ensure!(
                choices.is_empty() || choices.iter().any(|choice| choice.as_bytes() == text),
                "attribute '{name}' can't be \"{}\"; it may be {choices:?}",
                text.escape_ascii()
            ),
            (AttrKind::Float, AttrValue::Float(_))
            | (AttrKind::Bool, AttrValue::Bool(_))
            | (AttrKind::Shape, AttrValue::Shape(_))
            | (AttrKind::Tensor, AttrValue::Tensor(_))
            | (AttrKind::Function, AttrValue::Function(_)) => {}
            (kind, _) => return Err(bad_attr(name, Some(item), &format!("of kind {kind:?}"))),
        }
        Ok(())
    }
}
