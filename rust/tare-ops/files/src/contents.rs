//! Reads and writes whole files.

use std::path::Path;

use tare_import::staged;
use tare_ops_kit::*;

use crate::scalar_string;

pub const OPS: &[OpDef] = &[
    OpDef::new("ReadFile(filename: string) -> (contents: string)")
        // A file can change between runs, so its contents are never folded into a plan.
        .stateful()
        .java("io.ReadFile")
        .doc("Gives all the bytes of a file.")
        .shape(|op| op.input(0).with_rank::<0>().and_then(|_| scalar_outputs(op)))
        .run(read),
    OpDef::new("WriteFile(filename: string, contents: string) -> ()")
        .writes()
        .java("io.WriteFile")
        .doc("Replaces a file in one step, and makes the folders above it.")
        .shape(|op| op.input(0).with_rank::<0>().and(op.input(1).with_rank::<0>()).map(drop))
        .run(write),
];

fn read(ctx: &mut Ctx<'_>) -> Result<()> {
    let path = scalar_string(ctx.input(0), "filename")?;
    let contents = ctx.resources().files().read(path, ctx.purse())?;
    ctx.output(Tensor::from_strings([], [&contents[..]], ctx.purse())?)
}

fn write(ctx: &mut Ctx<'_>) -> Result<()> {
    let path = scalar_string(ctx.input(0), "filename")?;
    let path = str::from_utf8(path)
        .map_err(|_| error!("the path \"{}\" isn't UTF-8", path.escape_ascii()))?;
    let contents = scalar_string(ctx.input(1), "contents")?;
    // A link keeps pointing at the file, and the file keeps its permissions.
    let path = Path::new(path).canonicalize().unwrap_or_else(|_| path.into());
    let previous = path.metadata().ok();
    let is_regular = previous.as_ref().is_none_or(std::fs::Metadata::is_file);
    ensure!(is_regular, FailedPrecondition, "{} is not a regular file", path.display());
    staged::write_file(&path, contents)
}
