//! Holds a node to its op's declaration, so that no kernel has to.

use std::iter;

use smallvec::SmallVec;
use tare_core::{DType, Result, ensure};

use super::{Arg, ArgType};
use crate::{AttrValue, Node};

/// The most tensors in one list of inputs or outputs.
pub const MAX_LIST: usize = 1 << 17;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PortType {
    pub dtype: DType,
    /// Whether the port carries a reference variable of that dtype, and not a value.
    pub is_ref: bool,
}

pub type PortTypes = SmallVec<[PortType; 8]>;

impl Node {
    /// Checks the attributes, and the number and dtypes of the inputs. A dtype is absent where it
    /// comes from an op that Tare lacks.
    pub fn check(&self, given: impl ExactSizeIterator<Item = Option<DType>>) -> Result<()> {
        for attr in self.known_op()?.def().attrs {
            attr.check(self.attr_value(attr.name))?;
        }
        let wanted = self.input_types()?;
        let count = given.len();
        ensure!(count == wanted.len(), "it takes {} inputs, but has {count}", wanted.len());
        for (index, (given, wanted)) in given.zip(&wanted).enumerate() {
            let (given, wanted) = (given.unwrap_or(wanted.dtype), wanted.dtype);
            ensure!(given == wanted, "input {index} must be {wanted}, but is {given}");
        }
        Ok(())
    }

    /// Sets the attributes that follow from the inputs, as a program that builds a node expects.
    /// `lengths` says how many of `dtypes` belong to each declared input.
    pub fn infer_attrs(&mut self, lengths: &[usize], mut dtypes: &[DType]) -> Result<()> {
        let args = self.known_op()?.inputs();
        let (wanted, count) = (args.len(), lengths.len());
        ensure!(wanted == count, "it takes {wanted} inputs or lists of inputs, but has {count}");
        for (arg, &length) in args.iter().zip(lengths) {
            ensure!(arg.is_list() || length == 1, "input '{}' is one tensor, not a list", arg.name);
            ensure!(length <= dtypes.len(), "input '{}' lacks some of its tensors", arg.name);
            let own;
            (own, dtypes) = dtypes.split_at(length);
            if let Some(count) = arg.count {
                self.set_unless_given(count, || AttrValue::Int(length as i64));
            }
            match (arg.dtype, own) {
                (ArgType::Attr(name), [first, ..]) => {
                    self.set_unless_given(name, || AttrValue::Type(*first));
                }
                (ArgType::ListAttr(name), _) => self.set_unless_given(name, || {
                    AttrValue::List(own.iter().copied().map(AttrValue::Type).collect())
                }),
                _ => {}
            }
        }
        Ok(())
    }

    fn set_unless_given(&mut self, name: &'static str, value: impl FnOnce() -> AttrValue) {
        if self.attrs.get(name).is_none() {
            self.attrs.set(name, value());
        }
    }

    /// How many tensors one declared input or output stands for.
    pub fn arg_len(&self, arg: &Arg) -> Result<usize> {
        let len = match (arg.count, arg.dtype) {
            (Some(count), _) => self.attr(count)?,
            (None, ArgType::ListAttr(name)) => self.attr::<Vec<DType>>(name)?.len(),
            (None, _) => 1,
        };
        ensure!(len <= MAX_LIST, "'{}' has {len} tensors; the most is {MAX_LIST}", arg.name);
        Ok(len)
    }

    pub(crate) fn port_types(&self, args: &[Arg]) -> Result<PortTypes> {
        let mut types = PortTypes::new();
        for arg in args {
            let port = |dtype| PortType { dtype, is_ref: arg.is_ref };
            match (arg.dtype, self.arg_len(arg)?) {
                (_, 0) => {}
                (ArgType::Fixed(dtype), len) => types.extend(iter::repeat_n(port(dtype), len)),
                (ArgType::Attr(name), len) => {
                    types.extend(iter::repeat_n(port(self.attr(name)?), len));
                }
                (ArgType::ListAttr(name), _) => {
                    types.extend(self.attr::<Vec<DType>>(name)?.into_iter().map(port));
                }
            }
        }
        Ok(types)
    }
}
