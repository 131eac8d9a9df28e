//! Adding a value to each channel, and the gradient of that.

use cpu::Reduce;
use tare_ops_kit::*;

use crate::channels::{Channels, channel_axis, has_channels_first};
use crate::number::Number;
use crate::sliding::DATA_FORMAT;

pub const OPS: &[OpDef] = &[
    OpDef::new("BiasAdd(value: T, bias: T) -> (output: T)")
        .attrs(&[Attr::dtype("T", NUMBERS), DATA_FORMAT])
        .java("nn.BiasAdd")
        .doc("Adds one value of `bias` to each channel.")
        .shape(shape)
        .kernel(|node| {
            let channels_first = has_channels_first(node)?;
            kernel(move |ctx| bias_add(ctx, channels_first))
        }),
    OpDef::new("BiasAddGrad(out_backprop: T) -> (output: T)")
        .attrs(&[Attr::dtype("T", NUMBERS), DATA_FORMAT])
        .java("nn.BiasAddGrad")
        .doc("Sums each channel, which gives the gradient of a bias.")
        .shape(|op| {
            let (least_rank, axis) = if has_channels_first(op.node)? { (3, 1) } else { (2, -1) };
            op.input(0).with_rank_at_least(least_rank)?;
            op.output([op.input(0).dim(axis)])
        })
        .kernel(|node| {
            let channels_first = has_channels_first(node)?;
            kernel(move |ctx| ctx.output(sum_channels(ctx, channels_first)?))
        }),
];

fn shape(op: &mut Inference<'_>) -> Result<()> {
    let [biases] = op.input(1).with_rank()?;
    let Some(dims) = op.input(0).with_rank_at_least(2)? else { return Ok(()) };
    let (mut dims, axis) = (dims.to_vec(), channel_axis(has_channels_first(op.node)?, dims.len()));
    dims[axis] = StaticShape::merge_dims(dims[axis], biases)?;
    op.output(dims)
}

fn bias_add(ctx: &mut Ctx<'_>, channels_first: bool) -> Result<()> {
    let value = ctx.take_input(0);
    let bias = ctx.input(1);
    ensure!(value.rank() >= 2, "the value must have rank 2 or more, but is {value}");
    let channels = Channels::of(value.shape(), channel_axis(channels_first, value.rank()));
    let count = channels.count;
    ensure!(
        **bias.shape() == [count],
        "the bias must have shape [{count}] for the channels of {value}, but is {bias}"
    );
    let out = if value.is_empty() {
        value
    } else if value.dtype() == DType::F32 {
        channels.apply(ctx, value, &[(cpu::Binary::Add, bias.values()?)])?
    } else {
        let mut out = value.into_unique(ctx.purse())?;
        by_type!(out.dtype(), [f64, f16, bf16, complex, integers], T => add::<T>(&mut out, bias, channels.run))?;
        out
    };
    ctx.output(out)
}

fn add<T: Number>(out: &mut Tensor, bias: &Tensor, run: usize) -> Result<()> {
    for (values, &bias) in
        out.values_mut::<T>()?.chunks_exact_mut(run).zip(bias.values::<T>()?.iter().cycle())
    {
        values.iter_mut().for_each(|value| *value = value.plus(bias));
    }
    Ok(())
}

fn sum_channels(ctx: &Ctx<'_>, channels_first: bool) -> Result<Tensor> {
    let given = ctx.input(0);
    ensure!(given.rank() >= 2, "out_backprop must have rank 2 or more, but is {given}");
    let channels = Channels::of(given.shape(), channel_axis(channels_first, given.rank()));
    let x = widened(given.clone(), ctx.purse())?;
    let mut sums = ctx.zeros(x.dtype(), [channels.count])?;
    match x.dtype() {
        _ if x.is_empty() => {}
        DType::F32 if channels.run == 1 => Reduce::Sum.each_column(x.values()?, sums.values_mut()?),
        DType::F32 => sum_runs(channels, &x, |run| Reduce::Sum.all(run), &mut sums)?,
        dtype => by_type!(dtype, [f64, complex, integers], T => {
            sum_runs::<T>(channels, &x, |run| run[1..].iter().fold(run[0], |sum, &x| sum.plus(x)), &mut sums)
        })?,
    }
    narrowed(sums, given.dtype(), ctx.purse())
}

fn sum_runs<T: Number>(
    channels: Channels,
    x: &Tensor,
    sum: impl Fn(&[T]) -> T,
    sums: &mut Tensor,
) -> Result<()> {
    let sums = sums.values_mut::<T>()?;
    channels
        .runs(x.values()?)
        .for_each(|(channel, run)| sums[channel] = sums[channel].plus(sum(run)));
    Ok(())
}
