//! GIF files. As in TensorFlow, each frame is drawn over the one before, whatever its disposal
//! method, on a canvas as large as the largest frame.

use gif::{DecodeOptions, Decoder, DecodingError};
use tare_ops_kit::*;

use super::{CODEC_STATE, corrupt, pixel_count};

fn bad_gif(cause: DecodingError) -> Error {
    corrupt("GIF", cause)
}

fn open(file: &[u8], headers_only: bool) -> Result<Decoder<&[u8]>> {
    let mut options = DecodeOptions::new();
    options.skip_frame_decoding(headers_only);
    options.read_info(file).map_err(bad_gif)
}

/// The number of frames, and their greatest height and width.
fn measure(file: &[u8]) -> Result<[usize; 3]> {
    let (mut decoder, [mut frames, mut height, mut width]) = (open(file, true)?, [0; 3]);
    loop {
        let frame = match decoder.next_frame_info() {
            Ok(Some(frame)) => frame,
            // The trailer may be missing. A frame that is cut short fails when it is decoded.
            Ok(None) | Err(DecodingError::UnexpectedEof) => return Ok([frames, height, width]),
            Err(cause) => return Err(bad_gif(cause)),
        };
        frames += 1;
        height = height.max(frame.height.into());
        width = width.max(frame.width.into());
    }
}

/// Gives `[frames, height, width, 3]`.
pub fn decode(
    ctx: &Ctx<'_>,
    file: &[u8],
    channels: Option<usize>,
    all_frames: bool,
) -> Result<Tensor> {
    ensure!(matches!(channels, None | Some(3)), "a GIF file can only be decoded to 3 channels");
    // The library keeps the file's metadata, in lists that grow by doubling.
    let _charge = ctx.purse().charge(CODEC_STATE + 2 * file.len(), &"decoding a GIF file")?;
    let [frames, height, width] = measure(file)?;
    let frames = if all_frames { frames } else { frames.min(1) };
    let frame_len = pixel_count(&[frames, height, width])? / frames;
    let mut image = ctx.zeros(DType::U8, [frames, height, width, 3])?;
    let pixels = image.bytes_mut()?.as_chunks_mut::<3>().0;
    let (mut decoder, mut indices) = (open(file, false)?, ctx.scratch::<u8>(frame_len)?);
    for start in (0..pixels.len()).step_by(frame_len) {
        ctx.cancel().check()?;
        pixels.copy_within(start.saturating_sub(frame_len)..start, start);
        let frame = decoder.next_frame_info().map_err(bad_gif)?;
        let frame = frame.ok_or_else(|| corrupt("GIF", "a frame is missing"))?;
        let [top, left, rows, columns] =
            [frame.top, frame.left, frame.height, frame.width].map(usize::from);
        let (transparent, indices) = (frame.transparent, &mut indices[..rows * columns]);
        if indices.is_empty() {
            continue;
        }
        decoder.read_into_buffer(indices).map_err(bad_gif)?;
        let palette = decoder.palette().map_err(bad_gif)?.as_chunks::<3>().0;
        let canvas = pixels[start..][..frame_len].chunks_exact_mut(width).skip(top);
        for (row, indices) in canvas.zip(indices.chunks_exact(columns)) {
            for (pixel, &index) in row.iter_mut().skip(left).zip(indices) {
                if Some(index) != transparent {
                    let missing = || corrupt("GIF", format_args!("it has no colour {index}"));
                    *pixel = *palette.get(usize::from(index)).ok_or_else(missing)?;
                }
            }
        }
    }
    Ok(image)
}
