//! Inputs that have to be scalars or vectors. `name` is the input's, for the message.

use tare_ops_kit::*;

#[inline]
pub fn scalar_int(tensor: &Tensor, name: &str) -> Result<i64> {
    ensure!(tensor.rank() == 0, "{name} must be a scalar, but is {tensor}");
    int(tensor)
}

/// A scalar that counts something.
pub fn scalar_count(tensor: &Tensor, name: &str) -> Result<usize> {
    let count = scalar_int(tensor, name)?;
    usize::try_from(count).map_err(|_| error!("{name} must not be negative, but is {count}"))
}

pub fn int_vector(tensor: &Tensor, name: &str, purse: &Purse) -> Result<Buffer<i64>> {
    ensure!(tensor.rank() == 1, "{name} must be a vector, but is {tensor}");
    indices(tensor, purse)
}

/// The part of a shape function that holds these inputs to be scalars.
pub fn expect_scalars(op: &Inference<'_>, inputs: &[usize]) -> Result<()> {
    inputs.iter().try_for_each(|&input| op.input(input).with_rank::<0>().map(drop))
}
