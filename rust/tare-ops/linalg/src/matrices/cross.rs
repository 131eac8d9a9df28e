//! Cross products.

use tare_ops_kit::*;
use tare_ops_math::Number;

pub const OPS: &[OpDef] = &[OpDef::new("Cross(a: T, b: T) -> (product: T)")
    .attrs(&[Attr::dtype("T", REALS)])
    .java("linalg.Cross")
    .doc("Computes the cross products of the 3-vectors along the last axis.")
    .shape(shape)
    .run(cross)];

fn shape(op: &mut Inference<'_>) -> Result<()> {
    let both = op.input(0).merge(op.input(1))?;
    both.with_rank_at_least(1)?;
    StaticShape::merge_dims(both.dim(-1), Some(3))?;
    same_as_input(op)
}

fn cross(ctx: &mut Ctx<'_>) -> Result<()> {
    let (a, b, dtype) = (ctx.input(0), ctx.input(1), ctx.input(0).dtype());
    ensure!(a.shape() == b.shape(), "{a} and {b} must have the same shape");
    let Some(&len) = a.shape().last() else { bail!("the inputs must be vectors, not scalars") };
    ensure!(len == 3, FailedPrecondition, "the last axis of {a} must have 3 places");
    let (a, b) = (widened(a.clone(), ctx.purse())?, widened(b.clone(), ctx.purse())?);
    let mut out = ctx.unfilled(a.dtype(), a.shape())?;
    by_type!(a.dtype(), [f32, f64, integers], T => {
        products::<T>(a.values()?, b.values()?, out.values_mut()?);
        Ok(())
    })?;
    ctx.output(narrowed(out, dtype, ctx.purse())?)
}

fn products<T: Number>(a: &[T], b: &[T], out: &mut [T]) {
    let pairs = a.as_chunks::<3>().0.iter().zip(b.as_chunks::<3>().0);
    for (out, (a, b)) in out.as_chunks_mut().0.iter_mut().zip(pairs) {
        let minor = |i: usize, j: usize| a[i].times(b[j]).minus(a[j].times(b[i]));
        *out = [minor(1, 2), minor(2, 0), minor(0, 1)];
    }
}
