//! TensorFlow's checkpoints: an index of named tensors, whose bytes lie in one or more shards.
//!
//! Opening one reads only the index. Each tensor is read straight into its final buffer, and checked
//! against its checksum.

mod publish;
mod shard;
mod slice;
mod table;
mod table_writer;
mod write;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use tare_core::{Charge, DType, Purse, Result, Shape, Tensor, bail, ensure, error};
use tare_graph::suggest;

pub use self::publish::index_path;
use self::shard::{Extent, Shard};
use self::slice::Slice;
pub use self::write::{Item, checksum, merge, prefix_from, save};
use crate::files::{Directory, Folder};
use crate::proto::bundle_header_proto::Endianness;
use crate::proto::{BundleEntryProto, BundleHeaderProto};
use crate::{decode, dtype_from_proto, shape_from_proto};

/// What the map spends on an entry, beside its key and value.
const ENTRY_OVERHEAD: usize = 128;

pub struct Checkpoint {
    name: String,
    entries: BTreeMap<Vec<u8>, Bytes>,
    shards: Vec<Arc<Shard>>,
    charge: Charge,
}

/// A tensor that a checkpoint has. It keeps the shards that it lies in open.
pub struct Stored {
    name: String,
    dtype: DType,
    wanted: Slice,
    pieces: Vec<(Slice, Extent)>,
}

impl Checkpoint {
    /// Opens the checkpoint on a disk whose files' paths start with `prefix`.
    pub fn at(prefix: &Path, purse: &Purse) -> Result<Self> {
        let parts = prefix.parent().zip(prefix.file_name().and_then(|stem| stem.to_str()));
        let (folder, stem) = parts.ok_or_else(|| error!("{prefix:?} names no checkpoint"))?;
        Self::open(
            &Directory::root(Arc::new(Folder::new(&Path::new(".").join(folder)))),
            stem,
            purse,
        )
    }

    /// Opens `{stem}.index` and its shards. `purse` pays for the index while this lives.
    pub fn open(directory: &Directory, stem: &str, purse: &Purse) -> Result<Self> {
        let path = format!("{stem}.index");
        let (name, index) = (directory.name_of(&path), directory.read_shared(&path, purse)?);
        let (mut entries, mut charge) = (BTreeMap::new(), purse.nothing());
        let damaged = |error: tare_core::Error| error.within(&name);
        table::read(&index, purse, &mut |key, value| {
            charge.grow(ENTRY_OVERHEAD + key.len() + value.len(), &"a checkpoint's index")?;
            entries.insert(key.to_vec(), Bytes::copy_from_slice(value));
            Ok(())
        })
        .map_err(damaged)?;
        let header =
            entries.remove(&[][..]).ok_or_else(|| error!(DataLoss, "{name} has no header"))?;
        let header = decode::<BundleHeaderProto>(header, purse).map_err(damaged)?;
        let is_little = header.endianness() == Endianness::Little;
        ensure!(is_little, Unimplemented, "{name} was written on a big-endian machine");
        let shards =
            (0..header.num_shards).map(|at| Shard::open(directory, stem, at, header.num_shards));
        Ok(Self { name, entries, shards: shards.collect::<Result<_>>()?, charge })
    }

    /// Whether a tensor can be left where it is, and read whenever it is first needed.
    pub fn is_random_access(&self) -> bool {
        self.shards.iter().all(|shard| shard.is_random_access())
    }

    /// Finds a tensor without reading it. `part` is empty for all of it, or else in the form that
    /// `RestoreV2` takes: the whole shape, and then a range for each axis, as in `1000 16 0,334:-`.
    pub fn find(&self, key: &[u8], part: &[u8], dtype: DType) -> Result<Stored> {
        let name = format!("'{}'", String::from_utf8_lossy(key));
        let entry = self.entry(key).ok_or_else(|| {
            let keys = self.entries.keys().filter_map(|key| str::from_utf8(key).ok());
            let nearest = suggest(&String::from_utf8_lossy(key), keys);
            error!(NotFound, "{} has no tensor {name}.{nearest}", self.name)
        })??;
        let (stored, shape) =
            (dtype_from_proto(entry.dtype)?, shape_from_proto(entry.shape.as_ref())?);
        shape.checked_size()?;
        ensure!(stored == dtype, "{name} is {stored} in {}, but must be {dtype}", self.name);
        let wanted = Slice::parse(part, &shape).map_err(|error| error.within(&name))?;
        let mut pieces = Vec::new();
        if entry.slices.is_empty() {
            pieces.push((Slice::whole(&shape), self.extent(&entry, &name)?));
        }
        for proto in &entry.slices {
            let slice = Slice::from_proto(proto, &shape).map_err(|error| error.within(&name))?;
            if slice == wanted || slice.overlap(&wanted).size() > 0 {
                let Some(piece) = self.entry(&slice::key(key, proto)) else {
                    bail!(DataLoss, "{} lacks a slice of {name}", self.name)
                };
                pieces.push((slice, self.extent(&piece?, &name)?));
            }
        }
        Ok(Stored { name, dtype, wanted, pieces })
    }

    fn entry(&self, key: &[u8]) -> Option<Result<BundleEntryProto>> {
        let entry = decode::<BundleEntryProto>(self.entries.get(key)?.clone(), self.charge.purse());
        Some(entry.map(|entry| entry.into_parts().0).map_err(|error| error.within(&self.name)))
    }

    fn extent(&self, entry: &BundleEntryProto, name: &str) -> Result<Extent> {
        let shard = usize::try_from(entry.shard_id).ok().and_then(|id| self.shards.get(id));
        let shard =
            shard.ok_or_else(|| error!(DataLoss, "{} puts {name} in no shard", self.name))?;
        Extent::new(shard, entry, name)
    }
}

impl Stored {
    pub fn shape(&self) -> Shape {
        self.wanted.shape()
    }

    /// How much there is to read.
    pub fn size(&self) -> u64 {
        self.pieces.iter().map(|(_, extent)| extent.size).fold(0, u64::saturating_add)
    }

    /// Sorts tensors into the order in which a stream reaches them.
    pub fn position(&self) -> Option<(i32, u64)> {
        self.pieces.first().map(|(_, extent)| extent.position())
    }

    pub fn read(&self, purse: &Purse) -> Result<Tensor> {
        let read = |(slice, extent): &(Slice, Extent)| {
            extent.read(self.dtype, slice.shape(), &self.name, purse)
        };
        if let Some(exact) = self.pieces.iter().find(|(slice, _)| *slice == self.wanted) {
            return read(exact);
        }
        let overlaps = self.pieces.iter().map(|(slice, _)| slice.overlap(&self.wanted).size());
        let is_whole = overlaps.fold(0, usize::saturating_add) == self.wanted.size();
        ensure!(is_whole, DataLoss, "the slices of {} don't make a whole", self.name);
        let mut whole = Tensor::zeros(self.dtype, self.shape(), purse)?;
        for piece in &self.pieces {
            piece.0.copy_overlap(&read(piece)?, &self.wanted, &mut whole)?;
        }
        Ok(whole)
    }
}

/// Checksums are stored rotated, so that data which holds checksums doesn't fool them.
fn masked(crc: u32) -> u32 {
    crc.rotate_right(15).wrapping_add(0xA282_EAD8)
}
