//! Changes of case, and stripping.

use tare_ops_kit::*;

use crate::elements::{Quoted, map_strings};
use crate::numerals::trim;

const ENCODING: &[Attr] = &[Attr::string("encoding").or_str("")];

/// Repairing a byte and changing a case each at most triple the text, in a string that doubles.
const WORKING_BYTES_PER_BYTE: usize = 12;

pub const OPS: &[OpDef] = &[
    OpDef::new("StringLower(input: string) -> (output: string)")
        .attrs(ENCODING)
        .java("strings.Lower")
        .doc("Puts ASCII letters in lower case, or all letters if the encoding is `utf-8`.")
        .shape(same_as_input)
        .kernel(|node| change_case(node, <[u8]>::make_ascii_lowercase, str::to_lowercase)),
    OpDef::new("StringUpper(input: string) -> (output: string)")
        .attrs(ENCODING)
        .java("strings.Upper")
        .doc("Puts ASCII letters in upper case, or all letters if the encoding is `utf-8`.")
        .shape(same_as_input)
        .kernel(|node| change_case(node, <[u8]>::make_ascii_uppercase, str::to_uppercase)),
    OpDef::new("StringStrip(input: string) -> (output: string)")
        .java("strings.Strip")
        .doc("Removes ASCII white space from both ends of each string.")
        .shape(same_as_input)
        .run(|ctx| map_strings(ctx, &mut |string, output| output.append(trim(string)))),
];

fn change_case(
    node: &Node,
    of_ascii: fn(&mut [u8]),
    of_text: fn(&str) -> String,
) -> Result<Box<dyn Kernel>> {
    let is_text = match node.attr::<&[u8]>("encoding")? {
        b"" => false,
        b"utf-8" => true,
        other => bail!("the encoding must be \"utf-8\" or empty, not {}", Quoted(other)),
    };
    kernel(move |ctx| {
        let purse = ctx.purse();
        let mut copy = ChargedVec::new(purse, "a string");
        map_strings(ctx, &mut |mut string, output| {
            if is_text {
                // TensorFlow reads text as far as its first zero byte.
                string = &string[..memchr::memchr(0, string).unwrap_or(string.len())];
                if !string.is_ascii() {
                    let _working =
                        purse.charge(string.len() * WORKING_BYTES_PER_BYTE, &"a string")?;
                    return output.append(of_text(&String::from_utf8_lossy(string)).as_bytes());
                }
            }
            copy.truncate(0);
            copy.extend_from_slice(string)?;
            of_ascii(&mut copy);
            output.append(&copy)
        })
    })
}
