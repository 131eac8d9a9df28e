//! Ops that make a [`TensorList`], empty or from the rows of a tensor.

use tare_ops_kit::*;

use super::list::{ELEMENT_DTYPE, SHAPE_TYPE, output_list, partial_shape};
use super::rows::{self, rows_of, static_row};
use super::{TensorList, size_for};
use crate::scalars::{int_vector, scalar_count, scalar_int};

pub const OPS: &[OpDef] = &[
    creation(
        "EmptyTensorList(element_shape: shape_type, max_num_elements: int32) -> (handle: variant)",
    )
    .java("core.EmptyTensorList")
    .doc("Makes an empty list, which has no limit if `max_num_elements` is -1.")
    .shape(|op| output_list(op, op.value_as_shape(0)?))
    .kernel(empty),
    creation("TensorListReserve(element_shape: shape_type, num_elements: int32) -> (handle: variant)")
        .java("core.TensorListReserve")
        .doc("Makes a list of elements that aren't set yet, and read as zeros.")
        .shape(|op| output_list(op, op.value_as_shape(0)?))
        .kernel(reserve),
    creation(
        "TensorListFromTensor(tensor: element_dtype, element_shape: shape_type) -> (output_handle: variant)",
    )
    .java("core.TensorListFromTensor")
    .doc("Makes a list of a tensor's rows.")
    .shape(|op| cut_shape(op, static_row(op.input(0))?))
    .run(from_tensor),
    scattering(
        "TensorListScatter(tensor: element_dtype, indices: int32, element_shape: shape_type) -> (output_handle: variant)",
    ),
    scattering(
        "TensorListScatterV2(tensor: element_dtype, indices: int32, element_shape: shape_type, num_elements: int32) -> (output_handle: variant)",
    )
    .java("core.TensorListScatter"),
    creation(
        "TensorListSplit(tensor: element_dtype, element_shape: shape_type, lengths: int64) -> (output_handle: variant)",
    )
    .java("core.TensorListSplit")
    .doc("Makes a list of runs of a tensor's rows.")
    .shape(split_shape)
    .run(split),
];

const fn creation(signature: &'static str) -> OpDef {
    OpDef::new(signature).attrs(&[ELEMENT_DTYPE, SHAPE_TYPE])
}

const fn scattering(signature: &'static str) -> OpDef {
    creation(signature)
        .doc("Makes a list that has a tensor's rows at some indices.")
        .shape(|op| output_list(op, op.value_as_shape(2)?))
        .run(scatter)
}

fn empty(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("element_dtype")?;
    kernel(move |ctx| {
        let max_len = match scalar_int(ctx.input(1), "max_num_elements")? {
            ..0 => usize::MAX,
            max_len => max_len as usize,
        };
        let list = TensorList::new(dtype, partial_shape(ctx.input(0))?, 0, ctx.purse())?;
        ctx.output(list.with_max_len(max_len).into_variant())
    })
}

fn reserve(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("element_dtype")?;
    kernel(move |ctx| {
        let len = scalar_count(ctx.input(1), "num_elements")?;
        let list = TensorList::new(dtype, partial_shape(ctx.input(0))?, len, ctx.purse())?;
        ctx.output(list.into_variant())
    })
}

/// Gives a list of the declared element shape, which the pieces of the tensor must fit.
fn cut_shape(op: &mut Inference<'_>, piece: StaticShape) -> Result<()> {
    let element = op.value_as_shape(1)?;
    element.merge(&piece)?;
    output_list(op, element)
}

fn from_tensor(ctx: &mut Ctx<'_>) -> Result<()> {
    let tensor = ctx.input(0);
    let (len, row) = rows_of(tensor)?;
    let mut list = TensorList::new(tensor.dtype(), partial_shape(ctx.input(1))?, len, ctx.purse())?;
    list.check_shape(row)?;
    for (index, item) in (0..).zip(rows::unstack(tensor, len, ctx.purse())?) {
        list.set(index, item?)?;
    }
    ctx.output(list.into_variant())
}

fn scatter(ctx: &mut Ctx<'_>) -> Result<()> {
    let (tensor, indices) = (ctx.input(0), indices(ctx.input(1), ctx.purse())?);
    let given = if ctx.input_count() > 3 { scalar_int(ctx.input(3), "num_elements")? } else { -1 };
    let len = match given {
        -1 => indices.iter().copied().max().map_or(0, size_for),
        _ => scalar_count(ctx.input(3), "num_elements")?,
    };
    let mut list = TensorList::new(tensor.dtype(), partial_shape(ctx.input(2))?, len, ctx.purse())?;
    list.check_shape(rows_of(tensor)?.1)?;
    set_rows(&mut list, tensor, &indices, ctx.purse())?;
    ctx.output(list.into_variant())
}

/// Puts each row of `tensor` at its index.
pub(super) fn set_rows(
    list: &mut TensorList,
    tensor: &Tensor,
    indices: &[i64],
    purse: &Purse,
) -> Result<()> {
    let items = rows::unstack(tensor, indices.len(), purse)?;
    indices.iter().zip(items).try_for_each(|(&index, item)| list.set(index, item?))
}

fn split_shape(op: &mut Inference<'_>) -> Result<()> {
    op.input(2).with_rank::<1>()?;
    let runs = StaticShape::from([None]).concat(&static_row(op.input(0))?);
    cut_shape(op, runs)
}

fn split(ctx: &mut Ctx<'_>) -> Result<()> {
    let (tensor, element) = (ctx.input(0), partial_shape(ctx.input(1))?);
    rows::narrow(&mut static_row(&element)?, rows_of(tensor)?.1)?;
    let lengths = int_vector(ctx.input(2), "lengths", ctx.purse())?;
    let mut list = TensorList::new(tensor.dtype(), element, lengths.len(), ctx.purse())?;
    for (index, item) in (0..).zip(rows::split(tensor, &lengths, ctx.purse())?) {
        list.set(index, item?)?;
    }
    ctx.output(list.into_variant())
}
