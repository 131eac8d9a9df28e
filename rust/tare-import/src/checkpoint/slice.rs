//! Boxes within a tensor. A partitioned variable is saved as several, and may be restored as others.

use std::ops::Range;

use tare_core::{Result, Shape, Tensor, ensure, error};

use crate::proto::TensorSliceProto;
use crate::proto::tensor_slice_proto::Extent;
use crate::proto::tensor_slice_proto::extent::HasLength;

/// A range on each axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice(Vec<Range<usize>>);

impl Slice {
    pub fn whole(shape: &Shape) -> Self {
        Self(shape.iter().map(|&dim| 0..dim).collect())
    }

    /// Reads `1000 16 0,334:-`: the shape, and each axis's start and length, or `-` for all of it.
    pub fn parse(part: &[u8], shape: &Shape) -> Result<Self> {
        if part.is_empty() {
            return Ok(Self::whole(shape));
        }
        let part = String::from_utf8_lossy(part);
        let malformed = || error!("\"{part}\" is not a shape and a slice");
        let (dims, ranges) = part.rsplit_once(' ').ok_or_else(malformed)?;
        let is_same =
            dims.split(' ').map(|dim| dim.parse().ok()).eq(shape.iter().copied().map(Some));
        ensure!(is_same, "it has the shape {shape} in the checkpoint, but \"{part}\" is wanted");
        let extent = |range: &str| match range.split_once(',') {
            Some((start, len)) => Some((start.parse().ok()?, Some(len.parse().ok()?))),
            None => (range == "-").then_some((0, None)),
        };
        let extents =
            ranges.split(':').take(shape.rank() + 1).map(extent).collect::<Option<Vec<_>>>();
        Self::within(shape, &extents.ok_or_else(malformed)?)
    }

    pub fn from_proto(proto: &TensorSliceProto, shape: &Shape) -> Result<Self> {
        Self::within(shape, &extents(proto).take(shape.rank() + 1).collect::<Vec<_>>())
    }

    fn within(shape: &Shape, extents: &[(i64, Option<i64>)]) -> Result<Self> {
        let range = |(&(start, len), &dim): (&(i64, Option<i64>), &usize)| {
            let Some(len) = len else { return Some(0..dim) };
            let start = usize::try_from(start).ok()?;
            Some(start..start.checked_add(len.try_into().ok()?).filter(|&end| end <= dim)?)
        };
        let ranges = extents.iter().zip(shape.iter()).map(range).collect::<Option<_>>();
        let ranges = ranges.filter(|_| extents.len() == shape.rank());
        ranges.map(Self).ok_or_else(|| error!("the slice {extents:?} is not within {shape}"))
    }

    pub fn shape(&self) -> Shape {
        self.0.iter().map(Range::len).collect()
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(Range::len).product()
    }

    pub fn overlap(&self, other: &Self) -> Self {
        let both = |(a, b): (&Range<usize>, &Range<usize>)| a.start.max(b.start)..a.end.min(b.end);
        Self(self.0.iter().zip(&other.0).map(both).collect())
    }

    /// Copies what `from`, which holds this slice, has of the slice `target` into `into`, which
    /// holds that. Gives the number of elements.
    pub fn copy_overlap(&self, from: &Tensor, target: &Self, into: &mut Tensor) -> Result<usize> {
        let unsupported =
            || error!(Unimplemented, "strings can be restored only as they were sliced");
        let width = from.dtype().width().ok_or_else(unsupported)?;
        let overlap = self.overlap(target);
        let row = overlap.0.last().map_or(1, Range::len).max(1);
        let (from, into) = (from.bytes()?, into.bytes_mut()?);
        for first in (0..overlap.size()).step_by(row) {
            let (source, destination) =
                (overlap.offset_in(self, first), overlap.offset_in(target, first));
            into[destination * width..][..row * width]
                .copy_from_slice(&from[source * width..][..row * width]);
        }
        Ok(overlap.size())
    }

    /// Where this slice's `element`th element lies in a slice around it.
    fn offset_in(&self, outer: &Self, mut element: usize) -> usize {
        let (mut offset, mut stride) = (0, 1);
        for (inner, outer) in self.0.iter().zip(&outer.0).rev() {
            offset += (inner.start + element % inner.len() - outer.start) * stride;
            element /= inner.len();
            stride *= outer.len();
        }
        offset
    }
}

