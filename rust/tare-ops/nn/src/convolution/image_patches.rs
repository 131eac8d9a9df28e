//! The values under each window, as the channels of one pixel.

use tare_ops_kit::*;

use crate::sliding::{PADDING, STRIDES, Sliding};

pub const OPS: &[OpDef] = &[OpDef::new("ExtractImagePatches(images: T) -> (patches: T)")
    .attrs(&[
        Attr::int("ksizes").list().min(4),
        STRIDES.min(4),
        Attr::int("rates").list().min(4),
        Attr::dtype("T", NUMBERS.with(DType::Bool)),
        PADDING,
    ])
    .java("image.ExtractImagePatches")
    .doc("Lays out the values under each window along the channels, with zeros for padding.")
    .shape(shape)
    .kernel(build)];

fn shape(op: &mut Inference<'_>) -> Result<()> {
    let sliding = Sliding::dilated(op.node, "rates")?;
    let [_, _, rows, columns, _] = sliding.format.attr(op.node, "ksizes")?;
    let dims @ [batch, _, height, width, channels] = sliding.format.static_dims(op.input(0))?;
    let channels = channels.and_then(|channels| channels.checked_mul(rows * columns));
    if height.is_none() || width.is_none() {
        return op.output([batch, None, None, channels]);
    }
    let [_, _, height, width, _] = sliding.output(dims, [1, rows, columns].map(Some))?;
    op.output([batch, height, width, channels])
}

fn build(node: &Node) -> Result<Box<dyn Kernel>> {
    let sliding = Sliding::dilated(node, "rates")?;
    sliding.check_is_spatial(Code::Unimplemented)?;
    let [1, depth, rows, columns, 1] = sliding.format.attr(node, "ksizes")? else {
        bail!(Unimplemented, "ksizes must be 1 for the batch and the channels");
    };
    kernel(move |ctx| {
        let (images, format) = (ctx.input(0), sliding.format);
        let grid = sliding.over(format.dims(images.shape())?, [depth, rows, columns])?;
        let dims = grid.output_dims(grid.patch_len(grid.channels));
        let mut out = ctx.unfilled(images.dtype(), format.shape(dims))?;
        if !out.is_empty() {
            by_width!(images.dtype(), W => {
                grid.unfold::<W>(ctx.threads(), images.words()?, 0, 0..grid.channels, out.words_mut()?);
                Ok(())
            })?;
        }
        ctx.output(out)
    })
}
