//! Ops that join the elements of a [`TensorList`] into one tensor, with zeros for those not set.

use tare_ops_kit::*;

use super::TensorList;
use super::list::{ELEMENT_DTYPE, SHAPE_TYPE, full_shape, static_element};
use super::rows::{self, Piece, narrow, rows_of, static_row, with_rows};

const CONCAT_DOC: &str = "Joins a list's elements along their first axis, and gives their lengths.";

pub const OPS: &[OpDef] = &[
    OpDef::new(
        "TensorListStack(input_handle: variant, element_shape: int32) -> (tensor: element_dtype)",
    )
    .attrs(&[ELEMENT_DTYPE, Attr::int("num_elements").or_int(-1)])
    .java("core.TensorListStack")
    .doc("Stacks all the elements of a list.")
    .shape(stack_shape)
    .kernel(stack),
    OpDef::new(
        "TensorListGather(input_handle: variant, indices: int32, element_shape: int32) -> (values: element_dtype)",
    )
    .attrs(&[ELEMENT_DTYPE])
    .java("core.TensorListGather")
    .doc("Stacks the elements of a list at some indices.")
    .shape(|op| op.output(StaticShape::from([op.input(1).size()]).concat(&static_element(op, 2)?)))
    .kernel(gather),
    OpDef::new("TensorListConcat(input_handle: variant) -> (tensor: element_dtype, lengths: int64)")
        .attrs(&[ELEMENT_DTYPE, Attr::shape("element_shape").or_unknown()])
        .doc(CONCAT_DOC)
        .shape(|op| concat_shape(op, op.fact(0).held.merge(&op.node.attr("element_shape")?)?))
        .kernel(concat_v1),
    OpDef::new(
        "TensorListConcatV2(input_handle: variant, element_shape: shape_type, leading_dims: int64) -> (tensor: element_dtype, lengths: int64)",
    )
    .attrs(&[ELEMENT_DTYPE, SHAPE_TYPE])
    .java("core.TensorListConcat")
    .doc(CONCAT_DOC)
    .shape(|op| concat_shape(op, static_element(op, 1)?))
    .kernel(concat_v2),
];

fn list_input<'a>(ctx: &'a Ctx<'_>, dtype: DType) -> Result<&'a TensorList> {
    let list = TensorList::of(ctx.input(0))?;
    list.check_dtype(dtype).map(|()| list)
}

fn stack_shape(op: &mut Inference<'_>) -> Result<()> {
    let count = op.node.attr::<i64>("num_elements")?.try_into().ok();
    op.output(StaticShape::from([count]).concat(&static_element(op, 1)?))
}

fn stack(node: &Node) -> Result<Box<dyn Kernel>> {
    let (dtype, wanted): (_, i64) = (node.attr("element_dtype")?, node.attr("num_elements")?);
    kernel(move |ctx| {
        let list = list_input(ctx, dtype)?;
        let len = list.items().len();
        ensure!(wanted == -1 || wanted == len as i64, "the list has {len} elements, not {wanted}");
        let items = list.items().iter().map(Option::as_ref);
        ctx.output(stacked(dtype, list.shape_given(ctx.input(1))?, items, ctx.purse())?)
    })
}

fn gather(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("element_dtype")?;
    kernel(move |ctx| {
        let list = list_input(ctx, dtype)?;
        let indices = indices(ctx.input(1), ctx.purse())?;
        indices.iter().try_for_each(|&index| list.get(index).map(drop))?;
        let items = indices.iter().map(|&index| list.items()[index as usize].as_ref());
        ctx.output(stacked(dtype, list.shape_given(ctx.input(2))?, items, ctx.purse())?)
    })
}

fn stacked<'a>(
    dtype: DType,
    mut element: StaticShape,
    items: impl ExactSizeIterator<Item = Option<&'a Tensor>> + Clone,
    purse: &Purse,
) -> Result<Tensor> {
    items.clone().flatten().try_for_each(|item| narrow(&mut element, item.shape()))?;
    let element = full_shape(&element)?;
    let (shape, item_len) = (with_rows(items.len(), &element), element.checked_size()?);
    let mut pieces = items.map(|item| item.map_or(Piece::Zeros(item_len), Piece::Values));
    rows::join(dtype, shape, &mut pieces, purse)
}

fn concat_shape(op: &mut Inference<'_>, element: StaticShape) -> Result<()> {
    op.output(StaticShape::from([None]).concat(&static_row(&element)?))?;
    op.output([None])
}

fn concat_v1(node: &Node) -> Result<Box<dyn Kernel>> {
    let (dtype, element): (_, StaticShape) =
        (node.attr("element_dtype")?, node.attr("element_shape")?);
    kernel(move |ctx| {
        let list = list_input(ctx, dtype)?;
        let row = static_row(&element)?.merge(&static_row(list.element_shape())?)?;
        let (joined, lengths) = concatenated(list, None, row, &[], ctx.purse())?;
        ctx.output(joined)?;
        ctx.output(lengths)
    })
}

fn concat_v2(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("element_dtype")?;
    kernel(move |ctx| {
        let list = list_input(ctx, dtype)?;
        let element = list.shape_given(ctx.input(1))?;
        let leading = indices(ctx.input(2), ctx.purse())?;
        let (joined, lengths) =
            concatenated(list, element.dim(0), static_row(&element)?, &leading, ctx.purse())?;
        ctx.output(joined)?;
        ctx.output(lengths)
    })
}

/// The joined elements and their lengths. One that isn't set has its length in `leading`, or else the
/// `declared` one, or else the one that all the others have.
fn concatenated(
    list: &TensorList,
    declared: Dim,
    mut row: StaticShape,
    leading: &[i64],
    purse: &Purse,
) -> Result<(Tensor, Tensor)> {
    let trusts_elements = list.element_shape().known().is_some();
    for item in list.items().iter().flatten() {
        let (length, shape) = rows_of(item)?;
        narrow(&mut row, shape)?;
        if !trusts_elements {
            StaticShape::merge_dims(declared, Some(length))?;
        }
    }
    let mut known = list.items().iter().flatten().map(|item| item.shape()[0]);
    let usual =
        declared.or_else(|| known.next().filter(|&first| known.all(|other| other == first)));

    let mut lengths = Tensor::unfilled(DType::I64, [list.items().len()], purse)?;
    for (index, length) in lengths.values_mut::<i64>()?.iter_mut().enumerate() {
        *length = match (&list.items()[index], leading.get(index), usual) {
            (Some(item), ..) => item.shape()[0] as i64,
            (None, Some(&given), _) => given,
            (None, None, Some(usual)) => usual as i64,
            _ => bail!("element {index} isn't set, and leading_dims doesn't give its length"),
        };
    }
    let row = full_shape(&row)?;
    let (row_len, counts) = (row.checked_size()?, lengths.values::<i64>()?);
    let shape = with_rows(rows::total_length(counts)?, &row);
    let mut pieces = list.items().iter().zip(counts).map(|(item, &count)| match item {
        Some(item) => Piece::Values(item),
        None => Piece::Zeros(count as usize * row_len),
    });
    Ok((rows::join(list.dtype(), shape, &mut pieces, purse)?, lengths))
}
