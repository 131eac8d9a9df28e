//! Walks the fields of an encoded message without decoding them.

use bytes::{BufMut, Bytes};
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use tare_core::{Buffer, Error, Purse, Result, error};

use crate::decode::share;

/// One occurrence of a field.
pub struct WireField<'a> {
    pub number: u32,
    /// The contents of a string, a message or a packed list. A single number has none.
    pub payload: Option<&'a [u8]>,
    /// The field as it was written, with its key.
    pub whole: &'a [u8],
}

/// The fields of `message` in the order in which they were written. It ends after an error.
pub fn fields(mut message: &[u8]) -> impl Iterator<Item = Result<WireField<'_>>> {
    std::iter::from_fn(move || {
        (!message.is_empty()).then(|| next_field(&mut message).inspect_err(|_| message = &[]))
    })
}

/// The contents of each field with that number, sharing `message`'s bytes.
pub fn payloads(message: &Bytes, number: u32) -> impl Iterator<Item = Result<Bytes>> {
    fields(message).filter_map(move |field| match field {
        Ok(field) if field.number != number => None,
        Ok(WireField { payload: Some(payload), .. }) => Some(Ok(message.slice_ref(payload))),
        Ok(_) => Some(Err(malformed(format_args!("field {number} is a number")))),
        Err(error) => Some(Err(error)),
    })
}

/// A copy of `message` that lacks one field, so that the rest can be decoded without it.
pub fn without(message: &[u8], number: u32, purse: &Purse) -> Result<Bytes> {
    let kept = || fields(message).filter(|field| !matches!(field, Ok(f) if f.number == number));
    let len = kept().map(|field| Ok(field?.whole.len())).sum::<Result<usize>>()?;
    let mut copy = Buffer::unfilled(len, purse, &"a part of a message")?;
    let mut rest = &mut copy[..];
    kept().flatten().for_each(|field| rest.put_slice(field.whole));
    Ok(share(copy))
}

fn next_field<'a>(rest: &mut &'a [u8]) -> Result<WireField<'a>> {
    let start = *rest;
    let (number, wire_type) = decode_key(rest).map_err(malformed)?;
    let payload = if wire_type == WireType::LengthDelimited {
        let len = decode_varint(rest).map_err(malformed)?;
        let left = rest.len();
        let cut = || malformed(format_args!("field {number} has {len} bytes, but {left} are left"));
        Some(usize::try_from(len).ok().and_then(|len| rest.split_off(..len)).ok_or_else(cut)?)
    } else {
        skip_field(wire_type, number, rest, DecodeContext::default()).map_err(malformed)?;
        None
    };
    Ok(WireField { number, payload, whole: &start[..start.len() - rest.len()] })
}

pub(crate) fn malformed(cause: impl std::fmt::Display) -> Error {
    error!("the bytes are cut short, or aren't a binary protobuf of this kind ({cause})")
}
