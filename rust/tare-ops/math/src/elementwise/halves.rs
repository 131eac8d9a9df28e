//! Half types are widened a tile at a time, computed on as floats, and rounded once.

use bytemuck::{cast_slice, cast_slice_mut};
use half::slice::HalfFloatSliceExt;
use tare_ops_kit::cpu::Threads;
use tare_ops_kit::*;

use super::{Body, MAX_OPERANDS, Operand, sweep};

const TILE: usize = 256;

/// The dtype that inner loops see in place of this one.
#[inline]
pub fn computed_in(dtype: DType) -> DType {
    if is_half(dtype) { DType::F32 } else { dtype }
}

#[inline]
fn is_half(dtype: DType) -> bool {
    matches!(dtype, DType::F16 | DType::BF16)
}

/// [`sweep`] on operands of type `source`, with a body that knows no half types.
pub fn sweep_widened(
    source: DType,
    operands: &[Operand<'_>],
    out: &mut Tensor,
    threads: Threads<'_>,
    body: Body<'_>,
) -> Result<()> {
    let target = out.dtype();
    if !is_half(source) && !is_half(target) {
        return sweep(operands, out, threads, body);
    }
    let [in_width, out_width] = [source, target].map(|dtype| dtype.width().unwrap_or(1));
    sweep(operands, out, threads, &|inputs, out| {
        let (mut tiles, mut result) = ([[0.0; TILE]; MAX_OPERANDS], [0.0; TILE]);
        for (index, out) in out.chunks_mut(TILE * out_width).enumerate() {
            let len = out.len() / out_width;
            let mut wide: [&[u8]; MAX_OPERANDS] = Default::default();
            for ((wide, tile), input) in wide.iter_mut().zip(&mut tiles).zip(inputs) {
                let part = &input[index * TILE * in_width..][..len * in_width];
                *wide = widen(source, part, &mut tile[..len]);
            }
            let (wide, result) = (&wide[..inputs.len()], &mut result[..len]);
            if is_half(target) {
                body(wide, cast_slice_mut(result));
                narrow(target, result, out);
            } else {
                body(wide, out);
            }
        }
    })
}

fn widen<'a>(dtype: DType, bytes: &'a [u8], tile: &'a mut [f32]) -> &'a [u8] {
    match dtype {
        DType::F16 => cast_slice::<u8, f16>(bytes).convert_to_f32_slice(tile),
        DType::BF16 => cast_slice::<u8, bf16>(bytes).convert_to_f32_slice(tile),
        _ => return bytes,
    }
    cast_slice(tile)
}

fn narrow(dtype: DType, floats: &[f32], out: &mut [u8]) {
    match dtype {
        DType::F16 => cast_slice_mut::<u8, f16>(out).convert_from_f32_slice(floats),
        _ => cast_slice_mut::<u8, bf16>(out).convert_from_f32_slice(floats),
    }
}
