//! Ops that read or change the elements of a [`TensorList`].

use tare_ops_kit::*;

use super::list::{ELEMENT_DTYPE, SHAPE_TYPE, full_shape, output_list, static_element};
use super::list_creation::set_rows;
use super::rows::narrow;
use super::{TensorList, size_for, size_tensor};
use crate::scalars::{expect_scalars, int_vector, scalar_count};

pub const OPS: &[OpDef] = &[
    OpDef::new("TensorListLength(input_handle: variant) -> (length: int32)")
        .java("core.TensorListLength")
        .doc("Counts the elements of a list, set or not.")
        .shape(scalar_outputs)
        .run(|ctx| ctx.output(size_tensor(TensorList::of(ctx.input(0))?.items().len())?)),
    OpDef::new("TensorListElementShape(input_handle: variant) -> (element_shape: shape_type)")
        .attrs(&[SHAPE_TYPE])
        .java("core.TensorListElementShape")
        .doc("Gives the shape that a list's elements were declared with, with -1 for the unknown.")
        .shape(|op| op.fact(0).held.rank().map_or(Ok(()), |rank| op.output([Some(rank)])))
        .kernel(element_shape),
    OpDef::new(
        "TensorListGetItem(input_handle: variant, index: int32, element_shape: int32) -> (item: element_dtype)",
    )
    .attrs(&[ELEMENT_DTYPE])
    .java("core.TensorListGetItem")
    .doc("Gives one element of a list, or zeros if it isn't set.")
    .shape(|op| op.output(static_element(op, 2)?))
    .kernel(get_item),
    OpDef::new(
        "TensorListSetItem(input_handle: variant, index: int32, item: element_dtype) -> (output_handle: variant)",
    )
    .attrs(&[ELEMENT_DTYPE, Attr::bool("resize_if_index_out_of_bounds").or_bool(false)])
    .java("core.TensorListSetItem")
    .doc("Gives a list with one element replaced.")
    .shape(|op| op.fact(0).held.merge(op.input(2)).and_then(|_| same_list(op)))
    .kernel(set_item),
    OpDef::new(
        "TensorListPushBack(input_handle: variant, tensor: element_dtype) -> (output_handle: variant)",
    )
    .attrs(&[ELEMENT_DTYPE])
    .java("core.TensorListPushBack")
    .doc("Gives a list with one more element at its end.")
    .shape(same_list)
    .run(push_back),
    OpDef::new(
        "TensorListPopBack(input_handle: variant, element_shape: int32) -> (output_handle: variant, tensor: element_dtype)",
    )
    .attrs(&[ELEMENT_DTYPE])
    .java("core.TensorListPopBack")
    .doc("Gives a list without its last element, and that element.")
    .shape(|op| same_list(op).and_then(|()| op.output(&op.fact(0).held)))
    .kernel(pop_back),
    OpDef::new("TensorListResize(input_handle: variant, size: int32) -> (output_handle: variant)")
        .java("core.TensorListResize")
        .doc("Gives a list cut short, or lengthened with elements that aren't set.")
        .shape(|op| expect_scalars(op, &[1]).and_then(|()| same_list(op)))
        .run(resize),
    OpDef::new(
        "TensorListScatterIntoExistingList(input_handle: variant, tensor: element_dtype, indices: int32) -> (output_handle: variant)",
    )
    .attrs(&[ELEMENT_DTYPE])
    .java("core.TensorListScatterIntoExistingList")
    .doc("Gives a list with a tensor's rows at some indices, lengthened to have them.")
    .shape(scatter_shape)
    .run(scatter),
];

fn same_list(op: &mut Inference<'_>) -> Result<()> {
    output_list(op, op.fact(0).held.clone())
}

/// Gives the first input, changed. `change` must not read that input from `ctx`.
fn give_changed<R>(
    ctx: &mut Ctx<'_>,
    change: impl FnOnce(&mut TensorList, &Ctx<'_>) -> Result<R>,
) -> Result<R> {
    let mut variant = ctx.take_input(0);
    let result = change(TensorList::make_mut(&mut variant, ctx.purse())?, ctx)?;
    ctx.output(variant)?;
    Ok(result)
}

fn element_shape(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("shape_type")?;
    kernel(move |ctx| {
        let shape = match TensorList::of(ctx.input(0))?.element_shape().dims() {
            None => tensor_of_ints(dtype, Shape::SCALAR, [-1], ctx.purse())?,
            Some(dims) => {
                let sizes = dims.iter().map(|dim| dim.map_or(-1, |size| size as i64));
                tensor_of_ints(dtype, [dims.len()], sizes, ctx.purse())?
            }
        };
        ctx.output(shape)
    })
}

fn get_item(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("element_dtype")?;
    kernel(move |ctx| {
        let list = TensorList::of(ctx.input(0))?;
        list.check_dtype(dtype)?;
        if let Some(item) = list.get(int(ctx.input(1))?)? {
            return ctx.output(item.clone());
        }
        let mut shape = list.shape_given(ctx.input(2))?;
        if shape.known().is_none() {
            list.items().iter().flatten().try_for_each(|item| narrow(&mut shape, item.shape()))?;
        }
        ctx.output(ctx.zeros(dtype, full_shape(&shape)?)?)
    })
}

fn set_item(node: &Node) -> Result<Box<dyn Kernel>> {
    let grows: bool = node.attr("resize_if_index_out_of_bounds")?;
    kernel(move |ctx| {
        let (index, item) = (int(ctx.input(1))?, ctx.input(2).clone());
        give_changed(ctx, |list, _| {
            list.check_shape(item.shape())?;
            if grows {
                list.grow_to(size_for(index))?;
            }
            list.set(index, item)
        })
    })
}

fn push_back(ctx: &mut Ctx<'_>) -> Result<()> {
    let item = ctx.input(1).clone();
    give_changed(ctx, |list, _| list.check_shape(item.shape()).and_then(|()| list.push(item)))
}

fn pop_back(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("element_dtype")?;
    kernel(move |ctx| {
        let item = give_changed(ctx, |list, ctx| {
            list.check_dtype(dtype)?;
            match list.pop()? {
                Some(item) => Ok(item),
                None => ctx.zeros(dtype, full_shape(&list.shape_given(ctx.input(1))?)?),
            }
        })?;
        ctx.output(item)
    })
}

fn resize(ctx: &mut Ctx<'_>) -> Result<()> {
    give_changed(ctx, |list, ctx| list.resize(scalar_count(ctx.input(1), "size")?))
}

fn scatter_shape(op: &mut Inference<'_>) -> Result<()> {
    op.input(1).with_rank_at_least(1)?;
    op.input(2).with_rank::<1>()?;
    same_list(op)
}

fn scatter(ctx: &mut Ctx<'_>) -> Result<()> {
    let (tensor, indices) =
        (ctx.input(1).clone(), int_vector(ctx.input(2), "indices", ctx.purse())?);
    give_changed(ctx, |list, ctx| {
        list.check_dtype(tensor.dtype())?;
        list.grow_to(indices.iter().copied().max().map_or(0, size_for))?;
        set_rows(list, &tensor, &indices, ctx.purse())
    })
}
