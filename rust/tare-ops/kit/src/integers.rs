//! Reading axes, sizes and indices, whichever integer type they come in.
//!
//! Java may write to a fed tensor during a run. What is read here is a copy, so it stays as it was
//! when it was checked.

use smallvec::SmallVec;
use tare_core::{Buffer, DType, MAX_RANK, Purse, Result, Shape, Tensor, bail, ensure, error};

use crate::by_type;

/// A few integers: one or two for each axis.
pub type Ints = SmallVec<[i64; 8]>;

const MAX_INTS: usize = 4 * MAX_RANK;

/// The elements of a tensor that lists axes, sizes or paddings.
#[inline]
pub fn ints(tensor: &Tensor) -> Result<Ints> {
    ensure!(tensor.len() <= MAX_INTS, "expected a few integers for each axis, but got {tensor}");
    let mut ints = Ints::from_elem(0, tensor.len());
    widen_into(tensor, &mut ints)?;
    Ok(ints)
}

/// The one element of an integer tensor, whatever its rank.
#[inline]
pub fn int(tensor: &Tensor) -> Result<i64> {
    ensure!(tensor.len() == 1, "expected a single integer, but got {tensor}");
    let mut int = [0];
    widen_into(tensor, &mut int)?;
    Ok(int[0])
}

/// The elements of an integer tensor of any size.
pub fn indices(tensor: &Tensor, purse: &Purse) -> Result<Buffer<i64>> {
    let mut indices = Buffer::unfilled(tensor.len(), purse, &"indices")?;
    widen_into(tensor, &mut indices)?;
    Ok(indices)
}

// One of the types is `i64` already, and a `u64` above its range is out of any tensor's too.
#[allow(clippy::unnecessary_cast)]
fn widen_into(tensor: &Tensor, wide: &mut [i64]) -> Result<()> {
    by_type!(tensor.dtype(), [integers], T => {
        wide.iter_mut().zip(tensor.values::<T>()?).for_each(|(wide, &int)| *wide = int as i64);
        Ok(())
    })
}

/// The shape that a vector of integers spells.
pub fn shape_from(dims: &Tensor) -> Result<Shape> {
    ensure!(dims.rank() <= 1, "a shape must be a vector, but got {dims}");
    Shape::from_ints(&ints(dims)?)
}

/// An axis of a tensor of that rank; a negative one counts from the end.
#[inline]
pub fn axis_index(axis: i64, rank: usize) -> Result<usize> {
    let from_start = if axis < 0 { axis + rank as i64 } else { axis };
    match usize::try_from(from_start) {
        Ok(index) if index < rank => Ok(index),
        _ => bail!("axis {axis} is not in [-{rank}, {rank})"),
    }
}

/// A tensor of an integer dtype, from as many values as `shape` holds. One that doesn't fit the
/// dtype is an error.
pub fn tensor_of_ints(
    dtype: DType,
    shape: impl Into<Shape>,
    values: impl IntoIterator<Item = i64>,
    purse: &Purse,
) -> Result<Tensor> {
    fill_ints(Tensor::unfilled(dtype, shape, purse)?, &mut values.into_iter())
}

#[allow(clippy::useless_conversion)]
fn fill_ints(mut tensor: Tensor, values: &mut dyn Iterator<Item = i64>) -> Result<Tensor> {
    let dtype = tensor.dtype();
    by_type!(dtype, [integers], T => tensor.values_mut::<T>()?.iter_mut().try_for_each(|element| {
        let value = values.next().ok_or_else(|| error!(Internal, "too few integers"))?;
        *element = value.try_into().map_err(|_| error!("{value} doesn't fit in {dtype}"))?;
        Ok(())
    }))?;
    Ok(tensor)
}
