//! Moving blocks of space into the batch or the channels, and back.

use std::iter::once;

use tare_ops_kit::*;

use super::pad::{Margin, Margins, grown, margins, pad, pair_up, shrunk};
use crate::declare::*;
use crate::movement::{View, read};

const DEPTH_ATTRS: &[Attr] = &[
    T,
    Attr::int("block_size").min(2),
    Attr::string("data_format").one_of(&["NHWC", "NCHW", "NCHW_VECT_C"]).or_str("NHWC"),
];

pub const OPS: &[OpDef] = &[
    OpDef::new(
        "SpaceToBatchND(input: T, block_shape: Tblock_shape, paddings: Tpaddings) -> (output: T)",
    )
    .attrs(&[T, index_type("Tblock_shape"), index_type("Tpaddings")])
    .java("core.SpaceToBatchNd")
    .doc("Pads the spatial axes, and makes each place of a block its own batch entry.")
    .shape(|op| batch_shape(op, Direction::OutOfSpace))
    .run(space_to_batch),
    OpDef::new("BatchToSpaceND(input: T, block_shape: Tblock_shape, crops: Tcrops) -> (output: T)")
        .attrs(&[T, index_type("Tblock_shape"), index_type("Tcrops")])
        .java("core.BatchToSpaceNd")
        .doc("Interleaves batch entries into blocks of space, and crops the spatial axes.")
        .shape(|op| batch_shape(op, Direction::IntoSpace))
        .run(batch_to_space),
    OpDef::new("SpaceToDepth(input: T) -> (output: T)")
        .attrs(DEPTH_ATTRS)
        .java("nn.SpaceToDepth")
        .doc("Turns each square block of pixels into one pixel with more channels.")
        .shape(|op| Depth::of(op.node, Direction::OutOfSpace)?.infer(op))
        .kernel(|node| Ok(Box::new(Depth::of(node, Direction::OutOfSpace)?))),
    OpDef::new("DepthToSpace(input: T) -> (output: T)")
        .attrs(DEPTH_ATTRS)
        .java("nn.DepthToSpace")
        .doc("Spreads each pixel's channels over a square block of pixels.")
        .shape(|op| Depth::of(op.node, Direction::IntoSpace)?.infer(op))
        .kernel(|node| Ok(Box::new(Depth::of(node, Direction::IntoSpace)?))),
];

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    IntoSpace,
    OutOfSpace,
}

impl Direction {
    /// What becomes of a spatial dimension.
    fn space(self, dim: usize, block: usize, margin: Margin) -> Result<usize> {
        match self {
            Self::IntoSpace => shrunk(checked_dim(dim.checked_mul(block))?, margin),
            Self::OutOfSpace => divided(grown(dim, margin)?, block),
        }
    }

    /// What becomes of the batch or the channels, for blocks of `size` places.
    fn store(self, dim: usize, size: usize) -> Result<usize> {
        match self {
            Self::IntoSpace => divided(dim, size),
            Self::OutOfSpace => checked_dim(dim.checked_mul(size)),
        }
    }
}

fn divided(dim: usize, block: usize) -> Result<usize> {
    ensure!(
        dim.is_multiple_of(block),
        "a dimension of {dim} is not divisible into blocks of {block}"
    );
    Ok(dim / block)
}

/// A block's sides, for a tensor of that rank.
fn block_of(sides: &[i64], rank: usize) -> Result<Shape> {
    ensure!(sides.iter().all(|&side| side > 0), "block_shape {sides:?} must be positive");
    ensure!(
        sides.len() < rank,
        "block_shape {sides:?} needs an input of a higher rank than {rank}"
    );
    Shape::from_ints(sides)
}

/// The block, the margins of its axes, and the result's shape.
fn batch_geometry(ctx: &Ctx<'_>, direction: Direction) -> Result<(Shape, Margins, Shape)> {
    let mut shape = ctx.input(0).shape().clone();
    let block = block_of(&vector_ints(ctx.input(1), "block_shape")?, shape.rank())?;
    let margins = margins(ctx.input(2), block.rank())?;
    shape[0] = direction.store(shape[0], block.checked_size()?)?;
    for ((dim, &side), &margin) in shape[1..].iter_mut().zip(block.iter()).zip(&margins) {
        *dim = direction.space(*dim, side, margin)?;
    }
    shape.checked_size()?;
    Ok((block, margins, shape))
}

fn space_to_batch(ctx: &mut Ctx<'_>) -> Result<()> {
    let (input, (block, margins, shape)) =
        (ctx.input(0), batch_geometry(ctx, Direction::OutOfSpace)?);
    let margins = once([0, 0]).chain(margins).chain(std::iter::repeat([0, 0]));
    let padded = pad(ctx, input, &margins.take(input.rank()).collect::<Margins>(), None)?;
    let (axes, rest) = (block.rank(), shape[block.rank() + 1..].iter().product());
    // The axes are: the batch, then which block and where in it for each side, then the rest.
    let space = (0..axes).flat_map(|axis| [shape[axis + 1], block[axis]]);
    let dims: Shape = once(input.shape()[0]).chain(space).chain([rest]).collect();
    let (within, which) = ((1..=axes).map(|axis| 2 * axis), (0..=axes).map(|axis| 2 * axis + 1));
    let order: Shape = within.chain([0]).chain(which).collect();
    ctx.output(read(ctx, &padded, &View::whole(&dims).permuted(&order), shape)?)
}

