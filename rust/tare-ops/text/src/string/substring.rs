//! Lengths and parts of strings, in bytes or in UTF-8 characters.

use std::ops::Range;

use tare_ops_kit::*;

use crate::elements::{Quoted, measure_strings};

const UNIT: Attr = Attr::string("unit").one_of(&["BYTE", "UTF8_CHAR"]).or_str("BYTE");

pub const OPS: &[OpDef] = &[
    OpDef::new("StringLength(input: string) -> (output: int32)")
        .attrs(&[UNIT])
        .java("strings.StringLength")
        .doc("Counts each string's bytes or characters.")
        .shape(same_as_input)
        .kernel(length),
    OpDef::new("Substr(input: string, pos: T, len: T) -> (output: string)")
        .attrs(&[Attr::dtype("T", INDICES), UNIT])
        .java("strings.Substr")
        .doc("Takes a part of each string. A negative position counts from the end.")
        .shape(|op| {
            op.input(1).merge(op.input(2))?;
            op.output(broadcast_static(op.input(0), op.input(1))?)
        })
        .kernel(substring),
];

fn in_bytes(node: &Node) -> Result<bool> {
    Ok(node.attr::<&str>("unit")? == "BYTE")
}

fn starts_character(byte: u8) -> bool {
    byte & 0xc0 != 0x80
}

fn length(node: &Node) -> Result<Box<dyn Kernel>> {
    let in_bytes = in_bytes(node)?;
    kernel(move |ctx| {
        measure_strings(ctx, |text| {
            let len = if in_bytes {
                text.len()
            } else {
                text.iter().filter(|&&byte| starts_character(byte)).count()
            };
            i32::try_from(len).map_err(|_| error!("a string's length, {len}, doesn't fit in int32"))
        })
    })
}

fn byte_range(text: &[u8], position: i64, len: i64) -> Option<Range<usize>> {
    let start = if position < 0 { position + text.len() as i64 } else { position };
    let start = usize::try_from(start).ok().filter(|&start| start <= text.len())?;
    Some(start..start + usize::try_from(len).unwrap_or(usize::MAX).min(text.len() - start))
}

fn character_range(text: &[u8], position: i64, len: i64) -> Option<Range<usize>> {
    let is_boundary =
        |&at: &usize| at == 0 || text.get(at).is_none_or(|&byte| starts_character(byte));
    let boundary = |from: usize, skipped: i64| {
        (from..=text.len()).filter(is_boundary).nth(skipped.max(0) as usize)
    };
    if position >= 0 {
        let start = boundary(0, position)?;
        return Some(start..boundary(start, len).unwrap_or(text.len()));
    }
    let from_end =
        |skipped: i64| (0..=text.len()).rev().filter(is_boundary).nth(skipped.max(0) as usize);
    let back = position.checked_neg()?;
    let (start, end) = (from_end(back)?, from_end(back.saturating_sub(len))?);
    (start <= end).then_some(start..end)
}

/// The element of a tensor of shape `dims` that broadcasts to the one at `index` of `shape`.
fn source_index(index: usize, shape: &[usize], dims: &[usize]) -> usize {
    let (mut rest, mut stride, mut source) = (index, 1, 0);
    for (&size, &dim) in shape.iter().rev().zip(dims.iter().rev()) {
        source += rest % size % dim * stride;
        (rest, stride) = (rest / size, stride * dim);
    }
    source
}

fn substring(node: &Node) -> Result<Box<dyn Kernel>> {
    let range = if in_bytes(node)? { byte_range } else { character_range };
    kernel(move |ctx| {
        let [input, positions, lens] = [0, 1, 2].map(|index| ctx.input(index));
        let (dims, purse) = (positions.shape(), ctx.purse());
        ensure!(dims == lens.shape(), "pos {positions} and len {lens} must have the same shape");
        let shape = broadcast_shapes(input.shape(), dims)?;
        let (positions, lens) = (indices(positions, purse)?, indices(lens, purse)?);
        let (count, strings) = (shape.checked_size()?, input.strings()?);
        let mut output = StringsBuilder::new(count, purse)?;
        for index in 0..count {
            let text = strings.get(source_index(index, &shape, input.shape()));
            let part = source_index(index, &shape, dims);
            let position = positions[part];
            let outside =
                || error!("position {position} is outside string {index}, {}", Quoted(text));
            output.push(&text[range(text, position, lens[part]).ok_or_else(outside)?])?;
        }
        ctx.output(output.finish(shape)?)
    })
}
