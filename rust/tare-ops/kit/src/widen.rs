//! Half-precision ops compute in `f32` and round once, so their kernels need no copies of their own.

use half::slice::HalfFloatSliceExt;
use tare_core::{DType, Purse, Result, Tensor, bf16, f16};

/// A half or bfloat16 tensor as floats. Any other is returned as it is.
pub fn widened(tensor: Tensor, purse: &Purse) -> Result<Tensor> {
    if !matches!(tensor.dtype(), DType::F16 | DType::BF16) {
        return Ok(tensor);
    }
    let mut wide = Tensor::unfilled(DType::F32, tensor.shape(), purse)?;
    match tensor.dtype() {
        DType::F16 => tensor.values::<f16>()?.convert_to_f32_slice(wide.values_mut()?),
        _ => tensor.values::<bf16>()?.convert_to_f32_slice(wide.values_mut()?),
    }
    Ok(wide)
}

/// Undoes [`widened`] for a result that should have `dtype`.
pub fn narrowed(tensor: Tensor, dtype: DType, purse: &Purse) -> Result<Tensor> {
    if !matches!(dtype, DType::F16 | DType::BF16) || tensor.dtype() != DType::F32 {
        return Ok(tensor);
    }
    let mut narrow = Tensor::unfilled(dtype, tensor.shape(), purse)?;
    match dtype {
        DType::F16 => narrow.values_mut::<f16>()?.convert_from_f32_slice(tensor.values()?),
        _ => narrow.values_mut::<bf16>()?.convert_from_f32_slice(tensor.values()?),
    }
    Ok(narrow)
}
