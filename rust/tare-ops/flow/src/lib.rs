//! Ops that shape a graph: constants, placeholders, calls and control flow. Most have no kernel,
//! because the planner gives them their meaning.

mod dataflow;
mod functional;
mod identity;
mod sources;

use tare_ops_kit::OpDef;

pub const OPS: &[&[OpDef]] = &[dataflow::OPS, functional::OPS, identity::OPS, sources::OPS];
