//! The ops of a [`TensorArray`]. Their `flow` inputs and outputs carry nothing, and only order them.

use std::sync::Arc;

use tare_ops_kit::*;

use super::array::{Rules, TensorArray};
use super::rows::{self, Piece, narrow, rows_of, static_row, with_rows};
use super::{ELEMENTS, size_tensor};
use crate::scalars::{expect_scalars, int_vector, scalar_count, scalar_int};

const T: Attr = Attr::dtype("T", ELEMENTS);
const DTYPE: Attr = Attr::dtype("dtype", ELEMENTS);
const ELEMENT_SHAPE: Attr = Attr::shape("element_shape").or_unknown();

pub const OPS: &[OpDef] = &[
    OpDef::new("TensorArrayV3(size: int32) -> (handle: resource, flow: float32)")
        .attrs(&[
            DTYPE,
            ELEMENT_SHAPE,
            Attr::bool("dynamic_size").or_bool(false),
            Attr::bool("clear_after_read").or_bool(true),
            Attr::bool("identical_element_shapes").or_bool(false),
            Attr::string("tensor_array_name").or_str(""),
        ])
        .stateful()
        .java("core.TensorArray")
        .doc("Makes an array of tensors, each of which can be written once.")
        .shape(create_shape)
        .kernel(create),
    OpDef::new("TensorArrayReadV3(handle: resource, index: int32, flow_in: float32) -> (value: dtype)")
        .attrs(&[DTYPE])
        .stateful()
        .java("core.TensorArrayRead")
        .doc("Gives one element of an array.")
        .shape(|op| expect_scalars(op, &[1, 2]).and_then(|()| op.output(&op.fact(0).held)))
        .kernel(read),
    OpDef::new(
        "TensorArrayWriteV3(handle: resource, index: int32, value: T, flow_in: float32) -> (flow_out: float32)",
    )
    .attrs(&[T])
    .stateful()
    .java("core.TensorArrayWrite")
    .doc("Sets one element of an array.")
    .shape(write_shape)
    .run(write),
    OpDef::new(
        "TensorArrayGatherV3(handle: resource, indices: int32, flow_in: float32) -> (value: dtype)",
    )
    .attrs(&[DTYPE, ELEMENT_SHAPE])
    .stateful()
    .java("core.TensorArrayGather")
    .doc("Stacks the elements of an array at some indices.")
    .shape(gather_shape)
    .kernel(gather),
    OpDef::new(
        "TensorArrayScatterV3(handle: resource, indices: int32, value: T, flow_in: float32) -> (flow_out: float32)",
    )
    .attrs(&[T])
    .stateful()
    .java("core.TensorArrayScatter")
    .doc("Sets the elements of an array at some indices to the rows of a tensor.")
    .shape(scatter_shape)
    .run(scatter),
    OpDef::new(
        "TensorArrayConcatV3(handle: resource, flow_in: float32) -> (value: dtype, lengths: int64)",
    )
    .attrs(&[DTYPE, Attr::shape("element_shape_except0").or_unknown()])
    .stateful()
    .java("core.TensorArrayConcat")
    .doc("Joins all the elements of an array along their first axis, and gives their lengths.")
    .shape(concat_shape)
    .kernel(concat),
    OpDef::new(
        "TensorArraySplitV3(handle: resource, value: T, lengths: int64, flow_in: float32) -> (flow_out: float32)",
    )
    .attrs(&[T])
    .stateful()
    .java("core.TensorArraySplit")
    .doc("Sets all the elements of an array to runs of a tensor's rows.")
    .shape(split_shape)
    .run(split),
    OpDef::new("TensorArraySizeV3(handle: resource, flow_in: float32) -> (size: int32)")
        .stateful()
        .java("core.TensorArraySize")
        .doc("Counts the elements of an array, written or not.")
        .shape(scalar_outputs)
        .run(size),
    OpDef::new(
        "TensorArrayGradV3(handle: resource, flow_in: float32) -> (grad_handle: resource, flow_out: float32)",
    )
    .attrs(&[Attr::string("source")])
    .stateful()
    .java("core.TensorArrayGrad")
    .doc("Gives the array that adds up an array's gradients for `source`.")
    .shape(|op| output_array(op, op.fact(0).held.clone()))
    .kernel(gradient),
    OpDef::new("TensorArrayCloseV3(handle: resource) -> ()")
        .stateful()
        .java("core.TensorArrayClose")
        .doc("Frees the elements of an array before its run ends.")
        .run(|ctx| TensorArray::close(ctx.input(0))),
];

