//! Ops that change part of a variable. Each is atomic, and after an error the variable is unchanged.

use tare_ops_array::movement::{
    BadIndices, Combine, SliceMasks, gather_nd_shape, scatter, scatter_nd,
};
use tare_ops_kit::*;

use super::{USE_LOCKING, VALUES, update, updated_shape};

const VALUE: Attr = Attr::dtype("T", VALUES);
const NUMBER: Attr = Attr::dtype("T", NUMBERS);
const TINDICES: Attr = Attr::dtype("Tindices", INDICES);
const LOCKING: Attr = USE_LOCKING.or_bool(true);

pub const OPS: &[OpDef] = &[
    resource_rows("ResourceScatterUpdate(resource: resource, indices: Tindices, updates: dtype) -> ()")
        .attrs(&[Attr::dtype("dtype", VALUES), TINDICES])
        .java("core.ResourceScatterUpdate")
        .doc("Sets the slices of a variable at `indices`.")
        .run(|ctx| by_rows(ctx, Combine::Assign)),
    resource_rows("ResourceScatterAdd(resource: resource, indices: Tindices, updates: dtype) -> ()")
        .java("core.ResourceScatterAdd")
        .doc("Adds to the slices of a variable at `indices`.")
        .run(|ctx| by_rows(ctx, Combine::Add)),
    resource_rows("ResourceScatterSub(resource: resource, indices: Tindices, updates: dtype) -> ()")
        .java("core.ResourceScatterSub")
        .doc("Subtracts from the slices of a variable at `indices`.")
        .run(|ctx| by_rows(ctx, Combine::Sub)),
    resource_rows("ResourceScatterMul(resource: resource, indices: Tindices, updates: dtype) -> ()")
        .java("core.ResourceScatterMul")
        .doc("Multiplies the slices of a variable at `indices`.")
        .run(|ctx| by_rows(ctx, Combine::Mul)),
    resource_rows("ResourceScatterDiv(resource: resource, indices: Tindices, updates: dtype) -> ()")
        .java("core.ResourceScatterDiv")
        .doc("Divides the slices of a variable at `indices`.")
        .run(|ctx| by_rows(ctx, Combine::Div)),
    resource_rows("ResourceScatterMin(resource: resource, indices: Tindices, updates: dtype) -> ()")
        .java("core.ResourceScatterMin")
        .doc("Lowers the slices of a variable at `indices` to at most `updates`.")
        .run(|ctx| by_rows(ctx, Combine::Min)),
    resource_rows("ResourceScatterMax(resource: resource, indices: Tindices, updates: dtype) -> ()")
        .java("core.ResourceScatterMax")
        .doc("Raises the slices of a variable at `indices` to at least `updates`.")
        .run(|ctx| by_rows(ctx, Combine::Max)),
    reference_rows("ScatterUpdate(ref: Ref(T), indices: Tindices, updates: T) -> (output_ref: Ref(T))")
        .attrs(&[VALUE, TINDICES, LOCKING])
        .java("core.ScatterUpdate")
        .doc("Sets the slices of a variable at `indices`.")
        .run(|ctx| by_rows(ctx, Combine::Assign)),
    reference_rows("ScatterAdd(ref: Ref(T), indices: Tindices, updates: T) -> (output_ref: Ref(T))")
        .java("core.ScatterAdd")
        .doc("Adds to the slices of a variable at `indices`.")
        .run(|ctx| by_rows(ctx, Combine::Add)),
    reference_rows("ScatterSub(ref: Ref(T), indices: Tindices, updates: T) -> (output_ref: Ref(T))")
        .java("core.ScatterSub")
        .doc("Subtracts from the slices of a variable at `indices`.")
        .run(|ctx| by_rows(ctx, Combine::Sub)),
    tuples("ResourceScatterNdUpdate(ref: resource, indices: Tindices, updates: T) -> ()")
        .java("core.ResourceScatterNdUpdate")
        .doc("Sets the slices of a variable at tuples of `indices`.")
        .kernel(|node| by_tuples(node, Combine::Assign)),
    tuples("ResourceScatterNdAdd(ref: resource, indices: Tindices, updates: T) -> ()")
        .java("core.ResourceScatterNdAdd")
        .doc("Adds to the slices of a variable at tuples of `indices`.")
        .kernel(|node| by_tuples(node, Combine::Add)),
    tuples("ResourceScatterNdSub(ref: resource, indices: Tindices, updates: T) -> ()")
        .java("core.ResourceScatterNdSub")
        .doc("Subtracts from the slices of a variable at tuples of `indices`.")
        .kernel(|node| by_tuples(node, Combine::Sub)),
    tuples("ResourceScatterNdMin(ref: resource, indices: Tindices, updates: T) -> ()")
        .doc("Lowers the slices of a variable at tuples of `indices` to at most `updates`.")
        .kernel(|node| by_tuples(node, Combine::Min)),
    tuples("ResourceScatterNdMax(ref: resource, indices: Tindices, updates: T) -> ()")
        .doc("Raises the slices of a variable at tuples of `indices` to at least `updates`.")
        .kernel(|node| by_tuples(node, Combine::Max)),
    tuples("ScatterNdUpdate(ref: Ref(T), indices: Tindices, updates: T) -> (output_ref: Ref(T))")
        .java("core.ScatterNdUpdate")
        .doc("Sets the slices of a variable at tuples of `indices`.")
        .kernel(|node| by_tuples(node, Combine::Assign)),
    tuples("ScatterNdAdd(ref: Ref(T), indices: Tindices, updates: T) -> (output_ref: Ref(T))")
        .attrs(&[NUMBER, TINDICES, USE_LOCKING, BadIndices::ATTR])
        .java("core.ScatterNdAdd")
        .doc("Adds to the slices of a variable at tuples of `indices`.")
        .kernel(|node| by_tuples(node, Combine::Add)),
    tuples("ScatterNdSub(ref: Ref(T), indices: Tindices, updates: T) -> (output_ref: Ref(T))")
        .attrs(&[NUMBER, TINDICES, USE_LOCKING, BadIndices::ATTR])
        .doc("Subtracts from the slices of a variable at tuples of `indices`.")
        .kernel(|node| by_tuples(node, Combine::Sub)),
    strided(
        "ResourceStridedSliceAssign(ref: resource, begin: Index, end: Index, strides: Index, value: T) -> ()",
    )
    .java("core.ResourceStridedSliceAssign"),
    strided(
        "StridedSliceAssign(ref: Ref(T), begin: Index, end: Index, strides: Index, value: T) -> (output_ref: Ref(T))",
    ),
];

