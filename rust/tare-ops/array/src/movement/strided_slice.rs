//! NumPy's slices, as TensorFlow encodes them: three vectors with an entry for each subscript, and
//! masks with a bit for each.

use tare_ops_kit::*;

use super::{View, broadcast, read, write};
use crate::declare::{fact_with, partial_ints};

/// The masks are 32 bits wide, and one bit is kept for an implied ellipsis.
const MAX_ENTRIES: usize = 31;

/// The five mask attributes of a node.
#[derive(Clone, Copy, Debug)]
pub struct SliceMasks {
    begin: u32,
    end: u32,
    ellipsis: u32,
    new_axis: u32,
    shrink_axis: u32,
}

/// What a slice does to the next axis of the input, or of the result.
enum Subscript {
    NewAxis,
    Whole { axis: usize },
    Index { axis: usize, entry: usize },
    Range { axis: usize, entry: usize },
}

/// A slice of a tensor of one shape.
#[derive(Debug)]
pub struct StridedSlice {
    view: View,
    shape: Shape,
}

#[inline]
fn has(mask: u32, entry: usize) -> bool {
    mask >> entry & 1 == 1
}

impl SliceMasks {
    /// The attributes of an op that takes a slice: these two, and then the masks.
    pub const fn attrs(element: Attr, index: Attr) -> [Attr; 7] {
        const fn mask(name: &'static str) -> Attr {
            Attr::int(name).or_int(0)
        }
        let (begin, end, ellipsis) = (mask("begin_mask"), mask("end_mask"), mask("ellipsis_mask"));
        [element, index, begin, end, ellipsis, mask("new_axis_mask"), mask("shrink_axis_mask")]
    }

    pub fn of(node: &Node) -> Result<Self> {
        let mask = |name| node.attr::<i64>(name).map(|mask| mask as u32);
        Ok(Self {
            begin: mask("begin_mask")?,
            end: mask("end_mask")?,
            ellipsis: mask("ellipsis_mask")?,
            new_axis: mask("new_axis_mask")?,
            shrink_axis: mask("shrink_axis_mask")?,
        })
    }

    /// The slice of a tensor of shape `dims` that the inputs `first` to `first + 2` spell: begin,
    /// end and strides.
    pub fn slice(&self, ctx: &Ctx<'_>, first: usize, dims: &Shape) -> Result<StridedSlice> {
        let [begin, end, strides] = [0, 1, 2].map(|offset| ctx.input(first + offset));
        ensure!(
            strides.rank() == 1
                && begin.shape() == strides.shape()
                && end.shape() == strides.shape(),
            "begin, end and strides must be vectors of one length, but are {begin}, {end} and {strides}"
        );
        let (begin, end, strides) = (ints(begin)?, ints(end)?, ints(strides)?);
        let (mut view, mut shape) = (View::whole(dims), Shape::SCALAR);
        self.subscripts(dims.rank(), strides.len(), |subscript| {
            match subscript {
                Subscript::NewAxis => shape.push(1),
                Subscript::Whole { axis } => shape.push(dims[axis]),
                Subscript::Index { axis, entry } => {
                    view.step(axis, index(begin[entry], strides[entry], axis, dims[axis])?, 1, 1);
                }
                Subscript::Range { axis, entry } => {
                    let begin = Some(begin[entry]).filter(|_| !has(self.begin, entry));
                    let end = Some(end[entry]).filter(|_| !has(self.end, entry));
                    let (first, len) = range(begin, end, strides[entry], dims[axis])?;
                    view.step(axis, first, len, strides[entry] as isize);
                    shape.push(len);
                }
            }
            Ok(())
        })?;
        Ok(StridedSlice { view, shape })
    }

    /// What is known of the slice of `input` that the inputs `first` to `first + 2` spell.
    pub fn infer(&self, op: &Inference<'_>, first: usize, input: &Fact) -> Result<Fact> {
        let [entries] =
            op.input(first).merge(op.input(first + 1))?.merge(op.input(first + 2))?.with_rank()?;
        let (Some(dims), Some(strides), Some(_)) =
            (input.shape.dims(), op.ints(first + 2), entries)
        else {
            return Ok(Fact::default());
        };
        let bound = |input: usize, entry: usize| *op.fact(input).ints.as_ref()?.get(entry)?;
        // `Some(None)` is a bound that its mask leaves open.
        let open_bound = |input, mask, entry| match has(mask, entry) {
            true => Some(None),
            false => bound(input, entry).map(Some),
        };
        let (mut shape, mut ints) = (Vec::new(), partial_ints(input).filter(|_| dims.len() == 1));
        self.subscripts(dims.len(), strides.len(), |subscript| {
            let (picked, stride) = match subscript {
                Subscript::NewAxis => {
                    shape.push(Some(1));
                    return Ok(());
                }
                Subscript::Whole { axis } => {
                    shape.push(dims[axis]);
                    return Ok(());
                }
                Subscript::Index { axis, entry } => {
                    let known = bound(first, entry).zip(dims[axis]);
                    let at = known.map(|(at, dim)| index(at, strides[entry], axis, dim));
                    (at.transpose()?.map(|at| (at, 1)), 1)
                }
                Subscript::Range { axis, entry } => {
                    let begin = open_bound(first, self.begin, entry);
                    let known = begin.zip(open_bound(first + 1, self.end, entry)).zip(dims[axis]);
                    let picked =
                        known.map(|((begin, end), dim)| range(begin, end, strides[entry], dim));
                    let picked = picked.transpose()?;
                    shape.push(picked.map(|(_, len)| len));
                    (picked, strides[entry])
                }
            };
            ints = ints.take().zip(picked).map(|(ints, (first, len))| {
                (0..len as i64).map(|at| ints[(first as i64 + at * stride) as usize]).collect()
            });
            Ok(())
        })?;
        Ok(fact_with(shape, ints))
    }

