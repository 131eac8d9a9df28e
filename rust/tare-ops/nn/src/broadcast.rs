//! Spelling out a broadcast, for the rare operand that comes in a smaller shape.

use tare_ops_kit::*;

/// A tensor of numbers, repeated to fill a shape that it broadcasts to.
pub fn broadcast(ctx: &Ctx<'_>, tensor: Tensor, shape: &Shape) -> Result<Tensor> {
    if tensor.len() == shape.checked_size()? {
        return tensor.reshaped(shape);
    }
    let source = |mut index: usize| {
        let (mut at, mut stride) = (0, 1);
        for (&own, &size) in tensor.shape().iter().rev().zip(shape.iter().rev()) {
            at += index % size % own * stride;
            (index, stride) = (index / size, stride * own);
        }
        at
    };
    let mut out = ctx.unfilled(tensor.dtype(), shape)?;
    by_width!(tensor.dtype(), W => {
        let words = tensor.words::<W>()?;
        out.words_mut::<W>()?.iter_mut().enumerate().for_each(|(index, out)| *out = words[source(index)]);
        Ok(())
    })?;
    Ok(out)
}
