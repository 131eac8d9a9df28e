//! Ops that read a resource variable. Where a plan takes the variable for a constant, they are given
//! its value in place of the handle.

use tare_ops_array::movement::{BadIndices, gather, gather_nd, gather_nd_shape, gather_shape};
use tare_ops_kit::*;

use super::{VALUES, existing};

const DTYPE: Attr = Attr::dtype("dtype", VALUES);
const TINDICES: Attr = Attr::dtype("Tindices", INDICES);

pub const OPS: &[OpDef] = &[
    reader("ReadVariableOp(resource: resource) -> (value: dtype)")
        .attrs(&[DTYPE])
        .java("core.ReadVariableOp")
        .doc("Gives a variable's value, which later writes don't change.")
        .shape(|op| op.output(&op.fact(0).held))
        .kernel(|node| {
            let dtype = node.attr("dtype")?;
            kernel(move |ctx| ctx.output(value(ctx, dtype, Variable::of)?))
        }),
    reader("ResourceGather(resource: resource, indices: Tindices) -> (output: dtype)")
        .attrs(&[
            Attr::int("batch_dims").or_int(0),
            Attr::bool("validate_indices").or_bool(true),
            DTYPE,
            TINDICES,
        ])
        .java("core.ResourceGather")
        .doc("Picks a variable's slices at `indices`, along the first axis after the batch's.")
        .shape(slices_shape)
        .kernel(slices),
    reader("ResourceGatherNd(resource: resource, indices: Tindices) -> (output: dtype)")
        .attrs(&[DTYPE, TINDICES])
        .java("core.ResourceGatherNd")
        .doc("Picks the slices of a variable that the tuples in `indices` lead to.")
        .shape(|op| op.output(gather_nd_shape(&op.fact(0).held, op.input(1))?))
        .kernel(|node| {
            let dtype = node.attr("dtype")?;
            kernel(move |ctx| {
                let params = value(ctx, dtype, existing)?;
                ctx.output(gather_nd(ctx, &params, ctx.input(1), BadIndices::Refuse)?)
            })
        }),
    reader("VariableShape(input: resource) -> (output: out_type)")
        .attrs(&[Attr::dtype("out_type", INDICES).or_type(DType::I32)])
        .java("core.VariableShape")
        .doc("Gives the shape of a variable's value.")
        .shape(|op| op.output([op.fact(0).held.rank()]))
        .kernel(shape),
];

const fn reader(signature: &'static str) -> OpDef {
    OpDef::new(signature).effect(Effect::ReadsVariable)
}

/// The value behind the first input. `find` decides which error a variable without one gives.
fn value(ctx: &Ctx<'_>, dtype: DType, find: fn(&Tensor) -> Result<&Variable>) -> Result<Tensor> {
    let value = match ctx.input(0) {
        handle if handle.dtype() == DType::Resource => find(handle)?.read(ctx.purse())?,
        frozen => frozen.clone(),
    };
    ensure!(value.dtype() == dtype, "the variable holds {value}, and can't be read as {dtype}");
    Ok(value)
}

/// The axis that follows the batch dimensions, of which a negative number counts from the end.
fn first_free_axis(batch_dims: i64, index_rank: usize) -> i64 {
    if batch_dims < 0 { batch_dims + index_rank as i64 } else { batch_dims }
}

fn slices_shape(op: &mut Inference<'_>) -> Result<()> {
    let batch_dims = op.node.attr("batch_dims")?;
    let axis = op.input(1).rank().map(|rank| first_free_axis(batch_dims, rank));
    op.output(gather_shape(&op.fact(0).held, op.input(1), axis, batch_dims)?)
}

fn slices(node: &Node) -> Result<Box<dyn Kernel>> {
    let (dtype, batch_dims) = (node.attr("dtype")?, node.attr("batch_dims")?);
    kernel(move |ctx| {
        let (params, indices) = (value(ctx, dtype, existing)?, ctx.input(1));
        let axis = first_free_axis(batch_dims, indices.rank());
        ctx.output(gather(ctx, &params, indices, axis, batch_dims)?)
    })
}

fn shape(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("out_type")?;
    kernel(move |ctx| {
        let shape = match ctx.input(0) {
            handle if handle.dtype() == DType::Resource => existing(handle)?.shape(),
            frozen => Some(frozen.shape().clone()),
        };
        let shape = shape.ok_or_else(|| error!(NotFound, "the variable was just destroyed"))?;
        let dims = shape.iter().map(|&dim| dim as i64);
        ctx.output(tensor_of_ints(dtype, [shape.rank()], dims, ctx.purse())?)
    })
}
