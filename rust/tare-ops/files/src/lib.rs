//! Ops that read and write files, and ops that print.
//!
//! These reach any path. The planner confines those of an imported graph, so an op that takes a
//! path must be listed in `tare-runtime`'s `confinement.rs`.

mod contents;
mod print;
mod restore;
mod save;

pub use print::{Level, OPS as PRINT_OPS, set_printer};
use tare_ops_kit::{OpDef, Result, Tensor, ensure};

pub const OPS: &[&[OpDef]] = &[contents::OPS, print::OPS, restore::OPS, save::OPS];

fn scalar_string<'a>(tensor: &'a Tensor, name: &str) -> Result<&'a [u8]> {
    ensure!(tensor.rank() == 0, "{name} must be a scalar, but is {tensor}");
    tensor.string()
}
