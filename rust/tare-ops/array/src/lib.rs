//! Ops that create, reshape, slice and join tensors, and the [`movement`] drivers under them.

mod creation;
mod declare;
mod dynamic;
mod graph;
pub mod movement;
mod slice_join;
mod transformation;

use tare_ops_kit::OpDef;

pub const OPS: &[&[OpDef]] = &[
    creation::fill::OPS,
    creation::range::OPS,
    dynamic::coordinates::OPS,
    dynamic::partition::OPS,
    graph::checks::OPS,
    graph::shape::OPS,
    slice_join::concat::OPS,
    slice_join::gather::OPS,
    slice_join::reverse::OPS,
    slice_join::scatter::OPS,
    slice_join::slice::OPS,
    slice_join::split::OPS,
    transformation::blocks::OPS,
    transformation::broadcast::OPS,
    transformation::pad::OPS,
    transformation::reshape::OPS,
    transformation::transpose::OPS,
];
