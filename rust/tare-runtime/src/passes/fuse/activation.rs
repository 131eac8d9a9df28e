//! GELU and swish, which TensorFlow writes as five to nine element-wise ops.

use tare_core::{DType, Result, Tensor};
use tare_cpu::Unary;
use tare_graph::Ctx;

use super::fused::{Part, Shortcut};
use super::{Group, TASK_VALUES, probe};
use crate::passes::flow::Flow;

const CURVES: &[&str] = &["Erf", "Erfc", "Tanh", "Sigmoid"];
pub const FUNCTIONS: [(&str, Unary); 3] =
    [("Gelu", Unary::Gelu), ("GeluTanh", Unary::GeluTanh), ("Swish", Unary::Swish)];

pub fn find(flow: &Flow<'_>, first: usize) -> Option<Group> {
    let (x, groups) = probe::groups(flow, first, &[probe::ARITHMETIC, CURVES, &["Pow"]])?;
    let has_one_curve = |members: &Vec<usize>| {
        members.iter().filter(|&&at| CURVES.contains(&flow.op(at))).count() == 1
    };
    let has_only_scalars = |members: &Vec<usize>| {
        let mut constants = members
            .iter()
            .flat_map(|&at| flow.inputs(at))
            .filter(|&&input| flow.is_small_constant(input));
        constants.all(|&constant| flow.scalar(constant).is_some())
    };
    groups.into_iter().filter(has_one_curve).filter(has_only_scalars).find_map(|members| {
        // Dense where the curves bend, and out to ±33.
        let points: Vec<_> = (-32..=32_i8)
            .map(|step| (f32::from(step) / 10.0).powi(3) + f32::from(step) / 64.0)
            .collect();
        let probe = Tensor::from_values([points.len()], &points, &flow.draft.purse()).ok()?;
        let (name, function) = FUNCTIONS.into_iter().find(|(_, function)| {
            let mut expected = points.clone();
            function.apply_in_place(&mut expected);
            probe::gives(flow, &members, (x, probe.clone()), &expected, |at| {
                1.5e-6 * points[at].abs()
            })
        })?;
        Some(Group { name, members, operands: vec![x], shortcut: Box::new(function) })
    })
}

impl Shortcut for Unary {
    fn run(&self, ctx: &mut Ctx<'_>, _: &[Part]) -> Result<Option<Tensor>> {
        let threads = ctx.threads();
        if ctx.can_reuse(0) {
            let mut x = ctx.take_input(0);
            threads.for_each_chunk(x.values_mut()?, TASK_VALUES, |_, x| self.apply_in_place(x));
            return Ok(Some(x));
        }
        let (x, mut out) =
            (ctx.input(0).values()?, ctx.unfilled(DType::F32, ctx.input(0).shape())?);
        threads.for_each_chunk(out.values_mut()?, TASK_VALUES, |at, out| {
            self.apply(&x[at..][..out.len()], out)
        });
        Ok(Some(out))
    }
}
