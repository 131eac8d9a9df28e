//! Pays for the shapes of a sequence's elements. One of high rank is far larger than its slot.

use tare_ops_kit::*;

/// A shape of up to this many dimensions allocates nothing.
const INLINE_RANK: usize = 4;

/// Counts each element as one of the highest rank so far, which spares tracking them one by one.
#[derive(Debug)]
pub struct ShapeCharge {
    rank: usize,
    charge: Charge,
}

impl ShapeCharge {
    pub fn new(purse: &Purse) -> Self {
        Self { rank: 0, charge: purse.nothing() }
    }

    /// For a sequence of `count` elements, one of which is about to have this shape.
    #[inline]
    pub fn cover(&mut self, shape: &Shape, count: usize) -> Result<()> {
        if shape.rank() <= INLINE_RANK {
            return Ok(());
        }
        self.rank = self.rank.max(shape.rank());
        let bytes = count.saturating_mul(self.rank * size_of::<usize>());
        self.charge.resize(bytes, &"the shapes of a sequence's elements")
    }
}
