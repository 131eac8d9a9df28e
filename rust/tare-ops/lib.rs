//! Every op that Tare has. Each folder beside this file is a crate, so that a change to one op
//! rebuilds little.

use std::sync::LazyLock;

use tare_graph::{OpDef, Registry};

const CATEGORIES: &[&[&[OpDef]]] = &[
    tare_ops_array::OPS,
    tare_ops_files::OPS,
    tare_ops_flow::OPS,
    tare_ops_linalg::OPS,
    tare_ops_math::OPS,
    tare_ops_media::OPS,
    tare_ops_nn::OPS,
    tare_ops_sparse::OPS,
    tare_ops_state::OPS,
    tare_ops_text::OPS,
];

pub fn registry() -> &'static Registry {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::new(CATEGORIES.concat()));
    &REGISTRY
}
