//! The encodings in which text is read and written.

use encoding_rs::{DecoderResult, Encoding};
use tare_ops_kit::*;

/// Takes a character, or none for bytes that spell none, and the offset of its first byte.
pub type Visit<'a> = &'a mut dyn FnMut(Option<char>, usize) -> Result<()>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ByteOrder {
    Big,
    Little,
    /// Big, unless the text starts with a mark, which is then no part of it.
    Marked,
}

#[derive(Clone, Copy)]
pub enum Charset {
    Utf8,
    /// UTF-16 or UTF-32, by the bytes of a unit.
    Wide(usize, ByteOrder),
    /// Each byte up to this one is the character of that number.
    Bytes(u8),
    Legacy(&'static Encoding),
}

impl Charset {
    pub fn named(name: &str) -> Result<Self> {
        let letters = name.chars().filter(char::is_ascii_alphanumeric);
        Ok(match &*letters.collect::<String>().to_ascii_lowercase() {
            "utf8" => Self::Utf8,
            "utf16" => Self::Wide(2, ByteOrder::Marked),
            "utf16be" => Self::Wide(2, ByteOrder::Big),
            "utf16le" => Self::Wide(2, ByteOrder::Little),
            "utf32" => Self::Wide(4, ByteOrder::Marked),
            "utf32be" => Self::Wide(4, ByteOrder::Big),
            "utf32le" => Self::Wide(4, ByteOrder::Little),
            // The web's labels, which serve for the rest, take these two for Windows-1252.
            "ascii" | "usascii" => Self::Bytes(0x7f),
            "iso88591" | "latin1" | "l1" => Self::Bytes(0xff),
            _ => Self::Legacy(Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(
                || error!("Tare knows no encoding {name:?}; convert the text to UTF-8"),
            )?),
        })
    }

    pub fn decode(self, text: &[u8], visit: Visit<'_>) -> Result<()> {
        match self {
            Self::Utf8 => decode_utf8(text, visit),
            Self::Wide(width, order) => decode_wide(text, width, order, visit),
            Self::Bytes(last) => (text.iter().enumerate()).try_for_each(|(offset, &byte)| {
                visit((byte <= last).then_some(byte.into()), offset)
            }),
            Self::Legacy(encoding) => decode_legacy(text, encoding, visit),
        }
    }

    /// Writes UTF-8, or big-endian UTF-16 or UTF-32, which are all that an op can ask for.
    pub fn encode(self, character: char, output: &mut StringsBuilder) -> Result<()> {
        match self {
            Self::Wide(2, _) => (character.encode_utf16(&mut [0; 2]).iter())
                .try_for_each(|unit| output.append(&unit.to_be_bytes())),
            Self::Wide(..) => output.append(&u32::from(character).to_be_bytes()),
            _ => output.append(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}

fn decode_utf8(text: &[u8], visit: Visit<'_>) -> Result<()> {
    let mut start = 0;
    for chunk in text.utf8_chunks() {
        chunk
            .valid()
            .char_indices()
            .try_for_each(|(at, character)| visit(Some(character), start + at))?;
        start += chunk.valid().len();
        if !chunk.invalid().is_empty() {
            visit(None, start)?;
        }
        start += chunk.invalid().len();
    }
    Ok(())
}

fn decode_wide(text: &[u8], width: usize, order: ByteOrder, visit: Visit<'_>) -> Result<()> {
    let read = |at: usize, order| {
        let (bytes, shift) =
            (text.get(at..at + width)?.iter(), |unit, &byte| unit << 8 | u32::from(byte));
        Some(if order == ByteOrder::Little {
            bytes.rev().fold(0, shift)
        } else {
            bytes.fold(0, shift)
        })
    };
    let is_marked = |&own: &ByteOrder| order == ByteOrder::Marked && read(0, own) == Some(0xfeff);
    let marked = [ByteOrder::Big, ByteOrder::Little].into_iter().find(is_marked);
    let (order, mut at) = marked.map_or((order, 0), |order| (order, width));
    let mut start = 0;
    while at < text.len() {
        let (code, units) = match (width, read(at, order), read(at + width, order)) {
            (2, Some(high @ 0xd800..=0xdbff), Some(low @ 0xdc00..=0xdfff)) => {
                (Some(0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff)), 2)
            }
            (2, Some(0xd800..=0xdbff), None) => (None, 2),
            (_, unit, _) => (unit, 1),
        };
        visit(code.and_then(char::from_u32), start)?;
        at += units * width;
        start = at;
    }
    Ok(())
}

/// Feeds the decoder a byte at a time, which tells where each character starts.
fn decode_legacy(text: &[u8], encoding: &'static Encoding, visit: Visit<'_>) -> Result<()> {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let (mut start, mut at, mut decoded) = (0, 0, String::with_capacity(32));
    loop {
        decoded.clear();
        let (next, is_last) = (&text[at..text.len().min(at + 1)], at == text.len());
        let (outcome, read) =
            decoder.decode_to_string_without_replacement(next, &mut decoded, is_last);
        at += read;
        decoded.chars().try_for_each(|character| visit(Some(character), start))?;
        match outcome {
            DecoderResult::Malformed(_, ahead) => {
                visit(None, start)?;
                start = at.saturating_sub(ahead.into());
            }
            _ if is_last => return Ok(()),
            _ if !decoded.is_empty() => start = at,
            _ => {}
        }
    }
}
