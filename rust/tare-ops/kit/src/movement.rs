//! Lets code that moves fixed-width elements move strings too.

use smallvec::SmallVec;
use tare_core::{DType, Purse, Result, StringsBuilder, Tensor};

/// Calls `arrange`, which builds a tensor only by copying elements of `sources` or writing zeros.
///
/// Strings are given to it as numbers that stand for them, and zero stands for the empty string.
/// That takes time for each source element, so an op that picks few of many handles them itself.
pub fn rearrange(
    sources: &[&Tensor],
    purse: &Purse,
    arrange: impl FnOnce(&[&Tensor]) -> Result<Tensor>,
) -> Result<Tensor> {
    if sources.first().is_none_or(|source| source.dtype() != DType::String) {
        return arrange(sources);
    }
    let (stand_ins, starts) = number(sources, purse)?;
    let arranged = arrange(&stand_ins.iter().collect::<SmallVec<[_; 2]>>())?;
    look_up(&arranged, sources, &starts, purse)
}

/// Numbers all the sources' elements from one on, and says where each source starts.
fn number(sources: &[&Tensor], purse: &Purse) -> Result<(Vec<Tensor>, Vec<usize>)> {
    let (mut stand_ins, mut starts, mut next) = (Vec::new(), Vec::new(), 1);
    for source in sources {
        let mut numbers = Tensor::unfilled(DType::U64, source.shape(), purse)?;
        numbers.values_mut::<u64>()?.iter_mut().zip(next as u64..).for_each(|(slot, n)| *slot = n);
        stand_ins.push(numbers);
        starts.push(next);
        next += source.len();
    }
    Ok((stand_ins, starts))
}

fn look_up(
    numbers: &Tensor,
    sources: &[&Tensor],
    starts: &[usize],
    purse: &Purse,
) -> Result<Tensor> {
    let lists = sources.iter().map(|source| source.strings()).collect::<Result<Vec<_>>>()?;
    let strings = numbers.values::<u64>()?.iter().map(|&number| {
        let number = number as usize;
        let source = starts.partition_point(|&start| start <= number).checked_sub(1);
        source.map_or(&[][..], |source| lists[source].get(number - starts[source]))
    });
    let mut builder = StringsBuilder::new(numbers.len(), purse)?;
    builder.reserve(strings.clone().map(<[u8]>::len).fold(0, usize::saturating_add))?;
    strings.into_iter().try_for_each(|string| builder.push(string))?;
    builder.finish(numbers.shape())
}
