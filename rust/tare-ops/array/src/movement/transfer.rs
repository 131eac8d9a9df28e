//! Reading and writing views of tensors.

use tare_ops_kit::*;

use super::View;
use super::copy::Transfer;

/// A part shares a block of at most this many times its size, or of at most [`SMALL_BLOCK`] bytes.
/// Out of a larger one it is copied, so that the block can be freed.
const MOST_WASTE: usize = 8;
const SMALL_BLOCK: usize = 16 << 10;

/// The elements that `view` shows, as a tensor of `shape`, which has as many.
pub fn read(ctx: &Ctx<'_>, source: &Tensor, view: &View, shape: Shape) -> Result<Tensor> {
    let len = shape.checked_size()?;
    if len == 0 {
        return ctx.zeros(source.dtype(), shape);
    }
    if view.is_contiguous() && is_worth_sharing(source, len) {
        return source.part(view.start as usize, shape, ctx.purse());
    }
    if source.dtype() == DType::String {
        return pick_strings(ctx, source, shape, &|index| Some(view.position(index)));
    }
    let mut result = ctx.unfilled(source.dtype(), shape)?;
    copy_numbers(ctx, source, view, &mut result, &View::whole(&view.dims()))?;
    Ok(result)
}

fn is_worth_sharing(source: &Tensor, len: usize) -> bool {
    let Some(width) = source.dtype().width() else { return true };
    let most = len.saturating_mul(width * MOST_WASTE).max(SMALL_BLOCK);
    len == source.len() || source.held_bytes() <= most
}

/// Copies what `from` shows of `source` to where `to` lies in `target`. The views have the same
/// dimensions. A target that is shared is replaced by a copy; after an error it is unchanged.
pub fn write(
    ctx: &Ctx<'_>,
    source: &Tensor,
    from: &View,
    target: &mut Tensor,
    to: &View,
) -> Result<()> {
    if to.is_empty() {
        return Ok(());
    }
    let transfer = |source: &Tensor, target: &mut Tensor| {
        // A variable must not be left half written by a run that is cancelled.
        let threads = cpu::Threads::unstoppable().at_most(ctx.threads().count());
        copy_on(threads, source, from, target, to)
    };
    update(ctx, target, source, &transfer)
}

/// Lets `change`, which writes numbers from `source` into a unique tensor, update any tensor.
pub(super) fn update(
    ctx: &Ctx<'_>,
    target: &mut Tensor,
    source: &Tensor,
    change: &dyn Fn(&Tensor, &mut Tensor) -> Result<()>,
) -> Result<()> {
    ensure!(source.dtype() == target.dtype(), "can't write {source} into {target}");
    if target.is_unique() && target.dtype() != DType::String {
        return change(source, target);
    }
    *target = rearrange(&[target, source], ctx.purse(), |tensors| {
        let mut copy = tensors[0].copy(ctx.purse())?;
        change(tensors[1], &mut copy).map(|()| copy)
    })?;
    Ok(())
}

/// [`write`] for a new tensor of numbers.
#[inline]
pub(crate) fn copy_numbers(
    ctx: &Ctx<'_>,
    source: &Tensor,
    from: &View,
    target: &mut Tensor,
    to: &View,
) -> Result<()> {
    if to.is_empty() { Ok(()) } else { copy_on(ctx.threads(), source, from, target, to) }
}

fn copy_on(
    threads: cpu::Threads<'_>,
    source: &Tensor,
    from: &View,
    target: &mut Tensor,
    to: &View,
) -> Result<()> {
    let transfer = Transfer::new(from, to);
    by_width!(source.dtype(), W => {
        transfer.run::<W>(source.words()?, target.words_mut()?, threads);
        Ok(())
    })
}

/// A tensor whose `i`th string is the source's at `position(i)`, or else empty.
pub(super) fn pick_strings(
    ctx: &Ctx<'_>,
    source: &Tensor,
    shape: Shape,
    position: &dyn Fn(usize) -> Option<usize>,
) -> Result<Tensor> {
    let (source, len) = (source.strings()?, shape.checked_size()?);
    let mut builder = StringsBuilder::new(len, ctx.purse())?;
    let mut strings = (0..len).map(|index| position(index).map_or(&[][..], |at| source.get(at)));
    builder.reserve(strings.clone().map(<[u8]>::len).fold(0, usize::saturating_add))?;
    strings.try_for_each(|string| builder.push(string))?;
    builder.finish(shape)
}

/// Makes axis `order[i]` of `source` the `i`th.
pub fn transpose(ctx: &Ctx<'_>, source: &Tensor, order: &[usize]) -> Result<Tensor> {
    let (rank, mut is_taken) = (source.rank(), [false; MAX_RANK]);
    let is_new = |&axis: &usize| axis < rank && !std::mem::replace(&mut is_taken[axis], true);
    ensure!(
        order.len() == rank && order.iter().all(is_new),
        "{order:?} is not a permutation of the axes of {source}"
    );
    let view = View::whole(source.shape()).permuted(order);
    read(ctx, source, &view, view.dims())
}

/// Repeats `source` along the axes that it lacks, or that have one place, to fill `shape`.
pub fn broadcast(ctx: &Ctx<'_>, source: &Tensor, shape: Shape) -> Result<Tensor> {
    let dims = source.shape();
    let fits =
        dims.iter().rev().zip(shape.iter().rev()).all(|(&from, &to)| from == to || from == 1);
    ensure!(fits && dims.rank() <= shape.rank(), "can't broadcast {source} to {shape}");
    let mut padded: Shape = (dims.rank()..shape.rank()).map(|_| 1).collect();
    padded.extend(dims.iter().copied());
    let stretched = (0..shape.rank()).filter(|&axis| padded[axis] != shape[axis]);
    let view = stretched.fold(View::whole(&padded), |view, axis| view.repeated(axis, shape[axis]));
    read(ctx, source, &view, shape)
}

/// A tensor full of the one element of `value`.
pub fn filled(ctx: &Ctx<'_>, value: &Tensor, shape: Shape) -> Result<Tensor> {
    ensure!(value.len() == 1, "expected a single value to fill with, but got {value}");
    read(ctx, value, &View::whole(&[1]).repeated(0, shape.checked_size()?), shape)
}
