//! The largest value, or the mean, under a sliding window. Padding takes no part in either.

use cpu::{Threads, Window};
use tare_ops_kit::*;

use crate::sliding::{
    DATA_FORMAT, EXPLICIT_PADDINGS, Format, PADDING, PADDING_OR_EXPLICIT, Padding, Slide,
    each_pixel,
};

const KSIZE: Attr = Attr::int("ksize").list().min(4);
const STRIDES: Attr = Attr::int("strides").list().min(4);
const ORDERED: Attr =
    Attr::dtype("T", FLOATS.and(SIGNED).with(DType::U8).with(DType::U16)).or_type(DType::F32);
const ANY_FORMAT: Attr = DATA_FORMAT.one_of(&["NHWC", "NCHW", "NCHW_VECT_C"]);

pub const OPS: &[OpDef] = &[
    OpDef::new("AvgPool(value: T) -> (output: T)")
        .attrs(&[KSIZE, STRIDES, PADDING, DATA_FORMAT, Attr::dtype("T", FLOATS)])
        .java("nn.AvgPool")
        .doc("Gives the mean of the values under each window.")
        .shape(shape_from_attrs)
        .kernel(|node| build_from_attrs(node, Statistic::Mean)),
    OpDef::new("MaxPool(input: T) -> (output: T)")
        .attrs(&[ORDERED, KSIZE, STRIDES, PADDING_OR_EXPLICIT, EXPLICIT_PADDINGS, ANY_FORMAT])
        .doc("Gives the largest value under each window.")
        .shape(shape_from_attrs)
        .kernel(|node| build_from_attrs(node, Statistic::Max)),
    OpDef::new("MaxPoolV2(input: T, ksize: int32, strides: int32) -> (output: T)")
        .attrs(&[ORDERED, PADDING, ANY_FORMAT])
        .java("nn.MaxPool")
        .doc("Gives the largest value under each window, whose sizes and strides are inputs.")
        .shape(shape_from_inputs)
        .kernel(|node| {
            let format = Format::of(node)?;
            let padding = Padding::of(node, format)?;
            kernel(move |ctx| {
                let pool = Pool::new(format, padding, &ints(ctx.input(1))?, &ints(ctx.input(2))?)?;
                pool.run(ctx, Statistic::Max)
            })
        }),
];

#[derive(Clone, Copy, PartialEq)]
enum Statistic {
    Max,
    Mean,
}

/// A window's size and movement along each NHWC axis.
struct Pool {
    format: Format,
    sizes: [usize; 4],
    slides: [Slide; 4],
}

fn shape_from_attrs(op: &mut Inference<'_>) -> Result<()> {
    Pool::of(op.node, &op.node.attr::<Vec<_>>("ksize")?, &op.node.attr::<Vec<_>>("strides")?)?
        .shape(op)
}

fn shape_from_inputs(op: &mut Inference<'_>) -> Result<()> {
    op.input(0).with_rank::<4>()?;
    match (op.ints(1), op.ints(2)) {
        (Some(sizes), Some(strides)) => Pool::of(op.node, &sizes, &strides)?.shape(op),
        _ => Ok(()),
    }
}

fn build_from_attrs(node: &Node, statistic: Statistic) -> Result<Box<dyn Kernel>> {
    let pool = Pool::of(node, &node.attr::<Vec<_>>("ksize")?, &node.attr::<Vec<_>>("strides")?)?;
    kernel(move |ctx| pool.run(ctx, statistic))
}

impl Pool {
    fn of(node: &Node, sizes: &[i64], strides: &[i64]) -> Result<Self> {
        let format = Format::of(node)?;
        Self::new(format, Padding::of(node, format)?, sizes, strides)
    }

    fn new(
        format: Format,
        [rows, columns]: [Padding; 2],
        sizes: &[i64],
        strides: &[i64],
    ) -> Result<Self> {
        let (sizes, strides) = (format.sizes("ksize", sizes)?, format.sizes("strides", strides)?);
        let paddings = [Padding::NONE, rows, columns, Padding::NONE];
        let slides = std::array::from_fn(|i| Slide {
            stride: strides[i],
            dilation: 1,
            padding: paddings[i],
        });
        Ok(Self { format, sizes, slides })
    }

