//! Changing the order of axes.

use tare_ops_kit::*;

use crate::declare::*;
use crate::movement::{self, Rows};

pub const OPS: &[OpDef] = &[
    OpDef::new("Transpose(x: T, perm: Tperm) -> (y: T)")
        .attrs(&[T, index_type("Tperm")])
        .java("linalg.Transpose")
        .doc("Makes axis `perm[i]` the `i`th.")
        .shape(transpose_shape)
        .run(|ctx| ctx.output(transposed(ctx)?)),
    OpDef::new("ConjugateTranspose(x: T, perm: Tperm) -> (y: T)")
        .attrs(&[T, index_type("Tperm")])
        .java("linalg.ConjugateTranspose")
        .doc("Makes axis `perm[i]` the `i`th, and conjugates complex numbers.")
        .shape(transpose_shape)
        .run(conjugate_transpose),
    OpDef::new("InvertPermutation(x: T) -> (y: T)")
        .attrs(&[index_type("T")])
        .java("math.InvertPermutation")
        .doc("Gives the permutation that undoes `x`.")
        .shape(|op| op.output(op.input(0).with_rank::<1>()?))
        .run(invert_permutation),
];

fn transposed(ctx: &Ctx<'_>) -> Result<Tensor> {
    let (x, perm) = (ctx.input(0), vector_ints(ctx.input(1), "perm")?);
    let order = perm.iter().map(|&axis| axis_index(axis, x.rank())).collect::<Result<Shape>>()?;
    movement::transpose(ctx, x, &order)
}

fn conjugate_transpose(ctx: &mut Ctx<'_>) -> Result<()> {
    let mut y = transposed(ctx)?;
    if y.dtype().is_complex() {
        y = y.into_unique(ctx.purse())?;
        by_type!(y.dtype(), [complex], T => {
            y.values_mut::<T>()?.iter_mut().for_each(|value| value.im = -value.im);
            Ok(())
        })?;
    }
    ctx.output(y)
}

fn transpose_shape(op: &mut Inference<'_>) -> Result<()> {
    let [len] = op.input(1).with_rank()?;
    let x = op.input(0).merge(&ranked(len))?;
    let (Some(dims), Some(perm)) = (x.dims(), op.ints(1)) else {
        return op.output(ranked(x.rank()));
    };
    let dim = |&axis| Ok(dims[axis_index(axis, dims.len())?]);
    op.output(perm.iter().map(dim).collect::<Result<Vec<_>>>()?)
}

fn invert_permutation(ctx: &mut Ctx<'_>) -> Result<()> {
    let x = ctx.input(0);
    ensure!(x.rank() == 1, "a permutation must be a vector, but got {x}");
    let mut inverse = ctx.scratch::<i64>(x.len())?;
    inverse.fill(-1);
    for (&place, at) in Rows::of(ctx, x, x.len())?.iter().zip(0..) {
        ensure!(inverse[place as usize] < 0, "{place} is in the permutation more than once");
        inverse[place as usize] = at;
    }
    ctx.output(tensor_of_ints(x.dtype(), x.shape(), inverse.iter().copied(), ctx.purse())?)
}
