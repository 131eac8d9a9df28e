//! Rows of different lengths, and the index tensors that describe them as sparse or ragged.

use std::ops::Range;

use tare_ops_kit::*;

/// Where each row starts in a flat list of values, and where the last ends.
pub struct Rows(ChargedVec<usize>);

impl Rows {
    /// No rows yet, with room for `count`.
    pub fn new(count: usize, purse: &Purse) -> Result<Self> {
        let mut splits = ChargedVec::with_capacity(count.saturating_add(1), purse, "row splits")?;
        splits.push(0)?;
        Ok(Self(splits))
    }

    /// Reads the splits of a ragged tensor that has `total` values.
    pub fn from_splits(splits: &Tensor, total: usize, purse: &Purse) -> Result<Self> {
        let splits = indices(splits, purse)?;
        let [0, ref ends @ ..] = splits[..] else { bail!("the splits must start with 0") };
        let mut rows = Self::new(ends.len(), purse)?;
        for &end in ends {
            let start = rows.total();
            ensure!(end >= start as i64, "the splits must not fall, but {end} follows {start}");
            rows.end_at(end as usize)?;
        }
        let last = rows.total();
        ensure!(last == total, "the splits end at {last}, but there are {total} values");
        Ok(rows)
    }

    /// Adds a row that ends before the value at `end`.
    pub fn end_at(&mut self, end: usize) -> Result<()> {
        self.0.push(end)
    }

    pub fn count(&self) -> usize {
        self.0.len() - 1
    }

    /// The number of values in all rows.
    pub fn total(&self) -> usize {
        self.0[self.count()]
    }

    pub fn get(&self, row: usize) -> Range<usize> {
        self.0[row]..self.0[row + 1]
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count()).map(|row| self.get(row))
    }

    pub fn longest(&self) -> usize {
        self.iter().map(|row| row.len()).max().unwrap_or(0)
    }

    pub fn splits(&self, dtype: DType) -> Result<Tensor> {
        self.tensor(dtype, [self.0.len()], self.0.iter().copied())
    }

    pub fn sparse_indices(&self) -> Result<Tensor> {
        let places = self.iter().enumerate();
        let places =
            places.flat_map(|(row, values)| (0..values.len()).flat_map(move |at| [row, at]));
        self.tensor(DType::I64, [self.total(), 2], places)
    }

    pub fn sparse_shape(&self) -> Result<Tensor> {
        self.tensor(DType::I64, [2], [self.count(), self.longest()])
    }

    /// A tensor of positions or lengths, which is charged as these rows are.
    pub fn tensor(
        &self,
        dtype: DType,
        shape: impl Into<Shape>,
        values: impl IntoIterator<Item = usize>,
    ) -> Result<Tensor> {
        let values = values.into_iter().map(|value| value as i64);
        tensor_of_ints(dtype, shape, values, self.0.charge().purse())
    }

    /// Gives the indices, values and shape of a sparse matrix.
    pub fn output_sparse(&self, ctx: &mut Ctx<'_>, values: Tensor) -> Result<()> {
        ctx.output(self.sparse_indices()?)?;
        ctx.output(values)?;
        ctx.output(self.sparse_shape()?)
    }
}

/// The shapes of what [`Rows::output_sparse`] gives.
pub fn sparse_matrix_shapes(op: &mut Inference<'_>) -> Result<()> {
    op.output([None, Some(2)])?;
    op.output([None])?;
    op.output([Some(2)])
}
