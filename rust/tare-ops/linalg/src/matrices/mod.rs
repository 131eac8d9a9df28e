//! Ops on batches of matrices, which lie along a tensor's last two axes.

pub mod band;
pub mod cross;
pub mod diagonals;
pub mod einsum;
mod factor;
pub mod systems;
pub mod tensor_diagonal;

use tare_ops_kit::*;

/// The type of an op that only moves elements.
const PLAIN: Attr = Attr::dtype("T", NUMBERS.with(DType::Bool));

/// The batch dimensions, and the rows and columns.
fn matrices(tensor: &Tensor) -> Result<(&[usize], [usize; 2])> {
    let split = tensor.shape().split_last_chunk().map(|(batch, &sizes)| (batch, sizes));
    split.ok_or_else(|| error!("expected a matrix or a batch of them, but got {tensor}"))
}

/// [`matrices`], as far as they are known.
fn static_matrices(shape: &StaticShape) -> Result<(StaticShape, [Dim; 2])> {
    Ok(match shape.with_rank_at_least(2)?.and_then(<[Dim]>::split_last_chunk) {
        Some((batch, &sizes)) => (batch.to_vec().into(), sizes),
        None => (StaticShape::UNKNOWN, [None; 2]),
    })
}

fn joined(batch: &[usize], last: &[usize]) -> Shape {
    batch.iter().chain(last).copied().collect()
}
