//! How a window slides over images: the attributes that convolution and pooling share, and the sizes that follow.
//!
//! Everything here is in NHWC order. NCHW attributes are reordered as they are read, and NCHW images are transposed.

use cpu::{Axis, Threads, Window};
use tare_ops_kit::*;

use crate::channels::has_channels_first;
use crate::chunk_len;

pub const DATA_FORMAT: Attr = Attr::string("data_format").one_of(&["NHWC", "NCHW"]).or_str("NHWC");
pub const PADDING: Attr = Attr::string("padding").one_of(&["SAME", "VALID"]);
pub const PADDING_OR_EXPLICIT: Attr = PADDING.one_of(&["SAME", "VALID", "EXPLICIT"]);
pub const EXPLICIT_PADDINGS: Attr = Attr::int("explicit_paddings").list().or_empty();

/// The order of a tensor's axes.
#[derive(Clone, Copy)]
pub struct Format {
    channels_first: bool,
}

impl Format {
    pub fn of(node: &Node) -> Result<Self> {
        let name = node.attr::<&str>("data_format")?;
        ensure!(
            name.len() == 4,
            "data format {name} is for quantised images on a GPU; use NHWC or NCHW"
        );
        Ok(Self { channels_first: has_channels_first(node)? })
    }

    /// Puts something for each axis into NHWC order.
    pub fn read<T: Copy>(self, dims @ [n, c, h, w]: [T; 4]) -> [T; 4] {
        if self.channels_first { [n, h, w, c] } else { dims }
    }

    /// Undoes [`Format::read`].
    pub fn write<T: Copy>(self, dims @ [n, h, w, c]: [T; 4]) -> [T; 4] {
        if self.channels_first { [n, c, h, w] } else { dims }
    }

    /// Reads a positive number for each axis.
    pub fn sizes(self, name: &str, values: &[i64]) -> Result<[usize; 4]> {
        let Ok(sizes) = <[i64; 4]>::try_from(values) else {
            bail!("{name} must have 4 values, but has {}", values.len());
        };
        let fits = sizes.iter().all(|size| (1..=i32::MAX.into()).contains(size));
        ensure!(fits, "{name} must be positive 32-bit integers, but are {sizes:?}");
        Ok(self.read(sizes.map(|size| size as usize)))
    }

    pub fn attr(self, node: &Node, name: &str) -> Result<[usize; 4]> {
        self.sizes(name, &node.attr::<Vec<i64>>(name)?)
    }

    pub fn dims(self, images: &Tensor) -> Result<[usize; 4]> {
        let dims = (**images.shape()).try_into();
        Ok(self.read(dims.map_err(|_| error!("the input must have rank 4, but is {images}"))?))
    }

    /// Has `compute` fill an output of `out_dims` from `images`. It sees both in NHWC, with half types as `f32`, and
    /// isn't called if the output is empty.
    pub fn transform(
        self,
        ctx: &Ctx<'_>,
        images: &Tensor,
        out_dims: [usize; 4],
        compute: &dyn Fn(&Tensor, &mut Tensor) -> Result<()>,
    ) -> Result<Tensor> {
        if out_dims.contains(&0) {
            return ctx.zeros(images.dtype(), self.write(out_dims));
        }
        let mut x = widened(images.clone(), ctx.purse())?;
        if self.channels_first {
            let dims @ [_, height, width, channels] = self.dims(images)?;
            x = transposed(ctx, &x, [channels, height * width], dims)?;
        }
        let mut out = ctx.unfilled(x.dtype(), out_dims)?;
        compute(&x, &mut out)?;
        drop(x);
        if self.channels_first {
            let [_, height, width, channels] = out_dims;
            out = transposed(ctx, &out, [height * width, channels], self.write(out_dims))?;
        }
        narrowed(out, images.dtype(), ctx.purse())
    }
}

/// Transposes each image, seen as a matrix of these sizes.
fn transposed(
    ctx: &Ctx<'_>,
    images: &Tensor,
    [rows, columns]: [usize; 2],
    dims: [usize; 4],
) -> Result<Tensor> {
    let (mut out, len) = (ctx.unfilled(images.dtype(), dims)?, rows * columns);
    if images.dtype() == DType::F32 {
        let images = images.values::<f32>()?;
        ctx.threads().for_each_chunk(out.values_mut()?, chunk_len(len, len), |offset, out| {
            for (image, out) in images[offset..].chunks_exact(len).zip(out.chunks_exact_mut(len)) {
                cpu::Matrix::new(image, rows, columns).transposed().copy_to(out, rows);
            }
        });
        return Ok(out);
    }
    by_width!(images.dtype(), W => {
        let images = images.words::<W>()?;
        for (index, out) in out.words_mut::<W>()?.iter_mut().enumerate() {
            *out = images[index / len * len + index % rows * columns + index % len / rows];
        }
        Ok(())
    })?;
    Ok(out)
}

