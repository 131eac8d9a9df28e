//! Turns protobuf's text format into the binary one, which is all that the readers know.

use bytes::Bytes;
use miette::Diagnostic;
use once_cell::sync::OnceCell;
use prost_reflect::{DescriptorPool, DynamicMessage};
use tare_core::{Purse, Result, ensure, error, on_deep_stack};

use crate::decode::{MAX_DEPTH, Schema, encode};

/// What the parser may allocate: a B-tree node for each message, a slot in a growing list for each
/// value, and for each byte of a literal a growing copy and a final one.
const BYTES_PER_MESSAGE: usize = 1536;
const BYTES_PER_VALUE: usize = 256;
const BYTES_PER_BYTE: usize = 4;

/// The binary form of an `M` that is written as text.
pub fn text_to_binary<M: Schema>(text: &[u8], purse: &Purse) -> Result<Bytes> {
    let name = M::layout().name;
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let text = str::from_utf8(text).map_err(|cause| {
        error!(
            "line {} of the text isn't UTF-8. Save it as that",
            line_of(text, cause.valid_up_to())
        )
    })?;
    let _parsed = purse.charge(parsed_size(text)?, &format_args!("parsing a {name}"))?;
    let descriptor = schema()?.get_message_by_name(name);
    let descriptor = descriptor.ok_or_else(|| error!(Internal, "the schema has no {name}"))?;
    on_deep_stack(|| {
        let message = DynamicMessage::parse_text_format(descriptor, text).map_err(|cause| {
            let at = cause.labels().and_then(|mut labels| labels.next());
            let line = line_of(text.as_bytes(), at.map_or(text.len(), |label| label.offset()));
            error!("the text isn't a {name}: at line {line}, {cause}")
        })?;
        encode(&message, purse)
    })
}

fn schema() -> Result<&'static DescriptorPool> {
    static POOL: OnceCell<DescriptorPool> = OnceCell::new();
    POOL.get_or_try_init(|| {
        DescriptorPool::decode(&include_bytes!(concat!(env!("OUT_DIR"), "/schema.pb"))[..])
            .map_err(|cause| error!(Internal, "the built-in schema is broken: {cause}"))
    })
}

fn line_of(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}

/// An upper bound on what parsing takes. It also refuses the nesting that would overflow the
/// parser's stack.
fn parsed_size(text: &str) -> Result<usize> {
    let mut total = text.len().saturating_mul(BYTES_PER_BYTE);
    let mut depth = 0_usize;
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'#' => {
                let end = bytes.find(|&(_, byte)| byte == b'\n').map_or(text.len(), |(end, _)| end);
                ensure!(
                    !text[at..end].trim_end().contains('\r'),
                    "at line {}, a comment would swallow the lines after it, since they end in a \
                     bare carriage return. Save the text with LF or CRLF",
                    line_of(text.as_bytes(), at)
                );
            }
            b'"' | b'\'' => {
                while let Some((_, inner)) = bytes.next().filter(|&(_, inner)| inner != byte) {
                    if inner == b'\\' {
                        bytes.next();
                    }
                }
            }
            b'{' | b'<' => {
                depth += 1;
                ensure!(
                    depth < MAX_DEPTH,
                    "at line {}, messages are nested more than {MAX_DEPTH} deep",
                    line_of(text.as_bytes(), at)
                );
                total = total.saturating_add(BYTES_PER_MESSAGE);
            }
            b'}' | b'>' => depth = depth.saturating_sub(1),
            b':' | b',' => total = total.saturating_add(BYTES_PER_VALUE),
            _ => {}
        }
    }
    Ok(total)
}
