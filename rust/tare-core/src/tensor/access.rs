//! Reading and writing a tensor's elements. Asking for the wrong type is an error, never a panic.

use std::any::Any;
use std::sync::Arc;

use bytemuck::Pod;

use super::{Data, Tensor};
use crate::{DType, Element, Error, Result, Strings, ensure, error};

impl Tensor {
    #[inline]
    pub fn bytes(&self) -> Result<&[u8]> {
        let len = self.byte_len();
        match &self.data {
            Data::Block { block, offset } => Ok(&block[*offset..][..len]),
            Data::Inline(words) => Ok(&bytemuck::bytes_of(words)[..len]),
            _ => Err(self.is_not("plain numbers")),
        }
    }

    /// Fails unless the tensor [`is_unique`](Self::is_unique).
    #[inline]
    pub fn bytes_mut(&mut self) -> Result<&mut [u8]> {
        let (dtype, len) = (self.dtype, self.byte_len());
        let bytes = match &mut self.data {
            Data::Block { block, offset } => Arc::get_mut(block).map(|block| &mut block[*offset..]),
            Data::Inline(words) => Some(bytemuck::bytes_of_mut(words)),
            _ => None,
        };
        let shared = || error!(Internal, "a {dtype} tensor is shared, or isn't plain numbers");
        bytes.map(|bytes| &mut bytes[..len]).ok_or_else(shared)
    }

    #[inline]
    fn byte_len(&self) -> usize {
        self.len.wrapping_mul(self.dtype.width().unwrap_or(0))
    }

    #[inline]
    pub fn values<T: Element>(&self) -> Result<&[T]> {
        self.expect(T::DTYPE)?;
        self.words()
    }

    /// Fails unless the tensor [`is_unique`](Self::is_unique).
    #[inline]
    pub fn values_mut<T: Element>(&mut self) -> Result<&mut [T]> {
        self.expect(T::DTYPE)?;
        self.words_mut()
    }

    /// The bytes as any plain type, for code that moves elements without reading them.
    #[inline]
    pub fn words<W: Pod>(&self) -> Result<&[W]> {
        bytemuck::try_cast_slice(self.bytes()?).map_err(bad_width)
    }

    #[inline]
    pub fn words_mut<W: Pod>(&mut self) -> Result<&mut [W]> {
        bytemuck::try_cast_slice_mut(self.bytes_mut()?).map_err(bad_width)
    }

    /// The one element of a tensor that has exactly one, whatever its rank.
    #[inline]
    pub fn value<T: Element>(&self) -> Result<T> {
        match self.values()? {
            [value] => Ok(*value),
            _ => Err(self.is_not("a single value")),
        }
    }

    pub fn strings(&self) -> Result<&Strings> {
        match &self.data {
            Data::Strings(strings) => Ok(strings),
            _ => Err(self.is_not("strings")),
        }
    }

    /// The one element of a string tensor that has exactly one.
    pub fn string(&self) -> Result<&[u8]> {
        let strings = self.strings()?;
        ensure!(strings.len() == 1, "expected a single string, but got {self}");
        Ok(strings.get(0))
    }

    /// What a resource, variant or opaque tensor holds, if that is a `T`.
    #[inline]
    pub fn object<T: Any>(&self) -> Option<&T> {
        match &self.data {
            Data::Object(object) => object.downcast_ref(),
            _ => None,
        }
    }

    /// The [`object`](Self::object), if no other tensor shares it.
    pub fn object_mut<T: Any>(&mut self) -> Option<&mut T> {
        match &mut self.data {
            Data::Object(object) => Arc::get_mut(object)?.downcast_mut(),
            _ => None,
        }
    }

    #[inline]
    fn expect(&self, dtype: DType) -> Result<()> {
        if self.dtype == dtype { Ok(()) } else { Err(self.is_not(dtype.name())) }
    }

    #[cold]
    fn is_not(&self, wanted: &str) -> Error {
        error!("expected {wanted}, but got {self}")
    }
}

#[cold]
fn bad_width(cause: bytemuck::PodCastError) -> Error {
    error!(Internal, "a tensor was read with the wrong element width: {cause}")
}
