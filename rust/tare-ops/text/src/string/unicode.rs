//! From encoded text to code points, and back.

use tare_ops_kit::*;

use super::charsets::Charset;
use crate::elements::{Quoted, map_strings};
use crate::rows::Rows;

const INPUT_ENCODING: Attr = Attr::string("input_encoding");
const OUTPUT_ENCODING: Attr =
    Attr::string("output_encoding").one_of(&["UTF-8", "UTF-16-BE", "UTF-32-BE"]);
const ERRORS: Attr =
    Attr::string("errors").one_of(&["strict", "replace", "ignore"]).or_str("replace");
const REPLACEMENT: Attr = Attr::int("replacement_char").or_int(char::REPLACEMENT_CHARACTER as i64);
const REPLACE_CONTROLS: Attr = Attr::bool("replace_control_characters").or_bool(false);
const SPLITS: Attr = Attr::dtype("Tsplits", INDICES).or_type(DType::I64);

pub const OPS: &[OpDef] = &[
    decoding("UnicodeDecode(input: string) -> (row_splits: Tsplits, char_values: int32)")
        .java("strings.UnicodeDecode")
        .doc("Gives the code points of each string, as a ragged row."),
    decoding(
        "UnicodeDecodeWithOffsets(input: string) -> (row_splits: Tsplits, char_values: int32, char_to_byte_starts: int64)",
    )
    .java("strings.UnicodeDecodeWithOffsets")
    .doc("Gives the code points of each string, and the byte at which each starts."),
    OpDef::new("UnicodeEncode(input_values: int32, input_splits: Tsplits) -> (output: string)")
        .attrs(&[ERRORS, OUTPUT_ENCODING, REPLACEMENT, SPLITS])
        .java("strings.UnicodeEncode")
        .doc("Makes a string of each ragged row of code points.")
        .shape(|op| {
            op.input(0).with_rank::<1>()?;
            let [splits] = op.input(1).with_rank()?;
            op.output([splits.and_then(|splits| splits.checked_sub(1))])
        })
        .kernel(encode),
    OpDef::new("UnicodeTranscode(input: string) -> (output: string)")
        .attrs(&[INPUT_ENCODING, OUTPUT_ENCODING, ERRORS, REPLACEMENT, REPLACE_CONTROLS])
        .java("strings.UnicodeTranscode")
        .doc("Writes each string in another encoding.")
        .shape(same_as_input)
        .kernel(transcode),
];

const fn decoding(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(&[INPUT_ENCODING, ERRORS, REPLACEMENT, REPLACE_CONTROLS, SPLITS])
        .shape(|op| {
            op.output([op.input(0).size().map(|size| size + 1)])?;
            (1..op.output_count()).try_for_each(|_| op.output([None]))
        })
        .kernel(decode)
}

/// What becomes of bytes or numbers that are no character.
struct Repair {
    is_strict: bool,
    /// Without one, they are left out.
    replacement: Option<u32>,
    covers_controls: bool,
}

impl Repair {
    fn of(node: &Node) -> Result<Self> {
        let (errors, code): (&str, i64) = (node.attr("errors")?, node.attr("replacement_char")?);
        ensure!((0..=char::MAX as i64).contains(&code), "replacement_char {code} is no code point");
        Ok(Self {
            is_strict: errors == "strict",
            replacement: (errors != "ignore").then_some(code as u32),
            covers_controls: node.attr("replace_control_characters").unwrap_or(false),
        })
    }

    /// Calls `visit` with each code point of `text`, and its offset.
    fn decode(
        &self,
        charset: Charset,
        text: &[u8],
        visit: &mut dyn FnMut(u32, usize) -> Result<()>,
    ) -> Result<()> {
        charset.decode(text, &mut |character, offset| {
            let is_refused = self.is_strict && character.is_none();
            ensure!(
                !is_refused,
                "byte {offset} of {} starts no character of its encoding",
                Quoted(text)
            );
            let kept = character.filter(|&character| !self.covers_controls || character >= ' ');
            kept.map(u32::from).or(self.replacement).map_or(Ok(()), |code| visit(code, offset))
        })
    }
}

fn character(code: u32) -> char {
    char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// Whether a number is a code point, and neither a surrogate nor one of the 66 noncharacters.
fn is_for_interchange(code: u32) -> bool {
    char::from_u32(code).is_some() && code & 0xfffe != 0xfffe && !(0xfdd0..=0xfdef).contains(&code)
}

fn decode(node: &Node) -> Result<Box<dyn Kernel>> {
    let (repair, charset) = (Repair::of(node)?, Charset::named(node.attr("input_encoding")?)?);
    let splits = node.attr("Tsplits")?;
    kernel(move |ctx| {
        let (strings, purse, has_offsets) =
            (ctx.input(0).strings()?, ctx.purse(), ctx.output_count() > 2);
        let (mut codes, mut offsets) =
            (ChargedVec::new(purse, "code points"), ChargedVec::new(purse, "offsets"));
        let mut rows = Rows::new(strings.len(), purse)?;
        for text in strings.iter() {
            repair.decode(charset, text, &mut |code, offset| {
                codes.push(code as i32)?;
                if has_offsets { offsets.push(offset as i64) } else { Ok(()) }
            })?;
            rows.end_at(codes.len())?;
        }
        ctx.output(rows.splits(splits)?)?;
        ctx.output(ctx.tensor([codes.len()], &codes)?)?;
        if has_offsets { ctx.output(ctx.tensor([offsets.len()], &offsets)?) } else { Ok(()) }
    })
}

fn transcode(node: &Node) -> Result<Box<dyn Kernel>> {
    let (repair, from) = (Repair::of(node)?, Charset::named(node.attr("input_encoding")?)?);
    let to = Charset::named(node.attr("output_encoding")?)?;
    kernel(move |ctx| {
        map_strings(ctx, &mut |text, output| {
            repair.decode(from, text, &mut |code, _| to.encode(character(code), output))
        })
    })
}

fn encode(node: &Node) -> Result<Box<dyn Kernel>> {
    let (repair, charset) = (Repair::of(node)?, Charset::named(node.attr("output_encoding")?)?);
    kernel(move |ctx| {
        let (codes, splits) = (ctx.input(0), ctx.input(1));
        ensure!(
            codes.rank() == 1 && splits.rank() == 1,
            "the values {codes} and the splits {splits} must be vectors"
        );
        let rows = Rows::from_splits(splits, codes.len(), ctx.purse())?;
        let mut output = StringsBuilder::new(rows.count(), ctx.purse())?;
        for row in rows.iter() {
            for &code in &codes.values::<i32>()?[row] {
                let is_valid = is_for_interchange(code as u32);
                ensure!(is_valid || !repair.is_strict, "{code} is no Unicode character");
                // Told to ignore errors, TensorFlow drops only what is beyond Unicode's range.
                let code = repair.replacement.filter(|_| !is_valid).unwrap_or(code as u32);
                if code <= char::MAX.into() {
                    charset.encode(character(code), &mut output)?;
                }
            }
            output.push(&[])?;
        }
        ctx.output(output.finish([rows.count()])?)
    })
}
