//! The gradients of element-wise functions, each in one pass.

pub mod activation;
pub mod from_output;

use tare_ops_kit::*;

use crate::declare::ensure_same_shapes;

/// Runs a binary kernel on inputs that may not be broadcast.
fn aligned(ctx: &mut Ctx<'_>, run: impl Fn(&mut Ctx<'_>) -> Result<()>) -> Result<()> {
    ensure_same_shapes(ctx, 0..2)?;
    run(ctx)
}
