//! Tensors as nested JSON lists. A string that isn't text is `{"b64": "..."}`, a complex number is
//! `{"re": 1, "im": 2}`, and the floats that JSON lacks are `"NaN"`, `"Infinity"` and `"-Infinity"`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use tare::core::{
    Charge, DType, Purse, Result, Shape, StringsBuilder, Tensor, bail, ensure, error,
};
use tare::graph::StaticShape;

use super::Number;

/// What the parser builds from one byte of text, at most: `0,` is a value in a list that doubles.
const GROWTH: usize = size_of::<Value>() + 3;
/// A list starts with room for 4 values, and an object with room for 11 entries.
const LIST: usize = 4 * size_of::<Value>();
const OBJECT: usize = 12 * size_of::<(String, Value)>();
/// A tensor without elements can have any number of empty lists.
const MAX_EMPTY_LISTS: usize = 1 << 24;

/// Parses UTF-8, or whatever a byte order mark says that the text is.
pub fn parse(bytes: &[u8], purse: &Purse) -> Result<(Value, Charge)> {
    let growth = bytes.iter().map(|byte| match byte {
        b'[' => LIST,
        b'{' => OBJECT,
        _ => GROWTH,
    });
    let charge = purse.charge(growth.fold(0, usize::saturating_add), &"parsing JSON")?;
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!is_malformed, "it isn't valid {}. Save it as UTF-8", encoding.name());
    let value = serde_json::from_str(&text).map_err(|cause| {
        // Python writes these bare.
        let is_bare = text.contains("NaN") || text.contains("Infinity");
        let hint = if is_bare { ". NaN and Infinity go in double quotes" } else { "" };
        error!("it isn't JSON: {cause}{hint}")
    })?;
    Ok((value, charge))
}

/// Whether an object stands for one element, and not for named tensors.
pub fn is_element(value: &Value) -> bool {
    let keys = value.as_object().into_iter().flat_map(|object| object.keys());
    matches!(
        keys.map(String::as_str).collect::<Vec<_>>()[..],
        ["b64"] | ["im", "re"] | ["re", "im"]
    )
}

/// An empty list can't show the sizes inside it, so those come from `declared`.
pub fn read(value: &Value, dtype: DType, declared: &StaticShape, purse: &Purse) -> Result<Tensor> {
    let lists = std::iter::successors(value.as_array(), |list| list.first()?.as_array());
    let mut shape: Shape = lists.map(Vec::len).collect();
    visit(value, &shape, &mut Vec::new(), &mut |_| Ok(()))?;
    let written = shape.clone();
    if shape.last() == Some(&0) {
        let inner = declared.dims().unwrap_or_default().iter().skip(shape.rank());
        shape.extend(inner.map(|dim| dim.unwrap_or(0)));
    }
    let Some(width) = dtype.width() else {
        ensure!(dtype == DType::String, "a {dtype} can't be given as JSON");
        let mut strings = StringsBuilder::new(shape.checked_size()?, purse)?;
        visit(value, &written, &mut Vec::new(), &mut |item| match (item, item["b64"].as_str()) {
            (Value::String(text), _) => strings.push(text.as_bytes()),
            (_, Some(encoded)) => {
                let bytes = BASE64_STANDARD.decode(encoded);
                strings.push(&bytes.map_err(|cause| error!("bad base64: {cause}"))?)
            }
            _ => bail!("{:.40} is not a string", item.to_string()),
        })?;
        return strings.finish(shape);
    };
    let mut tensor = Tensor::zeros(dtype, shape, purse)?;
    let mut elements = tensor.bytes_mut()?.chunks_exact_mut(width);
    visit(value, &written, &mut Vec::new(), &mut |item| {
        let number =
            number(item).ok_or_else(|| error!("{:.40} is not a number", item.to_string()))?;
        elements.next().map_or(Ok(()), |element| number.write(dtype, element))
    })?;
    Ok(tensor)
}

/// Calls `each` with the elements in order. The parser has bounded the depth.
fn visit(
    value: &Value,
    shape: &[usize],
    index: &mut Vec<usize>,
    each: &mut dyn FnMut(&Value) -> Result<()>,
) -> Result<()> {
    match (value.as_array(), shape.split_first()) {
        (None, None) if index.is_empty() => each(value),
        (None, None) => each(value).map_err(|error| error.within(format_args!("at {index:?}"))),
        (Some(items), Some((&len, inner))) if items.len() == len => {
            for (position, item) in items.iter().enumerate() {
                index.push(position);
                visit(item, inner, index, each)?;
                index.pop();
            }
            Ok(())
        }
        _ => bail!("the item at {index:?} differs in shape from the first, which is {shape:?}"),
    }
}

