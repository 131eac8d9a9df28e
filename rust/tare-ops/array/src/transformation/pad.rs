//! Adding margins, of one value or of mirrored elements.

use tare_ops_kit::*;

use crate::declare::*;
use crate::movement::{self, Combine, Rows, View, copy_numbers, read, scatter_rows, write};

const PAD_ATTRS: &[Attr] = &[T, index_type("Tpaddings")];
const MIRROR_ATTRS: &[Attr] =
    &[T, index_type("Tpaddings"), Attr::string("mode").one_of(&["REFLECT", "SYMMETRIC"])];

pub const OPS: &[OpDef] = &[
    OpDef::new("Pad(input: T, paddings: Tpaddings) -> (output: T)")
        .attrs(PAD_ATTRS)
        .doc("Adds zeros before and after each axis.")
        .shape(|op| padded_shape(op, grown))
        .run(|ctx| ctx.output(pad(ctx, ctx.input(0), &input_margins(ctx)?, None)?)),
    OpDef::new("PadV2(input: T, paddings: Tpaddings, constant_values: T) -> (output: T)")
        .attrs(PAD_ATTRS)
        .java("core.Pad")
        .doc("Adds a value before and after each axis.")
        .shape(|op| padded_shape(op, grown))
        .run(|ctx| ctx.output(pad(ctx, ctx.input(0), &input_margins(ctx)?, Some(ctx.input(2)))?)),
    OpDef::new("MirrorPad(input: T, paddings: Tpaddings) -> (output: T)")
        .attrs(MIRROR_ATTRS)
        .java("core.MirrorPad")
        .doc("Mirrors each axis at its ends; `SYMMETRIC` repeats the edge and `REFLECT` doesn't.")
        .shape(|op| padded_shape(op, grown))
        .kernel(|node| mirror_kernel(node, mirror)),
    OpDef::new("MirrorPadGrad(input: T, paddings: Tpaddings) -> (output: T)")
        .attrs(MIRROR_ATTRS)
        .java("core.MirrorPadGrad")
        .doc("Removes mirrored margins, and adds each element to the one that it mirrors.")
        .shape(|op| padded_shape(op, shrunk))
        .kernel(|node| mirror_kernel(node, fold)),
];

/// How many places come before an axis, and how many after.
pub type Margin = [usize; 2];
pub type Margins = SmallVec<[Margin; 4]>;

/// Reads a matrix with a margin for each of that many axes.
pub fn margins(matrix: &Tensor, axes: usize) -> Result<Margins> {
    ensure!(
        **matrix.shape() == [axes, 2],
        "expected margins of shape [{axes},2], but got {matrix}"
    );
    pair_up(&ints(matrix)?)
}

pub fn pair_up(sizes: &[i64]) -> Result<Margins> {
    ensure!(sizes.iter().all(|&size| size >= 0), "margins must not be negative, but are {sizes:?}");
    Ok(sizes.as_chunks().0.iter().map(|pair| pair.map(|size| size as usize)).collect())
}

fn input_margins(ctx: &Ctx<'_>) -> Result<Margins> {
    margins(ctx.input(1), ctx.input(0).rank())
}

pub fn grown(dim: usize, [before, after]: Margin) -> Result<usize> {
    checked_dim(dim.checked_add(before).and_then(|dim| dim.checked_add(after)))
}

pub fn shrunk(dim: usize, [before, after]: Margin) -> Result<usize> {
    let rest = dim.checked_sub(before).and_then(|dim| dim.checked_sub(after));
    rest.ok_or_else(|| error!("margins of {before} and {after} exceed a dimension of {dim}"))
}

fn padded_shape(op: &mut Inference<'_>, resize: fn(usize, Margin) -> Result<usize>) -> Result<()> {
    let [rank, sides] = op.input(1).with_rank()?;
    StaticShape::merge_dims(sides, Some(2))?;
    let input = op.input(0).merge(&ranked(rank))?;
    let (Some(dims), Some(sizes)) = (input.dims(), op.ints(1)) else {
        return op.output(ranked(input.rank()));
    };
    let resized = |(dim, margin): (&Dim, Margin)| dim.map(|dim| resize(dim, margin)).transpose();
    op.output(dims.iter().zip(pair_up(&sizes)?).map(resized).collect::<Result<Vec<_>>>()?)
}

