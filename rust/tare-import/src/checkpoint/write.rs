//! Writes checkpoints and merges them, in the format that TensorFlow reads.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crc32c::crc32c_append;
use prost::Message;
use prost::encoding::encode_varint;
use tare_core::{Charge, DType, Purse, Result, Strings, Tensor, ensure, error};
use tare_graph::Cancel;

use super::publish::{index_path, publish, shard_path};
use super::{Checkpoint, masked, slice, table_writer};
use crate::proto::{BundleEntryProto, BundleHeaderProto, TensorShapeProto, VersionDef};
use crate::staged::Staged;
use crate::{decode, shape_to_proto};

/// Written at a time, so that the checksum finds the bytes still in the cache.
const CHUNK: usize = 256 << 10;

/// A tensor to save. `part` is empty, or says which slice of a larger tensor it is, in the form that
/// [`Checkpoint::find`] takes.
pub struct Item<'a> {
    pub key: &'a [u8],
    pub part: &'a [u8],
    pub tensor: &'a Tensor,
}

/// Writes a checkpoint of one shard. Until it is whole, the previous one under `prefix` stays so.
pub fn save(prefix: &Path, items: &[Item<'_>], purse: &Purse, cancel: &Cancel) -> Result<()> {
    let mut index = Index::new(purse);
    let keys = items.iter().map(|item| index.declare(item)).collect::<Result<Vec<_>>>()?;
    let shard = Staged::file(&shard_path(prefix, 0, 1), |file| {
        let mut offset = 0;
        for (item, key) in items.iter().zip(&keys) {
            let mut written = Checksummed { file, cancel, crc: 0, size: 0 };
            written.tensor(item.tensor)?;
            if let Some(entry) = index.entries.get_mut(key) {
                (entry.offset, entry.size) = (offset, written.size);
                entry.crc32c = masked(written.crc);
            }
            offset += written.size;
        }
        Ok(())
    });
    cancel.check()?;
    publish(prefix, vec![shard?], &|shards, file| index.write(shards, file))
}

/// Makes one checkpoint of several, whose files it takes.
pub fn merge(parts: &[PathBuf], prefix: &Path, purse: &Purse) -> Result<()> {
    let (mut index, mut files) = (Index::new(purse), Vec::new());
    for part in parts {
        let checkpoint = Checkpoint::at(part, purse)?;
        for (key, encoded) in &checkpoint.entries {
            let mut entry = decode::<BundleEntryProto>(encoded.clone(), purse)?.into_parts().0;
            if entry.slices.is_empty() {
                entry.shard_id = entry.shard_id.saturating_add(files.len() as i32);
            }
            index.add(key.clone(), entry)?;
        }
        let count = checkpoint.shards.len();
        files.extend((0..count).map(|at| shard_path(part, at, count)));
    }
    let shards = files.iter().map(|file| Staged::twin(file, &index_path(prefix)));
    let shards = shards.collect::<Result<_>>()?;
    let is_among_parts = parts.iter().any(|part| is_same_file(&index_path(part), prefix));
    publish(prefix, shards, &|shards, file| index.write(shards, file))?;
    if !is_among_parts {
        let indexes = parts.iter().map(|part| index_path(part));
        indexes.chain(files).for_each(|file| _ = std::fs::remove_file(file));
    }
    Ok(())
}

fn is_same_file(index: &Path, prefix: &Path) -> bool {
    index.canonicalize().ok() == index_path(prefix).canonicalize().ok()
}

struct Index {
    entries: BTreeMap<Vec<u8>, BundleEntryProto>,
    charge: Charge,
}

impl Index {
    fn new(purse: &Purse) -> Self {
        Self { entries: BTreeMap::new(), charge: purse.nothing() }
    }

    /// Adds an item's entries, and gives the key of the one that is to locate its bytes.
    fn declare(&mut self, &Item { key, part, tensor }: &Item<'_>) -> Result<Vec<u8>> {
        let (name, dtype) = (String::from_utf8_lossy(key), tensor.dtype());
        ensure!(!key.is_empty(), "a tensor to save has no name");
        let is_plain = dtype == DType::String || dtype.width().is_some();
        ensure!(is_plain, Unimplemented, "'{name}' is a {dtype}, which can't be saved");
        let entry = |shape: &[usize]| BundleEntryProto {
            dtype: dtype.code(),
            shape: Some(shape_proto(shape)),
            ..BundleEntryProto::default()
        };
        let sliced = slice::to_save(part, tensor.shape());
        let own_key = match sliced.map_err(|error| error.within(format_args!("'{name}'")))? {
            None => key.to_vec(),
            Some((whole, slice)) => {
                let own_key = slice::key(key, &slice);
                self.add(key.to_vec(), BundleEntryProto { slices: vec![slice], ..entry(&whole) })?;
                own_key
            }
        };
        self.add(own_key.clone(), entry(tensor.shape())).map(|()| own_key)
    }

    /// Only a sliced tensor may come twice, with more of its slices.
    fn add(&mut self, key: Vec<u8>, entry: BundleEntryProto) -> Result<()> {
        // A decoded number takes up to 16 times its encoded size, and a key is held up to 3 times.
        let bytes = 2 * size_of::<BundleEntryProto>() + 16 * entry.encoded_len() + 3 * key.len();
        self.charge.grow(bytes, &"a checkpoint's index")?;
        let Some(known) = self.entries.get_mut(&key) else {
            self.entries.insert(key, entry);
            return Ok(());
        };
        let name = key.escape_ascii();
        ensure!(!known.slices.is_empty() && !entry.slices.is_empty(), "'{name}' is saved twice");
        let is_alike = known.dtype == entry.dtype && known.shape == entry.shape;
        ensure!(is_alike, "the slices of '{name}' differ in its type or its shape");
        known.slices.extend(entry.slices);
        Ok(())
    }

    fn write(&self, shards: usize, file: &mut dyn Write) -> io::Result<()> {
        let header = BundleHeaderProto {
            num_shards: shards as i32,
            version: Some(VersionDef { producer: 1, ..VersionDef::default() }),
            ..BundleHeaderProto::default()
        };
        let entries = self.entries.iter().map(|(key, entry)| (&key[..], entry.encode_to_vec()));
        table_writer::write([(&[][..], header.encode_to_vec())].into_iter().chain(entries), file)
    }
}

fn shape_proto(shape: &[usize]) -> TensorShapeProto {
    shape_to_proto(shape.iter().map(|&dim| dim as i64))
}

/// One tensor on its way into a shard.
struct Checksummed<'a> {
    file: &'a mut dyn Write,
    cancel: &'a Cancel,
    crc: u32,
    size: i64,
}

