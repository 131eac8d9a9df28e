//! What recurrent cells share: gates that are a product of the input and the state, side by side.

use cpu::{Activation, Epilogue, Matrix};
use tare_ops_kit::*;

use crate::weights;

/// The sizes of one step.
#[derive(Clone, Copy)]
pub struct Cell {
    pub batch: usize,
    pub inputs: usize,
    pub units: usize,
}

/// An input that must have this shape, as `f32`.
pub fn operand(ctx: &Ctx<'_>, input: usize, name: &str, shape: &[usize]) -> Result<Tensor> {
    let tensor = ctx.input(input);
    ensure!(
        **tensor.shape() == *shape,
        "{name} must have shape {}, but is {tensor}",
        Shape::from(shape)
    );
    widened(tensor.clone(), ctx.purse())
}

/// The shape function of one step, whose first inputs are `x` and a state.
pub fn step_shape(op: &mut Inference<'_>) -> Result<()> {
    let ([batch, _], [_, units]) = (op.input(0).with_rank()?, op.input(1).with_rank()?);
    (0..op.output_count()).try_for_each(|_| op.output([batch, units]))
}

impl Cell {
    /// From the shapes of one step's input and of a state.
    pub fn new(x: &[usize], state: &Shape) -> Result<Self> {
        let (&[batch, inputs], &[_, units]) = (x, &**state) else {
            bail!(
                "a step's input and state must be matrices, but have shapes {} and {state}",
                Shape::from(x)
            );
        };
        Ok(Self { batch, inputs, units })
    }

    pub fn state(self, ctx: &Ctx<'_>, input: usize, name: &str) -> Result<Tensor> {
        operand(ctx, input, name, &[self.batch, self.units])
    }

    /// The weights and the bias of `count` gates, each given by its input and its name.
    pub fn gates(self, ctx: &Ctx<'_>, count: usize, [w, b]: [(usize, &str); 2]) -> Result<Gates> {
        let width = self.units.saturating_mul(count);
        let weights = operand(ctx, w.0, w.1, &[self.inputs + self.units, width])?;
        Ok(Gates { cell: self, weights, bias: operand(ctx, b.0, b.1, &[width])? })
    }

    /// Room for the input and the state, side by side.
    pub fn joined(self, ctx: &Ctx<'_>) -> Result<Buffer<f32>> {
        ctx.scratch(self.batch.saturating_mul(self.inputs + self.units))
    }
}

pub struct Gates {
    cell: Cell,
    /// May be packed.
    weights: Tensor,
    bias: Tensor,
}

impl Gates {
    /// `out = activation([x, h] weights + bias)`, for a cell whose state is not empty.
    pub fn apply(
        &self,
        ctx: &Ctx<'_>,
        [x, h]: [&[f32]; 2],
        joined: &mut [f32],
        activation: Activation,
        out: &mut [f32],
    ) -> Result<()> {
        let Cell { batch, inputs, units } = self.cell;
        Matrix::new(x, batch, inputs).copy_to(joined, inputs + units);
        Matrix::new(h, batch, units).copy_to(&mut joined[inputs..], inputs + units);
        let epilogue =
            Epilogue { bias: Some(self.bias.values()?), activation, ..Epilogue::default() };
        let joined = Matrix::new(joined, batch, inputs + units);
        cpu::gemm(ctx.threads(), joined, weights::right(&self.weights, false)?, epilogue, out);
        Ok(())
    }
}
