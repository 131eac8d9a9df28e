//! Reads the bytes of strings as numbers.

use tare_ops_kit::*;

const RAW_TYPES: Types = NUMBERS.with(DType::Bool).without(DType::U32).without(DType::U64);

pub const OPS: &[OpDef] = &[OpDef::new("DecodeRaw(bytes: string) -> (output: out_type)")
    .attrs(&[Attr::dtype("out_type", RAW_TYPES), Attr::bool("little_endian").or_bool(true)])
    .java("io.DecodeRaw")
    .doc("Reads each string's bytes as a vector of numbers. All must be equally long.")
    .shape(|op| op.output(op.input(0).concat(&StaticShape::of_rank(1))))
    .kernel(decode)];

fn decode(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype: DType = node.attr("out_type")?;
    let is_swapped = node.attr::<bool>("little_endian")? != cfg!(target_endian = "little");
    let width = dtype.width().unwrap_or(1);
    kernel(move |ctx| {
        let (mut shape, strings) = (ctx.input(0).shape().clone(), ctx.input(0).strings()?);
        let len = strings.iter().next().map_or(0, <[u8]>::len);
        if let Some((index, other)) =
            strings.iter().enumerate().find(|(_, other)| other.len() != len)
        {
            bail!(
                "the strings must be equally long, but the first has {len} bytes and string {index} has {}",
                other.len()
            );
        }
        ensure!(
            len.is_multiple_of(width),
            "{len} bytes aren't a whole number of {dtype}, which has {width}"
        );
        shape.push(len / width);
        let mut output = ctx.unfilled(dtype, shape)?;
        let bytes = output.bytes_mut()?;
        bytes
            .chunks_mut(len.max(1))
            .zip(strings.iter())
            .for_each(|(row, string)| row.copy_from_slice(string));
        if is_swapped {
            bytes
                .chunks_mut(if dtype.is_complex() { width / 2 } else { width })
                .for_each(<[u8]>::reverse);
        }
        ctx.output(output)
    })
}
