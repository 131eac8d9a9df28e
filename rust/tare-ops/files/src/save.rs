//! Writes checkpoints. However one of these ops ends, the checkpoint at its prefix is a whole one.

use std::path::PathBuf;

use tare_import::checkpoint::{self, Item, prefix_from};
use tare_ops_kit::*;

use crate::scalar_string;

pub const OPS: &[OpDef] = &[
    OpDef::new(
        "SaveV2(prefix: string, tensor_names: string, shape_and_slices: string, tensors: dtypes) -> ()",
    )
    .attrs(&[Attr::dtype("dtypes", ANY).list().min(1)])
    .writes()
    .java("train.Save")
    .doc("Writes tensors, or slices of them, to the checkpoint whose files start with `prefix`.")
    .run(save),
    OpDef::new("MergeV2Checkpoints(checkpoint_prefixes: string, destination_prefix: string) -> ()")
        .attrs(&[
            Attr::bool("delete_old_dirs").or_bool(true),
            Attr::bool("allow_missing_files").or_bool(false),
        ])
        .writes()
        .java("train.MergeV2Checkpoints")
        .doc("Makes one checkpoint of several, whose files become its shards.")
        .kernel(merge),
    OpDef::new("ShardedFilename(basename: string, shard: int32, num_shards: int32) -> (filename: string)")
        .java("io.ShardedFilename")
        .doc("Gives a shard's name, such as `basename-00001-of-00004`.")
        .shape(scalar_outputs)
        .run(sharded_filename),
];

fn save(ctx: &mut Ctx<'_>) -> Result<()> {
    let prefix = prefix_from(ctx.input(0).string()?)?;
    let (keys, parts, count) = (ctx.input(1), ctx.input(2), ctx.input_count() - 3);
    let fits = keys.len() == count && parts.len() == count;
    ensure!(fits, "it has {count} tensors, but their names are {keys} and their slices {parts}");
    let named = keys.strings()?.iter().zip(parts.strings()?.iter());
    let items = named.zip(ctx.inputs(3..3 + count));
    let items: Vec<_> = items.map(|((key, part), tensor)| Item { key, part, tensor }).collect();
    checkpoint::save(&prefix, &items, ctx.purse(), ctx.cancel())
}

fn merge(node: &Node) -> Result<Box<dyn Kernel>> {
    let deletes_folders: bool = node.attr("delete_old_dirs")?;
    let may_be_missing: bool = node.attr("allow_missing_files")?;
    kernel(move |ctx| {
        let listed = ctx.input(0);
        ensure!(listed.rank() == 1, "checkpoint_prefixes must be a vector, but is {listed}");
        let destination = prefix_from(scalar_string(ctx.input(1), "destination_prefix")?)?;
        let bytes = listed.strings()?.total_len() + listed.len() * size_of::<[PathBuf; 2]>();
        let _paths = ctx.purse().charge(bytes, &"the checkpoints' names")?;
        let mut parts = listed.strings()?.iter().map(prefix_from).collect::<Result<Vec<_>>>()?;
        parts.retain(|part| !may_be_missing || checkpoint::index_path(part).exists());
        ensure!(!parts.is_empty(), "none of the {} checkpoints to merge exists", listed.len());
        checkpoint::merge(&parts, &destination, ctx.purse())?;
        for folder in parts.iter().filter_map(|part| part.parent()).filter(|_| deletes_folders) {
            // Only an empty one goes.
            _ = std::fs::remove_dir(folder);
        }
        Ok(())
    })
}

fn sharded_filename(ctx: &mut Ctx<'_>) -> Result<()> {
    let number = |index: usize, name: &str| {
        let given = ctx.input(index);
        ensure!(given.rank() == 0, "{name} must be a scalar, but is {given}");
        given.value::<i32>()
    };
    let ending = format!("-{:05}-of-{:05}", number(1, "shard")?, number(2, "num_shards")?);
    let mut name = StringsBuilder::new(1, ctx.purse())?;
    name.append(scalar_string(ctx.input(0), "basename")?)?;
    name.push(ending.as_bytes())?;
    ctx.output(name.finish([])?)
}
