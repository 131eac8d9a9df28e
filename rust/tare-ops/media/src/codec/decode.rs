//! The ops that decode images. A file's first bytes say what it is, and an op takes other formats
//! than its own where TensorFlow's does.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tare_ops_kit::*;

use super::{bmp, corrupt, gif, jpeg, png};
use crate::inputs::{dims, require_scalars};

const CHANNELS: Attr = Attr::int("channels").or_int(0);
const DEPTHS: Types = Types::of(&[DType::U8, DType::U16]);

pub const OPS: &[OpDef] = &[
    decoding("DecodeJpeg(contents: string) -> (image: uint8)")
        .attrs(&[
            CHANNELS,
            Attr::int("ratio").or_int(1),
            Attr::bool("fancy_upscaling").or_bool(true),
            Attr::bool("try_recover_truncated").or_bool(false),
            Attr::float("acceptable_fraction").or_float(1.0),
            Attr::string("dct_method").or_str(""),
        ])
        .java("image.DecodeJpeg")
        .doc(
            "Decodes a JPEG file, always with the accurate DCT and smooth upscaling, so samples \
             may differ from TensorFlow's by a few levels.",
        ),
    decoding("DecodePng(contents: string) -> (image: dtype)")
        .attrs(&[CHANNELS, Attr::dtype("dtype", DEPTHS).or_type(DType::U8)])
        .java("image.DecodePng")
        .doc("Decodes a PNG file."),
    decoding("DecodeBmp(contents: string) -> (image: uint8)")
        .attrs(&[CHANNELS])
        .java("image.DecodeBmp")
        .doc("Decodes an uncompressed BMP file."),
    decoding("DecodeGif(contents: string) -> (image: uint8)")
        .java("image.DecodeGif")
        .doc("Decodes each frame of a GIF file."),
    decoding("DecodeImage(contents: string) -> (image: dtype)")
        .attrs(&[
            CHANNELS,
            Attr::dtype("dtype", DEPTHS.with(DType::F32)).or_type(DType::U8),
            Attr::bool("expand_animations").or_bool(true),
        ])
        .java("image.DecodeImage")
        .doc("Decodes a JPEG, PNG, GIF or BMP file."),
];

const fn decoding(signature: &'static str) -> OpDef {
    OpDef::new(signature).shape(image_shape).kernel(|node| Ok(Box::new(Decode::of(node)?)))
}

fn image_shape(op: &mut Inference<'_>) -> Result<()> {
    require_scalars(op, 0..1)?;
    if op.node.op_name() == "DecodeGif" {
        return op.output([None, None, None, Some(3)]);
    }
    let channels = Some(op.node.attr("channels")?).filter(|&channels| channels > 0);
    match op.node.attr("expand_animations") {
        Ok(true) => op.output(StaticShape::UNKNOWN),
        _ => op.output([None, None, channels]),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Jpeg,
    Png,
    Gif,
    Bmp,
}

struct Decode {
    /// The format that the op is named for.
    named: Option<Format>,
    /// Those of the file, unless the node says.
    channels: Option<usize>,
    dtype: DType,
    all_frames: bool,
    jpeg: jpeg::Options,
}

impl Decode {
    fn of(node: &Node) -> Result<Self> {
        let named = match node.op_name() {
            "DecodeJpeg" => Some(Format::Jpeg),
            "DecodePng" => Some(Format::Png),
            "DecodeGif" => Some(Format::Gif),
            "DecodeBmp" => Some(Format::Bmp),
            _ => None,
        };
        let channels = match if named == Some(Format::Gif) { 3 } else { node.attr("channels")? } {
            0 => None,
            channels @ (1 | 3 | 4) => Some(channels),
            channels => bail!("channels must be 0, 1, 3 or 4, but is {channels}"),
        };
        let jpeg = match named {
            Some(Format::Jpeg) => jpeg::Options::of(node)?,
            _ => jpeg::Options::PLAIN,
        };
        let dtype = node.output_types()?[0].dtype;
        let all_frames = node.attr("expand_animations").unwrap_or(true);
        Ok(Self { named, channels, dtype, all_frames, jpeg })
    }

    fn format(&self, file: &[u8]) -> Result<Format> {
        let format = match file {
            [0xff, 0xd8, 0xff, ..] => Format::Jpeg,
            [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Format::Png,
            [b'G', b'I', b'F', b'8', ..] => Format::Gif,
            [b'B', b'M', ..] => Format::Bmp,
            _ => bail!("the {} bytes are not a JPEG, PNG, GIF or BMP file", file.len()),
        };
        ensure!(
            self.named.is_none_or(|named| (named == Format::Bmp) == (format == Format::Bmp)),
            "DecodeBmp reads only BMP files, and the other formats' ops don't; use DecodeImage"
        );
        Ok(format)
    }

    fn decode(&self, ctx: &Ctx<'_>, file: &[u8]) -> Result<Tensor> {
        let image = match self.format(file)? {
            Format::Jpeg => jpeg::decode(ctx, file, self.channels, self.jpeg),
            Format::Png => png::decode(ctx, file, self.channels, self.dtype != DType::U8),
            Format::Gif => gif::decode(ctx, file, self.channels, self.all_frames),
            Format::Bmp => bmp::decode(ctx, file, self.channels),
        }?;
        let mut shape = image.shape().clone();
        let keeps_frames = self.named.map_or(self.all_frames, |named| named == Format::Gif);
        if shape.rank() == 4 && !keeps_frames {
            let frames = shape.remove(0);
            ensure!(frames == 1, "the GIF file has {frames} frames; use DecodeGif or DecodeImage");
        } else if shape.rank() == 3 && self.named == Some(Format::Gif) {
            shape.insert(0, 1);
        }
        let image = image.reshaped(shape)?;
        match (image.dtype(), self.dtype) {
            (DType::U8, DType::U16) => converted(ctx, &image, |x: u8| u16::from(x) << 8),
            (DType::U8, DType::F32) => converted(ctx, &image, |x: u8| f32::from(x) * (1.0 / 255.0)),
            (DType::U16, DType::F32) => {
                converted(ctx, &image, |x: u16| f32::from(x) * (1.0 / 65535.0))
            }
            _ => Ok(image),
        }
    }
}

fn converted<T: Element, U: Element>(
    ctx: &Ctx<'_>,
    image: &Tensor,
    convert: impl Fn(T) -> U,
) -> Result<Tensor> {
    let mut out = ctx.unfilled(U::DTYPE, image.shape())?;
    out.values_mut()?.iter_mut().zip(image.values()?).for_each(|(new, &old)| *new = convert(old));
    Ok(out)
}

impl Kernel for Decode {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        dims::<0>(ctx.input(0), "the contents")?;
        let file = ctx.input(0).string()?;
        // Should a file trip a library up, it is still the file that is at fault.
        let image = catch_unwind(AssertUnwindSafe(|| self.decode(ctx, file)))
            .unwrap_or_else(|_| Err(corrupt("image", "its data is inconsistent")))?;
        ctx.output(image)
    }
}
