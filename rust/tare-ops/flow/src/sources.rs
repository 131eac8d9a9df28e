//! Where a graph's values come from.

use std::sync::Arc;

use tare_ops_kit::*;

const DTYPE: Attr = Attr::dtype("dtype", ANY);

pub const OPS: &[OpDef] = &[
    OpDef::new("Const() -> (output: dtype)")
        .attrs(&[Attr::tensor("value"), DTYPE])
        .doc("Gives a constant tensor.")
        .shape(|op| op.output(op.node.attr::<&Arc<Weight>>("value")?.shape()))
        .kernel(constant),
    OpDef::new("Placeholder() -> (output: dtype)")
        .attrs(&[DTYPE, Attr::shape("shape").or_unknown()])
        .java("core.Placeholder")
        .doc("Stands for a tensor that each run feeds.")
        .shape(declared_shape),
    OpDef::new("PlaceholderV2() -> (output: dtype)")
        .attrs(&[DTYPE, Attr::shape("shape")])
        .doc("Stands for a tensor that each run feeds.")
        .shape(declared_shape),
    OpDef::new("PlaceholderWithDefault(input: dtype) -> (output: dtype)")
        .attrs(&[DTYPE, Attr::shape("shape")])
        .java("core.PlaceholderWithDefault")
        .doc("Gives its input, unless a run feeds it.")
        .shape(|op| {
            op.node.attr::<StaticShape>("shape")?.merge(op.input(0))?;
            declared_shape(op)
        })
        .run(crate::identity::pass_through),
];

fn declared_shape(op: &mut Inference<'_>) -> Result<()> {
    op.output(op.node.attr::<StaticShape>("shape")?)
}

fn constant(node: &Node) -> Result<Box<dyn Kernel>> {
    let value = node.attr::<&Arc<Weight>>("value")?.clone();
    let dtype: DType = node.attr("dtype")?;
    ensure!(value.dtype() == dtype, "its dtype is {dtype}, but its value is {value:?}");
    kernel(move |ctx| ctx.output(value.read(ctx.purse())?))
}
