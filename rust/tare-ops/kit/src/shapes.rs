//! Shape rules that many ops share.

use std::iter;

use tare_core::{Result, Shape, bail};
use tare_graph::{Inference, StaticShape};

/// The shape function of an op whose first output has its first input's shape.
pub fn same_as_input(op: &mut Inference<'_>) -> Result<()> {
    op.output(op.input(0))
}

/// The shape function of an op whose outputs are all scalars.
pub fn scalar_outputs(op: &mut Inference<'_>) -> Result<()> {
    (0..op.output_count()).try_for_each(|_| op.output([]))
}

/// The shape that two others broadcast to.
pub fn broadcast_shapes(a: &[usize], b: &[usize]) -> Result<Shape> {
    let dim = |pair| match pair {
        (1, size) | (size, 1) => Ok(size),
        (size, other) if size == other => Ok(size),
        _ => bail!("shapes {} and {} can't be broadcast", Shape::from(a), Shape::from(b)),
    };
    aligned(a, b, 1).map(dim).collect()
}

/// [`broadcast_shapes`], as far as it is known.
pub fn broadcast_static(a: &StaticShape, b: &StaticShape) -> Result<StaticShape> {
    let (Some(left), Some(right)) = (a.dims(), b.dims()) else { return Ok(StaticShape::UNKNOWN) };
    let dim = |pair| match pair {
        (Some(1), dim) | (dim, Some(1)) => Ok(dim),
        (None, dim) | (dim, None) => Ok(dim.filter(|&size| size > 1)),
        (dim, other) if dim == other => Ok(dim),
        _ => bail!("shapes {a} and {b} can't be broadcast"),
    };
    aligned(left, right, Some(1)).map(dim).collect::<Result<Vec<_>>>().map(StaticShape::of)
}

/// Pairs dimensions from the right, with the shorter shape padded on the left.
fn aligned<'a, D: Copy>(a: &'a [D], b: &'a [D], one: D) -> impl Iterator<Item = (D, D)> {
    let rank = a.len().max(b.len());
    let padded =
        move |dims: &'a [D]| iter::repeat_n(one, rank - dims.len()).chain(dims.iter().copied());
    padded(a).zip(padded(b))
}