fn create_shape(op: &mut Inference<'_>) -> Result<()> {
    expect_scalars(op, &[0])?;
    let element: StaticShape = op.node.attr("element_shape")?;
    let is_shared = element.known().is_some() || op.node.attr("identical_element_shapes")?;
    let held = if is_shared { element } else { StaticShape::UNKNOWN };
    output_array(op, held)
}

fn output_array(op: &mut Inference<'_>, held: StaticShape) -> Result<()> {
    // In TensorFlow the handle is a pair, and graphs record it so.
    op.output_fact(Fact { shape: [Some(2)].into(), held, ..Fact::default() })?;
    op.output([])
}

fn create(node: &Node) -> Result<Box<dyn Kernel>> {
    let rules = Rules {
        dtype: node.attr("dtype")?,
        element_shape: node.attr("element_shape")?,
        dynamic_size: node.attr("dynamic_size")?,
        clear_after_read: node.attr("clear_after_read")?,
        identical_element_shapes: node.attr("identical_element_shapes")?,
    };
    kernel(move |ctx| {
        let size = scalar_count(ctx.input(0), "size")?;
        ctx.output(TensorArray::create(rules.clone(), size, ctx.purse())?)?;
        ctx.output(Tensor::scalar(0_f32))
    })
}

fn gradient(node: &Node) -> Result<Box<dyn Kernel>> {
    let source = Arc::from(node.attr::<&[u8]>("source")?);
    kernel(move |ctx| {
        let handle = TensorArray::open(ctx.input(0))?.gradient(&source, ctx.purse())?;
        let flow = ctx.take_input(1);
        ctx.output(handle)?;
        ctx.output(flow)
    })
}

fn read(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("dtype")?;
    kernel(move |ctx| {
        let value = {
            let mut array = TensorArray::open(ctx.input(0))?;
            array.check_dtype(dtype)?;
            array.read(scalar_int(ctx.input(1), "index")?, ctx.purse())?
        };
        ctx.output(value)
    })
}

fn pass_flow(ctx: &mut Ctx<'_>) -> Result<()> {
    let flow = ctx.take_input(3);
    ctx.output(flow)
}

fn write_shape(op: &mut Inference<'_>) -> Result<()> {
    expect_scalars(op, &[1, 3])?;
    op.fact(0).held.merge(op.input(2))?;
    op.output([])
}

fn write(ctx: &mut Ctx<'_>) -> Result<()> {
    let index = scalar_int(ctx.input(1), "index")?;
    let value = ctx.take_input(2);
    TensorArray::open(ctx.input(0))?.write(ctx, index, value)?;
    pass_flow(ctx)
}

fn gather_shape(op: &mut Inference<'_>) -> Result<()> {
    expect_scalars(op, &[2])?;
    let count = StaticShape::from(op.input(1).with_rank::<1>()?);
    let element = op.fact(0).held.merge(&op.node.attr("element_shape")?)?;
    op.output(count.concat(&element))
}

