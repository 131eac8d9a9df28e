//! Variables of both kinds. A resource variable and an old reference variable are the same
//! [`Variable`] behind a handle; an op on the old kind gives that handle back as its output.

pub mod assign;
pub mod handles;
pub mod read;
pub mod scatter;

use tare_ops_kit::*;

/// The types that a variable can hold. With handles among them, one could keep itself alive.
const VALUES: Types = ANY.without(DType::Resource);

pub const USE_LOCKING: Attr = Attr::bool("use_locking").or_bool(false);

/// The variable behind a handle, which must have a value. In TensorFlow, a resource variable that has
/// none doesn't exist yet.
pub fn existing(handle: &Tensor) -> Result<&Variable> {
    let variable = Variable::of(handle)?;
    let (name, exists) = (variable.name(), variable.shape().is_some());
    ensure!(exists, NotFound, "variable '{name}' has no value; initialize or restore it first");
    Ok(variable)
}

/// Ends the kernel of an op that changes, in place, the variable that is its first input.
fn update(ctx: &mut Ctx<'_>, change: &dyn Fn(&Ctx<'_>, &mut Tensor) -> Result<()>) -> Result<()> {
    let is_reference = ctx.output_count() > 0;
    let variable = if is_reference { Variable::of(ctx.input(0))? } else { existing(ctx.input(0))? };
    variable.update(|value| {
        if value.dtype() != DType::String {
            return change(ctx, value);
        }
        // Strings are rebuilt at the run's expense, so the result has to change its owner.
        let mut changed = value.clone();
        change(ctx, &mut changed)?;
        *value = changed.into_exclusive(variable.purse())?;
        Ok(())
    })?;
    if is_reference { give_reference(ctx) } else { Ok(()) }
}

pub fn give_reference(ctx: &mut Ctx<'_>) -> Result<()> {
    let handle = ctx.take_input(0);
    ctx.output(handle)
}

/// What is known of the shape of the variable that an [`update`] changes.
fn updated_shape<'a>(op: &Inference<'a>) -> &'a StaticShape {
    if op.output_count() > 0 { op.input(0) } else { &op.fact(0).held }
}
