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