fn gather(node: &Node) -> Result<Box<dyn Kernel>> {
    let (dtype, declared): (_, StaticShape) = (node.attr("dtype")?, node.attr("element_shape")?);
    kernel(move |ctx| {
        let (values, _shapes) = {
            let mut array = TensorArray::open(ctx.input(0))?;
            array.check_dtype(dtype)?;
            array.learn_shape(&declared)?;
            let indices = int_vector(ctx.input(1), "indices", ctx.purse())?;
            array.read_many(indices.iter().copied(), ctx.purse())?
        };
        let mut element = declared.clone();
        values.iter().try_for_each(|value| narrow(&mut element, value.shape()))?;
        ctx.output(joined(dtype, values.len(), &element, &values, ctx.purse())?)
    })
}

/// `values` as `count` rows. The shape of a row is open only if there are no values.
fn joined(
    dtype: DType,
    count: usize,
    row: &StaticShape,
    values: &[Tensor],
    purse: &Purse,
) -> Result<Tensor> {
    let Some(row) = row.known() else {
        bail!(Unimplemented, "with no elements their shape must be declared in full, not as {row}")
    };
    rows::join(dtype, with_rows(count, &row), &mut values.iter().map(Piece::Values), purse)
}

fn scatter_shape(op: &mut Inference<'_>) -> Result<()> {
    expect_scalars(op, &[3])?;
    let [count] = op.input(1).with_rank()?;
    op.fact(0).held.merge(&static_row(op.input(2))?)?;
    StaticShape::merge_dims(count, op.input(2).dim(0))?;
    op.output([])
}

fn scatter(ctx: &mut Ctx<'_>) -> Result<()> {
    {
        let indices = int_vector(ctx.input(1), "indices", ctx.purse())?;
        let mut array = TensorArray::open(ctx.input(0))?;
        array.check_dtype(ctx.input(2).dtype())?;
        let values = rows::unstack(ctx.input(2), indices.len(), ctx.purse())?;
        indices
            .iter()
            .zip(values)
            .try_for_each(|(&index, value)| array.write(ctx, index, value?))?;
    }
    pass_flow(ctx)
}

fn concat_shape(op: &mut Inference<'_>) -> Result<()> {
    expect_scalars(op, &[1])?;
    op.output(StaticShape::UNKNOWN)?;
    op.output([None])
}

fn concat(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("dtype")?;
    let declared: StaticShape = node.attr("element_shape_except0")?;
    kernel(move |ctx| {
        let (values, _shapes) = {
            let mut array = TensorArray::open(ctx.input(0))?;
            array.check_dtype(dtype)?;
            let all = (0..array.size()).map(|index| index as i64);
            array.read_many(all, ctx.purse())?
        };
        let mut row = declared.clone();
        let mut lengths = ctx.unfilled(DType::I64, [values.len()])?;
        for (value, length) in values.iter().zip(lengths.values_mut::<i64>()?) {
            let (count, shape) = rows_of(value)?;
            narrow(&mut row, shape)?;
            *length = count as i64;
        }
        let total = rows::total_length(lengths.values()?)?;
        ctx.output(joined(dtype, total, &row, &values, ctx.purse())?)?;
        ctx.output(lengths)
    })
}

fn split_shape(op: &mut Inference<'_>) -> Result<()> {
    expect_scalars(op, &[3])?;
    op.input(2).with_rank::<1>()?;
    op.output([])
}

fn split(ctx: &mut Ctx<'_>) -> Result<()> {
    {
        let lengths = int_vector(ctx.input(2), "lengths", ctx.purse())?;
        let values = rows::split(ctx.input(1), &lengths, ctx.purse())?;
        let mut array = TensorArray::open(ctx.input(0))?;
        array.check_dtype(ctx.input(1).dtype())?;
        array.make_room(lengths.len())?;
        let (size, count) = (array.size(), lengths.len());
        ensure!(size == count, "there are {count} lengths for an array of {size} elements");
        (0..).zip(values).try_for_each(|(index, value)| array.write(ctx, index, value?))?;
    }
    pass_flow(ctx)
}

fn size(ctx: &mut Ctx<'_>) -> Result<()> {
    let size = TensorArray::open(ctx.input(0))?.size();
    ctx.output(size_tensor(size)?)
}
