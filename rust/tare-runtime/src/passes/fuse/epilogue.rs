//! Gives a product or a convolution what follows it, to do while the result is still in registers:
//! biases and batch norm, then a residual, then an activation. A `Reshape` may come between.

use std::sync::Arc;

use tare_core::{Buffer, DType, Kind, Result, Tensor};
use tare_cpu::{Activation, Epilogue, Unary};
use tare_graph::Ctx;

use super::Group;
use super::activation::FUNCTIONS;
use super::fused::{Part, Shortcut};
use crate::draft::{Action, Value};
use crate::passes::flow::Flow;

/// The steps after the product, as far as they have been followed.
#[derive(Default)]
struct Chain {
    /// `x * scale + bias` for each column. Empty until a step says how many columns there are.
    affine: Vec<(f64, f64)>,
    finish: Finish,
    operands: Vec<Value>,
}

#[derive(Default)]
struct Finish {
    scale: Option<Buffer<f32>>,
    bias: Option<Buffer<f32>>,
    /// The least rank for which the constants leave the shape alone.
    least_rank: usize,
    /// The position of a `Reshape` among the parts, and of its shape among the operands.
    reshape: Option<(usize, usize)>,
    residual: Option<usize>,
    activation: Activation,
}

pub fn find(flow: &Flow<'_>, product: usize) -> Option<Group> {
    let Action::Kernel(kernel, _) = &flow.draft.instructions[product].action else { return None };
    kernel.as_product().filter(|_| !flow.op(product).is_empty())?;
    let mut chain = Chain { operands: flow.inputs(product).into(), ..Chain::default() };
    let mut members = vec![product];
    while chain.finish.activation == Activation::Identity {
        let x = flow.output(members[members.len() - 1]);
        let next = flow.follower(members[members.len() - 1]);
        let Some(next) = next.filter(|&next| chain.follow(flow, next, x, members.len()).is_some())
        else {
            break;
        };
        members.push(next);
    }
    let Chain { affine, mut finish, operands } = chain;
    let purse = flow.draft.account().purse(Kind::DerivedWeights);
    for (vector, identity, pick) in [(&mut finish.scale, 1.0, 0), (&mut finish.bias, 0.0, 1)] {
        let values = affine.iter().map(|&(scale, bias)| [scale, bias][pick] as f32);
        // A bias is kept even if it is zero, since its length is checked against the product's.
        if values.clone().any(|value| value != identity) || pick == 1 && !affine.is_empty() {
            let mut buffer = Buffer::unfilled(affine.len(), &purse, &"a fused bias").ok()?;
            buffer.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
            *vector = Some(buffer);
        }
    }
    let does_work = members.len() > 1 + usize::from(finish.reshape.is_some());
    does_work.then(|| Group { name: "Epilogue", members, operands, shortcut: Box::new(finish) })
}

impl Chain {
    /// Adds the instruction that reads `x`, or changes nothing if it can't be added.
    fn follow(&mut self, flow: &Flow<'_>, at: usize, x: Value, part: usize) -> Option<()> {
        let (op, inputs) = (flow.op(at), flow.inputs(at));
        let other = inputs.iter().copied().find(|&input| input != x);
        let is_first = inputs[0] == x;
        let is_nhwc =
            || flow.node(at).attr::<&str>("data_format").is_ok_and(|format| format == "NHWC");
        match op {
            _ if activation(op).is_some() => self.finish.activation = activation(op)?,
            _ if self.finish.residual.is_some() => return None,
            "Reshape" if self.finish.reshape.is_none() => {
                self.finish.reshape = Some((part, self.operand(other?)))
            }
            "Add" | "AddV2" if flow.draft[other?].constant.is_none() => {
                self.finish.residual = Some(self.operand(other?))
            }
            "BiasAdd" if is_first && is_nhwc() => {
                let bias = flow.row(other?).filter(|bias| bias.rank() == 1 && bias.len() > 1)?;
                self.apply(&[&bias], 2, |row| (1.0, row[0]))?;
            }
            "Add" | "AddV2" => self.apply(&[&flow.row(other?)?], 1, |row| (1.0, row[0]))?,
            "Sub" if is_first => self.apply(&[&flow.row(other?)?], 1, |row| (1.0, -row[0]))?,
            "Mul" => self.apply(&[&flow.row(other?)?], 1, |row| (row[0], 0.0))?,
            "FusedBatchNorm" | "FusedBatchNormV2" | "FusedBatchNormV3" if is_first && is_nhwc() => {
                let (node, is_vector) =
                    (flow.node(at), |row: &Tensor| row.rank() == 1 && row.len() > 1);
                let rows: Vec<_> = inputs[1..]
                    .iter()
                    .map(|&input| flow.row(input).filter(is_vector))
                    .collect::<Option<_>>()?;
                let epsilon = f64::from(node.attr::<f32>("epsilon").ok()?);
                node.attr::<bool>("is_training").ok().filter(|is_training| !is_training)?;
                self.apply(&rows.iter().collect::<Vec<_>>(), 4, |row| {
                    let (gamma, beta, mean, variance) = (row[0], row[1], row[2], row[3]);
                    let scale = gamma / (variance + epsilon).sqrt();
                    (scale, beta - mean * scale)
                })?;
            }
            _ => return None,
        }
        Some(())
    }

