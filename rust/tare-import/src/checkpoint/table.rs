//! Reads a LevelDB table, the format of a checkpoint's index: blocks of sorted keys that share
//! prefixes, a block that lists those, and a footer that points to the list.

use prost::encoding::decode_varint;
use tare_core::{Buffer, ChargedVec, Error, Purse, Result, error};

use super::masked;

pub const FOOTER: usize = 48;
pub const MAGIC: u64 = 0xDB47_7524_8B80_FB57;
const SNAPPY: u8 = 1;

type Visit<'a> = dyn FnMut(&[u8], &[u8]) -> Result<()> + 'a;

/// Calls `visit` with each key and value.
pub fn read(table: &[u8], purse: &Purse, visit: &mut Visit<'_>) -> Result<()> {
    let footer =
        table.last_chunk::<FOOTER>().filter(|footer| footer.ends_with(&MAGIC.to_le_bytes()));
    let mut footer =
        &footer.ok_or_else(|| damaged("it is cut short, or is no checkpoint's index"))?[..];
    let _meta_index = (number(&mut footer)?, number(&mut footer)?);
    let mut reached = 0;
    read_block(table, footer, purse, &mut |_, handle| {
        // Each byte once, or a small file could list one large block a million times.
        let mut extent = handle;
        let (offset, size) = (number(&mut extent)?, number(&mut extent)?);
        let end = offset.checked_add(size.max(1));
        reached = end.filter(|_| offset >= reached).ok_or_else(malformed)?;
        read_block(table, handle, purse, visit)
    })
}

fn read_block(table: &[u8], mut handle: &[u8], purse: &Purse, visit: &mut Visit<'_>) -> Result<()> {
    let (offset, size) = (number(&mut handle)?, number(&mut handle)?);
    let stored = table.get(offset..).and_then(|rest| rest.get(..size.checked_add(5)?));
    let (checked, checksum) = stored.and_then(<[u8]>::split_last_chunk).ok_or_else(malformed)?;
    if masked(crc32c::crc32c(checked)) != u32::from_le_bytes(*checksum) {
        return Err(damaged("a block fails its checksum"));
    }
    match checked.split_last() {
        Some((&SNAPPY, compressed)) => {
            let len = snap::raw::decompress_len(compressed).map_err(|_| malformed())?;
            let mut block = Buffer::zeroed(len, purse, &"a block of a checkpoint's index")?;
            snap::raw::Decoder::new()
                .decompress(compressed, &mut block)
                .map_err(|_| malformed())?;
            read_entries(&block, purse, visit)
        }
        Some((0, block)) => read_entries(block, purse, visit),
        _ => Err(malformed()),
    }
}

fn read_entries(block: &[u8], purse: &Purse, visit: &mut Visit<'_>) -> Result<()> {
    let (block, restarts) = block.split_last_chunk().ok_or_else(malformed)?;
    let end = block.len().checked_sub(4 * u32::from_le_bytes(*restarts) as usize);
    let mut rest = &block[..end.ok_or_else(malformed)?];
    let mut key = ChargedVec::new(purse, "a key of a checkpoint");
    while !rest.is_empty() {
        let (shared, own, value) = (number(&mut rest)?, number(&mut rest)?, number(&mut rest)?);
        let own = rest.split_off(..own).filter(|_| shared <= key.len()).ok_or_else(malformed)?;
        key.truncate(shared);
        key.extend_from_slice(own)?;
        visit(&key, rest.split_off(..value).ok_or_else(malformed)?)?;
    }
    Ok(())
}

fn number(bytes: &mut &[u8]) -> Result<usize> {
    decode_varint(bytes).ok().and_then(|number| number.try_into().ok()).ok_or_else(malformed)
}

fn malformed() -> Error {
    damaged("a block is malformed")
}

fn damaged(how: &str) -> Error {
    error!(DataLoss, "{how}. Copy or export the model again")
}
