//! Attribute values as messages.

use std::collections::BTreeMap;

use bytes::Bytes;
use tare_core::{Result, bail};
use tare_graph::{AttrValue, Attrs, FunctionRef, StaticShape, Weight};

use super::Writer;
use crate::decode::{Schema, copy_bytes, decode};
use crate::ports::{OUTPUT_NAMES, SIGNATURE};
use crate::proto::attr_value::{ListValue, Value};
use crate::proto::tensor_shape_proto::Dim;
use crate::proto::{self, NameAttrList, TensorProto, TensorShapeProto};
use crate::tensor::{shape_to_proto, tensor_to_proto};

/// The entries that the first node of a `BTreeMap` has room for.
const MAP_NODE: usize = 12;

impl Writer {
    pub(super) fn attrs(&mut self, attrs: &Attrs) -> Result<BTreeMap<String, proto::AttrValue>> {
        self.reserve::<(String, proto::AttrValue)>(MAP_NODE + 3 * attrs.iter().len())?;
        let public = attrs.iter().filter(|(name, _)| ![OUTPUT_NAMES, SIGNATURE].contains(name));
        public.map(|(name, value)| Ok((self.keep(name.into())?, self.attr(value)?))).collect()
    }

    pub(super) fn attr(&mut self, value: &AttrValue) -> Result<proto::AttrValue> {
        let value = match value {
            AttrValue::Int(int) => Value::I(*int),
            AttrValue::Float(float) => Value::F(*float),
            AttrValue::Bool(flag) => Value::B(*flag),
            AttrValue::Bytes(bytes) => Value::S(self.bytes(bytes)?),
            AttrValue::Type(dtype) => Value::Type(dtype.code()),
            AttrValue::Shape(shape) => Value::Shape(self.shape(shape)?),
            AttrValue::Tensor(weight) => Value::Tensor(Box::new(self.tensor(weight)?)),
            AttrValue::Function(function) => Value::Func(self.function_ref(function)?),
            AttrValue::List(items) => Value::List(Box::new(self.list(items)?)),
            AttrValue::Foreign(encoded) => return self.kept_message(encoded),
        };
        Ok(proto::AttrValue { value: Some(value) })
    }

    /// A message that was kept in its encoded form.
    pub(super) fn kept_message<M: Schema>(&mut self, encoded: &[u8]) -> Result<M> {
        let (message, charge) = decode::<M>(self.bytes(encoded)?, self.made.purse())?.into_parts();
        self.reserve::<u8>(charge.bytes()).map(|()| message)
    }

    fn list(&mut self, items: &[AttrValue]) -> Result<ListValue> {
        self.reserve::<ListValue>(1)?;
        self.reserve::<[NameAttrList; 2]>(items.len())?;
        let mut list = ListValue::default();
        for item in items {
            match item {
                AttrValue::Int(int) => list.i.push(*int),
                AttrValue::Float(float) => list.f.push(*float),
                AttrValue::Bool(flag) => list.b.push(*flag),
                AttrValue::Bytes(bytes) => list.s.push(self.bytes(bytes)?),
                AttrValue::Type(dtype) => list.r#type.push(dtype.code()),
                AttrValue::Shape(shape) => list.shape.push(self.shape(shape)?),
                AttrValue::Tensor(weight) => list.tensor.push(self.tensor(weight)?),
                AttrValue::Function(function) => list.func.push(self.function_ref(function)?),
                AttrValue::List(_) | AttrValue::Foreign(_) => bail!("a list can't hold {item:?}"),
            }
        }
        Ok(list)
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<Bytes> {
        copy_bytes(bytes, self.made.purse())
    }

    fn shape(&mut self, shape: &StaticShape) -> Result<TensorShapeProto> {
        let Some(dims) = shape.dims() else {
            return Ok(TensorShapeProto { dim: Vec::new(), unknown_rank: true });
        };
        self.reserve::<Dim>(dims.len())?;
        Ok(shape_to_proto(dims.iter().map(|dim| dim.map_or(-1, |size| size as i64))))
    }

    fn tensor(&mut self, weight: &Weight) -> Result<TensorProto> {
        self.reserve::<[TensorProto; 2]>(1)?;
        self.reserve::<Dim>(weight.shape().rank())?;
        tensor_to_proto(&weight.read(self.made.purse())?, &mut self.made)
    }

    fn function_ref(&mut self, function: &FunctionRef) -> Result<NameAttrList> {
        let name = self.keep(function.name.clone())?;
        Ok(NameAttrList { name, attr: self.attrs(&function.attrs)? })
    }
}
