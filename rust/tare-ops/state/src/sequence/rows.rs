//! Cuts a tensor along its first axis, and joins tensors along it. Cutting numbers copies nothing.

use tare_ops_kit::*;

/// The number of rows, and the shape of one.
pub fn rows_of(tensor: &Tensor) -> Result<(usize, &[usize])> {
    match tensor.shape().split_first() {
        Some((&count, row)) => Ok((count, row)),
        None => bail!("expected a vector or more, but got {tensor}"),
    }
}

/// What is known of the shape of one row.
pub fn static_row(shape: &StaticShape) -> Result<StaticShape> {
    let dims = shape.with_rank_at_least(1)?;
    Ok(dims.map_or(StaticShape::UNKNOWN, |dims| dims[1..].to_vec().into()))
}

/// The shape of `count` rows.
pub fn with_rows(count: usize, row: &[usize]) -> Shape {
    let mut shape = Shape::from(row);
    shape.insert(0, count);
    shape
}

/// Each row of `tensor`, which must have `count` of them.
pub fn unstack(
    tensor: &Tensor,
    count: usize,
    purse: &Purse,
) -> Result<impl Iterator<Item = Result<Tensor>>> {
    let (rows, row) = rows_of(tensor)?;
    ensure!(rows == count, "there are {count} indices for the {rows} rows of {tensor}");
    let row_len: usize = row.iter().product();
    Ok((0..rows).map(move |index| tensor.part(index * row_len, row, purse)))
}

/// Runs of rows of these lengths, which must use up `tensor`.
pub fn split(
    tensor: &Tensor,
    lengths: &[i64],
    purse: &Purse,
) -> Result<impl Iterator<Item = Result<Tensor>>> {
    let (rows, row) = rows_of(tensor)?;
    let total = total_length(lengths)?;
    ensure!(total == rows, "the lengths add up to {total}, but {tensor} has {rows} rows");
    let row_len: usize = row.iter().product();
    let mut start = 0;
    Ok(lengths.iter().map(move |&length| {
        let piece = tensor.part(start, with_rows(length as usize, row), purse);
        start += length as usize * row_len;
        piece
    }))
}

pub fn total_length(lengths: &[i64]) -> Result<usize> {
    lengths.iter().try_fold(0_usize, |total, &length| {
        let length = usize::try_from(length).map_err(|_| error!("length {length} is negative"))?;
        Ok(total.saturating_add(length))
    })
}

/// Narrows what is known of a shape to `actual`, which must fit it.
pub fn narrow(known: &mut StaticShape, actual: &[usize]) -> Result<()> {
    let fits = known.admits(actual);
    ensure!(fits, "an element has shape {} where {known} is expected", Shape::from(actual));
    if known.dims().is_none_or(|dims| dims.contains(&None)) {
        *known = (&Shape::from(actual)).into();
    }
    Ok(())
}

/// A stretch of a joined tensor.
pub enum Piece<'a> {
    Values(&'a Tensor),
    /// This many zeros, for an element that was never set.
    Zeros(usize),
}

/// Lays pieces end to end. The caller has checked that they are of `dtype`, and fill `shape`.
pub fn join<'a>(
    dtype: DType,
    shape: Shape,
    pieces: &mut dyn Iterator<Item = Piece<'a>>,
    purse: &Purse,
) -> Result<Tensor> {
    if dtype == DType::String {
        return join_strings(shape, pieces, purse);
    }
    let mut joined = Tensor::unfilled(dtype, shape, purse)?;
    let mut rest = joined.bytes_mut()?;
    let mut next = |len: usize| {
        let bytes = len * dtype.width().unwrap_or(0);
        rest.split_off_mut(..bytes).ok_or_else(|| error!(Internal, "the pieces are too long"))
    };
    for piece in pieces {
        match piece {
            Piece::Values(values) => next(values.len())?.copy_from_slice(values.bytes()?),
            Piece::Zeros(len) => next(len)?.fill(0),
        }
    }
    Ok(joined)
}

fn join_strings<'a>(
    shape: Shape,
    pieces: &mut dyn Iterator<Item = Piece<'a>>,
    purse: &Purse,
) -> Result<Tensor> {
    let mut builder = StringsBuilder::new(shape.checked_size()?, purse)?;
    for piece in pieces {
        match piece {
            Piece::Values(values) => values.strings()?.iter().try_for_each(|s| builder.push(s))?,
            Piece::Zeros(len) => (0..len).try_for_each(|_| builder.push(b""))?,
        }
    }
    builder.finish(shape)
}
