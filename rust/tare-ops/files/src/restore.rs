//! Reads tensors from a checkpoint. Loading a model doesn't run this kernel, since it reads each
//! variable only when that is needed.

use std::path::Path;

use tare_import::checkpoint::Checkpoint;
use tare_ops_kit::*;

pub const OPS: &[OpDef] = &[OpDef::new(
    "RestoreV2(prefix: string, tensor_names: string, shape_and_slices: string) -> (tensors: dtypes)",
)
.attrs(&[Attr::dtype("dtypes", ANY).list().min(1)])
.stateful()
.java("train.Restore")
.doc("Reads tensors, or slices of them, from the checkpoint whose files start with `prefix`.")
.kernel(restore)];

fn restore(node: &Node) -> Result<Box<dyn Kernel>> {
    let dtypes: Vec<DType> = node.attr("dtypes")?;
    kernel(move |ctx| {
        let prefix = String::from_utf8_lossy(ctx.input(0).string()?);
        let checkpoint = Checkpoint::at(Path::new(&*prefix), ctx.purse())?;
        let (keys, parts, count) = (ctx.take_input(1), ctx.take_input(2), dtypes.len());
        let fits = keys.len() == count && parts.len() == count;
        ensure!(fits, "it has {count} dtypes, but its names are {keys} and its slices {parts}");
        for ((key, part), &dtype) in
            keys.strings()?.iter().zip(parts.strings()?.iter()).zip(&dtypes)
        {
            ctx.cancel().check()?;
            ctx.output(checkpoint.find(key, part, dtype)?.read(ctx.purse())?)?;
        }
        Ok(())
    })
}
