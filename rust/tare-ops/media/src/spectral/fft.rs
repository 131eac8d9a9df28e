//! Discrete Fourier transforms of complex and of real signals, over the last one to three axes.

use num_traits::Float;
use rustfft::FftDirection::{self, Forward, Inverse};
use rustfft::FftNum;
use rustfft::num_complex::Complex;
use tare_ops_kit::*;

use super::Lines;
use crate::inputs::same_with_rank_at_least;

const TCOMPLEX: Attr = Attr::dtype("Tcomplex", COMPLEX).or_type(DType::C64);
const TREAL: Attr = Attr::dtype("Treal", Types::of(&[DType::F32, DType::F64])).or_type(DType::F32);

pub const OPS: &[OpDef] = &[
    of_complex::<1, true>("FFT(input: Tcomplex) -> (output: Tcomplex)")
        .java("signal.Fft")
        .doc("Computes the Fourier transform over the last axis."),
    of_complex::<2, true>("FFT2D(input: Tcomplex) -> (output: Tcomplex)")
        .java("signal.Fft2d")
        .doc("Computes the Fourier transform over the last two axes."),
    of_complex::<3, true>("FFT3D(input: Tcomplex) -> (output: Tcomplex)")
        .java("signal.Fft3d")
        .doc("Computes the Fourier transform over the last three axes."),
    of_complex::<1, false>("IFFT(input: Tcomplex) -> (output: Tcomplex)")
        .java("signal.Ifft")
        .doc("Computes the inverse Fourier transform over the last axis."),
    of_complex::<2, false>("IFFT2D(input: Tcomplex) -> (output: Tcomplex)")
        .java("signal.Ifft2d")
        .doc("Computes the inverse Fourier transform over the last two axes."),
    of_complex::<3, false>("IFFT3D(input: Tcomplex) -> (output: Tcomplex)")
        .java("signal.Ifft3d")
        .doc("Computes the inverse Fourier transform over the last three axes."),
    of_real::<1, true>("RFFT(input: Treal, fft_length: int32) -> (output: Tcomplex)")
        .java("signal.Rfft")
        .doc("Computes the half spectrum of a real signal over the last axis."),
    of_real::<2, true>("RFFT2D(input: Treal, fft_length: int32) -> (output: Tcomplex)")
        .java("signal.Rfft2d")
        .doc("Computes the half spectrum of a real signal over the last two axes."),
    of_real::<3, true>("RFFT3D(input: Treal, fft_length: int32) -> (output: Tcomplex)")
        .java("signal.Rfft3d")
        .doc("Computes the half spectrum of a real signal over the last three axes."),
    of_real::<1, false>("IRFFT(input: Tcomplex, fft_length: int32) -> (output: Treal)")
        .java("signal.Irfft")
        .doc("Recovers a real signal from its half spectrum over the last axis."),
    of_real::<2, false>("IRFFT2D(input: Tcomplex, fft_length: int32) -> (output: Treal)")
        .java("signal.Irfft2d")
        .doc("Recovers a real signal from its half spectrum over the last two axes."),
    of_real::<3, false>("IRFFT3D(input: Tcomplex, fft_length: int32) -> (output: Treal)")
        .java("signal.Irfft3d")
        .doc("Recovers a real signal from its half spectrum over the last three axes."),
];

const fn of_complex<const AXES: usize, const FORWARD: bool>(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(&[TCOMPLEX])
        .shape(same_with_rank_at_least::<AXES>)
        .run(|ctx| complex(ctx, AXES, if FORWARD { Forward } else { Inverse }))
}

const fn of_real<const AXES: usize, const FORWARD: bool>(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(&[TREAL, TCOMPLEX])
        .shape(|op| real_shape(op, AXES, FORWARD))
        .kernel(|node| {
            let out = match (node.attr("Treal")?, node.attr("Tcomplex")?) {
                (real @ DType::F32, complex @ DType::C64)
                | (real @ DType::F64, complex @ DType::C128) => [real, complex][FORWARD as usize],
                (real, complex) => bail!("{real} and {complex} must have the same precision"),
            };
            kernel(move |ctx| real(ctx, AXES, out))
        })
}

/// How many frequencies determine the spectrum of a real signal.
fn bins(len: usize) -> usize {
    if len == 0 { 0 } else { len / 2 + 1 }
}

fn real_shape(op: &mut Inference<'_>, axes: usize, forward: bool) -> Result<()> {
    op.input(1).merge(&[Some(axes)].into())?;
    let Some(dims) = op.input(0).with_rank_at_least(axes)? else {
        return op.output(StaticShape::UNKNOWN);
    };
    let mut dims = dims[..dims.len() - axes].to_vec();
    match op.ints(1) {
        Some(lengths) => dims.extend(Shape::from_ints(&lengths)?.iter().copied().map(Some)),
        None => dims.resize(dims.len() + axes, None),
    }
    if let Some(last) = dims.last_mut().filter(|_| forward) {
        *last = last.map(bins);
    }
    op.output(dims)
}

/// The first of the transformed axes.
fn first_axis(input: &Tensor, axes: usize) -> Result<usize> {
    let too_few = || error!("the input must have rank {axes} or more, but is {input}");
    input.rank().checked_sub(axes).ok_or_else(too_few)
}

trait Real: FftNum + Float + Element {
    /// The factor that normalises an inverse transform of those lengths.
    fn normaliser(lengths: &[usize]) -> Self {
        Self::from_usize(lengths.iter().product()).map_or_else(Self::zero, Self::recip)
    }
}

impl Real for f32 {}
impl Real for f64 {}

