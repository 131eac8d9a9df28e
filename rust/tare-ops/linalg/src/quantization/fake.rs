//! Rounding to evenly spaced levels between two bounds, which are shifted so that zero is a level.

use tare_ops_kit::*;

use super::{NARROW_RANGE, NUM_BITS, clipped, snapped};

pub const OPS: &[OpDef] = &[
    OpDef::new("FakeQuantWithMinMaxArgs(inputs: float32) -> (outputs: float32)")
        .attrs(&[
            Attr::float("min").or_float(-6.0),
            Attr::float("max").or_float(6.0),
            NUM_BITS,
            NARROW_RANGE,
        ])
        .java("quantization.FakeQuantWithMinMaxArgs")
        .doc("Rounds to the levels that `num_bits` give between two fixed bounds.")
        .shape(same_as_input)
        .kernel(between_attributes),
    OpDef::new(
        "FakeQuantWithMinMaxVars(inputs: float32, min: float32, max: float32) -> (outputs: float32)",
    )
    .attrs(&[NUM_BITS, NARROW_RANGE])
    .java("quantization.FakeQuantWithMinMaxVars")
    .doc("Rounds to the levels that `num_bits` give between `min` and `max`.")
    .shape(|op| op.input(1).merge(op.input(2))?.with_rank::<0>().and_then(|_| same_as_input(op)))
    .kernel(|node| between_inputs(node, false)),
    OpDef::new(
        "FakeQuantWithMinMaxVarsPerChannel(inputs: float32, min: float32, max: float32) -> (outputs: float32)",
    )
    .attrs(&[NUM_BITS, NARROW_RANGE])
    .java("quantization.FakeQuantWithMinMaxVarsPerChannel")
    .doc("Rounds to the levels that `num_bits` give, with bounds for each place on the last axis.")
    .shape(per_channel_shape)
    .kernel(|node| between_inputs(node, true)),
];

/// The lowest and the highest quantized value.
fn levels(node: &Node) -> Result<[f32; 2]> {
    let bits: i64 = node.attr("num_bits")?;
    ensure!((2..=16).contains(&bits), "num_bits is {bits}, but must be from 2 to 16");
    Ok([f32::from(node.attr::<bool>("narrow_range")?), ((1 << bits) - 1) as f32])
}

#[derive(Clone, Copy, Default)]
struct Grid {
    low: f32,
    high: f32,
    step: f32,
    per_step: f32,
    /// The steps from `low` to zero.
    zero: f32,
}

impl Grid {
    fn new(min: f32, max: f32, [lowest, highest]: [f32; 2]) -> Self {
        // Bounds that training has not yet set make everything zero.
        if min == 0.0 && max == 0.0 {
            return Self::default();
        }
        let (step, per_step) = ((max - min) / (highest - lowest), (highest - lowest) / (max - min));
        let origin = clipped(lowest - min / step, lowest, highest).round();
        let (low, high) = ((lowest - origin) * step, (highest - origin) * step);
        Self { low, high, step, per_step, zero: (-low * per_step + 0.5).floor() }
    }

    #[inline(always)]
    fn snap(self, x: f32) -> f32 {
        let steps = (clipped(x, self.low, self.high) - self.low) * self.per_step;
        if self.step == 0.0 { 0.0 } else { (steps - self.zero + 0.5).floor() * self.step }
    }
}

fn give_snapped(ctx: &mut Ctx<'_>, grids: &[Grid]) -> Result<()> {
    let input = ctx.take_input(0);
    let run = if grids.len() == 1 { input.len() } else { 1 };
    ctx.output(snapped(ctx, input, grids, run, Grid::snap)?)
}

fn between_attributes(node: &Node) -> Result<Box<dyn Kernel>> {
    let (min, max): (f32, f32) = (node.attr("min")?, node.attr("max")?);
    ensure!(min < max, "min must be below max, but they are {min} and {max}");
    let grid = Grid::new(min, max, levels(node)?);
    kernel(move |ctx| give_snapped(ctx, &[grid]))
}

fn between_inputs(node: &Node, is_per_channel: bool) -> Result<Box<dyn Kernel>> {
    let levels = levels(node)?;
    kernel(move |ctx| {
        let (input, min, max) = (ctx.input(0), ctx.input(1), ctx.input(2));
        let axis = input.rank().checked_sub(is_per_channel.into());
        let axis =
            axis.ok_or_else(|| error!("the input needs an axis of channels, but is {input}"))?;
        let wanted = Shape::from(&input.shape()[axis..]);
        ensure!(
            *min.shape() == wanted && *max.shape() == wanted,
            "for {input}, min and max must have shape {wanted}, but are {min} and {max}"
        );
        let mut grids = ChargedVec::with_capacity(min.len(), ctx.purse(), "quantization grids")?;
        for (&min, &max) in min.values()?.iter().zip(max.values()?) {
            grids.push(Grid::new(min, max, levels))?;
        }
        give_snapped(ctx, &grids)
    })
}

fn per_channel_shape(op: &mut Inference<'_>) -> Result<()> {
    op.input(0).with_rank_at_least(1)?;
    op.input(1).merge(op.input(2))?.merge(&[op.input(0).dim(-1)].into())?;
    same_as_input(op)
}
