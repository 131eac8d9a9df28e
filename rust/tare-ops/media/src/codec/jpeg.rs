//! JPEG files. The standard lets decoders differ by a few levels, and this one does from libjpeg.

use tare_ops_kit::*;
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::{DecoderOptions, JpegScale};

use super::{CODEC_STATE, corrupt, pixel_count};

/// The side of the largest unit of blocks, to which the library pads an image.
const UNIT: usize = 32;

/// An upper bound on the rows of coefficients that the library holds besides the image's own.
const ROWS_HELD: usize = 8 * UNIT;

#[derive(Clone, Copy)]
pub struct Options {
    scale: Option<JpegScale>,
    recover_truncated: bool,
}

impl Options {
    pub const PLAIN: Self = Self { scale: None, recover_truncated: false };

    pub fn of(node: &Node) -> Result<Self> {
        let scale = match node.attr::<i64>("ratio")? {
            1 => None,
            2 => Some(JpegScale::Half),
            4 => Some(JpegScale::Quarter),
            8 => Some(JpegScale::Eighth),
            ratio => bail!("ratio must be 1, 2, 4 or 8, but is {ratio}"),
        };
        let method = node.attr("dct_method")?;
        ensure!(
            matches!(method, "" | "INTEGER_FAST" | "INTEGER_ACCURATE"),
            "dct_method can't be {method:?}; it may be empty, INTEGER_FAST or INTEGER_ACCURATE"
        );
        Ok(Self { scale, recover_truncated: node.attr("try_recover_truncated")? })
    }
}

fn bad_jpeg(cause: DecodeErrors) -> Error {
    corrupt("JPEG", cause)
}

/// Whether the image's end marker is there. Segments are skipped, as one may hold a thumbnail.
fn is_whole(mut file: &[u8]) -> bool {
    loop {
        file = match file {
            [] => return false,
            [0xff, 0xd9, ..] => return true,
            [0xff, 0xc0..=0xcf | 0xda..=0xfe, high, low, ..] => {
                file.get(2 + usize::from(u16::from_be_bytes([*high, *low]))..).unwrap_or_default()
            }
            [_, rest @ ..] => rest,
        };
    }
}

fn open(
    file: &[u8],
    out: ColorSpace,
    scale: Option<JpegScale>,
) -> Result<JpegDecoder<ZCursor<&[u8]>>> {
    // Like libjpeg, this passes over stray bytes and damaged blocks.
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(u16::MAX.into())
        .set_max_height(u16::MAX.into())
        .jpeg_set_scale(scale)
        .jpeg_set_out_colorspace(out);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
    decoder.decode_headers().map_err(bad_jpeg)?;
    Ok(decoder)
}

/// Gives `[height, width, channels]`.
pub fn decode(
    ctx: &Ctx<'_>,
    file: &[u8],
    channels: Option<usize>,
    options: Options,
) -> Result<Tensor> {
    ensure!(channels != Some(4), "a JPEG file can't be decoded to 4 channels");
    ensure!(
        options.recover_truncated || is_whole(file),
        "the JPEG file is cut short; DecodeJpeg's try_recover_truncated decodes what there is"
    );
    // The library keeps the file's metadata, and copies it once.
    let what = "decoding a JPEG file";
    let mut charge = ctx.purse().charge(CODEC_STATE + 2 * file.len(), &what)?;
    let header = open(file, ColorSpace::RGB, None)?;
    let (Some((width, height)), Some(stored)) = (header.dimensions(), header.input_colorspace())
    else {
        return Err(corrupt("JPEG", "it has no frame"));
    };
    drop(header);
    pixel_count(&[height, width])?;
    // A file of several scans needs all its coefficients at once.
    let coefficients = (width + UNIT) * (height + ROWS_HELD) * stored.num_components();
    charge.grow(coefficients * size_of::<i16>(), &what)?;

    let channels = channels.unwrap_or(if stored == ColorSpace::Luma { 1 } else { 3 });
    let out = match stored {
        ColorSpace::Luma => ColorSpace::Luma,
        ColorSpace::YCbCr if channels == 1 => ColorSpace::Luma,
        _ => ColorSpace::RGB,
    };
    let mut decoder = open(file, out, options.scale)?;
    let (width, height) = decoder.output_dimensions().unwrap_or((width, height));
    let mut image = ctx.zeros(DType::U8, [height, width, out.num_components()])?;
    decoder.decode_into(image.bytes_mut()?).map_err(bad_jpeg)?;
    drop((decoder, charge));
    with_channels(ctx, image, channels)
}

/// Converts between grey and RGB.
fn with_channels(ctx: &Ctx<'_>, image: Tensor, channels: usize) -> Result<Tensor> {
    let shape = image.shape();
    if shape[2] == channels {
        return Ok(image);
    }
    let mut out = ctx.unfilled(DType::U8, [shape[0], shape[1], channels])?;
    let sources = image.bytes()?.chunks_exact(shape[2]);
    for (pixel, source) in out.bytes_mut()?.chunks_exact_mut(channels).zip(sources) {
        pixel.fill(match *source {
            [red, green, blue] => {
                let [red, green, blue] = [red, green, blue].map(f32::from);
                (0.299 * red + 0.587 * green + 0.114 * blue).round() as u8
            }
            _ => source[0],
        });
    }
    Ok(out)
}
