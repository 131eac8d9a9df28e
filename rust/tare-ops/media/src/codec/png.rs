//! PNG files. Channels and depth are converted with libpng's arithmetic, so that the samples are
//! exactly TensorFlow's.

use std::io::Cursor;

use png::{ColorType, Decoder, DecodingError, Info, Limits, Transformations};
use tare_ops_kit::*;

use super::{CODEC_STATE, corrupt, pixel_count};

/// The most bytes that a pixel has in a file.
const WIDEST_PIXEL: usize = 8;

/// An upper bound on the rows that the library holds while it inflates and unfilters them.
const ROWS_HELD: usize = 16;

/// The shares of red, green and blue in grey, out of 2^15.
const LUMA: [u32; 3] = [9797, 19234, 3737];

fn bad_png(cause: DecodingError) -> Error {
    corrupt("PNG", cause)
}

/// Gives `[height, width, channels]`, of 16 bits if `deep` and else of 8.
pub fn decode(ctx: &Ctx<'_>, file: &[u8], channels: Option<usize>, deep: bool) -> Result<Tensor> {
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.set_transformations(Transformations::EXPAND);
    let header = decoder.read_header_info().map_err(bad_png)?;
    let (height, width) = (header.height as usize, header.width as usize);
    let pixels = pixel_count(&[height, width])?;
    let bytes = CODEC_STATE + ROWS_HELD * width * WIDEST_PIXEL + 2 * file.len();
    let _charge = ctx.purse().charge(bytes, &"decoding a PNG file")?;
    decoder.set_limits(Limits { bytes });
    let mut reader = decoder.read_info().map_err(bad_png)?;

    let (colour, depth) = reader.output_color_type();
    let (stored, sample_len) = (colour.samples(), depth as usize / 8);
    let mut raw = ctx.zeros(DType::U8, [height, width, stored * sample_len])?;
    reader.next_frame(raw.bytes_mut()?).map_err(bad_png)?;
    reader.finish().map_err(bad_png)?;
    let info = reader.info();
    let native = if info.color_type == ColorType::Indexed { colour } else { info.color_type };
    let channels = channels.unwrap_or(native.samples());
    if channels == stored && sample_len == 1 && !deep {
        return Ok(raw);
    }

    let mut image = ctx.unfilled(if deep { DType::U16 } else { DType::U8 }, [pixels, channels])?;
    let conversion = Conversion::new(info, sample_len == 2, channels);
    let samples = raw.bytes()?.chunks_exact(stored * sample_len).map(|raw| conversion.pixel(raw));
    if deep {
        for (pixel, samples) in image.values_mut::<u16>()?.chunks_exact_mut(channels).zip(samples) {
            pixel.copy_from_slice(&samples[..channels]);
        }
    } else {
        for (pixel, samples) in image.bytes_mut()?.chunks_exact_mut(channels).zip(samples) {
            pixel.iter_mut().zip(samples).for_each(|(byte, sample)| *byte = (sample >> 8) as u8);
        }
    }
    image.reshaped([height, width, channels])
}

struct Conversion {
    /// Whether the file's samples have 16 bits.
    deep: bool,
    to_grey: bool,
    /// The alpha of a file that has none. TensorFlow takes the file's greatest sample before
    /// expansion, which is 1 in a file of one bit a pixel.
    opaque: u32,
    /// The exponent that the samples were encoded with, if it is far enough from one to matter.
    gamma: Option<f64>,
}

impl Conversion {
    fn new(info: &Info<'_>, deep: bool, channels: usize) -> Self {
        let gamma = info.gamma().map(|gamma| f64::from(gamma.into_value()));
        let gamma = gamma.filter(|&gamma| gamma > 0.0 && (gamma - 1.0).abs() > 0.05);
        Self { deep, to_grey: channels < 3, opaque: (1 << info.bit_depth as u32) - 1, gamma }
    }

    /// Grey and alpha, or red, green, blue and alpha, in 16 bits.
    fn pixel(&self, raw: &[u8]) -> [u16; 4] {
        let sample = |index: usize| match self.deep {
            true => u32::from(u16::from_be_bytes([raw[2 * index], raw[2 * index + 1]])),
            false => u32::from(raw[index]),
        };
        let stored = raw.len() >> usize::from(self.deep);
        let rgb @ [red, green, blue] = if stored < 3 { [0; 3] } else { [0, 1, 2] }.map(sample);
        let alpha = if stored.is_multiple_of(2) { sample(stored - 1) } else { self.opaque };
        let pixel =
            if self.to_grey { [self.grey(rgb), alpha, 0, 0] } else { [red, green, blue, alpha] };
        pixel.map(|sample| if self.deep { sample } else { sample * 257 } as u16)
    }

    fn grey(&self, rgb: [u32; 3]) -> u32 {
        let mix = |rgb: [u32; 3]| rgb.iter().zip(LUMA).map(|(x, share)| x * share).sum::<u32>();
        let rounded = |rgb| (mix(rgb) + (1 << 14)) >> 15;
        let most = if self.deep { 65535.0 } else { 255.0 };
        let raised = |x: u32, power| (most * (f64::from(x) / most).powf(power)).round() as u32;
        match self.gamma {
            _ if rgb == [rgb[0]; 3] => rgb[0],
            Some(gamma) => raised(rounded(rgb.map(|x| raised(x, gamma.recip()))), gamma),
            None if self.deep => rounded(rgb),
            None => mix(rgb) >> 15,
        }
    }
}
