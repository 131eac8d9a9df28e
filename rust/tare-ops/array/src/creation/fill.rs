//! Tensors of one value, or of two.

use tare_ops_kit::*;

use crate::declare::*;
use crate::movement::{Combine, Rows, filled, scatter_rows};

const ONE_HOT_INDICES: Types = INDICES.with(DType::U8).with(DType::I8);

pub const OPS: &[OpDef] = &[
    OpDef::new("Fill(dims: index_type, value: T) -> (output: T)")
        .attrs(&[T, index_type("index_type")])
        .java("core.Fill")
        .doc("Makes a tensor of the given shape that is full of one value.")
        .shape(fill_shape)
        .run(fill),
    OpDef::new("ZerosLike(x: T) -> (y: T)")
        .attrs(&[T])
        .java("core.ZerosLike")
        .doc("Gives zeros of its input's shape and type.")
        .shape(|op| {
            op.output_fact(Fact { held: op.fact(0).held.clone(), ..op.input(0).clone().into() })
        })
        .run(|ctx| ctx.output(zeros_like(ctx, ctx.input(0))?)),
    OpDef::new("OnesLike(x: T) -> (y: T)")
        .attrs(&[Attr::dtype("T", NUMBERS.with(DType::Bool))])
        .java("core.OnesLike")
        .doc("Gives ones of its input's shape and type.")
        .shape(same_as_input)
        .run(ones_like),
    OpDef::new("OneHot(indices: TI, depth: int32, on_value: T, off_value: T) -> (output: T)")
        .attrs(&[
            Attr::int("axis").or_int(-1),
            T,
            Attr::dtype("TI", ONE_HOT_INDICES).or_type(DType::I64),
        ])
        .java("core.OneHot")
        .doc("Turns each index into a vector that is `on_value` there and `off_value` elsewhere.")
        .shape(one_hot_shape)
        .kernel(|node| {
            let axis = node.attr("axis")?;
            kernel(move |ctx| one_hot(ctx, axis))
        }),
];

fn fill(ctx: &mut Ctx<'_>) -> Result<()> {
    let value = ctx.input(1);
    ensure!(value.rank() <= 1, "value must be a scalar, but is {value}");
    ctx.output(filled(ctx, value, shape_from(ctx.input(0))?)?)
}

fn fill_shape(op: &mut Inference<'_>) -> Result<()> {
    op.input(0).with_rank::<1>()?;
    op.input(1).with_rank::<0>()?;
    op.ints(0).map(|dims| Shape::from_ints(&dims)).transpose()?;
    op.output(op.value_as_shape(0)?)
}

fn zeros_like(ctx: &Ctx<'_>, x: &Tensor) -> Result<Tensor> {
    if x.dtype() != DType::Variant {
        return ctx.zeros(x.dtype(), x.shape());
    }
    ctx.cancel().check()?;
    <dyn Composite>::of(x)?.map(ctx.purse(), &|part| zeros_like(ctx, part))
}

fn ones_like(ctx: &mut Ctx<'_>) -> Result<()> {
    let one = match ctx.input(0).dtype() {
        DType::Bool => Tensor::scalar(Bool::TRUE),
        DType::C64 => Tensor::scalar(C64::ONE),
        DType::C128 => Tensor::scalar(C128::ONE),
        DType::I8 => Tensor::scalar(1_i8),
        dtype => {
            by_type!(dtype, [floats, unsigned, i16, i32, i64], T => Ok(Tensor::scalar(T::from(1_u8))))?
        }
    };
    ctx.output(filled(ctx, &one, ctx.input(0).shape().clone())?)
}

fn one_hot_axis(axis: i64, rank: usize) -> Result<usize> {
    ensure!((-1..=rank as i64).contains(&axis), "axis {axis} is not in [-1, {rank}]");
    axis_index(axis, rank + 1)
}

fn one_hot_depth(depth: i64) -> Result<usize> {
    usize::try_from(depth).map_err(|_| error!("depth must not be negative, but is {depth}"))
}

fn one_hot(ctx: &mut Ctx<'_>, axis: i64) -> Result<()> {
    let (hot, on, off) = (ctx.input(0), ctx.input(2), ctx.input(3));
    let axis = one_hot_axis(axis, hot.rank())?;
    let depth = one_hot_depth(scalar_int(ctx.input(1), "depth")?)?;
    ensure!(
        on.rank() + off.rank() == 0,
        "on_value and off_value must be scalars, but are {on} and {off}"
    );
    let mut shape = hot.shape().clone();
    let inner: usize = shape[axis..].iter().product();
    shape.insert(axis, depth);
    let mut result = filled(ctx, off, shape)?;
    let hot = indices(hot, ctx.purse())?;
    let places = Rows::from_fn(ctx, hot.len(), result.len(), |at| {
        let index = usize::try_from(hot[at]).ok().filter(|&index| index < depth);
        Ok(index.map(|index| (at / inner * depth + index) * inner + at % inner))
    })?;
    scatter_rows(ctx, &mut result, &places, on, Combine::Assign)?;
    ctx.output(result)
}

fn one_hot_shape(op: &mut Inference<'_>) -> Result<()> {
    let depth = op.int(1).map(one_hot_depth).transpose()?;
    let Some(mut dims) = op.input(0).dims().map(<[Dim]>::to_vec) else { return Ok(()) };
    dims.insert(one_hot_axis(op.node.attr("axis")?, dims.len())?, depth);
    op.output(dims)
}
