//! The short-time Fourier transform of audio, computed in `f64`.

use std::f64::consts::TAU;

use rustfft::FftDirection;
use tare_ops_kit::*;

use crate::inputs::dims;
use crate::spectral::Lines;

pub const OPS: &[OpDef] =
    &[OpDef::new("AudioSpectrogram(input: float32) -> (spectrogram: float32)")
        .attrs(&[
            Attr::int("window_size"),
            Attr::int("stride"),
            Attr::bool("magnitude_squared").or_bool(false),
        ])
        .java("audio.AudioSpectrogram")
        .doc("Computes the strength of each frequency in Hann windows that slide over audio.")
        .shape(|op| {
            let ([samples, channels], windows) = (op.input(0).with_rank()?, Windows::of(op.node)?);
            op.output([channels, samples.map(|len| windows.count(len)), Some(windows.bins())])
        })
        .kernel(|node| {
            let (windows, squared) = (Windows::of(node)?, node.attr("magnitude_squared")?);
            kernel(move |ctx| spectrogram(ctx, windows, squared))
        })];

#[derive(Clone, Copy)]
struct Windows {
    size: usize,
    stride: usize,
}

impl Windows {
    fn of(node: &Node) -> Result<Self> {
        let (size, stride) = (node.attr("window_size")?, node.attr("stride")?);
        ensure!((2..1 << 31).contains(&size), "window_size is {size}, not in [2, 2^31)");
        ensure!(stride > 0, "the stride must be positive");
        Ok(Self { size, stride })
    }

    fn count(self, samples: usize) -> usize {
        samples.checked_sub(self.size).map_or(0, |spare| spare / self.stride + 1)
    }

    fn bins(self) -> usize {
        self.size.next_power_of_two() / 2 + 1
    }
}

fn spectrogram(ctx: &mut Ctx<'_>, windows: Windows, squared: bool) -> Result<()> {
    let [samples, channels] = dims(ctx.input(0), "the audio")?;
    let (audio, count) = (ctx.input(0).values::<f32>()?, windows.count(samples));
    let mut out = ctx.unfilled(DType::F32, [channels, count, windows.bins()])?;
    if out.is_empty() {
        return ctx.output(out);
    }
    let mut hann = ctx.scratch::<f64>(windows.size)?;
    for (index, weight) in hann.iter_mut().enumerate() {
        *weight = 0.5 - 0.5 * (TAU * index as f64 / windows.size as f64).cos();
    }
    let load = |row: usize, line: &mut [C128]| {
        let start = row % count * windows.stride * channels + row / count;
        let weighted = audio[start..].iter().step_by(channels).zip(hann.iter());
        for (point, (&sample, weight)) in line.iter_mut().zip(weighted) {
            *point = (f64::from(sample) * weight).into();
        }
        line[windows.size..].fill(C128::ZERO);
    };
    let store = |line: &[C128], row: &mut [f32]| {
        for (bin, point) in row.iter_mut().zip(line) {
            let power = point.norm_sqr() as f32;
            *bin = if squared { power } else { power.sqrt() };
        }
    };
    let lines = Lines::new(windows.size.next_power_of_two(), FftDirection::Forward, ctx.purse())?;
    lines.map(ctx, out.values_mut()?, windows.bins(), load, store)?;
    ctx.output(out)
}
