//! The indices of the same entries in another shape.

use tare_ops_kit::*;

use super::unravel;
use crate::declare::*;

pub const OPS: &[OpDef] = &[OpDef::new(
    "SparseReshape(input_indices: int64, input_shape: int64, new_shape: int64) \
     -> (output_indices: int64, output_shape: int64)",
)
.java("sparse.SparseReshape")
.doc("Gives a sparse tensor's indices in another shape, of which one dimension may be -1.")
.shape(|op| {
    let ([count, _], [_]) = (op.input(0).with_rank()?, op.input(1).with_rank()?);
    let [rank] = op.input(2).with_rank()?;
    op.output([count, rank])?;
    op.output([rank])
})
.run(reshape)];

fn reshape(ctx: &mut Ctx<'_>) -> Result<()> {
    let (indices, old) = (ctx.input(0), vector(ctx, 1, "input_shape")?);
    let [count, rank] = dims(indices, "input_indices")?;
    ensure!(rank == old.len(), "indices {indices} need {rank} dimensions, not {}", old.len());
    let (size, mut new) = (Shape::from_ints(&old)?.checked_size()?, vector(ctx, 2, "new_shape")?);
    if let Some(free) = new.iter().position(|&dim| dim == -1) {
        new[free] = 1;
        let rest = Shape::from_ints(&new)?.checked_size()?;
        ensure!(rest > 0, "a dimension of -1 can't be worked out beside one of 0");
        new[free] = (size / rest) as i64;
    }
    let (old, new) = (&old[..], &new[..]);
    let new_size = Shape::from_ints(new)?.checked_size()?;
    ensure!(size == new_size, "can't reshape {old:?} ({size} values) to {new:?} ({new_size})");

    let mut moved = indices.clone();
    if old != new {
        ensure!(count == 0 || size > 0, "shape {old:?} is empty, but has {count} entries");
        moved = ctx.unfilled(DType::I64, [count, new.len()])?;
        let indices = indices.values::<i64>()?;
        for (at, index) in moved.values_mut()?.chunks_mut(new.len().max(1)).enumerate() {
            // As in TensorFlow, an index that is out of range is left for its reader to refuse.
            let step =
                |position: i64, (&dim, &place)| position.wrapping_mul(dim).wrapping_add(place);
            unravel(old.iter().zip(&indices[at * rank..]).fold(0, step), new, index);
        }
    }
    ctx.output(moved)?;
    ctx.output(vector_of(ctx, DType::I64, new)?)
}
