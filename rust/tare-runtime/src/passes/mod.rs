//! Rewrites of a draft that keep its results. Each pass is a file.

mod fold;
mod freeze;
mod invariants;
mod prune;

use tare_core::Result;

use crate::draft::Draft;

/// Finds what the run needs, and which of the session's resources. It reads no weight.
pub fn resolve(draft: &mut Draft<'_>) -> Result<()> {
    invariants::forward(draft)?;
    prune::prune(draft)?;
    fold::bind_handles(draft)
}

pub fn simplify(draft: &mut Draft<'_>) -> Result<()> {
    resolve(draft)?;
    freeze::freeze(draft)?;
    fold::fold(draft)?;
    prune::prune(draft)
}
