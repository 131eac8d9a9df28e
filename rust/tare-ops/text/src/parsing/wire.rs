//! Walks the encoded messages of `tf.Example` and `tf.SequenceExample`, without building them.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use tare_ops_kit::*;

use crate::elements::ElementsBuilder;

fn malformed(cause: impl std::fmt::Display) -> Error {
    error!("it is cut short, or isn't a serialized example ({cause})")
}

/// Calls `visit` with the number, wire type and bytes of each field.
fn each_field<'a>(
    mut message: &'a [u8],
    mut visit: impl FnMut(u32, WireType, &'a [u8]) -> Result<()>,
) -> Result<()> {
    while !message.is_empty() {
        let (number, wire_type) = decode_key(&mut message).map_err(malformed)?;
        let mut start = message;
        skip_field(wire_type, number, &mut message, DecodeContext::default()).map_err(malformed)?;
        if wire_type == WireType::LengthDelimited {
            decode_varint(&mut start).map_err(malformed)?;
        }
        visit(number, wire_type, &start[..start.len() - message.len()])?;
    }
    Ok(())
}

/// Calls `visit` with each message that is field `wanted` of this one.
pub fn each_message<'a>(
    message: &'a [u8],
    wanted: u32,
    mut visit: impl FnMut(&'a [u8]) -> Result<()>,
) -> Result<()> {
    each_field(message, |number, wire_type, bytes| match wire_type {
        WireType::LengthDelimited if number == wanted => visit(bytes),
        _ => Ok(()),
    })
}

/// The keys that a node asks for, and what one example has under each.
pub struct Wanted<'a> {
    sorted_keys: ChargedVec<(&'a [u8], usize)>,
    found: ChargedVec<Option<&'a [u8]>>,
}

impl<'a> Wanted<'a> {
    pub fn new(keys: impl Iterator<Item = &'a [u8]>, purse: &Purse) -> Result<Self> {
        let mut sorted_keys = ChargedVec::new(purse, "feature keys");
        keys.zip(0..).try_for_each(|key| sorted_keys.push(key))?;
        sorted_keys.sort_unstable();
        let mut found = ChargedVec::new(purse, "feature keys");
        found.resize(sorted_keys.len(), None)?;
        Ok(Self { sorted_keys, found })
    }

    /// Each key's value in the map within field `number`. The last entry of a key counts.
    pub fn find(&mut self, example: &'a [u8], number: u32) -> Result<&[Option<&'a [u8]>]> {
        self.found.fill(None);
        each_message(example, number, |map| each_message(map, 1, |entry| self.note(entry)))?;
        Ok(&self.found)
    }

    fn note(&mut self, entry: &'a [u8]) -> Result<()> {
        let mut parts = [&[][..]; 2];
        each_field(entry, |number, wire_type, bytes| {
            if let (1 | 2, WireType::LengthDelimited) = (number, wire_type) {
                parts[number as usize - 1] = bytes;
            }
            Ok(())
        })?;
        let [key, value] = parts;
        let from = self.sorted_keys.partition_point(|&(own, _)| own < key);
        for &(_, index) in self.sorted_keys[from..].iter().take_while(|&&(own, _)| own == key) {
            self.found[index] = Some(value);
        }
        Ok(())
    }
}

/// Adds the values of a `Feature`, which must be of type `dtype` if it has any.
pub fn push_feature(feature: &[u8], dtype: DType, output: &mut ElementsBuilder) -> Result<()> {
    each_field(feature, |kind, wire_type, list| {
        let held = match (kind, wire_type) {
            (1, WireType::LengthDelimited) => DType::String,
            (2, WireType::LengthDelimited) => DType::F32,
            (3, WireType::LengthDelimited) => DType::I64,
            _ => return Err(malformed("a feature is of no known kind")),
        };
        ensure!(held == dtype, "it must hold {dtype} values, but holds {held}");
        each_field(list, |number, wire_type, bytes| match (number, dtype, wire_type) {
            (1, DType::String, WireType::LengthDelimited) => output.push(bytes),
            (1, DType::F32, WireType::LengthDelimited | WireType::ThirtyTwoBit) => {
                push_floats(bytes, output)
            }
            (1, DType::I64, WireType::LengthDelimited | WireType::Varint) => {
                push_varints(bytes, output)
            }
            _ => Err(malformed("a list holds something other than its values")),
        })
    })
}

fn push_floats(bytes: &[u8], output: &mut ElementsBuilder) -> Result<()> {
    let (floats, []) = bytes.as_chunks() else { return Err(malformed("a float is cut")) };
    floats.iter().try_for_each(|&float| output.push(&u32::from_le_bytes(float).to_ne_bytes()))
}

fn push_varints(mut bytes: &[u8], output: &mut ElementsBuilder) -> Result<()> {
    while !bytes.is_empty() {
        output.push(&decode_varint(&mut bytes).map_err(malformed)?.to_ne_bytes())?;
    }
    Ok(())
}