/// Transforms in place along neighbouring axes, the last of which has points `stride` apart.
fn along_axes<T: Real>(
    ctx: &Ctx<'_>,
    values: &mut [Complex<T>],
    lengths: &[usize],
    mut stride: usize,
    direction: FftDirection,
) -> Result<()>
where
    Complex<T>: Element,
{
    for &len in lengths.iter().rev() {
        Lines::new(len, direction, ctx.purse())?.along(ctx, values, stride)?;
        stride *= len;
    }
    Ok(())
}

fn complex(ctx: &mut Ctx<'_>, axes: usize, direction: FftDirection) -> Result<()> {
    let input = ctx.take_input(0);
    let lengths = Shape::from(&input.shape()[first_axis(&input, axes)?..]);
    if input.is_empty() {
        return ctx.output(input);
    }
    let mut out = input.into_unique(ctx.purse())?;
    let precision = if out.dtype() == DType::C64 { DType::F32 } else { DType::F64 };
    by_type!(precision, [f32, f64], T => {
        let values = out.values_mut::<Complex<T>>()?;
        if direction == Inverse {
            let factor = T::normaliser(&lengths);
            values.iter_mut().for_each(|value| *value *= factor);
        }
        along_axes(ctx, values, &lengths, 1, direction)
    })?;
    ctx.output(out)
}

fn real(ctx: &mut Ctx<'_>, axes: usize, dtype: DType) -> Result<()> {
    let (input, lengths) = (ctx.input(0), ctx.input(1));
    let first = first_axis(input, axes)?;
    ensure!(lengths.shape()[..] == [axes], "fft_length must have shape [{axes}], but is {lengths}");
    let lengths = shape_from(lengths)?;
    let signal: Shape = input.shape()[..first].iter().chain(lengths.iter()).copied().collect();
    let mut spectrum = signal.clone();
    spectrum[first + axes - 1] = bins(lengths[axes - 1]);
    let (read, written) =
        if COMPLEX.contains(dtype) { (&signal, &spectrum) } else { (&spectrum, &signal) };
    ensure!(
        input.shape().iter().zip(read.iter()).all(|(&has, &needs)| has == 0 || has >= needs),
        "fft_length {lengths} needs an input of at least {read}, but got {input}"
    );
    if input.is_empty() || written.contains(&0) {
        return ctx.output(ctx.zeros(dtype, written)?);
    }
    let mut out = ctx.unfilled(dtype, written)?;
    match dtype {
        DType::C64 => to_spectrum::<f32>(ctx, &lengths, read, out.values_mut()?),
        DType::C128 => to_spectrum::<f64>(ctx, &lengths, read, out.values_mut()?),
        DType::F32 => to_signal::<f32>(ctx, &lengths, read, out.values_mut()?),
        _ => to_signal::<f64>(ctx, &lengths, read, out.values_mut()?),
    }?;
    ctx.output(out)
}

/// Where a row of the leading `corner` of a tensor starts in the `whole`.
fn row_start(mut row: usize, corner: &[usize], whole: &[usize]) -> usize {
    let (mut start, mut stride) = (0, 1);
    for axis in (1..whole.len()).rev() {
        stride *= whole[axis];
        start += row % corner[axis - 1] * stride;
        row /= corner[axis - 1];
    }
    start
}

fn to_spectrum<T: Real>(
    ctx: &Ctx<'_>,
    lengths: &[usize],
    read: &[usize],
    out: &mut [Complex<T>],
) -> Result<()>
where
    Complex<T>: Element,
{
    let (outer, len) = (&lengths[..lengths.len() - 1], lengths[lengths.len() - 1]);
    let (signal, whole) = (ctx.input(0).values::<T>()?, ctx.input(0).shape());
    let load = |row, line: &mut [Complex<T>]| {
        let samples = &signal[row_start(row, read, whole)..];
        line.iter_mut().zip(samples).for_each(|(point, &sample)| *point = sample.into());
    };
    let store = |line: &[_], row: &mut [_]| row.copy_from_slice(&line[..row.len()]);
    Lines::new(len, Forward, ctx.purse())?.map(ctx, out, bins(len), load, store)?;
    along_axes(ctx, out, outer, bins(len), Forward)
}

fn to_signal<T: Real>(ctx: &Ctx<'_>, lengths: &[usize], read: &[usize], out: &mut [T]) -> Result<()>
where
    Complex<T>: Element,
{
    let (outer, len) = (&lengths[..lengths.len() - 1], lengths[lengths.len() - 1]);
    let (input, bins) = (ctx.input(0), bins(len));
    let mut spectrum = ctx.scratch::<Complex<T>>(out.len() / len * bins)?;
    for (index, row) in spectrum.chunks_exact_mut(bins).enumerate() {
        row.copy_from_slice(&input.values()?[row_start(index, read, input.shape())..][..bins]);
    }
    along_axes(ctx, &mut spectrum, outer, bins, Inverse)?;
    let load = |row: usize, line: &mut [Complex<T>]| {
        let (half, (given, mirrored)) = (&spectrum[row * bins..][..bins], line.split_at_mut(bins));
        given.copy_from_slice(half);
        mirrored.iter_mut().rev().zip(&half[1..]).for_each(|(point, bin)| *point = bin.conj());
    };
    let factor = T::normaliser(lengths);
    let store = |line: &[Complex<T>], row: &mut [T]| {
        row.iter_mut().zip(line).for_each(|(sample, point)| *sample = point.re * factor);
    };
    Lines::new(len, Inverse, ctx.purse())?.map(ctx, out, len, load, store)
}
