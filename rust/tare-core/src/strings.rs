//! The elements of a string tensor: byte strings end to end in one block. Once built they never
//! change, so they can be shared freely.

use crate::{ChargedVec, Purse, Result, Shape, Tensor};

/// A list of byte strings, which need not be text.
#[derive(Debug)]
pub struct Strings {
    ends: ChargedVec<usize>,
    bytes: ChargedVec<u8>,
}

impl Strings {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The string at `index`. Like a slice, it panics if there is none.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.bytes[start..self.ends[index]]
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The length of all the strings together.
    pub fn total_len(&self) -> usize {
        self.bytes.len()
    }

    pub(crate) fn held_bytes(&self) -> usize {
        self.ends.charge().bytes() + self.bytes.charge().bytes()
    }

    pub(crate) fn move_to(&mut self, purse: &Purse) -> Result<()> {
        self.ends.move_to(purse)?;
        self.bytes.move_to(purse)
    }
}

/// Builds a string tensor, an element at a time.
#[derive(Debug)]
pub struct StringsBuilder(Strings);

impl StringsBuilder {
    /// A builder with room for `count` strings. More may be pushed.
    pub fn new(count: usize, purse: &Purse) -> Result<Self> {
        let ends = ChargedVec::with_capacity(count, purse, "a string tensor's index")?;
        Ok(Self(Strings { ends, bytes: ChargedVec::new(purse, "a string tensor's bytes") }))
    }

    /// Makes room for that many more bytes, so that too many are refused before any is copied.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        self.0.bytes.reserve(bytes)
    }

    /// Adds bytes to the string that the next [`push`](Self::push) will end.
    pub fn append(&mut self, part: &[u8]) -> Result<()> {
        self.0.bytes.extend_from_slice(part)
    }

    /// Ends a string, with these as its last bytes.
    pub fn push(&mut self, string: &[u8]) -> Result<()> {
        self.append(string)?;
        self.0.ends.push(self.0.bytes.len())
    }

    /// The strings ended so far.
    pub fn strings(&self) -> &Strings {
        &self.0
    }

    pub fn finish(mut self, shape: impl Into<Shape>) -> Result<Tensor> {
        self.0.ends.shrink_to_fit();
        self.0.bytes.shrink_to_fit();
        Tensor::of_strings(self.0, shape.into())
    }
}
