//! The ops that encode images. Their files hold the same image as TensorFlow's, in other bytes.

use std::io::{self, Write};

use jpeg_encoder::{Density, SamplingFactor};
use png::{BitDepth, ColorType, DeflateCompression};
use tare_ops_kit::*;

use super::CODEC_STATE;
use crate::inputs::dims;

pub const OPS: &[OpDef] = &[
    OpDef::new("EncodeJpeg(image: uint8) -> (contents: string)")
        .attrs(&[
            Attr::string("format").one_of(&["", "grayscale", "rgb"]).or_str(""),
            Attr::int("quality").or_int(95),
            Attr::bool("progressive").or_bool(false),
            Attr::bool("optimize_size").or_bool(false),
            Attr::bool("chroma_downsampling").or_bool(true),
            Attr::string("density_unit").one_of(&["in", "cm"]).or_str("in"),
            Attr::int("x_density").or_int(300),
            Attr::int("y_density").or_int(300),
            Attr::string("xmp_metadata").or_str(""),
        ])
        .java("image.EncodeJpeg")
        .doc("Encodes a grey or RGB image as a JPEG file.")
        .shape(|op| op.input(0).with_rank::<3>().and_then(|_| op.output([])))
        .kernel(|node| Ok(Box::new(EncodeJpeg::of(node)?))),
    OpDef::new("EncodePng(image: T) -> (contents: string)")
        .attrs(&[
            Attr::int("compression").or_int(-1),
            Attr::dtype("T", Types::of(&[DType::U8, DType::U16])).or_type(DType::U8),
        ])
        .java("image.EncodePng")
        .doc("Encodes each image in the last three axes as a PNG file.")
        .shape(|op| match op.input(0).with_rank_at_least(3)? {
            Some([batch @ .., _, _, _]) => op.output(batch.to_vec()),
            _ => op.output(StaticShape::UNKNOWN),
        })
        .kernel(|node| {
            let compression = match node.attr::<i64>("compression")? {
                -1 => DeflateCompression::Level(6),
                0 => DeflateCompression::NoCompression,
                level @ 1..=9 => DeflateCompression::Level(level as u8),
                level => bail!("compression is {level}, not in [-1, 9]"),
            };
            kernel(move |ctx| encode_pngs(ctx, compression))
        }),
];

/// Lets a library write files into charged strings.
struct Files {
    strings: StringsBuilder,
    refusal: Option<Error>,
}

impl Files {
    fn new(count: usize, purse: &Purse) -> Result<Self> {
        Ok(Self { strings: StringsBuilder::new(count, purse)?, refusal: None })
    }

    /// Ends the file that a library wrote with that outcome.
    fn end(&mut self, outcome: Result<(), impl std::fmt::Display>) -> Result<()> {
        self.refusal.take().map_or(Ok(()), Err)?;
        outcome.map_err(|cause| error!("the image can't be encoded: {cause}"))?;
        self.strings.push(&[])
    }
}

