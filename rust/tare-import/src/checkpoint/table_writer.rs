//! Writes a LevelDB table, uncompressed and with every key spelt out.

use std::io::{self, Write};

use prost::encoding::encode_varint;

use super::masked;
use super::table::{FOOTER, MAGIC};

const BLOCK_BYTES: usize = 256 << 10;

/// `entries` come sorted by key.
pub fn write<'a>(
    entries: impl Iterator<Item = (&'a [u8], Vec<u8>)>,
    file: &mut dyn Write,
) -> io::Result<()> {
    let mut table = Table { file, offset: 0 };
    let (mut block, mut list) = (Block::default(), Block::default());
    let mut entries = entries.peekable();
    while let Some((key, value)) = entries.next() {
        block.add(key, &value);
        if block.bytes.len() >= BLOCK_BYTES || entries.peek().is_none() {
            list.add(key, &table.append(std::mem::take(&mut block))?);
        }
    }
    let mut footer = [table.append(Block::default())?, table.append(list)?].concat();
    footer.resize(FOOTER - size_of_val(&MAGIC), 0);
    footer.extend(MAGIC.to_le_bytes());
    file.write_all(&footer)
}

#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    /// Where each entry starts, for a reader's binary search.
    restarts: Vec<u32>,
}

impl Block {
    fn add(&mut self, key: &[u8], value: &[u8]) {
        self.restarts.push(self.bytes.len() as u32);
        let shared_with_previous_key = 0;
        for number in [shared_with_previous_key, key.len(), value.len()] {
            encode_varint(number as u64, &mut self.bytes);
        }
        self.bytes.extend(key.iter().chain(value));
    }
}

struct Table<'a> {
    file: &'a mut dyn Write,
    offset: usize,
}

impl Table<'_> {
    /// Gives the block's handle: its offset and its size.
    fn append(&mut self, Block { mut bytes, mut restarts }: Block) -> io::Result<Vec<u8>> {
        const UNCOMPRESSED: u8 = 0;
        restarts.resize(restarts.len().max(1), 0);
        restarts.push(restarts.len() as u32);
        bytes.extend(restarts.into_iter().flat_map(u32::to_le_bytes));
        let mut handle = Vec::new();
        encode_varint(self.offset as u64, &mut handle);
        encode_varint(bytes.len() as u64, &mut handle);
        bytes.push(UNCOMPRESSED);
        bytes.extend(masked(crc32c::crc32c(&bytes)).to_le_bytes());
        self.offset += bytes.len();
        self.file.write_all(&bytes).map(|()| handle)
    }
}