const fn resource_rows(signature: &'static str) -> OpDef {
    const ATTRS: &[Attr] = &[Attr::dtype("dtype", NUMBERS), TINDICES];
    OpDef::new(signature).attrs(ATTRS).stateful().shape(rows_shape)
}

const fn reference_rows(signature: &'static str) -> OpDef {
    resource_rows(signature).attrs(&[NUMBER, TINDICES, USE_LOCKING])
}

const fn tuples(signature: &'static str) -> OpDef {
    let attrs = &[VALUE, TINDICES, LOCKING, BadIndices::ATTR];
    OpDef::new(signature).attrs(attrs).stateful().shape(tuples_shape)
}

const fn strided(signature: &'static str) -> OpDef {
    const ATTRS: &[Attr] = &SliceMasks::attrs(VALUE, Attr::dtype("Index", INDICES));
    OpDef::new(signature)
        .attrs(ATTRS)
        .stateful()
        .doc("Sets a strided slice of a variable to a value, which is broadcast to it.")
        .shape(unchanged_shape)
        .kernel(by_slice)
}

fn unchanged_shape(op: &mut Inference<'_>) -> Result<()> {
    if op.output_count() > 0 { same_as_input(op) } else { Ok(()) }
}

fn rows_shape(op: &mut Inference<'_>) -> Result<()> {
    if let Some(dims) = updated_shape(op).with_rank_at_least(1)?
        && op.input(2).rank() != Some(0)
    {
        op.input(1).concat(&dims[1..].to_vec().into()).merge(op.input(2))?;
    }
    unchanged_shape(op)
}

fn tuples_shape(op: &mut Inference<'_>) -> Result<()> {
    // A vector of indices holds tuples of one, unlike a gather's.
    if op.input(1).rank() != Some(1) {
        gather_nd_shape(updated_shape(op), op.input(1))?.merge(op.input(2))?;
    }
    unchanged_shape(op)
}

fn by_rows(ctx: &mut Ctx<'_>, how: Combine) -> Result<()> {
    update(ctx, &|ctx, value| scatter(ctx, value, ctx.input(1), ctx.input(2), how))
}

fn by_tuples(node: &Node, how: Combine) -> Result<Box<dyn Kernel>> {
    let policy = BadIndices::of(node)?;
    kernel(move |ctx| {
        update(ctx, &|ctx, value| scatter_nd(ctx, value, ctx.input(1), ctx.input(2), how, policy))
    })
}

fn by_slice(node: &Node) -> Result<Box<dyn Kernel>> {
    let masks = SliceMasks::of(node)?;
    kernel(move |ctx| {
        update(ctx, &|ctx, value| {
            masks.slice(ctx, 1, value.shape())?.assign(ctx, value, ctx.input(4))
        })
    })
}
