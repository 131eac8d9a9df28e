//! Sums, products, extremes, means and norms over a list of axes.

use tare_ops_kit::*;

use super::{AXIS_TYPE, Reducer, reduce};
use crate::declare::ON_FLOATS;
use crate::elementwise::{computed_in, for_types, mapped, unary_body};
use crate::{Number, converted};

const KEEP_DIMS: Attr = Attr::bool("keep_dims").or_bool(false);
const OF_NUMBERS: &[Attr] = &[KEEP_DIMS, Attr::dtype("T", NUMBERS), AXIS_TYPE];
const OF_REALS: &[Attr] = &[KEEP_DIMS, Attr::dtype("T", REALS), AXIS_TYPE];
const OF_BOOLS: &[Attr] = &[KEEP_DIMS, AXIS_TYPE];

pub const OPS: &[OpDef] = &[
    reduction("Sum(input: T, reduction_indices: Tidx) -> (output: T)", OF_NUMBERS)
        .java("core.Sum core.ReduceSum")
        .doc("Adds the elements along some axes.")
        .kernel(|node| over_axes(node, |ctx, x, axes| reduce(ctx, x, axes, Reducer::Sum))),
    reduction("Prod(input: T, reduction_indices: Tidx) -> (output: T)", OF_NUMBERS)
        .java("core.Prod core.ReduceProd")
        .doc("Multiplies the elements along some axes.")
        .kernel(|node| over_axes(node, |ctx, x, axes| reduce(ctx, x, axes, Reducer::Prod))),
    reduction("Max(input: T, reduction_indices: Tidx) -> (output: T)", OF_REALS)
        .java("core.Max core.ReduceMax")
        .doc("Gives the greatest element along some axes, or NaN if there is one.")
        .kernel(greatest),
    reduction("Min(input: T, reduction_indices: Tidx) -> (output: T)", OF_REALS)
        .java("core.Min core.ReduceMin")
        .doc("Gives the least element along some axes, or NaN if there is one.")
        .kernel(least),
    reduction("Any(input: bool, reduction_indices: Tidx) -> (output: bool)", OF_BOOLS)
        .java("core.Any core.ReduceAny")
        .doc("Says whether any element along some axes is true.")
        .kernel(greatest),
    reduction("All(input: bool, reduction_indices: Tidx) -> (output: bool)", OF_BOOLS)
        .java("core.All core.ReduceAll")
        .doc("Says whether every element along some axes is true.")
        .kernel(least),
    reduction("Mean(input: T, reduction_indices: Tidx) -> (output: T)", OF_NUMBERS)
        .java("math.Mean")
        .doc("Averages the elements along some axes. Integers round towards zero.")
        .kernel(|node| over_axes(node, mean)),
    reduction("EuclideanNorm(input: T, reduction_indices: Tidx) -> (output: T)", OF_NUMBERS)
        .java("linalg.EuclideanNorm")
        .doc("Gives the root of the sum of the squared magnitudes along some axes.")
        .kernel(|node| over_axes(node, euclidean_norm)),
    OpDef::new("L2Loss(t: T) -> (output: T)")
        .attrs(ON_FLOATS)
        .java("nn.L2Loss")
        .doc("Gives half the sum of the squares of all elements.")
        .shape(scalar_outputs)
        .run(|ctx| ctx.output(l2_loss(ctx, ctx.input(0))?)),
];

/// Whether each axis is reduced.
type Axes = SmallVec<[bool; 16]>;

const fn reduction(signature: &'static str, attrs: &'static [Attr]) -> OpDef {
    let op = OpDef::new(signature).attrs(attrs).shape(reduced_shape);
    op.java_renames(&[("reduction_indices", "axis")])
}

fn greatest(node: &Node) -> Result<Box<dyn Kernel>> {
    over_axes(node, |ctx, x, axes| reduce(ctx, x, axes, Reducer::Max))
}

fn least(node: &Node) -> Result<Box<dyn Kernel>> {
    over_axes(node, |ctx, x, axes| reduce(ctx, x, axes, Reducer::Min))
}

