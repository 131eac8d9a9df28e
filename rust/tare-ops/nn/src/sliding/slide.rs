//! A window's movement along one axis, and the padding that it may overhang.

use cpu::Axis;
use tare_ops_kit::*;

use super::Format;

#[derive(Clone, Copy)]
pub enum Padding {
    /// Whatever makes the output as large as the input over the stride. An odd one out goes after.
    Same,
    /// Before and after.
    Exactly([usize; 2]),
}

impl Padding {
    pub const NONE: Self = Self::Exactly([0, 0]);

    /// For each axis.
    pub fn of(node: &Node, format: Format) -> Result<[Self; 5]> {
        let kind = node.attr::<&str>("padding")?;
        let given: Vec<i64> = match node.attr_value("explicit_paddings") {
            Some(_) => node.attr("explicit_paddings")?,
            None => Vec::new(),
        };
        if kind != "EXPLICIT" {
            ensure!(given.is_empty(), "explicit_paddings must be empty when padding is {kind}");
            let spatial = if kind == "SAME" { Self::Same } else { Self::NONE };
            return Ok([Self::NONE, spatial, spatial, spatial, Self::NONE]);
        }
        ensure!(given.len() == 8, "explicit_paddings must have 8 values, but has {}", given.len());
        ensure!(
            given.iter().all(|&size| size >= 0),
            "explicit_paddings {given:?} must not be negative"
        );
        let pairs = [0, 2, 4, 6].map(|at| [given[at] as usize, given[at + 1] as usize]);
        let Some(pairs @ [[0, 0], .., [0, 0]]) = format.read(&pairs, [0, 0]) else {
            bail!("explicit_paddings {given:?} must be zero for the batch and the channels");
        };
        Ok(pairs.map(Self::Exactly))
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