fn number(value: &Value) -> Option<Number> {
    let real = |value: &Value| match value.as_str() {
        Some("NaN") => Some(f64::NAN),
        Some("Infinity") => Some(f64::INFINITY),
        Some("-Infinity") => Some(f64::NEG_INFINITY),
        _ => value.as_f64(),
    };
    let int = value.as_i64().map(i128::from).or(value.as_u64().map(i128::from));
    match value {
        Value::Bool(flag) => Some(Number::Bool(*flag)),
        Value::Object(_) => Some(Number::Complex(real(&value["re"])?, real(&value["im"])?)),
        _ => int.map(Number::Int).or_else(|| real(value).map(Number::Float)),
    }
}

/// A tensor, or a part of one, that is written without a copy.
pub struct Nested<'a> {
    tensor: &'a Tensor,
    axis: usize,
    /// Counts the parts of this size.
    position: usize,
}

impl<'a> Nested<'a> {
    pub fn of(tensor: &'a Tensor) -> Result<Self> {
        let dtype = tensor.dtype();
        ensure!(dtype.width().is_some() || dtype == DType::String, "a {dtype} has no form in JSON");
        let lists: usize = tensor.shape().iter().take_while(|&&size| size > 0).product();
        ensure!(
            !tensor.is_empty() || lists <= MAX_EMPTY_LISTS,
            "{tensor} would be {lists} empty lists in JSON; the most is {MAX_EMPTY_LISTS}"
        );
        Ok(Self { tensor, axis: 0, position: 0 })
    }
}

impl Serialize for Nested<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self { tensor, axis, position } = *self;
        if let Some(&len) = tensor.shape().get(axis) {
            let part = |at| Self { tensor, axis: axis + 1, position: position * len + at };
            return to.collect_seq((0..len).map(part));
        }
        let failed = <S::Error as serde::ser::Error>::custom;
        let Some(width) = tensor.dtype().width() else {
            let bytes = tensor.strings().map_err(failed)?.get(position);
            return match str::from_utf8(bytes) {
                Ok(text) => to.serialize_str(text),
                Err(_) => json!({"b64": BASE64_STANDARD.encode(bytes)}).serialize(to),
            };
        };
        let element = &tensor.bytes().map_err(failed)?[position * width..][..width];
        let real =
            |value| Real { value, is_double: matches!(tensor.dtype(), DType::F64 | DType::C128) };
        match Number::read(tensor.dtype(), element) {
            Number::Bool(flag) => to.serialize_bool(flag),
            Number::Int(int) => to.serialize_i128(int),
            Number::Float(float) => real(float).serialize(to),
            Number::Complex(re, im) => to.collect_map([("re", real(re)), ("im", real(im))]),
        }
    }
}

/// A float, written with the digits that its type has.
struct Real {
    value: f64,
    is_double: bool,
}

impl Serialize for Real {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.value {
            f64::INFINITY => to.serialize_str("Infinity"),
            f64::NEG_INFINITY => to.serialize_str("-Infinity"),
            value if value.is_nan() => to.serialize_str("NaN"),
            value if self.is_double => to.serialize_f64(value),
            value => to.serialize_f32(value as f32),
        }
    }
}

#[cfg(test)]
mod tests {
    use tare::core::{Account, Kind};

    use super::*;

    fn there_and_back(text: &str, dtype: DType) -> Result<String> {
        let purse = Account::root("test").purse(Kind::Tensors);
        let (value, _) = parse(text.as_bytes(), &purse)?;
        let tensor = read(&value, dtype, &StaticShape::UNKNOWN, &purse)?;
        Ok(serde_json::to_string(&Nested::of(&tensor)?).unwrap())
    }

    #[test]
    fn every_kind_of_value_comes_back_as_it_was_written() {
        for (text, dtype) in [
            (r#"[[0.1,"NaN"],["-Infinity",-2.0]]"#, DType::F32),
            ("[0.30000000000000004]", DType::F64),
            ("[1.5]", DType::BF16),
            ("[-9223372036854775808,9007199254740993]", DType::I64),
            ("18446744073709551615", DType::U64),
            ("[-128,127]", DType::I8),
            ("[[],[]]", DType::F16),
            ("[true,false]", DType::Bool),
            (r#"[{"re":1.0,"im":-0.5}]"#, DType::C64),
            (r#"["größe",{"b64":"/wA="}]"#, DType::String),
        ] {
            assert_eq!(there_and_back(text, dtype).unwrap(), text);
        }
    }

    #[test]
    fn a_value_that_would_change_is_refused_with_its_place() {
        for (text, dtype, cause) in [
            ("[1,1.5]", DType::I32, "at [1]: 1.5 doesn't fit"),
            ("[[256]]", DType::U8, "at [0, 0]: 256 doesn't fit"),
            ("-1", DType::U64, "-1 doesn't fit"),
            ("1e39", DType::F32, "1e39 doesn't fit"),
            ("[NaN]", DType::F32, "go in double quotes"),
            ("2", DType::Bool, "2 doesn't fit"),
            ("[null]", DType::F32, "null is not a number"),
            ("[1]", DType::String, "1 is not a string"),
            ("[[1,2],[3]]", DType::F32, "the item at [1] differs"),
        ] {
            let error = there_and_back(text, dtype).unwrap_err();
            assert!(error.message().contains(cause), "{text}: {error}");
        }
    }
}