    fn shape(&self, op: &mut Inference<'_>) -> Result<()> {
        let mut dims = self.format.read(op.input(0).with_rank()?);
        for axis in if self.sizes[3] > 1 { 3..4 } else { 1..3 } {
            dims[axis] = self.slides[axis].output(dims[axis], Some(self.sizes[axis]))?;
        }
        op.output(self.format.write(dims))
    }

    /// The window over images of these dimensions, and the output's dimensions.
    fn window(
        &self,
        [batch, height, width, channels]: [usize; 4],
        statistic: Statistic,
    ) -> Result<(Window, [usize; 4])> {
        let Self { sizes, slides, .. } = self;
        ensure!(
            [sizes[0], slides[0].stride] == [1, 1],
            Unimplemented,
            "it can't pool across the batch"
        );
        if sizes[3] == 1 {
            let (rows, columns) =
                (slides[1].over(height, sizes[1])?, slides[2].over(width, sizes[2])?);
            return Ok((
                Window { batch, rows, columns, channels },
                [batch, rows.output, columns.output, channels],
            ));
        }
        ensure!(
            statistic == Statistic::Max
                && sizes[1..3] == [1, 1]
                && slides[3].stride == sizes[3]
                && channels.is_multiple_of(sizes[3]),
            Unimplemented,
            "across channels it can only take the maximum of whole, adjacent groups in one pixel, \
             but ksize is {sizes:?} in NHWC order, the stride is {}, and there are {channels} channels",
            slides[3].stride
        );
        // Each pixel's channels count as one row of an image.
        let (rows, columns) = (slides[0].over(1, 1)?, slides[3].over(channels, sizes[3])?);
        Ok((
            Window { batch: batch * height * width, rows, columns, channels: 1 },
            [batch, height, width, columns.output],
        ))
    }

    fn run(&self, ctx: &mut Ctx<'_>, statistic: Statistic) -> Result<()> {
        let (images, threads) = (ctx.input(0), ctx.threads());
        let (window, out_dims) = self.window(self.format.dims(images)?, statistic)?;
        let out = self.format.transform(ctx, images, out_dims, &|x, out| {
            match (statistic, x.dtype()) {
                (Statistic::Max, DType::F32) => cpu::max_pool(threads, &window, x.values()?, out.values_mut()?),
                (Statistic::Mean, DType::F32) => cpu::average_pool(threads, &window, x.values()?, out.values_mut()?),
                (Statistic::Mean, _) => mean(threads, &window, x.values()?, out.values_mut()?),
                (Statistic::Max, dtype) => {
                    by_type!(dtype, [f64, signed, u8, u16], T => largest(threads, &window, x, T::MIN, out))?;
                }
            }
            Ok(())
        })?;
        ctx.output(out)
    }
}

fn largest<T: Element + PartialOrd>(
    threads: Threads<'_>,
    window: &Window,
    x: &Tensor,
    lowest: T,
    out: &mut Tensor,
) -> Result<()> {
    each_pixel(threads, window, x.values()?, out.values_mut()?, |out: &mut [T], taps| {
        out.fill(lowest);
        for (_, pixel) in taps {
            out.iter_mut().zip(pixel).for_each(|(max, &x)| *max = if x > *max { x } else { *max });
        }
    });
    Ok(())
}

fn mean(threads: Threads<'_>, window: &Window, x: &[f64], out: &mut [f64]) {
    each_pixel(threads, window, x, out, |out, taps| {
        out.fill(0.0);
        let mut count = 0.0;
        for (_, pixel) in taps {
            out.iter_mut().zip(pixel).for_each(|(sum, x)| *sum += x);
            count += 1.0;
        }
        out.iter_mut().for_each(|sum| *sum /= count);
    });
}