    /// Spells out the subscripts for a tensor of that rank, in order.
    #[inline]
    fn subscripts(
        &self,
        rank: usize,
        entries: usize,
        mut visit: impl FnMut(Subscript) -> Result<()>,
    ) -> Result<()> {
        ensure!(
            entries <= MAX_ENTRIES,
            "a slice has {entries} subscripts; the most is {MAX_ENTRIES}"
        );
        ensure!(self.ellipsis.count_ones() <= 1, "a slice may have only one ellipsis");
        let taken = (!(self.ellipsis | self.new_axis) & ((1 << entries) - 1)).count_ones() as usize;
        ensure!(taken <= rank, "a slice has {taken} subscripts, but the tensor has rank {rank}");
        let mut axis = 0;
        for entry in 0..entries {
            if has(self.ellipsis, entry) {
                let skipped = axis..axis + rank - taken;
                axis = skipped.end;
                skipped.into_iter().try_for_each(|axis| visit(Subscript::Whole { axis }))?;
            } else if has(self.new_axis, entry) {
                visit(Subscript::NewAxis)?;
            } else {
                visit(match has(self.shrink_axis, entry) {
                    true => Subscript::Index { axis, entry },
                    false => Subscript::Range { axis, entry },
                })?;
                axis += 1;
            }
        }
        (axis..rank).try_for_each(|axis| visit(Subscript::Whole { axis }))
    }
}

#[inline]
fn index(index: i64, stride: i64, axis: usize, dim: usize) -> Result<usize> {
    ensure!(stride > 0, "a single index must have a stride of 1, not {stride}");
    axis_index(index, dim)
        .map_err(|_| error!("slice index {index} of dimension {axis} is not in [-{dim}, {dim})"))
}

/// The first place of a range, and how many it has. Bounds outside the axis are moved to its ends.
#[inline]
fn range(begin: Option<i64>, end: Option<i64>, stride: i64, dim: usize) -> Result<(usize, usize)> {
    ensure!(stride != 0, "strides must not be zero");
    let dim = i64::try_from(dim).unwrap_or(i64::MAX);
    let (low, high) = if stride > 0 { (0, dim) } else { (-1, dim - 1) };
    let place = |bound: i64| (if bound < 0 { bound + dim } else { bound }).clamp(low, high);
    let (begin, end) = (begin.map(place), end.map(place));
    let (first, span) = match stride {
        1.. => (begin.unwrap_or(low), end.unwrap_or(high) - begin.unwrap_or(low)),
        _ => (begin.unwrap_or(high), begin.unwrap_or(high) - end.unwrap_or(low)),
    };
    Ok((first.max(0) as usize, (span.max(0) as u64).div_ceil(stride.unsigned_abs()) as usize))
}

impl StridedSlice {
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The slice of `source`, which has the shape that this slice was made for.
    pub fn read(self, ctx: &Ctx<'_>, source: &Tensor) -> Result<Tensor> {
        read(ctx, source, &self.view, self.shape)
    }

    /// Assigns `value`, broadcast to the slice's shape, to the slice of `target`, which has the shape
    /// that this slice was made for. See [`write()`] for a target that is shared.
    pub fn assign(self, ctx: &Ctx<'_>, target: &mut Tensor, value: &Tensor) -> Result<()> {
        if self.view.is_empty() {
            return Ok(());
        }
        let extra = value.rank().saturating_sub(self.shape.rank());
        let ones = value.shape()[..extra].iter().take_while(|&&dim| dim == 1).count();
        let value = value.clone().reshaped(&value.shape()[ones..])?;
        let value = broadcast(ctx, &value, self.shape)?;
        // A broadcast that was cancelled is incomplete.
        ctx.cancel().check()?;
        write(ctx, &value, &View::whole(&self.view.dims()), target, &self.view)
    }
}
