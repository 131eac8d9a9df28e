//! Reading and replacing a box of a tensor.

use tare_ops_kit::*;

use crate::declare::*;
use crate::movement::{SliceMasks, View, read};

const INDEX: Attr = Attr::dtype("Index", INDICES);

pub const OPS: &[OpDef] = &[
    OpDef::new("Slice(input: T, begin: Index, size: Index) -> (output: T)")
        .attrs(&[T, INDEX])
        .java("core.Slice")
        .doc("Gives the box that starts at `begin`; a size of -1 reaches to the end of its axis.")
        .shape(slice_shape)
        .run(slice),
    OpDef::new("StridedSlice(input: T, begin: Index, end: Index, strides: Index) -> (output: T)")
        .attrs(&SliceMasks::attrs(T, Attr::dtype("Index", INDICES.with(DType::I16))))
        .java("core.StridedSlice")
        .doc("Gives a slice as NumPy writes it, with steps, single indices, new axes and an ellipsis.")
        .shape(|op| op.output_fact(SliceMasks::of(op.node)?.infer(op, 1, op.fact(0))?))
        .kernel(|node| {
            let masks = SliceMasks::of(node)?;
            kernel(move |ctx| {
                let input = ctx.input(0);
                ctx.output(masks.slice(ctx, 1, input.shape())?.read(ctx, input)?)
            })
        }),
    OpDef::new("TensorStridedSliceUpdate(input: T, begin: Index, end: Index, strides: Index, value: T) -> (output: T)")
        .attrs(&SliceMasks::attrs(T, INDEX))
        .java("core.TensorStridedSliceUpdate")
        .doc("Gives its input with `value` in place of a strided slice.")
        .shape(same_as_input)
        .kernel(|node| {
            let masks = SliceMasks::of(node)?;
            kernel(move |ctx| {
                let slice = masks.slice(ctx, 1, ctx.input(0).shape())?;
                let mut result = ctx.take_input(0);
                slice.assign(ctx, &mut result, ctx.input(4))?;
                ctx.output(result)
            })
        }),
    OpDef::new("StridedSliceGrad(shape: Index, begin: Index, end: Index, strides: Index, dy: T) -> (output: T)")
        .attrs(&SliceMasks::attrs(T, INDEX))
        .java("core.StridedSliceGrad")
        .doc("Gives zeros of `shape` with `dy` in place of a strided slice.")
        .shape(|op| op.output(op.value_as_shape(0)?))
        .kernel(|node| {
            let masks = SliceMasks::of(node)?;
            kernel(move |ctx| strided_slice_grad(ctx, &masks))
        }),
];

/// The length of a slice along an axis of `dim` places.
fn slice_len(begin: i64, size: i64, dim: usize) -> Result<usize> {
    let first = usize::try_from(begin).ok().filter(|&first| first <= dim);
    let Some(first) = first else { bail!("begin {begin} is not in [0, {dim}]") };
    match (size, dim - first) {
        (-1, rest) => Ok(rest),
        (0.., rest) if size as usize <= rest => Ok(size as usize),
        (_, rest) => bail!("size {size} is not in [0, {rest}], for begin {begin} of {dim}"),
    }
}

fn slice(ctx: &mut Ctx<'_>) -> Result<()> {
    let input = ctx.input(0);
    let (begin, size) = (vector_ints(ctx.input(1), "begin")?, vector_ints(ctx.input(2), "size")?);
    ensure!(
        begin.len() == input.rank() && size.len() == input.rank(),
        "begin {begin:?} and size {size:?} must have a value for each axis of {input}"
    );
    let mut view = View::whole(input.shape());
    for (axis, &dim) in input.shape().iter().enumerate() {
        let len = slice_len(begin[axis], size[axis], dim);
        let len = len.map_err(|error| error.within(format_args!("axis {axis} of {input}")))?;
        view = view.narrowed(axis, begin[axis] as usize, len);
    }
    ctx.output(read(ctx, input, &view, view.dims())?)
}

fn slice_shape(op: &mut Inference<'_>) -> Result<()> {
    let [rank] = op.input(1).merge(op.input(2))?.with_rank()?;
    let input = op.input(0).merge(&ranked(rank))?;
    let Some(dims) = input.dims() else { return Ok(()) };
    let entry = |input: usize, axis: usize| *op.fact(input).ints.as_ref()?.get(axis)?;
    let len = |axis: usize| match (entry(1, axis), entry(2, axis), dims[axis]) {
        (Some(begin), Some(size), Some(dim)) => slice_len(begin, size, dim).map(Some),
        (_, size, _) => Ok(size.and_then(|size| size.try_into().ok())),
    };
    let lens = (0..dims.len()).map(len).collect::<Result<Vec<_>>>()?;
    let ints = match (&op.fact(0).ints, entry(1, 0), &lens[..]) {
        (Some(ints), Some(first), &[Some(len)]) => {
            Some(ints.iter().copied().skip(first as usize).take(len).collect())
        }
        _ => None,
    };
    op.output_fact(fact_with(lens, ints))
}

fn strided_slice_grad(ctx: &mut Ctx<'_>, masks: &SliceMasks) -> Result<()> {
    let (shape, dy) = (shape_input(ctx, 0)?, ctx.input(4));
    let mut result = ctx.zeros(dy.dtype(), shape)?;
    let slice = masks.slice(ctx, 1, result.shape())?;
    ensure!(slice.shape() == dy.shape(), "dy is {dy}, but the slice has shape {}", slice.shape());
    slice.assign(ctx, &mut result, dy)?;
    ctx.output(result)
}
