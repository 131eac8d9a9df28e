//! A checkpoint's data files, and the bytes of one tensor in them.

use std::sync::Arc;

use crc32c::crc32c_append;
use prost::encoding::decode_varint;
use tare_core::{Buffer, Code, DType, Error, Purse, Result, Shape, StringsBuilder, Tensor};
use tare_core::{ensure, error};

use super::masked;
use crate::files::{Directory, File, refuse_lfs_file};
use crate::proto::BundleEntryProto;
use tare_graph::files::unreadable;

/// Read at a time, so that the checksum finds the bytes still in the cache.
const CHUNK: usize = 256 << 10;

pub struct Shard {
    id: i32,
    name: String,
    file: Arc<dyn File>,
}

impl Shard {
    pub fn open(directory: &Directory, stem: &str, id: i32, count: i32) -> Result<Arc<Self>> {
        let path = format!("{stem}.data-{id:05}-of-{count:05}");
        let name = directory.name_of(&path);
        let file = directory.open(&path).map_err(|error| match error.code() {
            Code::NotFound => {
                error!(
                    NotFound,
                    "the shard {name} is missing. Copy all {count} of them, with the index"
                )
            }
            _ => error,
        })?;
        refuse_lfs_file(&*file, &name)?;
        Ok(Arc::new(Self { id, name, file }))
    }

    pub fn is_random_access(&self) -> bool {
        self.file.is_random_access()
    }
}

/// Where one tensor's bytes lie. They are within the shard.
pub struct Extent {
    shard: Arc<Shard>,
    offset: u64,
    pub size: u64,
    checksum: u32,
}

impl Extent {
    pub fn new(shard: &Arc<Shard>, entry: &BundleEntryProto, name: &str) -> Result<Self> {
        let (offset, size, has) = (entry.offset as u64, entry.size as u64, shard.file.size());
        let end = offset.saturating_add(size);
        ensure!(
            end <= has,
            DataLoss,
            "{} is cut short: it has {has} bytes, but {name} ends at {end}. Copy it again",
            shard.name
        );
        Ok(Self { shard: shard.clone(), offset, size, checksum: entry.crc32c })
    }

    pub fn position(&self) -> (i32, u64) {
        (self.shard.id, self.offset)
    }

    pub fn read(&self, dtype: DType, shape: Shape, name: &str, purse: &Purse) -> Result<Tensor> {
        let read = match dtype {
            DType::String => self.read_strings(shape, purse),
            _ => self.read_numbers(dtype, shape, purse),
        };
        read.map_err(|error| error.within(format_args!("reading {name}")))
    }

    fn read_numbers(&self, dtype: DType, shape: Shape, purse: &Purse) -> Result<Tensor> {
        let width =
            dtype.width().ok_or_else(|| error!(Unimplemented, "a {dtype} can't be restored"))?;
        let fits =
            shape.checked_size()?.checked_mul(width).map(|size| size as u64) == Some(self.size);
        ensure!(fits, DataLoss, "{} bytes are not a {dtype}{shape}", self.size);
        let mut tensor = Tensor::unfilled(dtype, shape, purse)?;
        let mut crc = 0;
        for (index, chunk) in tensor.bytes_mut()?.chunks_mut(CHUNK).enumerate() {
            self.read_at((index * CHUNK) as u64, chunk)?;
            crc = crc32c_append(crc, chunk);
        }
        self.verify(crc).map(|()| tensor)
    }

    /// The lengths as varints, a checksum of those, and then all the strings.
    fn read_strings(&self, shape: Shape, purse: &Purse) -> Result<Tensor> {
        let count = shape.checked_size()?;
        let mut stored = Buffer::unfilled(self.size as usize, purse, &"a string tensor as stored")?;
        self.read_at(0, &mut stored)?;
        let (mut rest, mut crc) = (&stored[..], 0);
        for _ in 0..count {
            let len = decode_varint(&mut rest).map_err(|_| self.corrupt())?;
            let width = if len <= u32::MAX.into() { 4 } else { 8 };
            crc = crc32c_append(crc, &len.to_le_bytes()[..width]);
        }
        self.verify(crc32c_append(crc, rest))?;
        let (mut lengths, mut bytes) = (&stored[..], rest.get(4..).unwrap_or_default());
        let mut strings = StringsBuilder::new(count, purse)?;
        strings.reserve(bytes.len())?;
        for _ in 0..count {
            let string =
                decode_varint(&mut lengths).ok().and_then(|len| bytes.split_off(..len as usize));
            strings.push(string.ok_or_else(|| self.corrupt())?)?;
        }
        strings.finish(shape)
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        let Shard { name, file, .. } = &*self.shard;
        file.read_at(self.offset + offset, into).map_err(|cause| unreadable(name, cause))
    }

    fn verify(&self, crc: u32) -> Result<()> {
        if masked(crc) == self.checksum { Ok(()) } else { Err(self.corrupt()) }
    }

    fn corrupt(&self) -> Error {
        let name = &self.shard.name;
        error!(DataLoss, "its checksum fails, so {name} is damaged or has changed. Copy it again")
    }
}
