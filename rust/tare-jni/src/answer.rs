//! Replies as `io.tare.internal.Answer` reads them: little-endian numbers, and counted bytes.

use jni::Env;
use jni::objects::JByteArray;
use tare_core::{Account, Charge, DType, Kind, Result, Shape};

use crate::arrays;
use crate::entry::Reply;

pub struct Answer {
    bytes: Vec<u8>,
    charge: Charge,
}

impl Answer {
    pub fn new() -> Self {
        Self { bytes: Vec::new(), charge: arrays::scratch().nothing() }
    }

    /// For a memory report, which is short, and is wanted most when no memory is left.
    pub fn unlimited() -> Self {
        Self { bytes: Vec::new(), charge: Account::root("a report").purse(Kind::Graph).nothing() }
    }

    pub fn sizes<const N: usize>(&mut self, sizes: [usize; N]) -> Result<()> {
        sizes.into_iter().try_for_each(|size| self.number(size.try_into().unwrap_or(i64::MAX)))
    }

    pub fn tensor_type(&mut self, dtype: DType, shape: &Shape) -> Result<()> {
        let sizes: Vec<_> = shape.iter().map(|&size| size as i64).collect();
        self.value_type(Some(dtype), Some(&sizes))
    }

    pub fn number(&mut self, number: i64) -> Result<()> {
        self.append(&number.to_le_bytes())
    }

    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.number(bytes.as_ref().len() as i64)?;
        self.append(bytes.as_ref())
    }

    pub fn list<T>(
        &mut self,
        items: &[T],
        mut write: impl FnMut(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.number(items.len() as i64)?;
        items.iter().try_for_each(|item| write(self, item))
    }

    pub fn texts(&mut self, texts: &[String]) -> Result<()> {
        self.list(texts, |answer, text| answer.bytes(text))
    }

    /// The type's number or 0, then the rank or -1, then each size or -1.
    pub fn value_type(&mut self, dtype: Option<DType>, sizes: Option<&[i64]>) -> Result<()> {
        self.number(dtype.map_or(0, DType::code).into())?;
        match sizes {
            Some(sizes) => self.list(sizes, |answer, &size| answer.number(size)),
            None => self.number(-1),
        }
    }

    pub fn send<'j>(self, env: &mut Env<'j>) -> Reply<JByteArray<'j>> {
        arrays::bytes(env, &self.bytes)
    }

    fn append(&mut self, more: &[u8]) -> Result<()> {
        let len = self.bytes.len() + more.len();
        if len > self.charge.bytes() {
            self.charge.resize(len.max(2 * self.bytes.len()), &"a description")?;
            self.bytes.reserve_exact(self.charge.bytes() - self.bytes.len());
        }
        self.bytes.extend_from_slice(more);
        Ok(())
    }
}