fn over_axes(
    node: &Node,
    compute: fn(&Ctx<'_>, &Tensor, &[bool]) -> Result<Tensor>,
) -> Result<Box<dyn Kernel>> {
    let keeps_dims: bool = node.attr("keep_dims")?;
    kernel(move |ctx| {
        let (x, listed) = (ctx.input(0), ints(ctx.input(1))?);
        let mut axes = Axes::from_elem(false, x.rank());
        for &axis in &listed {
            let is_repeated = std::mem::replace(&mut axes[axis_index(axis, x.rank())?], true);
            ensure!(!is_repeated, "axis {axis} of {x} is listed twice in {listed:?}");
        }
        let mut out = compute(ctx, x, &axes)?;
        if keeps_dims {
            let dims = x.shape().iter().zip(axes).map(|(&dim, gone)| if gone { 1 } else { dim });
            out = out.reshaped(dims.collect::<Shape>())?;
        }
        ctx.output(out)
    })
}

fn mean(ctx: &Ctx<'_>, x: &Tensor, axes: &[bool]) -> Result<Tensor> {
    // A mean fits its type even where the sum doesn't.
    let sum_type = match x.dtype() {
        dtype if SIGNED.contains(dtype) => DType::I64,
        dtype if UNSIGNED.contains(dtype) => DType::U64,
        dtype => computed_in(dtype),
    };
    let mut sums = if sum_type == x.dtype() {
        reduce(ctx, x, axes, Reducer::Sum)?
    } else {
        reduce(ctx, &converted(ctx, x.clone(), sum_type)?, axes, Reducer::Sum)?
    };
    let count = x.len().checked_div(sums.len()).unwrap_or(0);
    if count != 1 {
        divide(&mut sums, count)?;
    }
    converted(ctx, sums, x.dtype())
}

fn divide(sums: &mut Tensor, count: usize) -> Result<()> {
    fn each<T: Element>(sums: &mut Tensor, mean: impl Fn(T) -> T) -> Result<()> {
        sums.values_mut()?.iter_mut().for_each(|sum| *sum = mean(*sum));
        Ok(())
    }
    for_types!(sums.dtype(),
        floats i64 u64 => each(sums, |sum: T| sum.over(count as T)),
        complex => each(sums, |sum: T| sum.unscale(count.max(1) as _)),
    )
}

fn sum_of_squares(ctx: &Ctx<'_>, x: &Tensor, axes: &[bool]) -> Result<Tensor> {
    fn squares(ctx: &Ctx<'_>, x: &Tensor) -> Result<Tensor> {
        for_types!(x.dtype(), floats integers complex => {
            mapped(ctx, x, T::DTYPE, &unary_body(|x: T| x.times(x.conjugate())))
        })
    }
    reduce(ctx, &squares(ctx, x)?, axes, Reducer::Sum)
}

fn euclidean_norm(ctx: &Ctx<'_>, x: &Tensor, axes: &[bool]) -> Result<Tensor> {
    let (sums, dtype) = (&sum_of_squares(ctx, x, axes)?, x.dtype());
    for_types!(dtype,
        floats => mapped(ctx, sums, dtype, &unary_body(T::sqrt)),
        integers => mapped(ctx, sums, dtype, &unary_body(|sum: T| (sum as f64).sqrt() as T)),
        complex => mapped(ctx, sums, dtype, &unary_body(|sum: T| T::from(sum.re.sqrt()))),
    )
}

fn l2_loss(ctx: &Ctx<'_>, x: &Tensor) -> Result<Tensor> {
    let sum = sum_of_squares(ctx, x, &Axes::from_elem(true, x.rank()))?;
    for_types!(x.dtype(), floats => mapped(ctx, &sum, x.dtype(), &unary_body(|sum: T| 0.5 * sum)))
}

fn reduced_shape(op: &mut Inference<'_>) -> Result<()> {
    let keeps_dims: bool = op.node.attr("keep_dims")?;
    let list = op.input(1);
    ensure!(list.rank().is_none_or(|rank| rank <= 1), "the axes must be a vector, but are {list}");
    let Some(dims) = op.input(0).dims() else { return op.output(StaticShape::UNKNOWN) };
    let Some(listed) = op.ints(1) else {
        let shape = keeps_dims.then(|| StaticShape::of_rank(dims.len()));
        return op.output(shape.unwrap_or_default());
    };
    let mut axes = Axes::from_elem(false, dims.len());
    for axis in listed {
        axes[axis_index(axis, dims.len())?] = true;
    }
    let left = |(&dim, gone)| if gone { keeps_dims.then_some(Some(1)) } else { Some(dim) };
    op.output(StaticShape::of(dims.iter().zip(axes).filter_map(left)))
}
