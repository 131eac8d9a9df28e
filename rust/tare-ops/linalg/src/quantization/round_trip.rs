//! Scaling to integers and back, with the one scale at which a range just fits.

use num_traits::{AsPrimitive, Float};
use tare_ops_kit::*;
use tare_ops_math::{Reducer, reduce};

use super::{NARROW_RANGE, NUM_BITS, clipped, snapped};

pub const OPS: &[OpDef] = &[
    round_trip("QuantizeAndDequantizeV2(input: T, input_min: T, input_max: T) -> (output: T)"),
    round_trip("QuantizeAndDequantizeV4(input: T, input_min: T, input_max: T) -> (output: T)")
        .java("quantization.QuantizeAndDequantizeV4"),
];

const fn round_trip(signature: &'static str) -> OpDef {
    const ATTRS: &[Attr] = &[
        Attr::bool("signed_input").or_bool(true),
        NUM_BITS,
        Attr::bool("range_given").or_bool(false),
        Attr::dtype("T", FLOATS),
        Attr::string("round_mode").one_of(&["HALF_TO_EVEN", "HALF_UP"]).or_str("HALF_TO_EVEN"),
        NARROW_RANGE,
        Attr::int("axis").or_int(-1),
    ];
    OpDef::new(signature)
        .attrs(ATTRS)
        .doc("Scales to integers of `num_bits` and back, as a whole or for each place on `axis`.")
        .shape(shape)
        .kernel(|node| Ok(Box::new(RoundTrip::of(node)?)))
}

/// The axis whose places each have a range, unless all elements share one.
fn channel_axis(node: &Node) -> Result<Option<usize>> {
    let axis: i64 = node.attr("axis")?;
    ensure!(axis >= -1, "axis is {axis}, but must be at least -1");
    Ok(usize::try_from(axis).ok())
}

fn shape(op: &mut Inference<'_>) -> Result<()> {
    let bounds = match channel_axis(op.node)? {
        None => StaticShape::scalar(),
        Some(axis) => {
            [op.input(0).with_rank_at_least(axis + 1)?.and_then(|dims| dims[axis])].into()
        }
    };
    // Bounds that go unread may be scalars even with an axis, as TensorFlow's kernel has them.
    if op.node.attr("range_given")? || op.input(1).merge(op.input(2))?.rank() != Some(0) {
        bounds.merge(op.input(1))?.merge(op.input(2))?;
    }
    same_as_input(op)
}

struct RoundTrip {
    /// The lowest and the highest integer.
    levels: [i64; 2],
    is_range_given: bool,
    rounds_up: bool,
    axis: Option<usize>,
}

#[derive(Clone, Copy)]
struct Grid<T> {
    low: T,
    high: T,
    step: T,
    per_step: T,
}

impl Kernel for RoundTrip {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let (given, dtype) = (ctx.input(0), ctx.input(0).dtype());
        self.axis.map(|axis| axis_index(axis as i64, given.rank())).transpose()?;
        let input = widened(given.clone(), ctx.purse())?;
        let bounds = if self.is_range_given {
            [self.given_bound(ctx, 1)?, self.given_bound(ctx, 2)?]
        } else if input.is_empty() {
            return ctx.output(given.clone());
        } else {
            let others: SmallVec<[_; 8]> =
                (0..input.rank()).map(|at| Some(at) != self.axis).collect();
            [
                reduce(ctx, &input, &others, Reducer::Min)?,
                reduce(ctx, &input, &others, Reducer::Max)?,
            ]
        };
        drop(ctx.take_input(0));
        let out = match input.dtype() {
            DType::F32 => self.apply(ctx, input, &bounds, f32::round_ties_even)?,
            _ => self.apply(ctx, input, &bounds, f64::round_ties_even)?,
        };
        ctx.output(narrowed(out, dtype, ctx.purse())?)
    }
}

impl RoundTrip {
    fn of(node: &Node) -> Result<Self> {
        let (is_signed, bits): (bool, i64) = (node.attr("signed_input")?, node.attr("num_bits")?);
        let most = 62 - i64::from(is_signed);
        ensure!((1..=most).contains(&bits), "num_bits is {bits}, but must be from 1 to {most}");
        let (half, is_narrow) = (1_i64 << (bits - 1), node.attr::<bool>("narrow_range")?);
        Ok(Self {
            levels: if is_signed {
                [i64::from(is_narrow) - half, half - 1]
            } else {
                [0, 2 * half - 1]
            },
            is_range_given: node.attr("range_given")?,
            rounds_up: node.attr::<&str>("round_mode")? == "HALF_UP",
            axis: channel_axis(node)?,
        })
    }

    fn given_bound(&self, ctx: &Ctx<'_>, index: usize) -> Result<Tensor> {
        let (input, bound) = (ctx.input(0), ctx.input(index));
        let wanted: Shape = self.axis.iter().map(|&axis| input.shape()[axis]).collect();
        ensure!(
            *bound.shape() == wanted,
            "for {input}, a bound must have shape {wanted}, not be {bound}"
        );
        widened(bound.clone(), ctx.purse())
    }

    fn grid<T: Float + 'static>(&self, min: T, max: T) -> Grid<T>
    where
        i64: AsPrimitive<T>,
    {
        let [lowest, highest]: [T; 2] = self.levels.map(AsPrimitive::as_);
        let scale = |level: T, bound| {
            if level * bound > T::zero() { level / bound } else { T::max_value() }
        };
        let (from_min, from_max) = (scale(lowest, min), scale(highest, max));
        let grid = if from_min < from_max {
            Grid {
                low: min,
                high: highest * (min / lowest),
                step: min / lowest,
                per_step: from_min,
            }
        } else {
            Grid {
                low: lowest * (max / highest),
                high: max,
                step: max / highest,
                per_step: from_max,
            }
        };
        if self.is_range_given {
            grid
        } else {
            Grid { low: T::neg_infinity(), high: T::infinity(), ..grid }
        }
    }

    fn apply<T: Element + Float>(
        &self,
        ctx: &Ctx<'_>,
        input: Tensor,
        [min, max]: &[Tensor; 2],
        round_to_even: impl Fn(T) -> T + Sync,
    ) -> Result<Tensor>
    where
        i64: AsPrimitive<T>,
    {
        let mut grids = ChargedVec::with_capacity(min.len(), ctx.purse(), "quantization grids")?;
        for (&min, &max) in min.values::<T>()?.iter().zip(max.values()?) {
            let is_checked = self.is_range_given && self.axis.is_none();
            ensure!(!is_checked || min <= max, "input_min is {min:?}, above input_max, {max:?}");
            grids.push(self.grid(min, max))?;
        }
        let run = input.shape()[self.axis.map_or(0, |axis| axis + 1)..].iter().product();
        let (rounds_up, half) = (self.rounds_up, (T::one() + T::one()).recip());
        snapped(ctx, input, &grids, run, move |grid: Grid<T>, x| {
            let steps = clipped(x, grid.low, grid.high) * grid.per_step;
            (if rounds_up { (steps + half).floor() } else { round_to_even(steps) }) * grid.step
        })
    }
}
