//! Inputs for a benchmark that was given none.

use tare::core::{DType, Purse, Result, Shape, Tensor, error};

use crate::call::End;
use crate::tensor::Number;

/// Floats are spread over 0 to 1, so that no kernel sees only zeros. Integers are 1, which is a
/// valid id, mask and length. Where the shape is open, the first size is `batch`, and others `length`.
pub fn made_up(end: &End, batch: usize, length: usize, purse: &Purse) -> Result<Tensor> {
    let dims =
        end.shape.dims().ok_or_else(|| error!("its rank is unknown, so give it with --input"))?;
    let sizes = dims.iter().zip([batch].into_iter().chain(std::iter::repeat(length)));
    let shape: Shape = sizes.map(|(dim, open)| dim.unwrap_or(open)).collect();
    let dtype = end.known_dtype()?;
    if dtype == DType::String {
        let texts = std::iter::repeat_n("a few words of text", shape.checked_size()?);
        return Tensor::from_strings(shape, texts, purse);
    }
    let width = dtype.width().ok_or_else(|| error!("a {dtype} can't be made up"))?;
    let mut tensor = Tensor::unfilled(dtype, shape, purse)?;
    for (index, element) in tensor.bytes_mut()?.chunks_exact_mut(width).enumerate() {
        const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;
        let spread = Number::Float(((index + 1) as f64 * GOLDEN_RATIO).fract());
        if dtype.is_float() { spread } else { Number::Int(1) }.write(dtype, element)?;
    }
    Ok(tensor)
}
