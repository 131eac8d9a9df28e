//! Linear systems, inverses, determinants and Cholesky factors. Half types go through `f32`.

use tare_ops_array::movement::{View, broadcast, read, write};
use tare_ops_kit::*;
use tare_ops_math::Number;

use super::factor::{self, Scalar};
use super::{joined, matrices, static_matrices};

const TYPES: Types = FLOATS.and(COMPLEX);
const T: Attr = Attr::dtype("T", TYPES.without(DType::BF16));
const ADJOINT: Attr = Attr::bool("adjoint").or_bool(false);

pub const OPS: &[OpDef] = &[
    OpDef::new("Cholesky(input: T) -> (output: T)")
        .attrs(&[T])
        .java("linalg.Cholesky")
        .doc("Gives the lower Cholesky factor of each positive definite matrix.")
        .shape(square_shape)
        .run(cholesky),
    OpDef::new("MatrixDeterminant(input: T) -> (output: T)")
        .attrs(&[T])
        .java("linalg.Det")
        .doc("Computes the determinant of each matrix.")
        .shape(batch_shape)
        .run(|ctx| determinants(ctx, &[|sign, log| sign * log.exp()])),
    OpDef::new("LogMatrixDeterminant(input: T) -> (sign: T, log_abs_determinant: T)")
        .attrs(&[T])
        .java("linalg.LogMatrixDeterminant")
        .doc("Computes the sign of each matrix's determinant, and the logarithm of its magnitude.")
        .shape(batch_shape)
        .run(|ctx| determinants(ctx, &[|sign, _| sign, |_, log| log.into()])),
    OpDef::new("MatrixInverse(input: T) -> (output: T)")
        .attrs(&[ADJOINT, T])
        .java("linalg.Inv")
        .doc("Inverts each matrix, or its adjoint.")
        .shape(square_shape)
        .kernel(|node| build(node, invert)),
    OpDef::new("MatrixSolve(matrix: T, rhs: T) -> (output: T)")
        .attrs(&[ADJOINT, T])
        .java("linalg.Solve")
        .doc("Solves `matrix * output = rhs` for each matrix, or for its adjoint.")
        .shape(|op| solution_shape(op, StaticShape::merge))
        .kernel(|node| build(node, solve)),
    OpDef::new("MatrixTriangularSolve(matrix: T, rhs: T) -> (output: T)")
        .attrs(&[Attr::bool("lower").or_bool(true), ADJOINT, Attr::dtype("T", TYPES)])
        .java("linalg.TriangularSolve")
        .doc("Solves `matrix * output = rhs` for two broadcast batches, reading one triangle.")
        .shape(|op| solution_shape(op, broadcast_static))
        .kernel(|node| {
            let is_lower = node.attr::<bool>("lower")? != node.attr::<bool>("adjoint")?;
            build(node, move |ctx, triangles| {
                substituted(ctx, triangles, is_lower, right_sides(ctx, triangles)?)
            })
        }),
];

fn static_squares(shape: &StaticShape) -> Result<(StaticShape, Dim)> {
    let (batch, [rows, columns]) = static_matrices(shape)?;
    let size = StaticShape::merge_dims(rows, columns);
    Ok((batch, size.map_err(|_| error!("the matrices of shape {shape} must be square"))?))
}

fn square_shape(op: &mut Inference<'_>) -> Result<()> {
    let (batch, size) = static_squares(op.input(0))?;
    op.output(batch.concat(&[size, size].into()))
}

fn batch_shape(op: &mut Inference<'_>) -> Result<()> {
    let (batch, _) = static_squares(op.input(0))?;
    (0..op.output_count()).try_for_each(|_| op.output(&batch))
}

fn solution_shape(
    op: &mut Inference<'_>,
    combine: fn(&StaticShape, &StaticShape) -> Result<StaticShape>,
) -> Result<()> {
    let (batch, size) = static_squares(op.input(0))?;
    let (sides, [rows, columns]) = static_matrices(op.input(1))?;
    let rows = StaticShape::merge_dims(size, rows)?;
    op.output(combine(&batch, &sides)?.concat(&[rows, columns].into()))
}

