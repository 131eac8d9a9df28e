//! Mel-frequency cepstral coefficients: triangular filters, a logarithm and a cosine transform.

use std::f64::consts::PI;

use tare_ops_kit::*;

use crate::inputs::{dims, require_scalars, scalar};

pub const OPS: &[OpDef] =
    &[OpDef::new("Mfcc(spectrogram: float32, sample_rate: int32) -> (output: float32)")
        .attrs(&[
            Attr::float("upper_frequency_limit").or_float(4000.0),
            Attr::float("lower_frequency_limit").or_float(20.0),
            Attr::int("filterbank_channel_count").or_int(40),
            Attr::int("dct_coefficient_count").or_int(13),
        ])
        .java("audio.Mfcc")
        .doc("Turns a spectrogram of squared magnitudes into mel-frequency cepstral coefficients.")
        .shape(|op| {
            let [channels, windows, _] = op.input(0).with_rank()?;
            require_scalars(op, 1..2)?;
            op.output([channels, windows, Some(op.node.attr("dct_coefficient_count")?)])
        })
        .kernel(|node| Ok(Box::new(Mfcc::of(node)?)))];

/// Keeps the logarithm of silence finite.
const LEAST_ENERGY: f64 = 1e-12;

struct Mfcc {
    lowest: f64,
    highest: f64,
    filters: usize,
    coefficients: usize,
}

/// A bin of the spectrogram, which lies between the peaks of two filters.
struct Bin {
    index: usize,
    /// The peak below it. Peaks count from one, and the ends of the range are those of no filter.
    peak: usize,
    /// The share of that peak's filter. The next has the rest.
    share: f64,
}

fn mel(hertz: f64) -> f64 {
    1127.0 * (hertz / 700.0).ln_1p()
}

impl Mfcc {
    fn of(node: &Node) -> Result<Self> {
        let hertz = |name| node.attr::<f32>(name).map(f64::from);
        let (lowest, highest) = (hertz("lower_frequency_limit")?, hertz("upper_frequency_limit")?);
        ensure!(
            (0.0..highest).contains(&lowest),
            "the frequency limits must rise from zero or more, but are {lowest} and {highest}"
        );
        let filters = node.attr("filterbank_channel_count")?;
        let coefficients = node.attr("dct_coefficient_count")?;
        ensure!(
            (1..=filters).contains(&coefficients),
            "dct_coefficient_count is {coefficients}, not in [1, {filters}], the filter count"
        );
        Ok(Self { lowest, highest, filters, coefficients })
    }

    fn bins(&self, indices: (usize, usize), hertz: f64, purse: &Purse) -> Result<ChargedVec<Bin>> {
        let spacing = (mel(self.highest) - mel(self.lowest)) / (self.filters + 1) as f64;
        let mut bins = ChargedVec::new(purse, "mel filters");
        for index in indices.0..=indices.1 {
            let position = (mel(index as f64 * hertz) - mel(self.lowest)) / spacing;
            let peak = (position as usize).min(self.filters);
            bins.push(Bin { index, peak, share: (peak + 1) as f64 - position })?;
        }
        Ok(bins)
    }

    /// The rows of the cosine transform.
    fn cosines(&self, ctx: &Ctx<'_>) -> Result<Buffer<f64>> {
        let mut cosines = ctx.scratch(self.filters.saturating_mul(self.coefficients))?;
        let len = self.filters as f64;
        for (index, cosine) in cosines.iter_mut().enumerate() {
            let (row, column) = ((index / self.filters) as f64, (index % self.filters) as f64);
            *cosine = (2.0 / len).sqrt() * (row * PI / len * (column + 0.5)).cos();
        }
        Ok(cosines)
    }
}

impl Kernel for Mfcc {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let spectrogram = ctx.input(0);
        let [channels, windows, len] = dims(spectrogram, "the spectrogram")?;
        ensure!(len >= 2, "the spectrogram needs two frequencies or more, but is {spectrogram}");
        let rate = scalar::<i32>(ctx.input(1), "the sample rate")?;
        ensure!(rate > 0, "the sample rate must be positive, but is {rate}");
        let mut out = ctx.zeros(DType::F32, [channels, windows, self.coefficients])?;
        let hertz = 0.5 * f64::from(rate) / (len - 1) as f64;
        let (first, last) = ((1.5 + self.lowest / hertz) as usize, (self.highest / hertz) as usize);
        // TensorFlow gives zeros if the upper limit is past the spectrogram's last bin.
        if out.is_empty() || last >= len {
            return ctx.output(out);
        }
        let (bins, cosines) = (self.bins((first, last), hertz, ctx.purse())?, self.cosines(ctx)?);
        let mut energies = ctx.scratch::<f64>(self.filters + 2)?;
        let rows = out.values_mut::<f32>()?.chunks_exact_mut(self.coefficients);
        for (row, powers) in rows.zip(spectrogram.values::<f32>()?.chunks_exact(len)) {
            ctx.cancel().check()?;
            energies.fill(0.0);
            for &Bin { index, peak, share } in bins.iter() {
                let magnitude = f64::from(powers[index]).sqrt();
                energies[peak] += magnitude * share;
                energies[peak + 1] += magnitude * (1.0 - share);
            }
            let logs = &mut energies[1..=self.filters];
            logs.iter_mut().for_each(|log| *log = log.clamp(LEAST_ENERGY, f64::INFINITY).ln());
            for (value, cosines) in row.iter_mut().zip(cosines.chunks_exact(self.filters)) {
                *value = cosines.iter().zip(&*logs).map(|(a, b)| a * b).sum::<f64>() as f32;
            }
        }
        ctx.output(out)
    }
}