fn extents(proto: &TensorSliceProto) -> impl ExactSizeIterator<Item = (i64, Option<i64>)> {
    proto
        .extent
        .iter()
        .map(|extent| (extent.start, extent.has_length.map(|HasLength::Length(len)| len)))
}

/// The whole tensor's shape and the slice, for a tensor that is saved as `part`. None if it is saved
/// as a whole.
pub fn to_save(part: &[u8], shape: &Shape) -> Result<Option<(Shape, TensorSliceProto)>> {
    if part.is_empty() {
        return Ok(None);
    }
    let text = String::from_utf8_lossy(part);
    let malformed = || error!("\"{text}\" is not a shape and a slice");
    let (dims, ranges) = text.rsplit_once(' ').ok_or_else(malformed)?;
    let dims = dims.split(' ').take(shape.rank() + 1).map(|dim| dim.parse().ok());
    let whole = Shape::from_ints(&dims.collect::<Option<Vec<_>>>().ok_or_else(malformed)?)?;
    let slice = Slice::parse(part, &whole)?;
    ensure!(slice.shape() == *shape, "its shape is {shape}, which is not that of \"{text}\"");
    let extent = |(range, text): (&Range<usize>, &str)| Extent {
        start: range.start as i64,
        has_length: (text != "-").then_some(HasLength::Length(range.len() as i64)),
    };
    let extent: Vec<_> = slice.0.iter().zip(ranges.split(':')).map(extent).collect();
    let is_sliced = extent.iter().any(|extent| extent.has_length.is_some());
    Ok(is_sliced.then_some((whole, TensorSliceProto { extent })))
}

/// The key of a slice's own entry, in an encoding whose bytes sort as its parts do.
pub fn key(name: &[u8], slice: &TensorSliceProto) -> Vec<u8> {
    let mut key = vec![0];
    for &byte in name {
        key.push(byte);
        key.extend(matches!(byte, 0 | 0xFF).then_some(!byte));
    }
    key.extend([0, 1]);
    let rank = slice.extent.len() as u8;
    key.extend(if rank == 0 { vec![0] } else { vec![1, rank] });
    for (start, len) in extents(slice) {
        push_signed(&mut key, start);
        push_signed(&mut key, len.unwrap_or(-1));
    }
    key
}

/// Big-endian, in the fewest bytes that leave one leading bit for each of them to count them by.
fn push_signed(key: &mut Vec<u8>, number: i64) {
    let magnitude = if number < 0 { !number } else { number };
    let len = (i64::BITS - magnitude.leading_zeros()) as usize / 7 + 1;
    let count = ((1_i128 << len) - 1) << (7 * len);
    key.extend(&(i128::from(number) ^ count).to_be_bytes()[16 - len..]);
}

#[cfg(test)]
mod tests {
    use tare_core::{Account, DType, Kind};

    use super::*;

    #[test]
    fn numbers_in_keys_take_the_bytes_that_tensorflow_gives_them() {
        let encoded = |number| {
            let mut key = Vec::new();
            push_signed(&mut key, number);
            key
        };
        assert_eq!([0, -1, 63].map(encoded), [[0x80], [0x7F], [0xBF]]);
        assert_eq!([64, 8191].map(encoded), [[0xC0, 0x40], [0xDF, 0xFF]]);
        assert_eq!(encoded(8192), [0xE0, 0x20, 0x00]);
    }

    #[test]
    fn a_slice_is_put_together_from_those_that_overlap_it() {
        let (purse, shape) = (Account::root("test").purse(Kind::Weights), Shape::from([4, 3]));
        let slice = |part: &str| Slice::parse(part.as_bytes(), &shape).unwrap();
        let wanted = slice("4 3 1,2:1,2");
        let mut whole = Tensor::zeros(DType::I32, wanted.shape(), &purse).unwrap();
        for (part, values) in
            [("4 3 0,2:-", [0, 1, 2, 3, 4, 5]), ("4 3 2,2:-", [6, 7, 8, 9, 10, 11])]
        {
            let piece = Tensor::from_values([2, 3], &values, &purse).unwrap();
            assert_eq!(slice(part).copy_overlap(&piece, &wanted, &mut whole).unwrap(), 2);
        }
        assert_eq!(whole.values::<i32>().unwrap(), [4, 5, 7, 8]);
    }
}
