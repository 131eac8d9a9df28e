//! What the declarations and kernels of several families have in common.

use std::ops::Range;

use tare_ops_kit::*;

pub const T: Attr = Attr::dtype("T", ANY);

/// The type of axes or sizes, which is int32 unless the node says otherwise.
pub const fn index_type(name: &'static str) -> Attr {
    Attr::dtype(name, INDICES).or_type(DType::I32)
}

/// The one integer of an input that must be a scalar.
#[inline]
pub fn scalar_int(tensor: &Tensor, name: &str) -> Result<i64> {
    ensure!(tensor.rank() == 0, "{name} must be a scalar, but is {tensor}");
    int(tensor)
}

/// The integers of an input that must be a vector, with about one for each axis.
#[inline]
pub fn vector_ints(tensor: &Tensor, name: &str) -> Result<Ints> {
    ensure!(tensor.rank() == 1, "{name} must be a vector, but is {tensor}");
    ints(tensor)
}

/// The shape that an input spells, which must be a vector.
pub fn shape_input(ctx: &Ctx<'_>, input: usize) -> Result<Shape> {
    Shape::from_ints(&vector_ints(ctx.input(input), "a list of sizes")?)
}

/// The inputs of a list, side by side.
pub fn listed<'a>(ctx: &'a Ctx<'_>, inputs: Range<usize>) -> SmallVec<[&'a Tensor; 8]> {
    ctx.inputs(inputs).collect()
}

/// Sizes as a vector of an integer dtype.
pub fn vector_of(ctx: &Ctx<'_>, dtype: DType, sizes: &[usize]) -> Result<Tensor> {
    tensor_of_ints(dtype, [sizes.len()], sizes.iter().map(|&size| size as i64), ctx.purse())
}

/// A dimension that was computed with checked arithmetic.
#[inline]
pub fn checked_dim(dim: Option<usize>) -> Result<usize> {
    let dim = dim.filter(|&dim| isize::try_from(dim).is_ok());
    dim.ok_or_else(|| error!("the result would have too many elements"))
}

/// The elements of a small integer tensor, with `None` for each that isn't known.
pub fn partial_ints(fact: &Fact) -> Option<Vec<Option<i64>>> {
    let size = fact.shape.size().filter(|&size| size <= Fact::SMALL)?;
    Some(fact.ints.clone().filter(|ints| ints.len() == size).unwrap_or_else(|| vec![None; size]))
}

/// A tensor of that shape, with its elements if any of them is known.
pub fn fact_with(shape: impl Into<StaticShape>, ints: Option<Vec<Option<i64>>>) -> Fact {
    let ints = ints.filter(|ints| ints.len() <= Fact::SMALL);
    let ints = ints.filter(|ints| ints.is_empty() || ints.iter().any(Option::is_some));
    Fact { ints, ..shape.into().into() }
}

/// A shape of which only the rank may be known.
pub fn ranked(rank: Option<usize>) -> StaticShape {
    rank.map_or(StaticShape::UNKNOWN, StaticShape::of_rank)
}

/// That shape with another size along `axis`.
pub fn with_dim(shape: &StaticShape, axis: usize, size: Dim) -> StaticShape {
    let Some(dims) = shape.dims() else { return StaticShape::UNKNOWN };
    StaticShape::of(dims.iter().enumerate().map(|(at, &dim)| if at == axis { size } else { dim }))
}
