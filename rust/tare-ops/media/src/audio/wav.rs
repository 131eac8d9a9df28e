//! WAV files of 16-bit PCM, which are the only ones that TensorFlow reads.

use tare_ops_kit::*;

use crate::inputs::{dims, require_scalars};

pub const OPS: &[OpDef] =
    &[OpDef::new("DecodeWav(contents: string) -> (audio: float32, sample_rate: int32)")
        .attrs(&[Attr::int("desired_channels").or_int(-1), Attr::int("desired_samples").or_int(-1)])
        .java("audio.DecodeWav")
        .doc("Decodes a 16-bit PCM WAV file to samples in [-1, 1).")
        .shape(|op| {
            require_scalars(op, 0..1)?;
            op.output(desired(op.node)?)?;
            op.output([])
        })
        .kernel(|node| {
            let desired = desired(node)?;
            kernel(move |ctx| decode(ctx, desired))
        })];

/// The numbers of samples and of channels, where the node sets them.
fn desired(node: &Node) -> Result<[Dim; 2]> {
    let sizes = [node.attr("desired_samples")?, node.attr("desired_channels")?];
    StaticShape::from_ints(&sizes)?.with_rank()
}

struct Wav<'a> {
    channels: usize,
    rate: u32,
    samples: &'a [[u8; 2]],
}

fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
}

/// The number of channels and the sample rate.
fn read_format(format: &[u8]) -> Result<(usize, u32)> {
    ensure!(format.len() >= 16, "the WAV file's format chunk has only {} bytes", format.len());
    let [encoding, channels, rate, byte_rate, frame_len, bits] =
        [0..2, 2..4, 4..8, 8..12, 12..14, 14..16].map(|field| little_endian(&format[field]));
    ensure!(
        encoding == 1 && bits == 16,
        "the WAV file has encoding {encoding} with {bits} bits; convert it to 16-bit PCM"
    );
    ensure!(
        channels > 0 && frame_len == 2 * channels && byte_rate == frame_len.wrapping_mul(rate),
        "the WAV file's header is inconsistent: {channels} channels at {rate} Hz, with \
         {frame_len} bytes a frame and {byte_rate} a second"
    );
    Ok((channels as usize, rate))
}

fn parse(file: &[u8]) -> Result<Wav<'_>> {
    let [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', chunks @ ..] = file else {
        bail!("the {} bytes are not a WAV file", file.len())
    };
    let (mut rest, mut format, mut data) = (chunks, None, None);
    while let Some((header, after)) = rest.split_first_chunk::<8>() {
        let (name, len) = (&header[..4], little_endian(&header[4..]) as usize);
        let cut_short = || error!("the WAV file ends in a chunk of {len} bytes");
        let body = || after.get(..len).ok_or_else(cut_short);
        match name {
            b"fmt " if format.is_none() => format = Some(read_format(body()?)?),
            b"data" => ensure!(data.replace(body()?).is_none(), "the WAV file has two data chunks"),
            _ => {}
        }
        // A chunk of odd length should be padded with a zero, but not every writer does that.
        rest = match after.get(len..).unwrap_or_default() {
            [0, padded @ ..] if len % 2 == 1 => padded,
            rest => rest,
        };
    }
    let (Some((channels, rate)), Some(data)) = (format, data) else {
        bail!("the WAV file lacks its format or its data")
    };
    Ok(Wav { channels, rate, samples: data.as_chunks().0 })
}

fn decode(ctx: &mut Ctx<'_>, [len, channels]: [Dim; 2]) -> Result<()> {
    dims::<0>(ctx.input(0), "the contents")?;
    let wav = parse(ctx.input(0).string()?)?;
    let frames = wav.samples.chunks_exact(wav.channels);
    let (len, channels) = (len.unwrap_or(frames.len()), channels.unwrap_or(wav.channels));
    let mut audio = ctx.zeros(DType::F32, [len, channels])?;
    for (row, frame) in audio.values_mut::<f32>()?.chunks_exact_mut(channels.max(1)).zip(frames) {
        for (channel, value) in row.iter_mut().enumerate() {
            *value = f32::from(i16::from_le_bytes(frame[channel.min(wav.channels - 1)])) / 32768.0;
        }
    }
    let rate = Tensor::scalar(wav.rate as i32);
    ctx.output(audio)?;
    ctx.output(rate)
}
