//! Sums, differences, products and bounds.

use tare_ops_kit::cpu::Binary;
use tare_ops_kit::*;

use super::run_binary;
use crate::declare::*;
use crate::elementwise::{Operand, Walk, combine, output_shape, update};

pub const OPS: &[OpDef] = &[
    // Java's `add` is this op, and takes every type that `AddV2` does.
    binary("Add(x: T, y: T) -> (z: T)", &[Attr::dtype("T", NUMBERS.with(DType::String))])
        .java("math.Add")
        .doc("Computes `x + y`, or joins strings.")
        .run(|ctx| match ctx.input(0).dtype() {
            DType::String => join_strings(ctx),
            _ => run_binary(ctx, Binary::Add),
        }),
    binary("AddV2(x: T, y: T) -> (z: T)", ON_NUMBERS)
        .doc("Computes `x + y`.")
        .run(|ctx| run_binary(ctx, Binary::Add)),
    OpDef::new("AddN(inputs: N * T) -> (sum: T)")
        .attrs(&[Attr::int("N").min(1), Attr::dtype("T", NUMBERS.with(DType::Variant))])
        .java("math.AddN")
        .doc("Adds tensors of one shape, or lists or optionals part by part.")
        .shape(sum_shape)
        .run(add_all),
    binary("Sub(x: T, y: T) -> (z: T)", ON_NUMBERS)
        .java("math.Sub")
        .doc("Computes `x - y`.")
        .run(|ctx| run_binary(ctx, Binary::Sub)),
    binary("Mul(x: T, y: T) -> (z: T)", ON_NUMBERS)
        .java("math.Mul")
        .doc("Computes `x * y`.")
        .run(|ctx| run_binary(ctx, Binary::Mul)),
    binary("SquaredDifference(x: T, y: T) -> (z: T)", &[Attr::dtype("T", INEXACT.and(INDICES))])
        .java("math.SquaredDifference")
        .doc("Computes `|x - y|²`.")
        .run(|ctx| run_binary(ctx, Binary::SquaredDifference)),
    binary("Maximum(x: T, y: T) -> (z: T)", ON_REALS)
        .java("math.Maximum")
        .doc("Gives the greater of `x` and `y`, or NaN if either is.")
        .run(|ctx| run_binary(ctx, Binary::Maximum)),
    binary("Minimum(x: T, y: T) -> (z: T)", ON_REALS)
        .java("math.Minimum")
        .doc("Gives the lesser of `x` and `y`, or NaN if either is.")
        .run(|ctx| run_binary(ctx, Binary::Minimum)),
    unary("ClipByValue(t: T, clip_value_min: T, clip_value_max: T) -> (output: T)", ON_NUMBERS)
        .java("core.ClipByValue")
        .doc("Keeps each element within two bounds, which are scalars or have the input's shape.")
        .run(clip),
];

fn join_strings(ctx: &mut Ctx<'_>) -> Result<()> {
    let (x, y, shape) = (ctx.input(0), ctx.input(1), output_shape(ctx)?);
    let (heads, tails, len) = (x.strings()?, y.strings()?, shape.checked_size()?);
    let mut joined = StringsBuilder::new(len, ctx.purse())?;
    if len > 0 {
        let bytes = |strings: &Strings| strings.total_len().saturating_mul(len / strings.len());
        joined.reserve(bytes(heads).saturating_add(bytes(tails)))?;
        let walk = Walk::new(&shape, [x.shape(), y.shape()]);
        for [head, tail] in (0..len).map(|index| walk.offsets(index)) {
            joined.append(heads.get(head))?;
            joined.push(tails.get(tail))?;
        }
    }
    ctx.output(joined.finish(shape)?)
}

fn sum_shape(op: &mut Inference<'_>) -> Result<()> {
    let mut sum = Fact::default();
    for term in (0..op.input_count()).map(|at| op.fact(at)) {
        (sum.shape, sum.held) = (sum.shape.merge(&term.shape)?, sum.held.merge(&term.held)?);
    }
    op.output_fact(sum)
}

fn add_all(ctx: &mut Ctx<'_>) -> Result<()> {
    let (count, dtype) = (ctx.input_count(), ctx.input(0).dtype());
    ensure_same_shapes(ctx, 0..count)?;
    match count {
        1 => return forward(ctx, 0),
        _ if dtype == DType::Variant => {
            let first = ctx.input(0).clone();
            let sum =
                ctx.inputs(1..count).try_fold(first, |sum, term| add_parts(ctx, &sum, term))?;
            return ctx.output(sum);
        }
        2 => return run_binary(ctx, Binary::Add),
        _ => {}
    }
    let mut sum = widened(ctx.take_input(0), ctx.purse())?.into_unique(ctx.purse())?;
    for at in 1..count {
        ctx.cancel().check()?;
        let term = widened(ctx.take_input(at), ctx.purse())?;
        update(Binary::Add, &mut sum, &term, ctx.threads())?;
    }
    ctx.output(narrowed(sum, dtype, ctx.purse())?)
}

fn add_parts(ctx: &Ctx<'_>, x: &Tensor, y: &Tensor) -> Result<Tensor> {
    ctx.cancel().check()?;
    ensure!(x.dtype() == y.dtype() && x.shape() == y.shape(), "can't add {x} and {y}");
    if x.dtype() == DType::Variant {
        return <dyn Composite>::of(x)?.zip(y, ctx.purse(), &|x, y| add_parts(ctx, x, y));
    }
    ensure!(NUMBERS.contains(x.dtype()), "can't add {x} and {y}, which aren't numbers");
    let mut sum = ctx.unfilled(x.dtype(), x.shape())?;
    combine(Binary::Add, [x, y].map(Operand::Tensor), &mut sum, ctx.threads())?;
    Ok(sum)
}

fn clip(ctx: &mut Ctx<'_>) -> Result<()> {
    let (x, low, high) = (ctx.input(0), ctx.input(1), ctx.input(2));
    for bound in [low, high] {
        let fits = bound.rank() == 0 || bound.shape() == x.shape();
        ensure!(fits, "a bound must be a scalar or have the shape of {x}, but got {bound}");
    }
    let mut out = ctx.unfilled(x.dtype(), x.shape())?;
    combine(Binary::Minimum, [x, high].map(Operand::Tensor), &mut out, ctx.threads())?;
    update(Binary::Maximum, &mut out, low, ctx.threads())?;
    ctx.output(out)
}