impl Write for Files {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.strings.append(bytes).map(|()| bytes.len()).map_err(|refusal| {
            self.refusal = Some(refusal);
            io::ErrorKind::OutOfMemory.into()
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct EncodeJpeg {
    channels: Option<usize>,
    quality: u8,
    progressive: bool,
    optimise: bool,
    sampling: SamplingFactor,
    density: Density,
    xmp: Vec<u8>,
}

impl EncodeJpeg {
    fn of(node: &Node) -> Result<Self> {
        let quality: i64 = node.attr("quality")?;
        ensure!((0..=100).contains(&quality), "quality is {quality}, not in [0, 100]");
        let (x, y) = (node.attr::<i64>("x_density")? as u16, node.attr::<i64>("y_density")? as u16);
        Ok(Self {
            channels: match node.attr("format")? {
                "grayscale" => Some(1),
                "rgb" => Some(3),
                _ => None,
            },
            quality: quality.max(1) as u8,
            progressive: node.attr("progressive")?,
            optimise: node.attr("optimize_size")?,
            sampling: match node.attr("chroma_downsampling")? {
                true => SamplingFactor::F_2_2,
                false => SamplingFactor::F_1_1,
            },
            density: match node.attr("density_unit")? {
                "cm" => Density::Centimeter { x, y },
                _ => Density::Inch { x, y },
            },
            xmp: match node.attr::<&[u8]>("xmp_metadata")? {
                [] => Vec::new(),
                xmp => [b"http://ns.adobe.com/xap/1.0/\0", xmp].concat(),
            },
        })
    }
}

impl Kernel for EncodeJpeg {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        const MAX_SIDE: usize = 65500;
        let image = ctx.input(0);
        let [height, width, channels] = dims(image, "the image")?;
        let colour = match (channels, self.channels.unwrap_or(channels)) {
            (1, 1) => jpeg_encoder::ColorType::Luma,
            (3, 3) => jpeg_encoder::ColorType::Rgb,
            _ => bail!("the image must have 1 channel for grayscale or 3 for rgb, but is {image}"),
        };
        ensure!(
            [height, width].iter().all(|side| (1..=MAX_SIDE).contains(side)),
            Internal,
            "a JPEG file's sides are from 1 to {MAX_SIDE} pixels, but the image is {image}"
        );
        // At most, the library holds each padded sample as a byte and as a 16-bit coefficient.
        let bytes = CODEC_STATE + 3 * (height + 16) * (width + 16) * channels;
        let _charge = ctx.purse().charge(bytes, &"encoding a JPEG file")?;
        let mut files = Files::new(1, ctx.purse())?;
        let mut encoder = jpeg_encoder::Encoder::new(&mut files, self.quality);
        encoder.set_progressive(self.progressive);
        encoder.set_optimized_huffman_tables(self.optimise);
        encoder.set_sampling_factor(self.sampling);
        encoder.set_density(self.density);
        if !self.xmp.is_empty() {
            let too_long = |cause| error!("xmp_metadata doesn't fit in a JPEG file: {cause}");
            encoder.add_app_segment(1, &self.xmp).map_err(too_long)?;
        }
        let outcome = encoder.encode(image.bytes()?, width as u16, height as u16, colour);
        files.end(outcome)?;
        ctx.output(files.strings.finish(Shape::SCALAR)?)
    }
}

fn encode_pngs(ctx: &mut Ctx<'_>, compression: DeflateCompression) -> Result<()> {
    let images = ctx.input(0);
    let &[ref batch @ .., height, width, channels] = &images.shape()[..] else {
        bail!("the images must have rank 3 or more, but are {images}")
    };
    ensure!(!images.is_empty(), Internal, "the images must have pixels, but are {images}");
    ensure!(images.len() < 1 << 31, "the images must have under 2^31 samples, but are {images}");
    let colour = match channels {
        1 => ColorType::Grayscale,
        2 => ColorType::GrayscaleAlpha,
        3 => ColorType::Rgb,
        4 => ColorType::Rgba,
        _ => bail!("the images must have from 1 to 4 channels, but are {images}"),
    };
    let (count, deep) = (batch.iter().product(), images.dtype() == DType::U16);
    let image_len = images.bytes()?.len() / count;
    // The library holds three rows, and the compressed image in a list that grows by doubling.
    let bytes = CODEC_STATE + 3 * (image_len / height) + 3 * (image_len + height);
    let _charge = ctx.purse().charge(bytes, &"encoding a PNG file")?;
    let mut big_endian = ctx.scratch::<u16>(if deep { image_len / 2 } else { 0 })?;
    let mut files = Files::new(count, ctx.purse())?;
    let (each, cancel) = (images.bytes()?.chunks_exact(image_len), ctx.cancel());
    // The library builds its compressor's tables on the stack.
    on_deep_stack(|| {
        for mut image in each {
            cancel.check()?;
            if deep {
                let samples = big_endian.iter_mut().zip(image.as_chunks().0);
                samples.for_each(|(sample, &bytes)| *sample = u16::from_ne_bytes(bytes).to_be());
                image = bytemuck::cast_slice(&big_endian);
            }
            let mut encoder = png::Encoder::new(&mut files, width as u32, height as u32);
            encoder.set_color(colour);
            encoder.set_depth(if deep { BitDepth::Sixteen } else { BitDepth::Eight });
            encoder.set_deflate_compression(compression);
            let outcome = encoder.write_header().and_then(|mut writer| {
                writer.write_image_data(image)?;
                writer.finish()
            });
            files.end(outcome)?;
        }
        Ok(())
    })?;
    ctx.output(files.strings.finish(batch)?)
}
