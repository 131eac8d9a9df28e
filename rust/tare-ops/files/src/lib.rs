//! Ops that read and write files.

mod restore;

use tare_ops_kit::OpDef;

pub const OPS: &[&[OpDef]] = &[restore::OPS];
