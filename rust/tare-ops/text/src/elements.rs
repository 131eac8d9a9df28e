//! Reads and builds tensors whose elements are seen as bytes, so that one copy of the code serves
//! strings and numbers alike.

use std::fmt;

use tare_ops_kit::*;

#[derive(Clone, Copy)]
pub enum Elements<'a> {
    Strings(&'a Strings),
    Numbers { bytes: &'a [u8], width: usize },
}

impl<'a> Elements<'a> {
    pub fn of(tensor: &'a Tensor) -> Result<Self> {
        Ok(match tensor.dtype().width() {
            Some(width) => Self::Numbers { bytes: tensor.bytes()?, width },
            None => Self::Strings(tensor.strings()?),
        })
    }

    #[inline]
    pub fn get(self, index: usize) -> &'a [u8] {
        match self {
            Self::Strings(strings) => strings.get(index),
            Self::Numbers { bytes, width } => &bytes[index * width..][..width],
        }
    }

    /// The elements of one row, where each row has `len`.
    #[inline]
    pub fn row(self, row: usize, len: usize) -> impl Iterator<Item = &'a [u8]> {
        (row * len..(row + 1) * len).map(move |index| self.get(index))
    }

    pub fn total_bytes(self) -> usize {
        match self {
            Self::Strings(strings) => strings.total_len(),
            Self::Numbers { bytes, .. } => bytes.len(),
        }
    }
}

/// Builds a tensor an element at a time.
pub enum ElementsBuilder {
    Strings(StringsBuilder),
    Numbers { bytes: ChargedVec<u8>, dtype: DType, width: usize },
}

impl ElementsBuilder {
    /// A builder with room for `count` elements. More may be pushed.
    pub fn new(dtype: DType, count: usize, purse: &Purse) -> Result<Self> {
        let Some(width) = dtype.width() else {
            return StringsBuilder::new(count, purse).map(Self::Strings);
        };
        let bytes = ChargedVec::with_capacity(count.saturating_mul(width), purse, "values")?;
        Ok(Self::Numbers { bytes, dtype, width })
    }

    #[inline]
    pub fn push(&mut self, element: &[u8]) -> Result<()> {
        match self {
            Self::Strings(strings) => strings.push(element),
            Self::Numbers { bytes, .. } => bytes.extend_from_slice(element),
        }
    }

    pub fn extend<'a>(&mut self, mut elements: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        elements.try_for_each(|element| self.push(element))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Strings(strings) => strings.strings().len(),
            Self::Numbers { bytes, width, .. } => bytes.len() / width,
        }
    }

    pub fn finish(self, shape: impl Into<Shape>) -> Result<Tensor> {
        match self {
            Self::Strings(strings) => strings.finish(shape),
            Self::Numbers { bytes, dtype, .. } => {
                Tensor::from_bytes(dtype, shape, &bytes, bytes.charge().purse())
            }
        }
    }

    pub fn into_vector(self) -> Result<Tensor> {
        let len = self.len();
        self.finish([len])
    }
}

/// Gives the output whose strings `write` appends, one for each string of the first input.
pub fn map_strings(
    ctx: &mut Ctx<'_>,
    write: &mut dyn FnMut(&[u8], &mut StringsBuilder) -> Result<()>,
) -> Result<()> {
    let input = ctx.input(0);
    let mut output = StringsBuilder::new(input.len(), ctx.purse())?;
    for string in input.strings()?.iter() {
        write(string, &mut output)?;
        output.push(&[])?;
    }
    let output = output.finish(input.shape())?;
    ctx.output(output)
}

/// Gives the output that has a number for each string of the first input.
pub fn measure_strings<T: Element>(
    ctx: &mut Ctx<'_>,
    mut measure: impl FnMut(&[u8]) -> Result<T>,
) -> Result<()> {
    let input = ctx.input(0);
    let mut output = ctx.unfilled(T::DTYPE, input.shape())?;
    for (number, string) in output.values_mut()?.iter_mut().zip(input.strings()?.iter()) {
        *number = measure(string)?;
    }
    ctx.output(output)
}

pub fn scalar_string<'a>(tensor: &'a Tensor, name: &str) -> Result<&'a [u8]> {
    ensure!(tensor.rank() == 0, "{name} must be a scalar, but is {tensor}");
    tensor.string()
}

/// A user's bytes in a message: escaped, and cut short if they are many.
pub struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, rest) = self.0.split_at(self.0.len().min(200));
        let more = if rest.is_empty() { "" } else { "..." };
        write!(f, "{:?}{more}", String::from_utf8_lossy(shown))
    }
}
