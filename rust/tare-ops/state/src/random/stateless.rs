//! Random ops whose numbers follow from their inputs: a seed, or in the V2 ops a key and a counter.

use tare_ops_kit::*;

use super::distributions::{self, Distribution, IntRange};
use super::philox::Philox;
use super::{requested_shape, requested_tensor};
use crate::scalars::{expect_scalars, scalar_int};

const WORDS: Types = INDICES.with(DType::U32).with(DType::U64);
const FLOAT: Attr = Attr::dtype("dtype", FLOATS).or_type(DType::F32);
const FULL_INT: Attr = Attr::dtype("dtype", WORDS).or_type(DType::U64);
const T: Attr = Attr::dtype("T", INDICES).or_type(DType::I32);
const TSHAPE: Attr = Attr::dtype("Tshape", INDICES).or_type(DType::I32);
pub(super) const TSEED: Attr = Attr::dtype("Tseed", INDICES).or_type(DType::I64);

/// The values of `alg` that mean Philox: by its name, and as the device's choice.
const PHILOX: i32 = 1;
const AUTO_SELECT: i32 = 3;

pub const OPS: &[OpDef] = &[
    seeded("StatelessRandomUniform(shape: T, seed: Tseed) -> (output: dtype)")
        .java("random.StatelessRandomUniform")
        .doc("Draws from the uniform distribution on [0, 1), by a seed.")
        .kernel(|node| sampler(node, from_seed, distributions::uniform)),
    seeded("StatelessRandomNormal(shape: T, seed: Tseed) -> (output: dtype)")
        .java("random.StatelessRandomNormal")
        .doc("Draws from the standard normal distribution, by a seed.")
        .kernel(|node| sampler(node, from_seed, distributions::normal)),
    seeded("StatelessTruncatedNormal(shape: T, seed: Tseed) -> (output: dtype)")
        .java("random.StatelessTruncatedNormal")
        .doc("Draws from the standard normal distribution between -2 and 2, by a seed.")
        .kernel(|node| sampler(node, from_seed, distributions::truncated_normal)),
    seeded("StatelessRandomUniformFullInt(shape: T, seed: Tseed) -> (output: dtype)")
        .attrs(&[FULL_INT, T, Attr::dtype("Tseed", WORDS).or_type(DType::I64)])
        .java("random.StatelessRandomUniformFullInt")
        .doc("Draws from all the values of an integer type, by a seed.")
        .kernel(|node| sampler(node, from_seed, distributions::full_ints)),
    seeded(
        "StatelessRandomUniformInt(shape: T, seed: Tseed, minval: dtype, maxval: dtype) -> (output: dtype)",
    )
    .attrs(&[Attr::dtype("dtype", INDICES), Attr::dtype("T", INDICES), TSEED])
    .java("random.StatelessRandomUniformInt")
    .doc("Draws integers from `minval` up to, but not including, `maxval`, by a seed.")
    .shape(|op| expect_scalars(op, &[2, 3]).and_then(|()| seeded_shape(op)))
    .run(|ctx| uniform_ints(ctx, from_seed)),
    keyed(
        "StatelessRandomUniformV2(shape: Tshape, key: uint64, counter: uint64, alg: int32) -> (output: dtype)",
    )
    .java("random.StatelessRandomUniformV2")
    .doc("Draws from the uniform distribution on [0, 1), by a key and a counter.")
    .kernel(|node| sampler(node, from_key, distributions::uniform)),
    keyed(
        "StatelessRandomNormalV2(shape: Tshape, key: uint64, counter: uint64, alg: int32) -> (output: dtype)",
    )
    .java("random.StatelessRandomNormalV2")
    .doc("Draws from the standard normal distribution, by a key and a counter.")
    .kernel(|node| sampler(node, from_key, distributions::normal)),
    keyed(
        "StatelessTruncatedNormalV2(shape: Tshape, key: uint64, counter: uint64, alg: int32) -> (output: dtype)",
    )
    .java("random.StatelessTruncatedNormalV2")
    .doc("Draws from the standard normal distribution between -2 and 2, by a key and a counter.")
    .kernel(|node| sampler(node, from_key, distributions::truncated_normal)),
    keyed(
        "StatelessRandomUniformFullIntV2(shape: Tshape, key: uint64, counter: uint64, alg: int32) -> (output: dtype)",
    )
    .attrs(&[FULL_INT, TSHAPE])
    .java("random.StatelessRandomUniformFullIntV2")
    .doc("Draws from all the values of an integer type, by a key and a counter.")
    .kernel(|node| sampler(node, from_key, distributions::full_ints)),
    keyed(
        "StatelessRandomUniformIntV2(shape: Tshape, key: uint64, counter: uint64, alg: int32, minval: dtype, maxval: dtype) -> (output: dtype)",
    )
    .attrs(&[Attr::dtype("dtype", WORDS), TSHAPE])
    .java("random.StatelessRandomUniformIntV2")
    .doc("Draws integers from `minval` up to, but not including, `maxval`, by a key and a counter.")
    .shape(|op| expect_scalars(op, &[4, 5]).and_then(|()| keyed_shape(op)))
    .run(|ctx| uniform_ints(ctx, from_key)),
    OpDef::new("StatelessRandomGetKeyCounter(seed: Tseed) -> (key: uint64, counter: uint64)")
        .attrs(&[TSEED])
        .java("random.StatelessRandomGetKeyCounter")
        .doc("Gives the key and the counter that a seed stands for.")
        .shape(key_and_counter_shape)
        .run(key_and_counter),
    OpDef::new(
        "StatelessRandomGetKeyCounterAlg(seed: Tseed) -> (key: uint64, counter: uint64, alg: int32)",
    )
    .attrs(&[TSEED])
    .doc("Gives the key and the counter that a seed stands for, and the number of Philox.")
    .shape(|op| key_and_counter_shape(op).and_then(|()| op.output([])))
    .run(|ctx| key_and_counter(ctx).and_then(|()| ctx.output(Tensor::scalar(PHILOX)))),
    OpDef::new("StatelessRandomGetAlg() -> (alg: int32)")
        .doc("Gives the number of Philox, the one generator that there is.")
        .shape(scalar_outputs)
        .run(|ctx| ctx.output(Tensor::scalar(PHILOX))),
];