#[derive(Clone, Copy)]
pub enum Padding {
    /// Whatever makes the output as large as the input over the stride. An odd one out goes after.
    Same,
    /// Before and after.
    Exactly([usize; 2]),
}

impl Padding {
    pub const NONE: Self = Self::Exactly([0, 0]);

    /// For the rows and the columns.
    pub fn of(node: &Node, format: Format) -> Result<[Self; 2]> {
        let kind = node.attr::<&str>("padding")?;
        let given: Vec<i64> = match node.attr_value("explicit_paddings") {
            Some(_) => node.attr("explicit_paddings")?,
            None => Vec::new(),
        };
        if kind != "EXPLICIT" {
            ensure!(given.is_empty(), "explicit_paddings must be empty when padding is {kind}");
            return Ok([if kind == "SAME" { Self::Same } else { Self::NONE }; 2]);
        }
        ensure!(given.len() == 8, "explicit_paddings must have 8 values, but has {}", given.len());
        ensure!(
            given.iter().all(|&size| size >= 0),
            "explicit_paddings {given:?} must not be negative"
        );
        let pairs =
            format.read([0, 2, 4, 6].map(|at| [given[at] as usize, given[at + 1] as usize]));
        let [[0, 0], rows, columns, [0, 0]] = pairs else {
            bail!("explicit_paddings {given:?} must be zero for the batch and the channels");
        };
        Ok([Self::Exactly(rows), Self::Exactly(columns)])
    }
}

/// A window's movement along one axis.
#[derive(Clone, Copy)]
pub struct Slide {
    pub stride: usize,
    pub dilation: usize,
    pub padding: Padding,
}

impl Slide {
    pub fn over(self, input: usize, taps: usize) -> Result<Axis> {
        let Self { stride, dilation, padding } = self;
        // No sum or product of these sizes overflows 128 bits.
        let [wide_input, wide_stride] = [input, stride].map(|size| size as i128);
        let span = (taps as i128 - 1) * dilation as i128 + 1;
        let (output, before) = match padding {
            Padding::Same => {
                let output = input.div_ceil(stride) as i128;
                (output, ((output - 1) * wide_stride + span - wide_input).max(0) / 2)
            }
            Padding::Exactly([before, after]) => {
                let padded = wide_input + before as i128 + after as i128;
                // As in TensorFlow, a window that overhangs by less than two strides gives an empty output.
                let output = (padded - span + wide_stride) / wide_stride;
                ensure!(
                    output >= 0,
                    "a window of {span} doesn't fit in an input of {padded}, padding included"
                );
                (output, before as i128)
            }
        };
        let fits = i64::try_from(output * wide_stride + span + before + wide_input).is_ok();
        ensure!(
            fits,
            "a window of {span} over an input of {input}, padded by {before}, is too large"
        );
        Ok(Axis {
            input,
            output: output as usize,
            taps,
            stride,
            dilation,
            padding: before as usize,
        })
    }

    /// The size of the output, as far as it is known.
    pub fn output(self, input: Dim, taps: Dim) -> Result<Dim> {
        Ok(match (self.padding, input, taps) {
            (Padding::Same, ..) => input.map(|input| input.div_ceil(self.stride)),
            (_, Some(input), Some(taps)) => Some(self.over(input, taps)?.output),
            _ => None,
        })
    }
}

/// For the types without a tuned kernel: calls `f(pixel, taps)` on each output pixel. A tap is its index in the window
/// and the channels under it; those on padding are left out.
pub fn each_pixel<T: Element>(
    threads: Threads<'_>,
    window: &Window,
    input: &[T],
    out: &mut [T],
    f: impl Fn(&mut [T], &mut dyn Iterator<Item = (usize, &[T])>) + Sync,
) {
    let Window { batch, rows, columns, channels } = *window;
    let len = out.len() / (batch * rows.output * columns.output);
    let values = (rows.taps.min(rows.input) * columns.taps.min(columns.input)).saturating_mul(len);
    threads.for_each_chunk(out, chunk_len(len, values), |offset, out| {
        for (pixel, out) in (offset / len..).zip(out.chunks_exact_mut(len)) {
            f(
                out,
                &mut taps(window, pixel)
                    .map(|(tap, at)| (tap, &input[at * channels..][..channels])),
            );
        }
    });
}

/// The taps of an output pixel that fall on the image, each with the index of its input pixel.
fn taps(window: &Window, pixel: usize) -> impl Iterator<Item = (usize, usize)> {
    let (rows, columns) = (window.rows, window.columns);
    let (line, column) = (pixel / columns.output, pixel % columns.output);
    let reach = |axis: Axis, output| {
        let (taps, first) = axis.reach(output);
        taps.enumerate().map(move |(step, tap)| (tap, first + step * axis.dilation))
    };
    reach(rows, line % rows.output).flat_map(move |(row_tap, y)| {
        let start = (line / rows.output * rows.input + y) * columns.input;
        reach(columns, column).map(move |(tap, x)| (row_tap * columns.taps + tap, start + x))
    })
}
