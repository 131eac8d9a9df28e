//! Einstein sums, diagonals, linear systems and simulated quantization.

mod matrices;
mod quantization;

use tare_ops_kit::OpDef;

pub const OPS: &[&[OpDef]] = &[
    matrices::band::OPS,
    matrices::cross::OPS,
    matrices::diagonals::OPS,
    matrices::einsum::OPS,
    matrices::systems::OPS,
    matrices::tensor_diagonal::OPS,
    quantization::fake::OPS,
    quantization::round_trip::OPS,
];

/// About how many values a task should visit to be worth handing to another thread.
const TASK_VALUES: usize = 1 << 15;

/// The length of a task's chunk of output, which is made of units of `len` that each visit `values`.
fn chunk_len(len: usize, values: usize) -> usize {
    len * TASK_VALUES.div_ceil(values.max(1))
}
