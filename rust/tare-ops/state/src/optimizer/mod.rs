//! Optimizers' steps. A rule says what becomes of one element of a variable and of its slots, and
//! serves every form of its op: on references or on resources, dense or sparse.
//!
//! A step is atomic, whatever `use_locking` says, and after an error no variable has changed.

pub mod adam;
pub mod adaptive;
mod apply;
pub mod descent;
pub mod ftrl;
mod rule;

use tare_ops_kit::*;

use crate::variable::USE_LOCKING;

const T: Attr = Attr::dtype("T", FLOATS.and(COMPLEX));
const REAL_T: Attr = Attr::dtype("T", FLOATS);
const TINDICES: Attr = Attr::dtype("Tindices", INDICES);
const USE_NESTEROV: Attr = Attr::bool("use_nesterov").or_bool(false);

/// The signature tells the inputs' roles: first the variables, then in any order `grad` or `delta`,
/// `indices` for a sparse step, and the scalars, which a rule asks for by name.
const fn optimizer(signature: &'static str) -> OpDef {
    OpDef::new(signature).attrs(&[T, USE_LOCKING]).stateful().shape(apply::shape)
}
