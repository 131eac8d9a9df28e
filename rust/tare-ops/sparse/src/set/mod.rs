//! Differences, intersections and unions of sets.

use tare_ops_array::movement::concat;
use tare_ops_kit::*;

use crate::declare::*;
use crate::keys::{Classes, keys};

const MEMBERS: Types = SIGNED.with(DType::U8).with(DType::U16).with(DType::String);

pub const OPS: &[OpDef] = &[
    OpDef::new("ListDiff(x: T, y: T) -> (out: T, idx: out_idx)")
        .attrs(&[T, index_type("out_idx")])
        .java("core.SetDiff1d")
        .doc("Gives the elements of `x` that aren't in `y`, in order, with their positions.")
        .shape(|op| {
            (0..2).try_for_each(|input| op.input(input).with_rank::<1>().and(op.output([None])))
        })
        .kernel(|node| {
            let index_type = node.attr("out_idx")?;
            kernel(move |ctx| list_diff(ctx, index_type))
        }),
    OpDef::new(
        "DenseToDenseSetOperation(set1: T, set2: T) \
         -> (result_indices: int64, result_values: T, result_shape: int64)",
    )
    .attrs(&[
        Attr::string("set_operation"),
        Attr::bool("validate_indices").or_bool(true),
        Attr::dtype("T", MEMBERS),
    ])
    .java("sparse.DenseToDenseSetOperation")
    .doc("Combines the sets along the last axis of two tensors into sorted, sparse rows.")
    .shape(combined_shape)
    .kernel(|node| {
        let name: &str = node.attr("set_operation")?;
        let keeps: Keeps = match name.to_ascii_lowercase().as_str() {
            "a-b" => |_, in_b| !in_b,
            "b-a" => |in_a, _| !in_a,
            "intersection" => |in_a, in_b| in_a && in_b,
            "union" => |_, _| true,
            _ => bail!("set_operation must be a-b, b-a, intersection or union, not {name:?}"),
        };
        kernel(move |ctx| combine(ctx, keeps))
    }),
];

/// Whether a member stays, from whether each of the two sets has it.
type Keeps = fn(bool, bool) -> bool;

fn list_diff(ctx: &mut Ctx<'_>, index_type: DType) -> Result<()> {
    let (x, y) = (ctx.input(0), ctx.input(1));
    let ([_], [excluded]) = (dims(x, "x")?, dims(y, "y")?);
    let both = concat(ctx, &[y, x], 0)?;
    let classes = Classes::of_rows(ctx, &both, both.len())?;
    let mut kept = ChargedVec::new(ctx.purse(), "positions");
    for (&class, at) in classes.of[excluded..].iter().zip(0..) {
        if classes.firsts[class as usize] as usize >= excluded {
            kept.push(at)?;
        }
    }
    ctx.output(picked(ctx, x, &kept)?)?;
    ctx.output(vector_of(ctx, index_type, &kept)?)
}

fn combine(ctx: &mut Ctx<'_>, keeps: Keeps) -> Result<()> {
    let (a, b) = (ctx.input(0), ctx.input(1));
    ensure!(a.rank() >= 2, "the sets must have rank 2 or more, but set1 is {a}");
    let both = concat(ctx, &[a, b], -1)?;
    let (rank, keys) = (both.rank(), keys(ctx, &both)?);
    let (a_len, len) = (a.shape()[rank - 1], both.shape()[rank - 1]);
    let mut order = positions(ctx, both.len())?;
    let mut kept = ChargedVec::new(ctx.purse(), "members");
    for row in order.chunks_mut(len.max(1)) {
        row.sort_unstable_by_key(|&at| keys[at as usize]);
        for equal in row.chunk_by(|&x, &y| keys[x as usize] == keys[y as usize]) {
            let is_in_a = |&at: &i64| (at as usize % len) < a_len;
            if keeps(equal.iter().any(is_in_a), !equal.iter().all(is_in_a)) {
                kept.push(equal[0])?;
            }
        }
    }

    let mut shape: Ints = both.shape().iter().map(|&dim| dim as i64).collect();
    let mut indices = ctx.unfilled(DType::I64, [kept.len(), rank])?;
    let (mut slots, mut longest) = (indices.values_mut::<i64>()?.chunks_mut(rank), 0);
    for members in kept.chunk_by(|&x, &y| x as usize / len == y as usize / len) {
        for ((&at, column), index) in members.iter().zip(0..).zip(&mut slots) {
            crate::sparse::unravel(at, &shape, index);
            index[rank - 1] = column;
        }
        longest = longest.max(members.len() as i64);
    }
    shape[rank - 1] = longest;
    ctx.output(indices)?;
    ctx.output(picked(ctx, &both.reshaped([keys.len()])?, &kept)?)?;
    ctx.output(vector_of(ctx, DType::I64, &shape)?)
}

fn combined_shape(op: &mut Inference<'_>) -> Result<()> {
    let mut groups = StaticShape::UNKNOWN;
    for input in 0..2 {
        if let Some([outer @ .., _]) = op.input(input).with_rank_at_least(2)? {
            groups = groups.merge(&outer.to_vec().into())?;
        }
    }
    let rank = groups.rank().map(|rank| rank + 1);
    op.output([None, rank])?;
    op.output([None])?;
    op.output([rank])
}
