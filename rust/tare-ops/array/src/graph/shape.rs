//! A tensor's dimensions as values.

use tare_ops_kit::*;

use crate::declare::*;

const OUT_TYPE: Attr = index_type("out_type");

pub const OPS: &[OpDef] = &[
    OpDef::new("Shape(input: T) -> (output: out_type)")
        .attrs(&[T, OUT_TYPE])
        .java("core.Shape")
        .doc("Gives a tensor's dimensions.")
        .shape(shape_facts)
        .kernel(shapes),
    OpDef::new("ShapeN(input: N * T) -> (output: N * out_type)")
        .attrs(&[Attr::int("N").min(1), T, OUT_TYPE])
        .java("core.ShapeN")
        .doc("Gives the dimensions of each of several tensors.")
        .shape(shape_facts)
        .kernel(shapes),
    OpDef::new("Rank(input: T) -> (output: int32)")
        .attrs(&[T])
        .java("core.Rank")
        .doc("Gives the number of a tensor's dimensions.")
        .shape(|op| op.output_fact(count_fact(op.input(0).rank())))
        .run(|ctx| ctx.output(Tensor::scalar(ctx.input(0).rank() as i32))),
    OpDef::new("Size(input: T) -> (output: out_type)")
        .attrs(&[T, OUT_TYPE])
        .java("core.Size")
        .doc("Gives the number of a tensor's elements.")
        .shape(|op| op.output_fact(count_fact(op.input(0).size())))
        .kernel(|node| {
            let dtype = node.attr("out_type")?;
            kernel(move |ctx| {
                ctx.output(tensor_of_ints(dtype, [], [ctx.input(0).len() as i64], ctx.purse())?)
            })
        }),
];

fn shapes(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("out_type")?;
    kernel(move |ctx| {
        (0..ctx.input_count())
            .try_for_each(|input| ctx.output(vector_of(ctx, dtype, ctx.input(input).shape())?))
    })
}

fn shape_facts(op: &mut Inference<'_>) -> Result<()> {
    (0..op.input_count()).try_for_each(|input| {
        let shape = op.input(input);
        let ints = shape.dims().map(|dims| dims.iter().copied().map(as_int).collect());
        op.output_fact(fact_with([shape.rank()], ints))
    })
}

fn count_fact(count: Dim) -> Fact {
    fact_with([], Some(vec![as_int(count)]))
}

fn as_int(dim: Dim) -> Option<i64> {
    dim?.try_into().ok()
}
