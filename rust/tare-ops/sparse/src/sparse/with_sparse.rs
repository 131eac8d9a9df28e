//! Element-wise arithmetic of two sparse tensors, whose entries are in row-major order.

use std::cmp::Ordering;

use tare_ops_array::movement::Rows;
use tare_ops_kit::*;
use tare_ops_math::converted;

use super::Sparse;
use super::pairwise::Pairwise;
use crate::declare::*;

macro_rules! extreme {
    ($name:literal, $how:ident) => {
        OpDef::new(concat!(
            $name,
            "(a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, \
             b_shape: int64) -> (output_indices: int64, output_values: T)"
        ))
        .java(concat!("sparse.", $name))
        .shape(|op| op.output([None, None]).and(op.output([None])))
        .run(|ctx| extreme(ctx, Pairwise::$how))
    };
}

pub const OPS: &[OpDef] = &[
    OpDef::new(
        "SparseAdd(a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, \
         b_shape: int64, thresh: Treal) -> (sum_indices: int64, sum_values: T, sum_shape: int64)",
    )
    .attrs(&[NUMBER, Attr::dtype("Treal", REALS)])
    .java("sparse.SparseAdd")
    .doc("Adds two sparse tensors, and drops sums of two entries that are smaller than `thresh`.")
    .shape(|op| {
        let [rank] = op.input(2).with_rank()?;
        op.output([None, rank])?;
        op.output([None])?;
        op.output([rank])
    })
    .run(add),
    extreme!("SparseSparseMaximum", Max)
        .attrs(&[REAL])
        .doc("Gives the element-wise maximum of two sparse tensors."),
    extreme!("SparseSparseMinimum", Min)
        .attrs(&[NUMBER])
        .doc("Gives the element-wise minimum of two sparse tensors."),
];

/// The two operands' entries, combined. It also gives the entry of each that went into each result,
/// or [`Rows::NONE`].
fn merge(ctx: &Ctx<'_>, how: Pairwise) -> Result<(Sparse, [ChargedVec<i64>; 2])> {
    let (a, b) = (Sparse::read(ctx, [0, 1, 2])?, Sparse::read(ctx, [3, 4, 5])?);
    ensure!(a.shape == b.shape, "shapes {:?} and {:?} must be equal", a.shape, b.shape);
    ensure!(a.rank() > 0, "the sparse tensors can't be scalars");
    let mut sources =
        ["entries of a", "entries of b"].map(|what| ChargedVec::new(ctx.purse(), what));
    let (mut i, mut j) = (0, 0);
    loop {
        let order = match (i < a.count() as i64, j < b.count() as i64) {
            (true, true) => a.index(i).cmp(b.index(j)),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
            (false, false) => break,
        };
        sources[0].push(if order.is_le() { i } else { Rows::NONE })?;
        sources[1].push(if order.is_ge() { j } else { Rows::NONE })?;
        (i, j) = (i + i64::from(order.is_le()), j + i64::from(order.is_ge()));
    }
    let [of_a, of_b] = &sources;
    let mut indices = ctx.scratch::<i64>(of_a.len() * a.rank())?;
    for ((index, &i), &j) in indices.chunks_mut(a.rank()).zip(of_a.iter()).zip(of_b.iter()) {
        index.copy_from_slice(if i == Rows::NONE { b.index(j) } else { a.index(i) });
    }
    let values = how.apply(ctx, picked(ctx, &a.values, of_a)?, picked(ctx, &b.values, of_b)?)?;
    Ok((Sparse { indices, values, shape: a.shape }, sources))
}

fn extreme(ctx: &mut Ctx<'_>, how: Pairwise) -> Result<()> {
    ensure!(!ctx.input(1).dtype().is_complex(), "complex numbers have no order");
    let (result, _) = merge(ctx, how)?;
    give(ctx, [ctx.tensor([result.count(), result.rank()], &result.indices)?, result.values])
}

fn add(ctx: &mut Ctx<'_>) -> Result<()> {
    dims::<0>(ctx.input(6), "thresh")?;
    let least: f64 = converted(ctx, ctx.input(6).clone(), DType::F64)?.value()?;
    let (sum, [of_a, of_b]) = merge(ctx, Pairwise::Add)?;
    let wide = converted(ctx, sum.values.clone(), DType::C128)?;
    let mut kept = ChargedVec::new(ctx.purse(), "entries");
    for (at, value) in wide.values::<C128>()?.iter().enumerate() {
        if of_a[at] == Rows::NONE || of_b[at] == Rows::NONE || value.norm() >= least {
            kept.push(at as i64)?;
        }
    }
    give(ctx, sum.select(ctx, &kept)?)
}