/// Surrounds `input` with `value`, or else with zeros. There is a margin for each axis.
pub fn pad(
    ctx: &Ctx<'_>,
    input: &Tensor,
    margins: &[Margin],
    value: Option<&Tensor>,
) -> Result<Tensor> {
    let value = value.cloned().map_or_else(|| ctx.zeros(input.dtype(), []), Ok)?;
    ensure!(value.rank() == 0, "constant_values must be a scalar, but is {value}");
    let dims = input.shape();
    let shape = dims.iter().zip(margins).map(|(&dim, &margin)| grown(dim, margin));
    let shape = shape.collect::<Result<Shape>>()?;
    if shape.checked_size()? == input.len() {
        return input.clone().reshaped(shape);
    }
    rearrange(&[input, &value], ctx.purse(), |sources| {
        let mut padded = ctx.unfilled(sources[0].dtype(), shape)?;
        // Each axis's margins are peeled off what the earlier axes left, so nothing is written twice.
        let mut inside = View::whole(padded.shape());
        for (axis, &[before, after]) in margins.iter().enumerate() {
            for (first, len) in [(0, before), (before + dims[axis], after)] {
                let margin = inside.clone().narrowed(axis, first, len);
                copy_numbers(ctx, sources[1], &margin.of_first_element(), &mut padded, &margin)?;
            }
            inside = inside.narrowed(axis, before, dims[axis]);
        }
        copy_numbers(ctx, sources[0], &View::whole(dims), &mut padded, &inside)?;
        Ok(padded)
    })
}

/// One axis of a mirror pad.
struct Mirror {
    axis: usize,
    margin: Margin,
    /// How many places at each edge aren't mirrored.
    skipped: usize,
}

impl Mirror {
    /// The first place and the length of what each margin mirrors, on an axis of `dim` places.
    fn originals(&self, dim: usize) -> Result<[(usize, usize); 2]> {
        let (Self { axis, skipped, .. }, [before, after]) = (self, self.margin);
        ensure!(
            before.max(after) + skipped <= dim,
            "margins of {before} and {after} are too wide to mirror the {dim} places of axis {axis}"
        );
        Ok([(*skipped, before), (dim - skipped - after, after)])
    }

    /// A stretch of the axis, from its last place to its first.
    fn backwards(
        &self,
        ctx: &Ctx<'_>,
        tensor: &Tensor,
        (first, len): (usize, usize),
    ) -> Result<Tensor> {
        let view = View::whole(tensor.shape()).narrowed(self.axis, first, len).reversed(self.axis);
        read(ctx, tensor, &view, view.dims())
    }
}

fn mirror_kernel(
    node: &Node,
    along: fn(&Ctx<'_>, &Tensor, &Mirror) -> Result<Tensor>,
) -> Result<Box<dyn Kernel>> {
    let skipped = usize::from(node.attr::<&str>("mode")? == "REFLECT");
    kernel(move |ctx| {
        let margins = input_margins(ctx)?;
        let mut tensor = ctx.take_input(0);
        // The last axis, whose runs are the shortest, goes first, while there are the fewest.
        for (axis, margin) in margins.into_iter().enumerate().rev() {
            tensor = along(ctx, &tensor, &Mirror { axis, margin, skipped })?;
        }
        ctx.output(tensor)
    })
}

fn mirror(ctx: &Ctx<'_>, tensor: &Tensor, mirror: &Mirror) -> Result<Tensor> {
    let originals = mirror.originals(tensor.shape()[mirror.axis])?;
    let [before, after] = originals.map(|stretch| mirror.backwards(ctx, tensor, stretch));
    movement::concat(ctx, &[&before?, tensor, &after?], mirror.axis as i64)
}

fn fold(ctx: &Ctx<'_>, tensor: &Tensor, mirror: &Mirror) -> Result<Tensor> {
    let (axis, [before, _]) = (mirror.axis, mirror.margin);
    let dim = shrunk(tensor.shape()[axis], mirror.margin)?;
    let mut folded = movement::split(ctx, tensor, axis, before, dim)?;
    let everything = Rows::from_fn(ctx, 1, 1, |_| Ok(Some(0)))?;
    for ((first, len), margin) in mirror.originals(dim)?.into_iter().zip([0, before + dim]) {
        let place = View::whole(folded.shape()).narrowed(axis, first, len);
        let mut sum = mirror.backwards(ctx, tensor, (margin, len))?;
        scatter_rows(
            ctx,
            &mut sum,
            &everything,
            &read(ctx, &folded, &place, place.dims())?,
            Combine::Add,
        )?;
        write(ctx, &sum, &View::whole(sum.shape()), &mut folded, &place)?;
    }
    Ok(folded)
}