fn batch_to_space(ctx: &mut Ctx<'_>) -> Result<()> {
    let (input, (block, crops, shape)) = (ctx.input(0), batch_geometry(ctx, Direction::IntoSpace)?);
    let (axes, rest) = (block.rank(), shape[block.rank() + 1..].iter().product());
    // The axes are: where in the block for each side, the batch, which block for each, the rest.
    let which = input.shape()[1..=axes].iter().copied();
    let dims: Shape = block.iter().copied().chain([shape[0]]).chain(which).chain([rest]).collect();
    let space = (0..axes).flat_map(|axis| [axes + 1 + axis, axis]);
    let order: Shape = once(axes).chain(space).chain([2 * axes + 1]).collect();
    let mut uncropped = shape.clone();
    (0..axes).for_each(|axis| uncropped[axis + 1] = input.shape()[axis + 1] * block[axis]);
    let whole = read(ctx, input, &View::whole(&dims).permuted(&order), uncropped)?;
    let crop = |view: View, axis: usize| view.narrowed(axis, crops[axis - 1][0], shape[axis]);
    let kept = (1..=axes).fold(View::whole(whole.shape()), crop);
    ctx.output(read(ctx, &whole, &kept, shape)?)
}

fn batch_shape(op: &mut Inference<'_>, direction: Direction) -> Result<()> {
    let ([Some(axes)], Some(dims)) = (op.input(1).with_rank()?, op.input(0).dims()) else {
        return Ok(());
    };
    op.input(0).with_rank_at_least(axes.saturating_add(1))?;
    op.input(2).merge(&[Some(axes), Some(2)].into())?;
    let mut shape = [&vec![None; axes + 1], &dims[axes + 1..]].concat();
    let Some(block) = op.ints(1) else { return op.output(shape) };
    let block = block_of(&block, dims.len())?;
    shape[0] = dims[0].map(|dim| direction.store(dim, block.checked_size()?)).transpose()?;
    for (axis, margin) in pair_up(&op.ints(2).unwrap_or_default())?.into_iter().enumerate() {
        shape[axis + 1] =
            dims[axis + 1].map(|dim| direction.space(dim, block[axis], margin)).transpose()?;
    }
    op.output(shape)
}

struct Depth {
    direction: Direction,
    block: usize,
    channel_axis: usize,
}

impl Depth {
    fn of(node: &Node, direction: Direction) -> Result<Self> {
        let channel_axis = match node.attr("data_format")? {
            "NHWC" => 3,
            "NCHW" => 1,
            other => bail!(Unimplemented, "data_format {other} is only for quantized types"),
        };
        Ok(Self { direction, block: node.attr("block_size")?, channel_axis })
    }

    fn dim(&self, axis: usize, dim: usize) -> Result<usize> {
        match axis {
            0 => Ok(dim),
            _ if axis != self.channel_axis => self.direction.space(dim, self.block, [0, 0]),
            _ => self.direction.store(dim, checked_dim(self.block.checked_pow(2))?),
        }
    }

    fn infer(&self, op: &mut Inference<'_>) -> Result<()> {
        let dims = op.input(0).with_rank::<4>()?.into_iter().enumerate();
        let dims = dims.map(|(axis, dim)| dim.map(|dim| self.dim(axis, dim)).transpose());
        op.output(dims.collect::<Result<Vec<_>>>()?)
    }
}

impl Kernel for Depth {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let (input, side) = (ctx.input(0), self.block);
        ensure!(input.rank() == 4, "input must have rank 4, but is {input}");
        let from = input.shape();
        let to = (0..4).map(|axis| self.dim(axis, from[axis])).collect::<Result<Shape>>()?;
        let (dims, order) = match (self.direction, self.channel_axis) {
            (Direction::IntoSpace, 3) => {
                ([to[0], from[1], from[2], side, side, to[3]], [0, 1, 3, 2, 4, 5])
            }
            (Direction::IntoSpace, _) => {
                ([to[0], side, side, to[1], from[2], from[3]], [0, 3, 4, 1, 5, 2])
            }
            (Direction::OutOfSpace, 3) => {
                ([to[0], to[1], side, to[2], side, from[3]], [0, 1, 3, 2, 4, 5])
            }
            (Direction::OutOfSpace, _) => {
                ([to[0], from[1], to[2], side, to[3], side], [0, 3, 5, 1, 2, 4])
            }
        };
        ctx.output(read(ctx, input, &View::whole(&dims).permuted(&order), to)?)
    }
}
