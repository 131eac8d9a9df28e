//! Ops that change all of a variable. Each is atomic, whatever `use_locking` says.

use tare_ops_array::movement::{Combine, Rows, scatter_rows};
use tare_ops_kit::*;

use super::handles::declared_shape;
use super::{USE_LOCKING, VALUES, give_reference, update, updated_shape};

const DTYPE: Attr = Attr::dtype("dtype", VALUES);
const ASSIGN_DOC: &str = "Gives a variable a new value.";
const ADD_DOC: &str = "Adds a tensor of the same shape to a variable.";
const SUB_DOC: &str = "Subtracts a tensor of the same shape from a variable.";
const ARITHMETIC: &[Attr] = &[Attr::dtype("T", NUMBERS), USE_LOCKING];

pub const OPS: &[OpDef] = &[
    whole("AssignVariableOp(resource: resource, value: dtype) -> ()")
        .attrs(&[DTYPE, Attr::bool("validate_shape").or_bool(false)])
        .java("core.AssignVariableOp")
        .doc(ASSIGN_DOC)
        .kernel(assign_resource),
    whole("AssignAddVariableOp(resource: resource, value: dtype) -> ()")
        .attrs(&[DTYPE])
        .java("core.AssignAddVariableOp")
        .doc(ADD_DOC)
        .run(|ctx| combine(ctx, Combine::Add)),
    whole("AssignSubVariableOp(resource: resource, value: dtype) -> ()")
        .attrs(&[DTYPE])
        .java("core.AssignSubVariableOp")
        .doc(SUB_DOC)
        .run(|ctx| combine(ctx, Combine::Sub)),
    whole("Assign(ref: Ref(T), value: T) -> (output_ref: Ref(T))")
        .attrs(&[
            Attr::dtype("T", VALUES),
            Attr::bool("validate_shape").or_bool(true),
            USE_LOCKING.or_bool(true),
        ])
        .java("core.Assign")
        .doc(ASSIGN_DOC)
        .shape(|op| match op.node.attr("validate_shape")? {
            true => same_shapes(op),
            false => op.output(op.input(1)),
        })
        .kernel(assign_reference),
    whole("AssignAdd(ref: Ref(T), value: T) -> (output_ref: Ref(T))")
        .attrs(ARITHMETIC)
        .java("core.AssignAdd")
        .doc(ADD_DOC)
        .run(|ctx| combine(ctx, Combine::Add)),
    whole("AssignSub(ref: Ref(T), value: T) -> (output_ref: Ref(T))")
        .attrs(ARITHMETIC)
        .java("core.AssignSub")
        .doc(SUB_DOC)
        .run(|ctx| combine(ctx, Combine::Sub)),
];

const fn whole(signature: &'static str) -> OpDef {
    OpDef::new(signature).stateful().shape(same_shapes)
}

fn same_shapes(op: &mut Inference<'_>) -> Result<()> {
    let shape = updated_shape(op).merge(op.input(1))?;
    if op.output_count() > 0 { op.output(shape) } else { Ok(()) }
}

fn assign_resource(node: &Node) -> Result<Box<dyn Kernel>> {
    let keeps_shape: bool = node.attr("validate_shape")?;
    kernel(move |ctx| {
        let value = ctx.take_input(1);
        let variable = Variable::of(ctx.input(0))?;
        assign(variable, value, variable.shape().filter(|_| keeps_shape))
    })
}

fn assign_reference(node: &Node) -> Result<Box<dyn Kernel>> {
    let keeps_shape: bool = node.attr("validate_shape")?;
    kernel(move |ctx| {
        let value = ctx.take_input(1);
        let variable = Variable::of(ctx.input(0))?;
        let required = match variable.shape() {
            _ if !keeps_shape => None,
            None => declared_shape(variable, ctx.resources())?,
            current => current,
        };
        assign(variable, value, required)?;
        give_reference(ctx)
    })
}

fn assign(variable: &Variable, value: Tensor, required: Option<Shape>) -> Result<()> {
    if let Some(shape) = required.filter(|shape| shape != value.shape()) {
        bail!("variable '{}' has shape {shape}, and can't be given {value}", variable.name());
    }
    variable.assign(rehoused(value, variable.purse())?)
}

/// A list or an optional, copied so that `purse` pays for all of it. A variable takes over any other value itself.
fn rehoused(value: Tensor, purse: &Purse) -> Result<Tensor> {
    if value.dtype() != DType::Variant {
        return Ok(value);
    }
    let rehouse = |part: &Tensor| rehoused(part.clone(), purse)?.into_exclusive(purse);
    <dyn Composite>::of(&value)?.map(purse, &rehouse)
}

fn combine(ctx: &mut Ctx<'_>, how: Combine) -> Result<()> {
    update(ctx, &|ctx, value| {
        let operand = ctx.input(1);
        ensure!(NUMBERS.contains(value.dtype()), "the variable holds {value}, not numbers");
        ensure!(value.shape() == operand.shape(), "{operand} lacks the variable's shape, {value}");
        // The whole value is the one row of a scatter.
        scatter_rows(ctx, value, &Rows::of(ctx, &Tensor::scalar(0_i32), 1)?, operand, how)
    })
}
