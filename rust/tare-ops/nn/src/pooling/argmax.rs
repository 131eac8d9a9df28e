//! Where the largest value under each window lies.

use tare_ops_kit::*;

use super::{KSIZE, Pool};
use crate::sliding::{Grid, PADDING, STRIDES};

pub const OPS: &[OpDef] = &[OpDef::new(
    "MaxPoolWithArgmax(input: T) -> (output: T, argmax: Targmax)",
)
.attrs(&[
    KSIZE,
    STRIDES.min(4),
    Attr::dtype("Targmax", INDICES).or_type(DType::I64),
    PADDING,
    Attr::bool("include_batch_in_index").or_bool(false),
    Attr::dtype("T", REALS),
])
.java("nn.MaxPoolWithArgmax")
.doc("Gives the largest value under each window, and its index in the flattened image or batch.")
.shape(|op| {
    let shape = Pool::of(op.node)?.output_shape(op.input(0))?;
    op.output(&shape)?;
    op.output(shape)
})
.kernel(|node| {
    let (pool, dtype) = (Pool::of(node)?, node.attr("Targmax")?);
    let counts_batch = node.attr("include_batch_in_index")?;
    kernel(move |ctx| pool_with_indices(&pool, ctx, dtype, counts_batch))
})];

/// Stands for the place of a window that lies wholly on padding.
pub const NOWHERE: u64 = u64::MAX;

/// For each value of the output, the index in `x` of the first largest one under its window.
pub fn places(ctx: &Ctx<'_>, grid: &Grid, x: &Tensor) -> Result<Buffer<u64>> {
    let mut places = ctx.scratch(Shape::from(grid.output_dims(grid.channels)).checked_size()?)?;
    if !places.is_empty() {
        by_type!(x.dtype(), [f32, f64, integers], T => {
            let x = x.values::<T>()?;
            grid.gather(ctx.threads(), &mut places, &|pixel, places| find(grid, pixel, x, places));
            Ok(())
        })?;
    }
    // A stopped search leaves places that index nothing.
    ctx.cancel().check()?;
    Ok(places)
}

fn find<T: PartialOrd>(grid: &Grid, pixel: usize, x: &[T], places: &mut [u64]) {
    places.fill(NOWHERE);
    grid.each_tap(pixel, |_, at| {
        for (index, place) in (at..).zip(places.iter_mut()) {
            if *place == NOWHERE || x[index] > x[*place as usize] {
                *place = index as u64;
            }
        }
    });
}

fn pool_with_indices(
    pool: &Pool,
    ctx: &mut Ctx<'_>,
    dtype: DType,
    counts_batch: bool,
) -> Result<()> {
    let (images, format) = (ctx.input(0), pool.sliding.format);
    let grid = pool.over(images.shape())?;
    ensure!(!images.is_empty(), "the input must not be empty, but is {images}");
    let places = places(ctx, &grid, &format.canonical(ctx, images)?)?;
    let shape = format.shape(grid.output_dims(grid.channels));
    let mut out = ctx.unfilled(images.dtype(), &shape)?;
    // Without explicit padding, every window has a place.
    by_width!(images.dtype(), W => {
        let x = images.words::<W>()?;
        out.words_mut::<W>()?.iter_mut().zip(places.iter()).for_each(|(out, &at)| *out = x[at as usize]);
        Ok(())
    })?;
    let period = if counts_batch { images.len() } else { images.len() / grid.batch };
    let indices = places.iter().map(|&place| (place % period as u64) as i64);
    let indices = tensor_of_ints(dtype, shape, indices, ctx.purse())?;
    ctx.output(out)?;
    ctx.output(indices)
}
