//! Sparse, ragged, segment, set and search ops.
//!
//! Most of them work out, in integers alone, which element goes where, and leave the elements to the
//! drivers that move or fold rows. Indices are copied before they are checked, so they stay checked.

mod declare;
mod evaluation;
mod keys;
mod ragged;
mod segment;
mod set;
mod sparse;

use tare_ops_kit::OpDef;

pub const OPS: &[&[OpDef]] = &[
    evaluation::bins::OPS,
    evaluation::search::OPS,
    evaluation::top_k::OPS,
    evaluation::unique::OPS,
    ragged::gather::OPS,
    ragged::range::OPS,
    ragged::to_dense::OPS,
    ragged::to_sparse::OPS,
    segment::gathered::MEAN,
    segment::gathered::SQRT_N,
    segment::gathered::SUM,
    segment::sorted::OPS,
    segment::unsorted::OPS,
    set::OPS,
    sparse::fill::OPS,
    sparse::product::OPS,
    sparse::reduce::OPS,
    sparse::reshape::OPS,
    sparse::slice_join::OPS,
    sparse::with_dense::OPS,
    sparse::with_sparse::OPS,
];
