//! The order of a tensor's axes, and the way between it and NDHWC.

use tare_ops_kit::*;

use crate::channels::has_channels_first;

#[derive(Clone, Copy)]
pub struct Format {
    pub channels_first: bool,
    /// Four for images, and five for volumes.
    pub rank: usize,
}

impl Format {
    /// NHWC, for an op that has no choice.
    pub fn of(node: &Node) -> Result<Self> {
        if !node.known_op()?.def().attrs.iter().any(|attr| attr.name == "data_format") {
            return Ok(Self { channels_first: false, rank: 4 });
        }
        let name = node.attr::<&str>("data_format")?;
        ensure!(
            name.len() <= 5,
            "data format {name} is for quantised images on a GPU; use NHWC or NCHW"
        );
        Ok(Self { channels_first: has_channels_first(node)?, rank: name.len() })
    }

    /// Puts something for each axis into NDHWC order, with `flat` for the depth of an image.
    pub fn read<T: Copy>(self, dims: &[T], flat: T) -> Option<[T; 5]> {
        match (self.channels_first, dims) {
            _ if dims.len() != self.rank => None,
            (false, &[n, h, w, c]) | (true, &[n, c, h, w]) => Some([n, flat, h, w, c]),
            (false, &[n, d, h, w, c]) | (true, &[n, c, d, h, w]) => Some([n, d, h, w, c]),
            _ => None,
        }
    }

    /// Undoes [`Format::read`].
    pub fn write<T, S: From<[T; 4]> + From<[T; 5]>>(self, [n, d, h, w, c]: [T; 5]) -> S {
        match (self.channels_first, self.rank) {
            (false, 4) => [n, h, w, c].into(),
            (true, 4) => [n, c, h, w].into(),
            (false, _) => [n, d, h, w, c].into(),
            (true, _) => [n, c, d, h, w].into(),
        }
    }

    pub fn shape(self, dims: [usize; 5]) -> Shape {
        self.write(dims)
    }

    pub fn static_shape(self, dims: [Dim; 5]) -> StaticShape {
        self.write(dims)
    }

    /// Reads a positive number for each axis.
    pub fn sizes(self, name: &str, values: &[i64]) -> Result<[usize; 5]> {
        let Some(sizes) = self.read(values, 1) else {
            bail!("{name} must have {} values, but has {}", self.rank, values.len());
        };
        let fits = sizes.iter().all(|size| (1..=i32::MAX.into()).contains(size));
        ensure!(fits, "{name} must be positive 32-bit integers, but are {values:?}");
        Ok(sizes.map(|size| size as usize))
    }

    pub fn attr(self, node: &Node, name: &str) -> Result<[usize; 5]> {
        self.sizes(name, &node.attr::<Vec<i64>>(name)?)
    }

    pub fn dims(self, input: &Shape) -> Result<[usize; 5]> {
        let wrong = || error!("the input must have rank {}, but has shape {input}", self.rank);
        self.read(input, 1).ok_or_else(wrong)
    }

    pub fn static_dims(self, shape: &StaticShape) -> Result<[Dim; 5]> {
        let shape = self.ranked(shape)?;
        Ok(shape.dims().and_then(|dims| self.read(dims, Some(1))).unwrap_or_default())
    }

    /// A shape that must have this format's rank.
    pub fn ranked(self, shape: &StaticShape) -> Result<StaticShape> {
        let wrong = |_| error!("shape {shape} must have rank {}", self.rank);
        shape.merge(&StaticShape::of_rank(self.rank)).map_err(wrong)
    }

    /// Checks a tensor that has a value for each output of a window.
    pub fn check(self, name: &str, tensor: &Tensor, dims: [usize; 5]) -> Result<()> {
        let wanted = self.shape(dims);
        ensure!(*tensor.shape() == wanted, "{name} must have shape {wanted}, but is {tensor}");
        Ok(())
    }

    /// A tensor as kernels take it: with its channels last, and half types as `f32`.
    pub fn canonical(self, ctx: &Ctx<'_>, tensor: &Tensor) -> Result<Tensor> {
        let wide = widened(tensor.clone(), ctx.purse())?;
        if !self.channels_first {
            return Ok(wide);
        }
        let dims @ [_, depth, height, width, channels] = self.dims(tensor.shape())?;
        transposed(ctx, &wide, [channels, depth * height * width], dims.into())
    }

    /// Has `compute` fill an output of `out_dims` from `input`. It sees both in their
    /// [canonical](Format::canonical) form, and isn't called if the output is empty.
    pub fn transform(
        self,
        ctx: &Ctx<'_>,
        input: &Tensor,
        out_dims: [usize; 5],
        compute: &dyn Fn(&Tensor, &mut Tensor) -> Result<()>,
    ) -> Result<Tensor> {
        if out_dims.contains(&0) {
            return ctx.zeros(input.dtype(), self.shape(out_dims));
        }
        let x = self.canonical(ctx, input)?;
        let mut out = ctx.unfilled(x.dtype(), self.shape(out_dims))?;
        compute(&x, &mut out)?;
        drop(x);
        if self.channels_first {
            let [_, depth, height, width, channels] = out_dims;
            out = transposed(ctx, &out, [depth * height * width, channels], out.shape().clone())?;
        }
        narrowed(out, input.dtype(), ctx.purse())
    }
}

/// Transposes each image, seen as a matrix of these sizes.
fn transposed(
    ctx: &Ctx<'_>,
    images: &Tensor,
    [rows, columns]: [usize; 2],
    shape: Shape,
) -> Result<Tensor> {
    let (mut out, len) = (ctx.unfilled(images.dtype(), shape)?, rows * columns);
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