/// The batch dimensions, and the size of each matrix.
fn squares(tensor: &Tensor) -> Result<(&[usize], usize)> {
    let (batch, [rows, columns]) = matrices(tensor)?;
    ensure!(rows == columns, "the matrices of {tensor} must be square");
    Ok((batch, rows))
}

/// A kernel whose output is `run` of the first input's square matrices, or of their adjoints.
fn build(
    node: &Node,
    run: impl Fn(&Ctx<'_>, &Tensor) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Box<dyn Kernel>> {
    let is_adjoint: bool = node.attr("adjoint")?;
    kernel(move |ctx| {
        squares(ctx.input(0))?;
        let input = widened(ctx.input(0).clone(), ctx.purse())?;
        let out = run(ctx, &if is_adjoint { adjoint(ctx, &input)? } else { input })?;
        ctx.output(narrowed(out, ctx.input(0).dtype(), ctx.purse())?)
    })
}

/// All of a batch of matrices, with its dimensions merged into one.
fn stacked(batch: &[usize], [rows, columns]: [usize; 2]) -> View {
    View::whole(&[batch.iter().product(), rows, columns])
}

fn adjoint(ctx: &Ctx<'_>, input: &Tensor) -> Result<Tensor> {
    let (batch, sizes) = matrices(input)?;
    let view = stacked(batch, sizes).permuted(&[0, 2, 1]);
    let mut out = read(ctx, input, &view, input.shape().clone())?;
    if out.dtype().is_complex() {
        out = out.into_unique(ctx.purse())?;
        by_type!(out.dtype(), [complex], T => {
            out.values_mut::<T>()?.iter_mut().for_each(|z| *z = z.conjugate());
            Ok(())
        })?;
    }
    Ok(out)
}

fn cholesky(ctx: &mut Ctx<'_>) -> Result<()> {
    let ((_, size), dtype) = (squares(ctx.input(0))?, ctx.input(0).dtype());
    let mut out = widened(ctx.take_input(0), ctx.purse())?.into_unique(ctx.purse())?;
    if !out.is_empty() {
        by_type!(out.dtype(), [f32, f64, complex], T => {
            factor::cholesky::<T>(ctx.threads(), out.values_mut()?, size);
            Ok(())
        })?;
    }
    ctx.output(narrowed(out, dtype, ctx.purse())?)
}

/// Brings matrices to upper triangular form, and gives their diagonals.
fn eliminate(ctx: &Ctx<'_>, work: &mut Tensor) -> Result<Tensor> {
    let (_, sizes) = matrices(work)?;
    if !work.is_empty() {
        by_type!(work.dtype(), [f32, f64, complex], T => {
            factor::eliminate::<T>(ctx.threads(), work.values_mut()?, sizes);
            Ok(())
        })?;
    }
    let diagonals = stacked(matrices(work)?.0, sizes).diagonal(1, 2);
    read(ctx, work, &diagonals, diagonals.dims())
}

/// Gives one output for each formula, which takes a determinant's sign and its logarithm.
fn determinants(ctx: &mut Ctx<'_>, formulas: &[fn(C128, f64) -> C128]) -> Result<()> {
    let (batch, size) = squares(ctx.input(0))?;
    let (batch, dtype) = (Shape::from(batch), ctx.input(0).dtype());
    let mut work = widened(ctx.take_input(0), ctx.purse())?.into_unique(ctx.purse())?;
    let pivots = eliminate(ctx, &mut work)?;
    for formula in formulas {
        let mut out = ctx.unfilled(pivots.dtype(), &batch)?;
        by_type!(out.dtype(), [f32, f64, complex], T => {
            let pivots = pivots.values::<T>()?;
            for (at, out) in out.values_mut::<T>()?.iter_mut().enumerate() {
                let (sign, log) = factor::log_product(&pivots[at * size..][..size]);
                *out = T::from_complex(formula(sign, log));
            }
            Ok(())
        })?;
        ctx.output(narrowed(out, dtype, ctx.purse())?)?;
    }
    Ok(())
}

fn invert(ctx: &Ctx<'_>, systems: &Tensor) -> Result<Tensor> {
    if systems.is_empty() {
        return Ok(systems.clone());
    }
    let (batch, size) = squares(systems)?;
    let mut work = augmented(ctx, systems, size)?;
    let one = by_type!(work.dtype(), [f32, f64, complex], T => Ok(Tensor::scalar(T::ONE)))?;
    let diagonal = stacked(batch, [size, 2 * size]).narrowed(2, size, size).diagonal(1, 2);
    write(ctx, &one, &diagonal.of_first_element(), &mut work, &diagonal)?;
    solved(ctx, work)
}

fn right_sides(ctx: &Ctx<'_>, systems: &Tensor) -> Result<Tensor> {
    let (sides, (_, size)) = (ctx.input(1), squares(systems)?);
    ensure!(matrices(sides)?.1[0] == size, "rhs must have {size} rows, but is {sides}");
    widened(sides.clone(), ctx.purse())
}

fn solve(ctx: &Ctx<'_>, systems: &Tensor) -> Result<Tensor> {
    let sides = right_sides(ctx, systems)?;
    let (batch, [size, columns]) = matrices(&sides)?;
    ensure!(
        batch == squares(systems)?.0,
        "{} and {} must have the same batch dimensions",
        ctx.input(0),
        ctx.input(1)
    );
    if sides.is_empty() {
        return Ok(sides);
    }
    let mut work = augmented(ctx, systems, columns)?;
    let right = stacked(batch, [size, size + columns]).narrowed(2, size, columns);
    write(ctx, &sides, &stacked(batch, [size, columns]), &mut work, &right)?;
    solved(ctx, work)
}

/// Square matrices, with columns of zeros added on the right.
fn augmented(ctx: &Ctx<'_>, systems: &Tensor, columns: usize) -> Result<Tensor> {
    let (batch, size) = squares(systems)?;
    let mut work = ctx.zeros(systems.dtype(), joined(batch, &[size, size + columns]))?;
    let left = stacked(batch, [size, size + columns]).narrowed(2, 0, size);
    write(ctx, systems, &stacked(batch, [size, size]), &mut work, &left)?;
    Ok(work)
}

/// The solutions of systems whose right-hand sides follow their matrices' columns.
fn solved(ctx: &Ctx<'_>, mut work: Tensor) -> Result<Tensor> {
    let pivots = eliminate(ctx, &mut work)?;
    let (batch, [size, width]) = matrices(&work)?;
    let singular = by_type!(pivots.dtype(), [f32, f64, complex], T => {
        // TensorFlow notices NaN only in the first pivot.
        let is_singular = |pivots: &[T]| pivots.contains(&T::ZERO) || pivots[0].magnitude().is_nan();
        Ok(pivots.values::<T>()?.chunks_exact(size).position(is_singular))
    })?;
    if let Some(index) = singular {
        bail!("matrix {index} of {} is not invertible", ctx.input(0));
    }
    let columns = |first, len| {
        let view = stacked(batch, [size, width]).narrowed(2, first, len);
        read(ctx, &work, &view, joined(batch, &[size, len]))
    };
    let (triangles, sides) = (columns(0, size)?, columns(size, width - size)?);
    drop(work);
    substituted(ctx, &triangles, false, sides)
}

fn substituted(ctx: &Ctx<'_>, triangles: &Tensor, is_lower: bool, sides: Tensor) -> Result<Tensor> {
    let (own, size) = squares(triangles)?;
    let (batch, sizes) = matrices(&sides)?;
    let batch = broadcast_shapes(own, batch)?;
    let out = broadcast(ctx, &sides, joined(&batch, &sizes))?;
    drop(sides);
    if out.is_empty() {
        return Ok(out);
    }
    let mut out = out.into_unique(ctx.purse())?;
    let start = |mut index: usize| {
        let (mut start, mut stride) = (0, size * size);
        for (&own, &all) in own.iter().rev().zip(batch.iter().rev()) {
            start += index % all % own * stride;
            (index, stride) = (index / all, stride * own);
        }
        start
    };
    by_type!(out.dtype(), [f32, f64, complex], T => {
        let values = triangles.values::<T>()?;
        let triangle = |index| &values[start(index)..];
        factor::substitute(ctx.threads(), &triangle, is_lower, out.values_mut()?, sizes);
        Ok(())
    })?;
    Ok(out)
}
