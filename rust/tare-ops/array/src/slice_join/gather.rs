//! Picking slices of a tensor by index.

use tare_ops_kit::*;

use crate::declare::*;
use crate::movement::{BadIndices, gather, gather_nd, gather_nd_shape, gather_shape};

const PARAMS: Attr = Attr::dtype("Tparams", ANY);
const SHORT_INDICES: Attr = Attr::dtype("Tindices", INDICES.with(DType::I16));

pub const OPS: &[OpDef] = &[
    OpDef::new("Gather(params: Tparams, indices: Tindices) -> (output: Tparams)")
        .attrs(&[
            Attr::bool("validate_indices").or_bool(true),
            PARAMS,
            Attr::dtype("Tindices", INDICES),
        ])
        .doc("Picks the slices along the first axis at `indices`.")
        .shape(|op| gathered(op, Some(0), 0))
        .run(|ctx| ctx.output(gather(ctx, ctx.input(0), ctx.input(1), 0, 0)?)),
    OpDef::new("GatherV2(params: Tparams, indices: Tindices, axis: Taxis) -> (output: Tparams)")
        .attrs(&[
            Attr::int("batch_dims").or_int(0),
            PARAMS,
            SHORT_INDICES,
            Attr::dtype("Taxis", INDICES),
        ])
        .java("core.Gather")
        .doc("Picks the slices along an axis at `indices`.")
        .shape(|op| {
            op.input(2).with_rank::<0>()?;
            gathered(op, op.int(2), op.node.attr("batch_dims")?)
        })
        .kernel(|node| {
            let batch_dims = node.attr("batch_dims")?;
            kernel(move |ctx| {
                let axis = scalar_int(ctx.input(2), "axis")?;
                ctx.output(gather(ctx, ctx.input(0), ctx.input(1), axis, batch_dims)?)
            })
        }),
    OpDef::new("GatherNd(params: Tparams, indices: Tindices) -> (output: Tparams)")
        .attrs(&[PARAMS, SHORT_INDICES, BadIndices::ATTR])
        .java("core.GatherNd")
        .doc("Picks the slices that the tuples along the last axis of `indices` lead to.")
        .shape(|op| op.output(gather_nd_shape(op.input(0), op.input(1))?))
        .kernel(|node| {
            let policy = BadIndices::of(node)?;
            kernel(move |ctx| ctx.output(gather_nd(ctx, ctx.input(0), ctx.input(1), policy)?))
        }),
];

fn gathered(op: &mut Inference<'_>, axis: Option<i64>, batch_dims: i64) -> Result<()> {
    let shape = gather_shape(op.input(0), op.input(1), axis, batch_dims)?;
    let params = op.fact(0).ints.as_ref().filter(|_| op.input(0).rank() == Some(1));
    let ints = params.zip(op.fact(1).ints.as_ref()).map(|(params, indices)| {
        indices.iter().map(|&index| *params.get(usize::try_from(index?).ok()?)?).collect()
    });
    op.output_fact(fact_with(shape, ints))
}
