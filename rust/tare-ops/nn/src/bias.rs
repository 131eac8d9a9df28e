//! Adding a value to each channel.

use tare_ops_kit::*;

use crate::channels::{Channels, channel_axis, has_channels_first};
use crate::number::Number;
use crate::sliding::DATA_FORMAT;

pub const OPS: &[OpDef] = &[OpDef::new("BiasAdd(value: T, bias: T) -> (output: T)")
    .attrs(&[Attr::dtype("T", NUMBERS), DATA_FORMAT])
    .java("nn.BiasAdd")
    .doc("Adds one value of `bias` to each channel.")
    .shape(shape)
    .kernel(|node| {
        let channels_first = has_channels_first(node)?;
        kernel(move |ctx| bias_add(ctx, channels_first))
    })];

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
