//! Checks of an input's form, in kernels and in shape functions.

use tare_ops_kit::*;

/// The dimensions of an input that must have `N`.
pub fn dims<const N: usize>(tensor: &Tensor, what: &str) -> Result<[usize; N]> {
    <[usize; N]>::try_from(&tensor.shape()[..])
        .map_err(|_| error!("{what} must have rank {N}, but got {tensor}"))
}

pub fn scalar<T: Element>(tensor: &Tensor, what: &str) -> Result<T> {
    dims::<0>(tensor, what)?;
    tensor.value()
}

/// A height and a width, both above zero.
pub fn positive_size(tensor: &Tensor, what: &str) -> Result<[usize; 2]> {
    ensure!(tensor.shape()[..] == [2], "{what} must be a height and a width, but got {tensor}");
    let size = ints(tensor)?;
    ensure!(size.iter().all(|&side| side > 0), "{what} must be positive, but is {size:?}");
    Ok([size[0] as usize, size[1] as usize])
}

/// `[batch, height, width, channels]`, of images that have pixels.
pub fn image_dims(images: &Tensor) -> Result<[usize; 4]> {
    let dims @ [_, height, width, _] = dims(images, "the images")?;
    ensure!(height > 0 && width > 0, "the images must have pixels, but are {images}");
    Ok(dims)
}

/// What is known of the height and the width that an input gives.
pub fn static_size(op: &Inference<'_>, input: usize) -> Result<[Dim; 2]> {
    op.input(input).merge(&[Some(2)].into())?;
    match op.ints(input) {
        Some(size) => StaticShape::from_ints(&size)?.with_rank(),
        None => Ok([None; 2]),
    }
}

pub fn require_scalars(op: &Inference<'_>, inputs: std::ops::Range<usize>) -> Result<()> {
    inputs.into_iter().try_for_each(|input| op.input(input).with_rank::<0>().map(drop))
}

/// The shape function of an op that keeps the shape of an input of rank `N` or more.
pub fn same_with_rank_at_least<const N: usize>(op: &mut Inference<'_>) -> Result<()> {
    op.input(0).with_rank_at_least(N)?;
    same_as_input(op)
}
