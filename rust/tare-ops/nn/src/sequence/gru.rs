//! One step of a gated recurrent unit.

use cpu::{Activation, Matrix, Unary};
use tare_ops_kit::*;

use super::cell::{Cell, step_shape};
use crate::weights;

pub const OPS: &[OpDef] = &[OpDef::new(
    "GRUBlockCell(x: T, h_prev: T, w_ru: T, w_c: T, b_ru: T, b_c: T) -> (r: T, u: T, c: T, h: T)",
)
.attrs(&[Attr::dtype("T", Types::of(&[DType::F32]))])
.java("nn.GRUBlockCell")
.doc("Runs one step of a GRU, and gives its reset and update gates, its candidate and its new state.")
.shape(step_shape)
.kernel(|_| Ok(Box::new(Gru)))];

struct Gru;

impl Kernel for Gru {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        step(ctx)?.into_iter().try_for_each(|out| ctx.output(out))
    }

    fn layout(&self, input: usize, dtype: DType, shape: &Shape) -> Option<&'static Layout> {
        weights::layout(dtype, shape, false).filter(|_| matches!(input, 2 | 3))
    }
}

fn step(ctx: &Ctx<'_>) -> Result<[Tensor; 4]> {
    let cell @ Cell { batch, units, .. } = Cell::new(ctx.input(0).shape(), ctx.input(1).shape())?;
    let state = cell.state(ctx, 1, "h_prev")?;
    let gates = cell.gates(ctx, 2, [(2, "w_ru"), (4, "b_ru")])?;
    let candidate = cell.gates(ctx, 1, [(3, "w_c"), (5, "b_c")])?;
    let output = || ctx.unfilled(DType::F32, state.shape());
    let mut outputs = [output()?, output()?, output()?, output()?];
    if state.is_empty() {
        return Ok(outputs);
    }
    let [r, u, c, h] = outputs.each_mut().map(Tensor::values_mut::<f32>);
    let (r, u, c, h) = (r?, u?, c?, h?);
    let (x, state) = (ctx.input(0).values()?, state.values::<f32>()?);
    let (mut joined, mut both) = (cell.joined(ctx)?, ctx.scratch(2 * state.len())?);
    gates.apply(ctx, [x, state], &mut joined, Activation::Function(Unary::Sigmoid), &mut both)?;
    Matrix::strided(&both, batch, units, 2 * units, 1).copy_to(r, units);
    Matrix::strided(&both[units..], batch, units, 2 * units, 1).copy_to(u, units);
    h.iter_mut().zip(state.iter().zip(&*r)).for_each(|(kept, (state, r))| *kept = state * r);
    candidate.apply(ctx, [x, h], &mut joined, Activation::Function(Unary::Tanh), c)?;
    for ((h, state), (u, c)) in h.iter_mut().zip(state).zip(u.iter().zip(&*c)) {
        *h = u * (state - c) + c;
    }
    Ok(outputs)
}