impl Checksummed<'_> {
    fn tensor(&mut self, tensor: &Tensor) -> io::Result<()> {
        match tensor.strings() {
            Ok(strings) if tensor.dtype() == DType::String => self.strings(strings),
            _ => self.bytes(tensor.bytes().map_err(io::Error::other)?),
        }
    }

    /// The lengths as varints, a checksum of those as fixed-width numbers, and then the strings.
    fn strings(&mut self, strings: &Strings) -> io::Result<()> {
        let mut varint = Vec::new();
        for len in strings.iter().map(|string| string.len() as u64) {
            varint.clear();
            encode_varint(len, &mut varint);
            self.file.write_all(&varint)?;
            self.size += varint.len() as i64;
            let width = if len <= u32::MAX.into() { 4 } else { 8 };
            self.crc = crc32c_append(self.crc, &len.to_le_bytes()[..width]);
        }
        self.bytes(&masked(self.crc).to_le_bytes())?;
        strings.iter().try_for_each(|string| self.bytes(string))
    }

    fn bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        bytes.chunks(CHUNK).try_for_each(|chunk| {
            self.cancel.check().map_err(io::Error::other)?;
            self.crc = crc32c_append(self.crc, chunk);
            self.size += chunk.len() as i64;
            self.file.write_all(chunk)
        })
    }
}

/// The checksum of a file's contents, by which a later copy is known to be the same.
pub fn checksum(contents: &[u8]) -> u32 {
    crc32c::crc32c(contents)
}

/// A checkpoint's prefix, as an op is given it.
pub fn prefix_from(bytes: &[u8]) -> Result<PathBuf> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.is_empty() && !text.ends_with('/'));
    text.map(PathBuf::from).ok_or_else(|| {
        let given = bytes.escape_ascii();
        error!("\"{given}\" is no checkpoint's prefix. Give a folder and a stem, like \"run/step\"")
    })
}
