//! The ways to make a tensor.

use std::any::Any;
use std::sync::Arc;

use super::{Data, Described, INLINE_BYTES, Tensor};
use crate::{Buffer, DType, Element, Purse, Result, Shape, Strings, StringsBuilder, bail, ensure};

impl Tensor {
    /// A tensor of numbers that the caller goes on to write, every one of them.
    #[inline]
    pub fn unfilled(dtype: DType, shape: impl Into<Shape>, purse: &Purse) -> Result<Self> {
        Self::of_numbers(dtype, shape.into(), purse, false)
    }

    /// Zeros, falses or empty strings.
    pub fn zeros(dtype: DType, shape: impl Into<Shape>, purse: &Purse) -> Result<Self> {
        let shape = shape.into();
        if dtype == DType::String {
            let empties = std::iter::repeat_n([], shape.checked_size()?);
            return Self::from_strings(shape, empties, purse);
        }
        Self::of_numbers(dtype, shape, purse, true)
    }

    fn of_numbers(dtype: DType, shape: Shape, purse: &Purse, zeroed: bool) -> Result<Self> {
        let Some(width) = dtype.width() else {
            bail!(Unimplemented, "can't make a {dtype}{shape} from plain bytes")
        };
        let len = shape.checked_size()?;
        let bytes = len.saturating_mul(width);
        let data = if bytes <= INLINE_BYTES {
            Data::Inline(Default::default())
        } else {
            let allocate = if zeroed { Buffer::zeroed } else { Buffer::unfilled };
            let block = allocate(bytes, purse, &Described(dtype, &shape))?;
            Data::Block { block: Arc::new(block), offset: 0 }
        };
        Ok(Self { dtype, len, shape, data })
    }

    #[inline]
    pub fn scalar<T: Element>(value: T) -> Self {
        let mut words = [0; INLINE_BYTES / 8];
        bytemuck::cast_slice_mut::<u64, T>(&mut words)[0] = value;
        Self { dtype: T::DTYPE, len: 1, shape: Shape::SCALAR, data: Data::Inline(words) }
    }

    pub fn from_values<T: Element>(
        shape: impl Into<Shape>,
        values: &[T],
        purse: &Purse,
    ) -> Result<Self> {
        Self::from_bytes(T::DTYPE, shape.into(), bytemuck::cast_slice(values), purse)
    }

    /// Copies elements in the machine's byte order.
    pub fn from_bytes(
        dtype: DType,
        shape: impl Into<Shape>,
        bytes: &[u8],
        purse: &Purse,
    ) -> Result<Self> {
        let shape = shape.into();
        let wanted = shape.checked_size()?.saturating_mul(dtype.width().unwrap_or(0));
        ensure!(wanted == bytes.len(), "{dtype}{shape} has {wanted} bytes, not {}", bytes.len());
        let mut tensor = Self::unfilled(dtype, shape, purse)?;
        tensor.bytes_mut()?.copy_from_slice(bytes);
        Ok(tensor)
    }

    pub fn from_strings<S: AsRef<[u8]>>(
        shape: impl Into<Shape>,
        strings: impl IntoIterator<Item = S>,
        purse: &Purse,
    ) -> Result<Self> {
        let shape = shape.into();
        let mut builder = StringsBuilder::new(shape.checked_size()?, purse)?;
        strings.into_iter().try_for_each(|string| builder.push(string.as_ref()))?;
        builder.finish(shape)
    }

    pub(crate) fn of_strings(strings: Strings, shape: Shape) -> Result<Self> {
        let len = shape.checked_size()?;
        ensure!(len == strings.len(), "shape {shape} holds {len} strings, not {}", strings.len());
        Ok(Self { dtype: DType::String, len, shape, data: Data::Strings(Arc::new(strings)) })
    }

    /// A scalar of type resource, which refers to `resource`.
    pub fn resource(resource: Arc<dyn Any + Send + Sync>) -> Self {
        Self { dtype: DType::Resource, len: 1, shape: Shape::SCALAR, data: Data::Object(resource) }
    }

    /// A scalar of type variant, which holds `value`.
    pub fn variant(value: impl Any + Send + Sync) -> Self {
        Self { dtype: DType::Variant, ..Self::resource(Arc::new(value)) }
    }

    /// A tensor whose elements are held in some form that only `object`'s readers understand.
    pub fn opaque(dtype: DType, shape: Shape, object: Arc<dyn Any + Send + Sync>) -> Result<Self> {
        Ok(Self { dtype, len: shape.checked_size()?, shape, data: Data::Object(object) })
    }
}
