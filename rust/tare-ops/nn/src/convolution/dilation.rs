//! Grayscale dilation: a convolution with the maximum for its sum, and the sum for its product.

use cpu::Threads;
use tare_ops_kit::*;

use crate::number::Number;
use crate::sliding::{Grid, PADDING, STRIDES, Sliding};

pub const OPS: &[OpDef] = &[OpDef::new("Dilation2D(input: T, filter: T) -> (output: T)")
    .attrs(&[Attr::dtype("T", REALS), STRIDES.min(4), Attr::int("rates").list().min(4), PADDING])
    .java("nn.Dilation2d")
    .doc("Gives the largest sum of a value and its tap, under a filter of shape `[height, width, channels]`.")
    .shape(shape)
    .kernel(|node| {
        let sliding = Sliding::dilated(node, "rates")?;
        sliding.check_is_spatial(Code::Unimplemented)?;
        kernel(move |ctx| ctx.output(dilate(ctx, &sliding)?))
    })];

fn shape(op: &mut Inference<'_>) -> Result<()> {
    let sliding = Sliding::dilated(op.node, "rates")?;
    let dims @ [batch, _, height, width, channels] = sliding.format.static_dims(op.input(0))?;
    let [rows, columns, outputs] = op.input(1).with_rank()?;
    if [height, width, rows, columns].contains(&None) {
        return op.output([batch, None, None, outputs]);
    }
    StaticShape::merge_dims(channels, outputs)?;
    let [_, _, height, width, _] = sliding.output(dims, [Some(1), rows, columns])?;
    op.output([batch, height, width, outputs])
}

fn dilate(ctx: &Ctx<'_>, sliding: &Sliding) -> Result<Tensor> {
    let (images, filter) = (ctx.input(0), ctx.input(1));
    let dims = sliding.format.dims(images.shape())?;
    let [rows, columns, channels] = **filter.shape() else {
        bail!("the filter must have rank 3, but is {filter}");
    };
    ensure!(
        channels == dims[4],
        "the input is {images}, but the filter is for {channels} channels"
    );
    let grid = sliding.over(dims, [1, rows, columns])?;
    sliding.format.transform(ctx, images, grid.output_dims(channels), &|x, out| {
        let filter = widened(filter.clone(), ctx.purse())?;
        by_type!(x.dtype(), [f32, f64, integers], T => {
            largest_sums(ctx.threads(), &grid, [x.values()?, filter.values()?], T::MIN, out.values_mut()?);
            Ok(())
        })
    })
}

fn largest_sums<T: Number + PartialOrd>(
    threads: Threads<'_>,
    grid: &Grid,
    [x, filter]: [&[T]; 2],
    lowest: T,
    out: &mut [T],
) {
    grid.gather(threads, out, &|pixel, out| {
        out.fill(lowest);
        grid.each_tap(pixel, |tap, at| {
            for ((max, &x), &weight) in
                out.iter_mut().zip(&x[at..]).zip(&filter[tap * grid.channels..])
            {
                let sum = x.plus(weight);
                *max = if sum > *max { sum } else { *max };
            }
        });
    });
}
