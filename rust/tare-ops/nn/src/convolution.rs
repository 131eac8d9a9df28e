//! Convolution of images: full, grouped and depthwise.
//!
//! A depthwise filter has the values of a grouped one with a group for each channel, so the two share their code.

use cpu::{Epilogue, Threads, Window};
use tare_ops_kit::*;

use crate::number::{Number, add_multiple};
use crate::sliding::{
    DATA_FORMAT, EXPLICIT_PADDINGS, Format, PADDING_OR_EXPLICIT, Padding, Slide, each_pixel,
};
use crate::weights;

const STRIDES: Attr = Attr::int("strides").list();
const DILATIONS: Attr = Attr::int("dilations").list().or_ints(&[1, 1, 1, 1]);

pub const OPS: &[OpDef] = &[
    OpDef::new("Conv2D(input: T, filter: T) -> (output: T)")
        .attrs(&[Attr::dtype("T", FLOATS.with(DType::I32)), STRIDES, Attr::bool("use_cudnn_on_gpu").or_bool(true), PADDING_OR_EXPLICIT, EXPLICIT_PADDINGS, DATA_FORMAT, DILATIONS])
        .java("nn.Conv2d")
        .doc("Convolves images with a filter of shape `[height, width, in_channels, out_channels]`.")
        .shape(|op| Convolution::new(op.node, false)?.shape(op))
        .kernel(|node| Convolution::new(node, false)?.build()),
    OpDef::new("DepthwiseConv2dNative(input: T, filter: T) -> (output: T)")
        .attrs(&[Attr::dtype("T", FLOATS), STRIDES, PADDING_OR_EXPLICIT, EXPLICIT_PADDINGS, DATA_FORMAT, DILATIONS])
        .java("nn.DepthwiseConv2dNative")
        .doc("Convolves each channel by itself, with a filter of shape `[height, width, channels, multiplier]`.")
        .shape(|op| Convolution::new(op.node, true)?.shape(op))
        .kernel(|node| Convolution::new(node, true)?.build()),
];

struct Convolution {
    is_depthwise: bool,
    format: Format,
    /// Along each NHWC axis.
    slides: [Slide; 4],
}

impl Convolution {
    fn new(node: &Node, is_depthwise: bool) -> Result<Self> {
        let format = Format::of(node)?;
        let (strides, dilations) = (format.attr(node, "strides")?, format.attr(node, "dilations")?);
        let [rows, columns] = Padding::of(node, format)?;
        let paddings = [Padding::NONE, rows, columns, Padding::NONE];
        let slides = std::array::from_fn(|i| Slide {
            stride: strides[i],
            dilation: dilations[i],
            padding: paddings[i],
        });
        Ok(Self { is_depthwise, format, slides })
    }

    fn build(self) -> Result<Box<dyn Kernel>> {
        let [batch, _, _, channels] = self.slides;
        if [batch.stride, batch.dilation, channels.stride, channels.dilation] != [1; 4] {
            let code = if self.is_depthwise { Code::InvalidArgument } else { Code::Unimplemented };
            return Err(Error::new(
                code,
                "strides and dilations must be 1 for the batch and the channels",
            ));
        }
        Ok(Box::new(self))
    }

    /// How many groups an input's channels fall into, under a filter whose last two sizes are given.
    fn groups(&self, channels: usize, inputs: usize, outputs: Dim) -> Result<usize> {
        if self.is_depthwise {
            ensure!(
                channels == inputs,
                "the input has {channels} channels, but the filter is for {inputs}"
            );
            return Ok(channels);
        }
        let divides = channels > 0 && channels.is_multiple_of(inputs);
        ensure!(
            divides,
            "the input has {channels} channels, which is no multiple of the filter's {inputs}"
        );
        let groups = channels / inputs;
        if let Some(outputs) = outputs {
            ensure!(
                outputs.is_multiple_of(groups),
                "the filter's {outputs} output channels can't be shared among {groups} groups"
            );
        }
        Ok(groups)
    }

    fn shape(&self, op: &mut Inference<'_>) -> Result<()> {
        let [batch, height, width, channels] = self.format.read(op.input(0).with_rank()?);
        let [rows, columns, inputs, mut outputs] = op.input(1).with_rank()?;
        if let (Some(channels), Some(inputs)) = (channels, inputs) {
            self.groups(channels, inputs, outputs)?;
        }
        if self.is_depthwise {
            outputs =
                inputs.zip(outputs).and_then(|(inputs, multiplier)| inputs.checked_mul(multiplier));
        }
        let (height, width) =
            (self.slides[1].output(height, rows)?, self.slides[2].output(width, columns)?);
        op.output(self.format.write([batch, height, width, outputs]))
    }
}

impl Kernel for Convolution {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let (images, filter) = (ctx.input(0), ctx.input(1));
        let [batch, height, width, channels] = self.format.dims(images)?;
        let [rows, columns, inputs, outputs] = **filter.shape() else {
            bail!("the filter must have rank 4, but is {filter}");
        };
        ensure!(rows * columns > 0, "the filter must have rows and columns, but is {filter}");
        let groups = self.groups(channels, inputs, Some(outputs))?;
        let outputs = if self.is_depthwise { inputs * outputs } else { outputs };
        let (rows, columns) =
            (self.slides[1].over(height, rows)?, self.slides[2].over(width, columns)?);
        let window = Window { batch, rows, columns, channels };
        let out = self.format.transform(ctx, images, [batch, rows.output, columns.output, outputs], &|x, out| {
            let filter = if groups > 1 { weights::plain(filter, ctx.purse())? } else { filter.clone() };
            let (filter, threads) = (widened(filter, ctx.purse())?, ctx.threads());
            if x.dtype() != DType::F32 {
                return by_type!(x.dtype(), [f64, i32], T => by_loops::<T>(threads, &window, groups, x, &filter, out));
            }
            let (x, out, epilogue) = (x.values()?, out.values_mut()?, Epilogue::default());
            if groups == channels && groups > 1 {
                cpu::depthwise_convolve(threads, &window, outputs / groups, x, filter.values()?, epilogue, out);
            } else {
                cpu::convolve(threads, &window, groups, x, weights::right(&filter, false)?, epilogue, out);
            }
            Ok(())
        })?;
        ctx.output(out)
    }

    fn layout(&self, input: usize, dtype: DType, shape: &Shape) -> Option<&'static Layout> {
        weights::layout(dtype, shape, false).filter(|_| input == 1 && !self.is_depthwise)
    }
}

fn by_loops<T: Number>(
    threads: Threads<'_>,
    window: &Window,
    groups: usize,
    x: &Tensor,
    filter: &Tensor,
    out: &mut Tensor,
) -> Result<()> {
    let (filter, inputs) = (filter.values::<T>()?, window.channels / groups);
    each_pixel(threads, window, x.values()?, out.values_mut()?, |out: &mut [T], taps| {
        let (outputs, share) = (out.len(), out.len() / groups);
        out.fill(T::zeroed());
        for (tap, pixel) in taps {
            for (channel, &x) in pixel.iter().enumerate() {
                let (first, row) = (channel / inputs * share, tap * inputs + channel % inputs);
                add_multiple(&mut out[first..][..share], x, &filter[row * outputs + first..]);
            }
        }
    });
    Ok(())
}
