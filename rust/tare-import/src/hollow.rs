//! Reads a model's file without its large numeric constants, which are passed over where they lie.
//!
//! What comes out is the same message with those tensors' values missing. Imported with
//! [`Constants::Skip`], it gives a graph that can be surveyed but not run.

use std::io::{BufReader, Read};
use std::sync::Arc;

use bytes::Bytes;
use tare_core::{ChargedVec, DType, Purse, Result};
use tare_graph::files::unreadable;

use crate::files::{File, Window};
use crate::wire::malformed;

/// A field up to this long is copied without a look inside.
const LARGE: u64 = 4 << 10;
/// The values of a tensor of up to this many elements are never [`LARGE`].
pub(crate) const MAX_KEPT_ELEMENTS: usize = 128;
/// A length is written before it is known, in a varint padded to this size.
const LENGTH_BYTES: usize = 8;

const TENSOR_DTYPE: u64 = 1;
const TENSOR_SHAPE: u64 = 2;

/// Whether the values of large numeric constants are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Constants {
    #[default]
    Read,
    /// They keep their dtypes and shapes, and reading one is an error.
    Skip,
}

/// The messages on the way from a file to its constants.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Message {
    SavedModel,
    MetaGraph,
    Graph,
    Library,
    Function,
    Node,
    AttrEntry,
    AttrValue,
    Tensor,
}

impl Message {
    fn inner(self, field: u64) -> Option<Self> {
        Some(match (self, field) {
            (Self::SavedModel, 2) => Self::MetaGraph,
            (Self::MetaGraph, 2) => Self::Graph,
            (Self::Graph, 1) | (Self::Function, 3) => Self::Node,
            (Self::Graph, 2) => Self::Library,
            (Self::Library, 1) => Self::Function,
            (Self::Node, 5) => Self::AttrEntry,
            (Self::AttrEntry, 2) => Self::AttrValue,
            (Self::AttrValue, 8) => Self::Tensor,
            _ => return None,
        })
    }
}

/// The `message` that fills a file, without the values of its large numeric constants.
pub(crate) fn read(file: &Arc<dyn File>, message: Message, purse: &Purse) -> Result<Bytes> {
    struct Owner(ChargedVec<u8>);

    impl AsRef<[u8]> for Owner {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }

    let mut copier = Copier {
        from: BufReader::with_capacity(LARGE as usize, Window::whole(file)),
        position: 0,
        to: ChargedVec::new(purse, "a graph without its constants"),
    };
    copier.message(message, file.size())?;
    Ok(Bytes::from_owner(Owner(copier.to)))
}

struct Copier {
    from: BufReader<Window>,
    position: u64,
    to: ChargedVec<u8>,
}

impl Copier {
    fn message(&mut self, message: Message, end: u64) -> Result<()> {
        let mut holds_strings = false;
        while self.position < end {
            let field_start = self.to.len();
            let key = self.varint(end)?;
            let field = key >> 3;
            match key & 7 {
                0 => {
                    let number = self.varint(end)?;
                    holds_strings |= field == TENSOR_DTYPE && number == DType::String as u64;
                }
                1 => self.copy(8, end)?,
                5 => self.copy(4, end)?,
                2 => {
                    let length_start = self.to.len();
                    let len = self.varint(end)?;
                    let field_end = self.ahead(len, end)?;
                    let is_values = message == Message::Tensor && field != TENSOR_SHAPE;
                    match message.inner(field) {
                        _ if len <= LARGE => self.copy(len, end)?,
                        Some(inner) => self.inner(inner, length_start, field_end)?,
                        None if is_values && !holds_strings => {
                            self.to.truncate(field_start);
                            self.from.seek_relative(len as i64).map_err(failed)?;
                            self.position = field_end;
                        }
                        None => self.copy(len, end)?,
                    }
                }
                kind => return Err(malformed(format_args!("field {field} has wire type {kind}"))),
            }
        }
        Ok(())
    }

    /// Copies a message that may come out shorter, and writes its length at `length_start`.
    fn inner(&mut self, message: Message, length_start: usize, end: u64) -> Result<()> {
        self.to.resize(length_start + LENGTH_BYTES, 0)?;
        self.message(message, end)?;
        let len = (self.to.len() - length_start - LENGTH_BYTES) as u64;
        for (at, byte) in self.to[length_start..][..LENGTH_BYTES].iter_mut().enumerate() {
            *byte = (len >> (7 * at)) as u8 & 0x7F | u8::from(at + 1 < LENGTH_BYTES) << 7;
        }
        Ok(())
    }

    fn varint(&mut self, end: u64) -> Result<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            self.copy(1, end)?;
            let byte = self.to[self.to.len() - 1];
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(malformed("a number is too long"))
    }

    fn copy(&mut self, len: u64, end: u64) -> Result<()> {
        self.position = self.ahead(len, end)?;
        let start = self.to.len();
        self.to.resize(start.saturating_add(len.try_into().unwrap_or(usize::MAX)), 0)?;
        self.from.read_exact(&mut self.to[start..]).map_err(failed)
    }

    fn ahead(&self, len: u64, end: u64) -> Result<u64> {
        let left = end - self.position;
        let cut = || malformed(format_args!("a field has {len} bytes, but {left} are left"));
        (len <= left).then(|| self.position + len).ok_or_else(cut)
    }
}

fn failed(cause: std::io::Error) -> tare_core::Error {
    unreadable("it", cause)
}
