//! A sparse tensor, read from three inputs.

use tare_ops_kit::*;

use crate::declare::*;

/// The parts fit each other, and no dimension is negative. The indices may be in any order, and are
/// in range only after [`check_bounds`](Self::check_bounds): some ops just pass them on.
pub struct Sparse {
    pub indices: Buffer<i64>,
    pub values: Tensor,
    pub shape: Ints,
}

impl Sparse {
    /// Reads the inputs that hold the indices, the values and the shape.
    pub fn read(ctx: &Ctx<'_>, inputs: [usize; 3]) -> Result<Self> {
        let [matrix, values, shape] = inputs.map(|input| ctx.input(input));
        let [count, rank] = dims(matrix, "a sparse tensor's indices")?;
        ensure!(**values.shape() == [count], "indices {matrix} need {count} values, not {values}");
        ensure!(**shape.shape() == [rank], "indices {matrix} need {rank} dimensions, not {shape}");
        let shape = ints(shape)?;
        Shape::from_ints(&shape)?;
        Ok(Self { indices: indices(matrix, ctx.purse())?, values: values.clone(), shape })
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The index of one entry.
    #[inline]
    pub fn index(&self, entry: i64) -> &[i64] {
        &self.indices[entry as usize * self.rank()..][..self.rank()]
    }

    /// The index of each entry.
    pub fn entries(&self) -> impl Iterator<Item = &[i64]> {
        (0..self.count() as i64).map(|entry| self.index(entry))
    }

    pub fn check_bounds(&self) -> Result<()> {
        for (at, index) in self.entries().enumerate() {
            let fits = index.iter().zip(&self.shape).all(|(place, &dim)| (0..dim).contains(place));
            ensure!(fits, "indices[{at}] = {index:?} does not index into shape {:?}", self.shape);
        }
        Ok(())
    }

    /// The entries in row-major order. Those with one index keep theirs.
    pub fn order(&self, ctx: &Ctx<'_>) -> Result<Buffer<i64>> {
        order_by(ctx, self.count(), |entry| self.index(entry))
    }

    /// The indices of those entries, as a matrix.
    pub fn indices_of(&self, ctx: &Ctx<'_>, entries: &[i64]) -> Result<Tensor> {
        let mut matrix = ctx.unfilled(DType::I64, [entries.len(), self.rank()])?;
        for (row, &entry) in matrix.values_mut()?.chunks_mut(self.rank().max(1)).zip(entries) {
            row.copy_from_slice(self.index(entry));
        }
        Ok(matrix)
    }

    /// The indices, values and shape of a sparse tensor that has only those entries.
    pub fn select(&self, ctx: &Ctx<'_>, entries: &[i64]) -> Result<[Tensor; 3]> {
        let shape = vector_of(ctx, DType::I64, &self.shape)?;
        Ok([self.indices_of(ctx, entries)?, picked(ctx, &self.values, entries)?, shape])
    }
}

/// The index of the element at a row-major `position`. No dimension is zero.
pub fn unravel(mut position: i64, shape: &[i64], index: &mut [i64]) {
    let Some((first, inner)) = index.split_first_mut() else { return };
    for (place, dim) in inner.iter_mut().zip(&shape[1..]).rev() {
        (*place, position) = (position % dim, position / dim);
    }
    *first = position;
}