    fn operand(&mut self, value: Value) -> usize {
        self.operands.push(value);
        self.operands.len() - 1
    }

    /// Follows the affine steps so far with another. `step` makes its scale and bias from one
    /// column of `rows`.
    fn apply(
        &mut self,
        rows: &[&Tensor],
        least_rank: usize,
        step: impl Fn(&[f64]) -> (f64, f64),
    ) -> Option<()> {
        let columns = if self.affine.is_empty() { rows[0].len() } else { self.affine.len() };
        let values: Vec<&[f32]> =
            rows.iter().map(|row| row.values().ok()).collect::<Option<_>>()?;
        if columns == 1 || values.iter().any(|row| row.len() != columns && row.len() != 1) {
            return None;
        }
        let column = |index: usize| {
            let inputs: smallvec::SmallVec<[_; 4]> =
                values.iter().map(|row| f64::from(row[index % row.len()])).collect();
            let ((scale, bias), (old_scale, old_bias)) =
                (step(&inputs), self.affine.get(index).copied().unwrap_or((1.0, 0.0)));
            // Infinities don't survive being multiplied out.
            Some((old_scale * scale, old_bias * scale + bias))
                .filter(|&(a, b)| (a as f32).is_finite() && (b as f32).is_finite())
        };
        self.affine = (0..columns).map(column).collect::<Option<_>>()?;
        let ranks = rows.iter().map(|row| row.rank()).chain([least_rank]);
        self.finish.least_rank = ranks.fold(self.finish.least_rank, usize::max);
        Some(())
    }
}

fn activation(op: &str) -> Option<Activation> {
    Some(match op {
        "Relu" => Activation::RELU,
        "Relu6" => Activation::RELU6,
        "Tanh" => Activation::Function(Unary::Tanh),
        "Sigmoid" => Activation::Function(Unary::Sigmoid),
        _ => Activation::Function(FUNCTIONS.iter().find(|(name, _)| *name == op)?.1),
    })
}

impl Shortcut for Finish {
    fn run(&self, ctx: &mut Ctx<'_>, parts: &[Part]) -> Result<Option<Tensor>> {
        let (a, b) = (ctx.input(0), ctx.input(1));
        let Some(product) = parts[0].kernel.as_product() else { return Ok(None) };
        let Some(own) = product.output_shape(a, b) else { return Ok(None) };
        let shape = match self.reshape {
            None => own.clone(),
            Some((part, dims)) => {
                let stand_in = Tensor::opaque(DType::F32, own.clone(), Arc::new(()))?;
                let Ok(reshaped) = parts[part].evaluate(&[stand_in, ctx.input(dims).clone()], ctx)
                else {
                    return Ok(None);
                };
                reshaped.shape().clone()
            }
        };
        let residual = self.residual.map(|operand| ctx.input(operand));
        let has_columns = |bias: &Buffer<f32>| {
            [&own, &shape].iter().all(|shape| shape.last() == Some(&bias.len()))
        };
        let fits = own.rank().min(shape.rank()) >= self.least_rank
            && self.bias.as_ref().is_none_or(has_columns)
            && residual.is_none_or(|residual| *residual.shape() == shape);
        if !fits {
            return Ok(None);
        }
        let (scale, bias, activation) =
            (self.scale.as_deref(), self.bias.as_deref(), self.activation);
        let epilogue = Epilogue {
            scale,
            bias,
            residual: residual.map(Tensor::values).transpose()?,
            activation,
        };
        product.compute(ctx, a, b, epilogue)?.reshaped(shape).map(Some)
    }
}
