//! BMP files as TensorFlow reads them: plain rows of 8, 24 or 32 bits a pixel, and no palette.

use tare_ops_kit::*;

use super::{corrupt, pixel_count};

pub fn decode(ctx: &Ctx<'_>, file: &[u8], channels: Option<usize>) -> Result<Tensor> {
    ensure!(channels != Some(1), "a BMP file can't be decoded to one channel");
    let header: &[u8; 32] = file.first_chunk().ok_or_else(|| corrupt("BMP", "it is cut short"))?;
    let field = |at: usize| i32::from_le_bytes(std::array::from_fn(|byte| header[at + byte]));
    let (start, width, signed_height, bits) = (field(10), field(18), field(22), field(28) & 0xffff);
    let stored = bits as usize / 8;
    ensure!(matches!(stored, 1 | 3 | 4), "the BMP file has {bits} bits a pixel, not 8, 24 or 32");
    let (height, width) = (signed_height.unsigned_abs() as usize, width.max(0) as usize);
    pixel_count(&[height, width])?;
    let row_len = (width * stored).next_multiple_of(4);
    let rows = usize::try_from(start).ok().and_then(|start| file.get(start..)).unwrap_or_default();
    let (found, needed) = (rows.len(), row_len * height);
    ensure!(found == needed, "the BMP file has {found} bytes of pixels, but needs {needed}");

    let channels = channels.unwrap_or(stored);
    let mut image = ctx.unfilled(DType::U8, [height, width, channels])?;
    for (y, row) in image.bytes_mut()?.chunks_exact_mut(width * channels).enumerate() {
        let source = &rows[if signed_height < 0 { y } else { height - 1 - y } * row_len..];
        for (pixel, source) in row.chunks_exact_mut(channels).zip(source.chunks_exact(stored)) {
            let rgba = match *source {
                [blue, green, red, alpha] => [red, green, blue, alpha],
                [blue, green, red] => [red, green, blue, u8::MAX],
                _ => [source[0], source[0], source[0], u8::MAX],
            };
            pixel.copy_from_slice(&rgba[..channels]);
        }
    }
    Ok(image)
}
