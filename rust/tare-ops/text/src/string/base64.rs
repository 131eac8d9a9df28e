//! Base64, with the alphabet that is safe in URLs.

use base64::Engine;
use base64::alphabet::URL_SAFE;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use tare_ops_kit::*;

use crate::elements::{Quoted, map_strings};

const UNPADDED: GeneralPurposeConfig = GeneralPurposeConfig::new()
    .with_encode_padding(false)
    .with_decode_allow_trailing_bits(true)
    .with_decode_padding_mode(DecodePaddingMode::RequireNone);
const DECODER: GeneralPurpose = GeneralPurpose::new(&URL_SAFE, UNPADDED);

pub const OPS: &[OpDef] = &[
    OpDef::new("EncodeBase64(input: string) -> (output: string)")
        .attrs(&[Attr::bool("pad").or_bool(false)])
        .java("io.EncodeBase64")
        .doc("Encodes each string in base64, with `-` and `_` as the last two digits.")
        .shape(same_as_input)
        .kernel(encode),
    OpDef::new("DecodeBase64(input: string) -> (output: string)")
        .java("io.DecodeBase64")
        .doc("Decodes base64 that has `-` and `_` as the last two digits, padded or not.")
        .shape(same_as_input)
        .run(decode),
];

fn encode(node: &Node) -> Result<Box<dyn Kernel>> {
    let encoder = GeneralPurpose::new(&URL_SAFE, UNPADDED.with_encode_padding(node.attr("pad")?));
    kernel(move |ctx| {
        let mut digits = ChargedVec::new(ctx.purse(), "base64");
        map_strings(ctx, &mut |bytes, output| {
            digits.resize(bytes.len().div_ceil(3) * 4, 0)?;
            let len = encoder
                .encode_slice(bytes, &mut digits)
                .map_err(|cause| error!(Internal, "{cause}"))?;
            output.append(&digits[..len])
        })
    })
}

fn decode(ctx: &mut Ctx<'_>) -> Result<()> {
    let mut bytes = ChargedVec::new(ctx.purse(), "base64");
    map_strings(ctx, &mut |text, output| {
        let digits = match text {
            [digits @ .., b'=', b'='] | [digits @ .., b'='] if text.len().is_multiple_of(4) => {
                digits
            }
            _ => text,
        };
        bytes.resize(digits.len().div_ceil(4) * 3, 0)?;
        let len = DECODER.decode_slice(digits, &mut bytes).map_err(|cause| {
            error!(
                "{} isn't web-safe base64, which has - and _ for + and / ({cause})",
                Quoted(text)
            )
        })?;
        output.append(&bytes[..len])
    })
}
