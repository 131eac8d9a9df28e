//! Where each row of a ragged axis starts.

use std::iter::repeat_n;
use std::ops::Range;

use tare_ops_kit::*;

use crate::declare::vector;

/// At least one number, sorted and not negative. Row `i` runs from the `i`th to the next.
pub struct Splits(Buffer<i64>);

impl Splits {
    pub fn read(ctx: &Ctx<'_>, input: usize) -> Result<Self> {
        let splits = vector(ctx, input, "splits")?;
        let Some(&first) = splits.first() else { bail!("the splits of input {input} are empty") };
        ensure!(first >= 0, "splits can't be negative, but input {input} starts with {first}");
        if let Some([a, b]) = splits.windows(2).find(|pair| pair[1] < pair[0]) {
            bail!("splits must be sorted, but {b} follows {a} in input {input}");
        }
        Ok(Self(splits))
    }

    pub fn row_count(&self) -> usize {
        self.0.len() - 1
    }

    #[inline]
    pub fn row(&self, row: usize) -> Range<usize> {
        self.0[row] as usize..self.0[row + 1] as usize
    }

    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.row_count()).map(|row| self.row(row))
    }

    /// The row of each item.
    pub fn row_ids(&self) -> impl Iterator<Item = usize> {
        self.rows().enumerate().flat_map(|(id, row)| repeat_n(id, row.len()))
    }

    pub fn longest(&self) -> usize {
        self.rows().map(|row| row.len()).max().unwrap_or(0)
    }

    /// The items in those rows.
    pub fn items(&self, rows: &Range<usize>) -> Range<usize> {
        self.0[rows.start] as usize..self.0[rows.end] as usize
    }

    /// The items in all the rows.
    pub fn span(&self) -> Range<usize> {
        self.items(&(0..self.row_count()))
    }

    /// Checks that the rows hold `count` items, from the first on.
    pub fn check_covers(&self, count: usize) -> Result<()> {
        let Range { start, end } = self.span();
        ensure!(
            start == 0 && end == count,
            "splits must run from 0 to {count}, not {start} to {end}"
        );
        Ok(())
    }
}
