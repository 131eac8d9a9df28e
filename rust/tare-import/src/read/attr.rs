//! Attribute values. One that Tare has no form for stays encoded, so that it can be written back.

use std::borrow::Cow;
use std::collections::BTreeMap;

use prost::Message;
use tare_core::{Code, MAX_RANK, Result, bail};
use tare_graph::{Attr, AttrValue, Attrs, Dim, FunctionRef, StaticShape, Weight};

use super::Reader;
use crate::hollow::{Constants, MAX_KEPT_ELEMENTS};
use crate::proto::attr_value::{ListValue, Value};
use crate::proto::{self, NameAttrList, TensorProto, TensorShapeProto};
use crate::tensor::{dtype_from_proto, shape_from_proto, tensor_from_proto};

impl Reader {
    /// Names among the `declared` ones take no memory of their own.
    pub(super) fn attrs(
        &mut self,
        attrs: &BTreeMap<String, proto::AttrValue>,
        declared: &'static [Attr],
    ) -> Result<Attrs> {
        self.reserve::<(Cow<str>, AttrValue)>(attrs.len())?;
        let read = |(name, value): (&String, _)| {
            let value =
                self.attr(value).map_err(|e| e.within(format_args!("attribute '{name}'")))?;
            let name = match declared.iter().find(|attr| attr.name == name) {
                Some(attr) => Cow::Borrowed(attr.name),
                None => Cow::Owned(self.text(name)?),
            };
            Ok((name, value))
        };
        attrs.iter().map(read).collect()
    }

    pub(super) fn attr(&mut self, value: &proto::AttrValue) -> Result<AttrValue> {
        match self.known_attr(value) {
            Err(error) if error.code() == Code::Unimplemented => {
                self.reserve::<u8>(value.encoded_len())?;
                Ok(AttrValue::Foreign(value.encode_to_vec()))
            }
            read => read,
        }
    }

    fn known_attr(&mut self, value: &proto::AttrValue) -> Result<AttrValue> {
        match &value.value {
            Some(Value::I(int)) => Ok(AttrValue::Int(*int)),
            Some(Value::F(float)) => Ok(AttrValue::Float(*float)),
            Some(Value::B(flag)) => Ok(AttrValue::Bool(*flag)),
            Some(Value::S(bytes)) => self.bytes(bytes),
            Some(Value::Type(code)) => dtype(*code),
            Some(Value::Shape(shape)) => self.shape(shape),
            Some(Value::Tensor(tensor)) => self.tensor(tensor),
            Some(Value::Func(function)) => self.function_ref(function),
            Some(Value::List(list)) => self.list(list),
            // Old writers left an empty list unset.
            None => Ok(AttrValue::List(Vec::new())),
            Some(Value::Placeholder(_)) => bail!(Unimplemented, "a function's caller supplies it"),
        }
    }

    fn list(&mut self, list: &ListValue) -> Result<AttrValue> {
        let ListValue { s, i, f, b, r#type, shape, tensor, func } = list;
        let numbers = i.len() + f.len() + b.len() + r#type.len();
        let len = numbers + s.len() + shape.len() + tensor.len() + func.len();
        self.reserve::<AttrValue>(len)?;
        let mut items = Vec::with_capacity(len);
        items.extend(i.iter().copied().map(AttrValue::Int));
        items.extend(f.iter().copied().map(AttrValue::Float));
        items.extend(b.iter().copied().map(AttrValue::Bool));
        let mut add = |item: Result<AttrValue>| item.map(|item| items.push(item));
        r#type.iter().try_for_each(|&code| add(dtype(code)))?;
        s.iter().try_for_each(|bytes| add(self.bytes(bytes)))?;
        shape.iter().try_for_each(|shape| add(self.shape(shape)))?;
        tensor.iter().try_for_each(|tensor| add(self.tensor(tensor)))?;
        func.iter().try_for_each(|function| add(self.function_ref(function)))?;
        Ok(AttrValue::List(items))
    }

    pub(super) fn text(&mut self, text: &str) -> Result<String> {
        self.reserve::<u8>(text.len()).map(|()| text.to_owned())
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> Result<AttrValue> {
        self.reserve::<u8>(bytes.len()).map(|()| AttrValue::Bytes(bytes.to_vec()))
    }

    fn shape(&mut self, shape: &TensorShapeProto) -> Result<AttrValue> {
        if shape.unknown_rank {
            return Ok(AttrValue::Shape(StaticShape::UNKNOWN));
        }
        // Grappler writes sizes below -1, as names for unknown ones.
        let sizes = shape.dim.iter().take(MAX_RANK + 1).map(|dim| dim.size.max(-1));
        self.reserve::<Dim>(sizes.len())?;
        StaticShape::from_ints(&sizes.collect::<Vec<_>>()).map(AttrValue::Shape)
    }

    fn tensor(&mut self, tensor: &TensorProto) -> Result<AttrValue> {
        self.reserve::<Weight>(1)?;
        if self.constants == Constants::Skip {
            let dtype = dtype_from_proto(tensor.dtype)?;
            let shape = shape_from_proto(tensor.tensor_shape.as_ref())?;
            if dtype.width().is_some() && shape.checked_size()? > MAX_KEPT_ELEMENTS {
                let skipped =
                    Box::new(|_: &_| bail!(FailedPrecondition, "its values weren't read"));
                return Ok(AttrValue::Tensor(Weight::deferred(
                    dtype,
                    shape,
                    &self.weights,
                    skipped,
                )));
            }
        }
        Ok(AttrValue::Tensor(Weight::new(tensor_from_proto(tensor, &self.weights)?, &self.weights)))
    }

    fn function_ref(&mut self, function: &NameAttrList) -> Result<AttrValue> {
        let (name, attrs) = (self.text(&function.name)?, self.attrs(&function.attr, &[])?);
        Ok(AttrValue::Function(FunctionRef { name, attrs }))
    }
}

/// An unset type is foreign too: some ops have it as a default.
fn dtype(code: i32) -> Result<AttrValue> {
    match dtype_from_proto(code) {
        Ok(dtype) => Ok(AttrValue::Type(dtype)),
        Err(error) => bail!(Unimplemented, "{error}"),
    }
}
