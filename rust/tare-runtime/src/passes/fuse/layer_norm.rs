//! Layer normalization over the last axis, which TensorFlow writes as about ten ops.

use tare_core::{DType, Result, Shape, Tensor};
use tare_cpu::Operand::{Column, Full, Output, Row};
use tare_cpu::{Binary, Reduce};
use tare_graph::Ctx;

use super::fused::{Part, Shortcut};
use super::{Group, TASK_VALUES, probe};
use crate::draft::Value;
use crate::passes::flow::Flow;

const OPS: &[&str] = &["Mean", "SquaredDifference", "Rsqrt", "Sqrt", "Reciprocal"];
/// Rows are taken this many values at a time, so that all their sweeps stay in the first cache.
const BLOCK_VALUES: usize = 2 << 10;
const MAX_BLOCK_ROWS: usize = 64;

#[derive(Default)]
struct LayerNorm {
    epsilon: f32,
    gamma: Option<Tensor>,
    beta: Option<Tensor>,
    /// The rank that makes the means' axis the last, unless that is -1.
    rank: Option<usize>,
}

pub fn find(flow: &Flow<'_>, first: usize) -> Option<Group> {
    let (x, groups) = probe::groups(flow, first, &[probe::ARITHMETIC, OPS])?;
    groups.into_iter().find_map(|members| {
        let norm =
            LayerNorm::guess(flow, &members).filter(|norm| norm.is_what(flow, &members, x))?;
        Some(Group { name: "LayerNorm", members, operands: vec![x], shortcut: Box::new(norm) })
    })
}

impl LayerNorm {
    /// Takes each constant for what the op that reads it suggests.
    fn guess(flow: &Flow<'_>, members: &[usize]) -> Option<Self> {
        let (mut norm, mut axes) = (Self::default(), Vec::new());
        for &at in members {
            let constant =
                flow.inputs(at).iter().copied().find(|&input| flow.is_small_constant(input));
            match (flow.op(at), constant) {
                ("Mean", axis) => axes.push(flow.ints(axis?)?),
                (_, None) => {}
                ("Add" | "AddV2", Some(constant)) if flow.scalar(constant).is_some() => {
                    norm.epsilon = flow.scalar(constant)?
                }
                ("Mul", Some(constant)) if norm.gamma.is_none() => {
                    norm.gamma = Some(flow.row(constant)?)
                }
                (_, Some(constant)) if norm.beta.is_none() => norm.beta = Some(flow.row(constant)?),
                _ => return None,
            }
        }
        axes.dedup();
        norm.rank = match axes.iter().map(Vec::as_slice).collect::<Vec<_>>()[..] {
            [&[-1]] => None,
            [&[axis @ 1..8]] => Some(axis as usize + 1),
            _ => return None,
        };
        (norm.epsilon > 0.0).then_some(norm)
    }

    /// Probes with a plain row, a wide one, and one so narrow that epsilon counts.
    fn is_what(&self, flow: &Flow<'_>, members: &[usize], x: Value) -> bool {
        let columns = self.rows().map(Tensor::len).max().unwrap_or(16);
        let rank = self.rank.unwrap_or(self.rows().map(Tensor::rank).max().unwrap_or(0).max(2));
        let shape: Shape = std::iter::repeat_n(1, rank - 2).chain([3, columns]).collect();
        let row =
            |spread: f32| (0..columns).map(move |at| spread * (0.3 + (1.7 * at as f32).sin()));
        let values: Vec<_> = [1.0, 50.0, self.epsilon.sqrt()].into_iter().flat_map(row).collect();
        let mut expected = values.clone();
        let largest = self
            .rows()
            .flat_map(|row| row.values::<f32>().unwrap_or_default())
            .fold(1.0, |a: f32, b| a.max(b.abs()));
        columns > 1 && self.fits(&shape) && {
            self.normalize(&values, &mut expected, columns);
            let probe = Tensor::from_values(shape, &values, &flow.draft.purse());
            probe.is_ok_and(|probe| {
                probe::gives(flow, members, (x, probe), &expected, |_| 2e-5 * largest)
            })
        }
    }

    fn rows(&self) -> impl Iterator<Item = &Tensor> {
        self.gamma.iter().chain(&self.beta)
    }

    fn fits(&self, shape: &Shape) -> bool {
        shape.rank() > 0
            && self.rank.is_none_or(|rank| rank == shape.rank())
            && self.rows().all(|row| row.rank() <= shape.rank() && shape.last() == Some(&row.len()))
    }

    fn normalize(&self, x: &[f32], out: &mut [f32], columns: usize) {
        let block = (BLOCK_VALUES / columns).clamp(1, MAX_BLOCK_ROWS) * columns;
        let (mut means, mut scales) = ([0.0; MAX_BLOCK_ROWS], [0.0; MAX_BLOCK_ROWS]);
        for (x, out) in x.chunks(block).zip(out.chunks_mut(block)) {
            let (means, scales) =
                (&mut means[..x.len() / columns], &mut scales[..x.len() / columns]);
            Reduce::Sum.each_row(x, means);
            means.iter_mut().for_each(|sum| *sum /= columns as f32);
            Binary::SquaredDifference.apply(Full(x), Column(means), out, columns);
            Reduce::Sum.each_row(out, scales);
            scales
                .iter_mut()
                .for_each(|sum| *sum = (*sum / columns as f32 + self.epsilon).sqrt().recip());
            Binary::Sub.apply(Full(x), Column(means), out, columns);
            Binary::Mul.apply(Output, Column(scales), out, columns);
            for (step, row) in [(Binary::Mul, &self.gamma), (Binary::Add, &self.beta)] {
                if let Some(Ok(row)) = row.as_ref().map(Tensor::values) {
                    step.apply(Output, Row(row), out, columns);
                }
            }
        }
    }
}

impl Shortcut for LayerNorm {
    fn run(&self, ctx: &mut Ctx<'_>, _: &[Part]) -> Result<Option<Tensor>> {
        let shape = ctx.input(0).shape();
        if ctx.input(0).is_empty() || !self.fits(shape) {
            return Ok(None);
        }
        let (x, columns) = (ctx.input(0).values()?, shape[shape.rank() - 1]);
        let mut out = ctx.unfilled(DType::F32, shape)?;
        ctx.threads().for_each_chunk(
            out.values_mut()?,
            TASK_VALUES.next_multiple_of(columns),
            |at, out| {
                self.normalize(&x[at..][..out.len()], out, columns);
            },
        );
        Ok(Some(out))
    }
}
