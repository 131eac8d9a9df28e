//! The largest value, or the mean, under a sliding window. Padding takes no part in either.

pub mod argmax;
pub mod forward;
pub mod gradients;

use tare_ops_kit::*;

use crate::sliding::{DATA_FORMAT, Grid, PADDING, STRIDES, Sliding, VOLUME_FORMAT};

const KSIZE: Attr = Attr::int("ksize").list().min(4);
/// The types that volumes are pooled in.
const NARROW_FLOATS: Types = FLOATS.without(DType::F64);
const MEAN_ATTRS: &[Attr] =
    &[KSIZE, STRIDES.min(4), PADDING, DATA_FORMAT, Attr::dtype("T", FLOATS)];

const fn volume_attrs(types: Types) -> [Attr; 5] {
    [KSIZE.min(5), STRIDES.min(5), PADDING, VOLUME_FORMAT, Attr::dtype("T", types)]
}

/// A window's size and movement along each axis.
struct Pool {
    sliding: Sliding,
    sizes: [usize; 5],
}

type Pooling = fn(&Pool, &mut Ctx<'_>) -> Result<()>;

/// The kernel of an op whose window is in its attributes.
fn by_attrs(node: &Node, run: Pooling) -> Result<Box<dyn Kernel>> {
    let pool = Pool::of(node)?;
    kernel(move |ctx| run(&pool, ctx))
}

/// The kernel of an op whose window's sizes and strides are its last two inputs.
fn by_inputs(node: &Node, run: Pooling) -> Result<Box<dyn Kernel>> {
    let padded = Sliding::padded(node)?;
    kernel(move |ctx| {
        let from_end = |place| ints(ctx.input(ctx.input_count() - place));
        run(&Pool::new(padded, &from_end(2)?, &from_end(1)?)?, ctx)
    })
}

impl Pool {
    fn of(node: &Node) -> Result<Self> {
        let list = |name| node.attr::<Vec<_>>(name);
        Self::new(Sliding::padded(node)?, &list("ksize")?, &list("strides")?)
    }

    fn new(padded: Sliding, sizes: &[i64], strides: &[i64]) -> Result<Self> {
        Ok(Self { sizes: padded.format.sizes("ksize", sizes)?, sliding: padded.strided(strides)? })
    }

    fn taps(&self) -> [usize; 3] {
        [self.sizes[1], self.sizes[2], self.sizes[3]]
    }

    fn output_shape(&self, input: &StaticShape) -> Result<StaticShape> {
        let Self { sliding, sizes } = self;
        let mut dims = sliding.format.static_dims(input)?;
        if sizes[4] > 1 {
            dims[4] = sliding.slides[4].output(dims[4], Some(sizes[4]))?;
        } else {
            dims = sliding.output(dims, self.taps().map(Some))?;
        }
        Ok(sliding.format.static_shape(dims))
    }

    /// The window's way over an input, in which it must keep images and channels apart.
    fn over(&self, input: &Shape) -> Result<Grid> {
        let dims = self.sliding.format.dims(input)?;
        self.check_keeps_batch()?;
        ensure!(self.sizes[4] == 1, Unimplemented, "it can't pool across channels");
        self.sliding.over(dims, self.taps())
    }

    fn check_keeps_batch(&self) -> Result<()> {
        let keeps_batch = [self.sizes[0], self.sliding.slides[0].stride] == [1, 1];
        ensure!(keeps_batch, Unimplemented, "it can't pool across the batch");
        Ok(())
    }
}