const fn seeded(signature: &'static str) -> OpDef {
    OpDef::new(signature).attrs(&[FLOAT, T, TSEED]).shape(seeded_shape)
}

const fn keyed(signature: &'static str) -> OpDef {
    OpDef::new(signature).attrs(&[FLOAT, TSHAPE]).shape(keyed_shape)
}

pub(super) fn expect_seed(op: &Inference<'_>, input: usize) -> Result<()> {
    op.input(input).merge(&[Some(2)].into()).map(drop)
}

fn seeded_shape(op: &mut Inference<'_>) -> Result<()> {
    expect_seed(op, 1)?;
    requested_shape(op)
}

fn keyed_shape(op: &mut Inference<'_>) -> Result<()> {
    op.input(1).merge(&[Some(1)].into())?;
    op.input(2).with_rank::<1>()?;
    expect_scalars(op, &[3])?;
    requested_shape(op)
}

/// Reads an op's stream from the inputs that follow its shape.
type Source = fn(&Ctx<'_>) -> Result<Philox>;

fn from_seed(ctx: &Ctx<'_>) -> Result<Philox> {
    Philox::of_seed(ctx.input(1))
}

fn from_key(ctx: &Ctx<'_>) -> Result<Philox> {
    let (key, counter, alg) = (ctx.input(1), ctx.input(2), scalar_int(ctx.input(3), "alg")?);
    let is_philox = alg == PHILOX.into() || alg == AUTO_SELECT.into();
    ensure!(is_philox, "alg is {alg}, but must be {PHILOX} (Philox) or {AUTO_SELECT} (any)");
    ensure!(**key.shape() == [1], "key must have shape [1], but is {key}");
    match (counter.rank(), counter.values()?) {
        (1, &[low, high, ..]) => {
            Ok(Philox { key: key.value()?, counter: Philox::counter_of(low, high) })
        }
        _ => bail!("counter must be a vector of two or more, but is {counter}"),
    }
}

fn sampler(node: &Node, source: Source, distribution: Distribution) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("dtype")?;
    kernel(move |ctx| {
        let mut samples = requested_tensor(ctx, dtype)?;
        distribution(&mut samples, source(ctx)?, ctx.threads())?;
        ctx.output(samples)
    })
}

fn uniform_ints(ctx: &mut Ctx<'_>, source: Source) -> Result<()> {
    let (minval, maxval) = (ctx.input(ctx.input_count() - 2), ctx.input(ctx.input_count() - 1));
    let mut samples = requested_tensor(ctx, minval.dtype())?;
    IntRange::new(minval, maxval, &samples)?.fill(&mut samples, source(ctx)?, ctx.threads())?;
    ctx.output(samples)
}

fn key_and_counter_shape(op: &mut Inference<'_>) -> Result<()> {
    expect_seed(op, 0)?;
    op.output([Some(1)])?;
    op.output([Some(2)])
}

fn key_and_counter(ctx: &mut Ctx<'_>) -> Result<()> {
    let Philox { key, counter } = Philox::of_seed(ctx.input(0))?;
    ctx.output(ctx.tensor([1], &[key])?)?;
    ctx.output(ctx.tensor([2], &[counter as u64, (counter >> 64) as u64])?)
}
