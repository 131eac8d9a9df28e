//! Decodes binary messages, after charging for what prost will allocate.
//!
//! Two bytes of input can become a struct of hundreds, while a tensor's contents cost nothing
//! because they are borrowed. So no fixed ratio would do: the bound comes from a walk over the
//! fields that are really there.

use std::ops::Deref;
use std::path::Path;

use bytes::Bytes;
use prost::Message;
use tare_core::{Buffer, Charge, Purse, Result, ensure};

use crate::wire::{self, malformed};

/// How deep messages may nest, in binary and in text. Real graphs stay under 15, and readers
/// recurse on a Java thread's small stack.
pub(crate) const MAX_DEPTH: usize = 48;

/// Refuses a file that is larger than any that TensorFlow writes or reads, before it is read.
pub(crate) fn check_size(size: u64, name: &str) -> Result<()> {
    ensure!(
        i32::try_from(size).is_ok(),
        OutOfRange,
        "{name} has {size} bytes, but a graph or a checkpoint's index must be under 2 GiB. If it is \
         a graph, hold its large constants in variables"
    );
    Ok(())
}

/// What the allocator may add to a small block.
const BLOCK_OVERHEAD: usize = 16;

/// A message of the schema.
pub trait Schema: Message + Default {
    #[doc(hidden)]
    fn layout() -> &'static Layout;
}

#[doc(hidden)]
pub struct Layout {
    pub(crate) name: &'static str,
    size: usize,
    is_map_entry: bool,
    fields: &'static [Field],
}

struct Field {
    number: u32,
    repeated: bool,
    holds: Holds,
}

/// Numbers come with their decoded width.
enum Holds {
    Message(&'static Layout),
    Text,
    Bytes,
    Fixed(usize),
    Varint(usize),
}

// Not all of protobuf's own wrapper types are used.
#[allow(dead_code)]
mod layouts {
    use super::{Bytes, Field, Holds, Layout, Schema};

    include!(concat!(env!("OUT_DIR"), "/layouts.rs"));
}

/// A message, and the charge for it.
pub struct Decoded<M> {
    message: M,
    charge: Charge,
}

impl<M> Decoded<M> {
    pub fn into_parts(self) -> (M, Charge) {
        (self.message, self.charge)
    }
}

impl<M> Deref for Decoded<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.message
    }
}

/// Decodes a binary message. Its `bytes` fields share `encoded`, and keep all of it alive.
pub fn decode<M: Schema>(encoded: Bytes, purse: &Purse) -> Result<Decoded<M>> {
    let layout = M::layout();
    let bound = decoded_size(&encoded, layout, MAX_DEPTH)?;
    let charge = purse.charge(bound, &format_args!("decoding a {}", layout.name))?;
    Ok(Decoded { message: M::decode(encoded).map_err(malformed)?, charge })
}

/// An upper bound on the heap bytes that decoding takes at any moment.
fn decoded_size(encoded: &[u8], layout: &Layout, depth: usize) -> Result<usize> {
    ensure!(depth > 0, "messages are nested more than {MAX_DEPTH} deep");
    let mut total = 0_usize;
    let mut seen = 0_u128;
    for found in wire::fields(encoded) {
        let found = found?;
        let Some(at) = layout.fields.iter().position(|field| field.number == found.number) else {
            continue;
        };
        let field = &layout.fields[at];
        let payload = found.payload.unwrap_or_default();
        let (count, width, owned) = match field.holds {
            Holds::Message(inner) => (1, inner.size, decoded_size(payload, inner, depth - 1)?),
            Holds::Text => (1, size_of::<String>(), payload.len() + BLOCK_OVERHEAD),
            Holds::Bytes => (1, size_of::<Bytes>(), 0),
            Holds::Fixed(width) => (payload.len() / width + 1, width, 0),
            Holds::Varint(width) => (payload.iter().filter(|&&b| b < 0x80).count() + 1, width, 0),
        };
        // A list starts with room for up to 8 items and a map with a node of 11. Later, a list that
        // doubles holds both its blocks for a moment, and a map's nodes may be half empty.
        let first = seen & (1 << at) == 0;
        seen |= 1 << at;
        let slots = match field.holds {
            Holds::Message(Layout { is_map_entry: true, .. }) if first => 12,
            _ if field.repeated => count.saturating_mul(3).max(if first { 8 } else { 0 }),
            _ => 1,
        };
        total = total.saturating_add(slots.saturating_mul(width)).saturating_add(owned);
    }
    Ok(total)
}

/// Bytes that stay charged until the last slice of them is dropped.
pub fn share(buffer: Buffer<u8>) -> Bytes {
    struct Owner(Buffer<u8>);

    impl AsRef<[u8]> for Owner {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }

    Bytes::from_owner(Owner(buffer))
}

/// A charged copy of a caller's bytes.
pub fn copy_bytes(bytes: &[u8], purse: &Purse) -> Result<Bytes> {
    let mut buffer = Buffer::unfilled(bytes.len(), purse, &"an encoded message")?;
    buffer.copy_from_slice(bytes);
    Ok(share(buffer))
}

/// The contents of a file, charged.
pub fn read_file(path: &Path, purse: &Purse) -> Result<Bytes> {
    tare_graph::files::read_file(path, purse).map(share)
}

/// Encodes a message into charged bytes.
pub fn encode(message: &impl Message, purse: &Purse) -> Result<Bytes> {
    let mut buffer = Buffer::unfilled(message.encoded_len(), purse, &"an encoded message")?;
    message.encode_raw(&mut &mut buffer[..]);
    Ok(share(buffer))
}
