//! Stacks, on which TensorFlow 1's loops keep values for their gradients.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tare_ops_kit::*;

use super::shape_charge::ShapeCharge;
use crate::scalars::scalar_int;

const ELEM_TYPE: Attr = Attr::dtype("elem_type", ANY);

pub const OPS: &[OpDef] = &[
    OpDef::new("StackV2(max_size: int32) -> (handle: resource)")
        .attrs(&[ELEM_TYPE, Attr::string("stack_name").or_str("")])
        .stateful()
        .doc("Makes an empty stack of tensors, which has no limit if `max_size` is negative.")
        .shape(|op| op.output([Some(2)]))
        .kernel(create),
    OpDef::new("StackPushV2(handle: resource, elem: T) -> (output: T)")
        .attrs(&[Attr::dtype("T", ANY), Attr::bool("swap_memory").or_bool(false)])
        .stateful()
        .doc("Puts a tensor on a stack, and gives it too.")
        .shape(|op| op.output(op.input(1)))
        .run(push),
    OpDef::new("StackPopV2(handle: resource) -> (elem: elem_type)")
        .attrs(&[ELEM_TYPE])
        .stateful()
        .doc("Takes the newest tensor off a stack.")
        .kernel(pop),
    OpDef::new("StackCloseV2(handle: resource) -> ()")
        .stateful()
        .doc("Frees the tensors on a stack before its run ends.")
        .run(close),
];

struct Stack {
    dtype: DType,
    max_size: usize,
    /// Gone once the stack is closed.
    values: Option<ChargedVec<Tensor>>,
    shapes: ShapeCharge,
}

impl Stack {
    fn lock(handle: &Tensor) -> Result<MutexGuard<'_, Self>> {
        let stack = handle.object::<Mutex<Self>>();
        let stack = stack.ok_or_else(|| error!("the handle is not that of a stack"))?;
        Ok(stack.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn values(&mut self, dtype: DType) -> Result<&mut ChargedVec<Tensor>> {
        ensure!(dtype == self.dtype, "the stack holds {}, not {dtype}", self.dtype);
        self.values.as_mut().ok_or_else(|| error!("the stack is closed"))
    }

    fn push(&mut self, value: Tensor) -> Result<()> {
        let is_stack = value.object::<Mutex<Self>>().is_some();
        ensure!(!is_stack, Unimplemented, "a stack can't hold a stack");
        let max_size = self.max_size;
        let len = self.values(value.dtype())?.len();
        ensure!(len < max_size, "the stack is full: its max_size is {max_size}");
        self.shapes.cover(value.shape(), len + 1)?;
        self.values(value.dtype())?.push(value)
    }
}

fn create(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("elem_type")?;
    kernel(move |ctx| {
        let max_size = scalar_int(ctx.input(0), "max_size")?.try_into().unwrap_or(usize::MAX);
        let values = Some(ChargedVec::new(ctx.purse(), "a stack"));
        let stack = Stack { dtype, max_size, values, shapes: ShapeCharge::new(ctx.purse()) };
        ctx.output(Tensor::resource(Arc::new(Mutex::new(stack))))
    })
}

fn push(ctx: &mut Ctx<'_>) -> Result<()> {
    let value = ctx.input(1).clone();
    Stack::lock(ctx.input(0))?.push(value.clone())?;
    ctx.output(value)
}

fn pop(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("elem_type")?;
    kernel(move |ctx| {
        let value = Stack::lock(ctx.input(0))?.values(dtype)?.pop();
        ctx.output(value.ok_or_else(|| error!("the stack is empty"))?)
    })
}

fn close(ctx: &mut Ctx<'_>) -> Result<()> {
    Stack::lock(ctx.input(0))?.values = None;
    Ok(())
}
