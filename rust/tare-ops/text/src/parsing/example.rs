//! Parses serialized `tf.Example`s.

use tare_ops_kit::*;

use super::columns::{FEATURE_TYPES, Features, same_count};
use crate::elements::scalar_string;

const SPARSE_TYPES: Attr = Attr::dtype("sparse_types", FEATURE_TYPES).list();
const DENSE_TYPES: Attr = Attr::dtype("Tdense", FEATURE_TYPES).list();
const DENSE_SHAPES: Attr = Attr::shape("dense_shapes").list();

pub const OPS: &[OpDef] = &[
    OpDef::new(
        "ParseExample(serialized: string, names: string, sparse_keys: Nsparse * string, \
         dense_keys: Ndense * string, dense_defaults: Tdense) -> (sparse_indices: Nsparse * int64, \
         sparse_values: sparse_types, sparse_shapes: Nsparse * int64, dense_values: Tdense)",
    )
    .attrs(&[Attr::int("Nsparse").min(0), Attr::int("Ndense").min(0), SPARSE_TYPES, DENSE_TYPES, DENSE_SHAPES])
    .doc("Reads sparse and dense features from a vector of serialized examples.")
    .shape(|op| {
        let batch = op.input(0).with_rank::<1>()?;
        op.input(1).with_rank::<1>()?;
        Features::of(op.node, "", "Nsparse", "Tdense")?.output_shapes(op, &batch.into())
    })
    .kernel(with_a_key_an_input),
    OpDef::new(
        "ParseExampleV2(serialized: string, names: string, sparse_keys: string, dense_keys: string, \
         ragged_keys: string, dense_defaults: Tdense) -> (sparse_indices: num_sparse * int64, \
         sparse_values: sparse_types, sparse_shapes: num_sparse * int64, dense_values: Tdense, \
         ragged_values: ragged_value_types, ragged_row_splits: ragged_split_types)",
    )
    .attrs(&[
        DENSE_TYPES,
        Attr::int("num_sparse").min(0),
        SPARSE_TYPES,
        Attr::dtype("ragged_value_types", FEATURE_TYPES).list(),
        Attr::dtype("ragged_split_types", INDICES).list(),
        DENSE_SHAPES,
    ])
    .java("io.ParseExample")
    .doc("Reads sparse, dense and ragged features from one serialized example, or a vector of them.")
    .shape(|op| {
        let batch = batch_shape(op)?;
        Features::of(op.node, "", "num_sparse", "Tdense")?.output_shapes(op, batch)
    })
    .kernel(|node| {
        let features = Features::of(node, "", "num_sparse", "Tdense")?;
        kernel(move |ctx| {
            let outputs = features.parse(ctx, &mut features.keys(ctx, 2)?)?;
            outputs.give(ctx)
        })
    }),
];

pub(super) fn batch_shape<'a>(op: &Inference<'a>) -> Result<&'a StaticShape> {
    let batch = op.input(0);
    let fits = batch.rank().is_none_or(|rank| rank <= 1);
    ensure!(fits, "the examples must be a scalar or a vector, but have shape {batch}");
    Ok(batch)
}

fn with_a_key_an_input(node: &Node) -> Result<Box<dyn Kernel>> {
    let features = Features::of(node, "", "Nsparse", "Tdense")?;
    same_count(features.dense.len(), "dense features", node.attr("Ndense")?, "keys")?;
    kernel(move |ctx| {
        let examples = ctx.input(0);
        ensure!(examples.rank() == 1, "the examples must be a vector, but are {examples}");
        let keys = ctx.inputs(2..2 + features.sparse.len() + features.dense.len());
        keys.clone().try_for_each(|key| scalar_string(key, "a key").map(drop))?;
        let outputs = features.parse(ctx, &mut keys.flat_map(Tensor::string))?;
        outputs.give(ctx)
    })
}
