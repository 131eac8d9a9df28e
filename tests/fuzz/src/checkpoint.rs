//! Tensors are read from a checkpoint. An input is its parts, which get the right checksums as they
//! are put together, since no mutation would get past those.

use std::sync::Arc;

use crc32c::{crc32c, crc32c_append};
use prost::Message;
use prost::encoding::{decode_varint, encode_varint};
use tare::import::checkpoint::Checkpoint;
use tare::import::dtype_from_proto;
use tare::import::files::Directory;
use tare::import::proto::BundleEntryProto;
use tare_core::{Account, DType, Kind, Result, error};

use crate::fixtures::Files;
use crate::target::Target;

pub const CHECKPOINT: Target = Target { read: |input, account, _| read(input, account), seeds };

const FOOTER: usize = 48;
const MAGIC: u64 = 0xDB47_7524_8B80_FB57;
const BLOCK_TRAILER: usize = 5;

#[derive(Clone, PartialEq, Message)]
pub struct Parts {
    /// They make the index's first block.
    #[prost(message, repeated, tag = "1")]
    pub entries: Vec<Entry>,
    /// Its other blocks, each ending in the byte that says how it is compressed.
    #[prost(bytes, repeated, tag = "2")]
    pub blocks: Vec<Vec<u8>>,
    #[prost(bytes, repeated, tag = "3")]
    pub shards: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = "4")]
    pub wanted: Vec<Wanted>,
    /// The bits to flip in the list of blocks.
    #[prost(bytes, tag = "5")]
    pub list_flips: Vec<u8>,
    #[prost(bytes, tag = "6")]
    pub footer_flips: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Entry {
    #[prost(bytes, tag = "1")]
    pub key: Vec<u8>,
    #[prost(bytes, tag = "2")]
    pub value: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Wanted {
    #[prost(bytes, tag = "1")]
    pub key: Vec<u8>,
    #[prost(bytes, tag = "2")]
    pub part: Vec<u8>,
    #[prost(int32, tag = "3")]
    pub dtype: i32,
}

fn read(input: &[u8], account: &Account) -> Result<()> {
    let parts = Parts::decode(input).map_err(|cause| error!("{cause}"))?;
    let purse = account.purse(Kind::Weights);
    let checkpoint = Checkpoint::open(&Directory::root(Arc::new(parts.files())), "v", &purse)?;
    let read = |Wanted { key, part, dtype }: &Wanted| {
        let stored = checkpoint.find(key, part, dtype_from_proto(*dtype)?)?;
        let tensor = stored.read(&purse)?;
        assert_eq!((tensor.shape(), tensor.dtype().code()), (&stored.shape(), *dtype));
        Ok(())
    };
    parts.wanted.iter().take(32).map(read).reduce(Result::and).unwrap_or(Ok(()))
}

impl Parts {
    fn files(&self) -> Files {
        let count = self.shards.len();
        let name = |id| format!("v.data-{id:05}-of-{count:05}");
        let shards = (0..count).map(name).zip(self.shards.iter().cloned());
        Files { by_path: shards.chain([("v.index".into(), self.index())]).collect() }
    }

    fn index(&self) -> Vec<u8> {
        let mended = |entry: &Entry| Entry {
            key: entry.key.clone(),
            value: self.mended(entry).unwrap_or_else(|| entry.value.clone()),
        };
        let first = block(self.entries.iter().map(mended));
        let mut index = Vec::new();
        let blocks = [&first].into_iter().chain(&self.blocks);
        let list =
            block(blocks.map(|block| Entry { key: vec![], value: append(&mut index, block) }));
        let mut footer =
            [vec![0, 0], append(&mut index, &flipped(list, &self.list_flips))].concat();
        footer.resize(FOOTER - size_of_val(&MAGIC), 0);
        footer.extend(MAGIC.to_le_bytes());
        [index, flipped(footer, &self.footer_flips)].concat()
    }

    /// The entry's value with the checksum of the bytes that it points to.
    fn mended(&self, entry: &Entry) -> Option<Vec<u8>> {
        let mut proto =
            BundleEntryProto::decode(&*entry.value).ok().filter(|_| !entry.key.is_empty())?;
        let shard = self.shards.get(proto.shard_id as usize)?;
        let (mut bytes, mut crc) =
            (shard.get(proto.offset as usize..)?.get(..proto.size as usize)?, 0);
        if proto.dtype == DType::String.code() {
            let mut sizes = proto.shape.iter().flat_map(|shape| &shape.dim);
            for _ in 0..sizes.try_fold(1_i64, |count, dim| count.checked_mul(dim.size))? {
                crc = crc32c_append(crc, &(decode_varint(&mut bytes).ok()? as u32).to_le_bytes());
            }
        }
        proto.crc32c = masked(crc32c_append(crc, bytes));
        Some(proto.encode_to_vec())
    }

    /// The checkpoint of a model whose index has one block, with that block as TensorFlow wrote it.
    pub fn of(model: &Files) -> Option<(Self, &[u8])> {
        let index = model.by_path.get("variables/variables.index")?;
        let end = decode_varint(&mut &index[index.len() - FOOTER..]).ok()? as usize;
        let block = &index[..end - BLOCK_TRAILER];
        let (rest, restarts) = block.split_last_chunk()?;
        let mut rest = &rest[..rest.len() - 4 * u32::from_le_bytes(*restarts) as usize];
        let (mut parts, mut key) = (Self::default(), Vec::new());
        while !rest.is_empty() {
            let [shared, own, len] = [(); 3].map(|()| decode_varint(&mut rest).unwrap() as usize);
            key = [&key[..shared], rest.split_off(..own)?].concat();
            parts.entries.push(Entry { key: key.clone(), value: rest.split_off(..len)?.into() });
        }
        parts.wanted = parts.entries.iter().flat_map(ways_to_want).flatten().collect();
        let shards = model.by_path.iter().filter(|(path, _)| path.contains(".data-"));
        parts.shards = shards.map(|(_, shard)| shard.clone()).collect();
        Some((parts, block))
    }
}

/// All of a tensor, and its first row. The header and the slices can't be asked for.
fn ways_to_want(entry: &Entry) -> Option<Vec<Wanted>> {
    entry.key.first().filter(|&&first| first != 0)?;
    let proto = BundleEntryProto::decode(&*entry.value).ok()?;
    let wanted =
        |part: String| Wanted { key: entry.key.clone(), part: part.into(), dtype: proto.dtype };
    let dims = &proto.shape.as_ref()?.dim;
    let sizes: String = dims.iter().map(|dim| format!("{} ", dim.size)).collect();
    let has_rows =
        dims.first().is_some_and(|dim| dim.size > 0) && proto.dtype != DType::String.code();
    let row = has_rows.then(|| format!("{sizes}0,1{}", ":-".repeat(dims.len() - 1)));
    Some([String::new()].into_iter().chain(row).map(wanted).collect())
}

/// An uncompressed block, with one restart.
fn block(entries: impl Iterator<Item = Entry>) -> Vec<u8> {
    let mut block = Vec::new();
    for Entry { key, value } in entries {
        [0, key.len(), value.len()].iter().for_each(|&len| encode_varint(len as u64, &mut block));
        block.extend([key, value].concat());
    }
    [block, vec![0, 0, 0, 0, 1, 0, 0, 0, 0]].concat()
}

/// Adds a block and its checksum to an index, and gives the block's handle.
fn append(index: &mut Vec<u8>, block: &[u8]) -> Vec<u8> {
    let mut handle = Vec::new();
    encode_varint(index.len() as u64, &mut handle);
    encode_varint(block.len().saturating_sub(1) as u64, &mut handle);
    index.extend(block.iter().chain(&masked(crc32c(block)).to_le_bytes()));
    handle
}

fn flipped(mut bytes: Vec<u8>, flips: &[u8]) -> Vec<u8> {
    bytes.iter_mut().zip(flips).for_each(|(byte, flip)| *byte ^= flip);
    bytes
}

fn masked(crc: u32) -> u32 {
    crc.rotate_right(15).wrapping_add(0xA282_EAD8)
}

fn seeds() -> Vec<Vec<u8>> {
    let models = Files::of_models(usize::MAX);
    let small = |(parts, _): &(Parts, _)| (1..8 << 10).contains(&parts.shards.concat().len());
    let forms = |(parts, block): (Parts, &[u8])| {
        let parts = Parts { list_flips: vec![0; 16], footer_flips: vec![0; 8], ..parts };
        let compressed = snap::raw::Encoder::new().compress_vec(block).unwrap();
        let as_block = |block: &[u8], compression: u8| Parts {
            entries: Vec::new(),
            blocks: vec![[block, &[compression]].concat()],
            ..parts.clone()
        };
        [as_block(block, 0), as_block(&compressed, 1), parts].map(|parts| parts.encode_to_vec())
    };
    models.iter().filter_map(Parts::of).filter(small).flat_map(forms).collect()
}
