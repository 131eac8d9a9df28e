//! The gradients of pooling: each output's goes back to the values that made it.

use cpu::Threads;
use tare_ops_kit::*;

use super::{KSIZE, MEAN_ATTRS, NARROW_FLOATS, Pool, argmax, by_attrs, by_inputs, volume_attrs};
use crate::number::{Number, Real, add_multiple};
use crate::sliding::{
    DATA_FORMAT, EXPLICIT_PADDINGS, Format, Grid, PADDING, PADDING_OR_EXPLICIT, STRIDES,
    VOLUME_FORMAT, given_shape,
};

const T: Attr = Attr::dtype("T", REALS).or_type(DType::F32);

/// In a volume, TensorFlow counts every value this near to its window's largest as the largest.
const TIE: f32 = 1e-5;

pub const OPS: &[OpDef] = &[
    of_mean("AvgPoolGrad(orig_input_shape: int32, grad: T) -> (output: T)")
        .attrs(MEAN_ATTRS)
        .java("nn.AvgPoolGrad"),
    of_mean("AvgPool3DGrad(orig_input_shape: int32, grad: T) -> (output: T)")
        .attrs(&volume_attrs(FLOATS))
        .java("nn.AvgPool3dGrad"),
    of_largest("MaxPoolGrad(orig_input: T, orig_output: T, grad: T) -> (output: T)")
        .attrs(&[KSIZE, STRIDES.min(4), PADDING_OR_EXPLICIT, EXPLICIT_PADDINGS, DATA_FORMAT, T])
        .kernel(|node| by_attrs(node, to_first_largest)),
    of_largest("MaxPoolGradV2(orig_input: T, orig_output: T, grad: T, ksize: int32, strides: int32) -> (output: T)")
        .attrs(&[PADDING, DATA_FORMAT, T])
        .java("nn.MaxPoolGrad")
        .kernel(|node| by_inputs(node, to_first_largest)),
    of_largest("MaxPool3DGrad(orig_input: TInput, orig_output: TInput, grad: T) -> (output: T)")
        .attrs(&[
            KSIZE.min(5),
            STRIDES.min(5),
            PADDING,
            VOLUME_FORMAT,
            Attr::dtype("T", NARROW_FLOATS).or_type(DType::F32),
            Attr::dtype("TInput", NARROW_FLOATS).or_type(DType::F32),
        ])
        .java("nn.MaxPool3dGrad")
        .kernel(|node| by_attrs(node, to_each_largest)),
];

const fn of_mean(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .doc("Shares each window's gradient equally among the values under it.")
        .shape(|op| given_shape(op, 0))
        .kernel(|node| by_attrs(node, to_all))
}

const fn of_largest(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .doc("Passes each window's gradient to the largest value under it.")
        .shape(|op| op.output(Format::of(op.node)?.ranked(op.input(0))?))
}

fn to_all(pool: &Pool, ctx: &mut Ctx<'_>) -> Result<()> {
    let (dy, format) = (ctx.input(1), pool.sliding.format);
    let grid = pool.over(&shape_from(ctx.input(0))?)?;
    format.check("grad", dy, grid.output_dims(grid.channels))?;
    let dx = format.transform(ctx, dy, grid.input_dims(), &|dy, dx| {
        by_type!(dy.dtype(), [f32, f64], N => {
            share_out::<N>(ctx.threads(), &grid, dy.values()?, dx.values_mut()?);
            Ok(())
        })
    })?;
    ctx.output(dx)
}

fn share_out<N: Real>(threads: Threads<'_>, grid: &Grid, dy: &[N], dx: &mut [N]) {
    grid.scatter(threads, dx, &|pixel, offset, dx| {
        let share = N::rounded(1.0 / grid.tap_count(pixel) as f64);
        let dy = &dy[pixel * grid.channels..][..grid.channels];
        grid.each_tap(pixel, |_, at| add_multiple(&mut dx[at - offset..], share, dy));
    });
}

/// The way over the original input, which the original output and its gradient must fit.
fn checked_grid(pool: &Pool, ctx: &Ctx<'_>) -> Result<Grid> {
    let grid = pool.over(ctx.input(0).shape())?;
    for (input, name) in [(1, "orig_output"), (2, "grad")] {
        pool.sliding.format.check(name, ctx.input(input), grid.output_dims(grid.channels))?;
    }
    Ok(grid)
}

fn to_first_largest(pool: &Pool, ctx: &mut Ctx<'_>) -> Result<()> {
    let (grid, format) = (checked_grid(pool, ctx)?, pool.sliding.format);
    let dx = format.transform(ctx, ctx.input(2), grid.input_dims(), &|dy, dx| {
        let places = argmax::places(ctx, &grid, &format.canonical(ctx, ctx.input(0))?)?;
        dx.bytes_mut()?.fill(0);
        by_type!(dy.dtype(), [f32, f64, integers], N => {
            let dx = dx.values_mut::<N>()?;
            for (&place, &dy) in places.iter().zip(dy.values::<N>()?) {
                if place != argmax::NOWHERE {
                    dx[place as usize] = dx[place as usize].plus(dy);
                }
            }
            Ok(())
        })
    })?;
    ctx.output(dx)
}

fn to_each_largest(pool: &Pool, ctx: &mut Ctx<'_>) -> Result<()> {
    let (grid, format) = (checked_grid(pool, ctx)?, pool.sliding.format);
    let dx = format.transform(ctx, ctx.input(2), grid.input_dims(), &|dy, dx| {
        let (x, y) = (format.canonical(ctx, ctx.input(0))?, format.canonical(ctx, ctx.input(1))?);
        let (x, y, dy) = (x.values::<f32>()?, y.values::<f32>()?, dy.values::<f32>()?);
        grid.scatter::<f32>(ctx.threads(), dx.values_mut()?, &|pixel, offset, dx| {
            let own = pixel * grid.channels..(pixel + 1) * grid.channels;
            grid.each_tap(pixel, |_, at| {
                let outputs = y[own.clone()].iter().zip(&dy[own.clone()]);
                for ((dx, x), (y, &dy)) in dx[at - offset..].iter_mut().zip(&x[at..]).zip(outputs) {
                    *dx += if (x - y).abs() < TIE { dy } else { 0.0 };
                }
            });
        });
        Ok(())
    })?;
    ctx.output(dx)
}
