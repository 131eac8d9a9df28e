//! `TensorProto` to a tensor and back.

use bytes::Bytes;
use prost::encoding::decode_varint;
use tare_core::{
    Bool, Buffer, Charge, DType, Element, Purse, Result, Shape, StringsBuilder, Tensor, bail,
    ensure, error,
};

use crate::decode::share;
use crate::proto::tensor_shape_proto::Dim;
use crate::proto::{DataType, TensorProto, TensorShapeProto};

/// The dtype with that `DataType` number.
pub fn dtype_from_proto(code: i32) -> Result<DType> {
    DType::from_code(code).ok_or_else(|| match DataType::try_from(code) {
        Ok(DataType::DtInvalid) => error!("the data type isn't set"),
        Ok(known) => error!(Unimplemented, "Tare has no {} tensors", known.as_str_name()),
        Err(_) => error!(Unimplemented, "Tare has no tensors of data type {code}"),
    })
}

/// The shape of a tensor that exists, so with every size known. No message means a scalar.
pub fn shape_from_proto(proto: Option<&TensorShapeProto>) -> Result<Shape> {
    let Some(proto) = proto else { return Ok(Shape::SCALAR) };
    ensure!(!proto.unknown_rank, "a tensor's shape has no rank");
    let dims: Vec<_> = proto.dim.iter().take(tare_core::MAX_RANK + 1).map(|dim| dim.size).collect();
    Shape::from_ints(&dims)
}

pub fn shape_to_proto(sizes: impl IntoIterator<Item = i64>) -> TensorShapeProto {
    let dim = sizes.into_iter().map(|size| Dim { size, name: String::new() }).collect();
    TensorShapeProto { dim, unknown_rank: false }
}

/// The tensor that `proto` describes, charged to `purse` before it is allocated.
pub fn tensor_from_proto(proto: &TensorProto, purse: &Purse) -> Result<Tensor> {
    let dtype = dtype_from_proto(proto.dtype)?;
    let shape = shape_from_proto(proto.tensor_shape.as_ref())?;
    let packed = &proto.tensor_content[..];
    match dtype {
        DType::Resource | DType::Variant => bail!(Unimplemented, "Tare reads no {dtype} constants"),
        DType::String if packed.is_empty() => listed_strings(&proto.string_val, shape, purse),
        DType::String => packed_strings(packed, shape, purse),
        _ if !packed.is_empty() => Tensor::from_bytes(dtype, shape, packed, purse),
        _ => listed_numbers(proto, dtype, shape, purse),
    }
}

fn listed_numbers(
    proto: &TensorProto,
    dtype: DType,
    shape: Shape,
    purse: &Purse,
) -> Result<Tensor> {
    let mut tensor = Tensor::unfilled(dtype, shape, purse)?;
    let ints = proto.int_val.iter().copied();
    match dtype {
        DType::F32 => fill(tensor.words_mut()?, proto.float_val.iter().copied()),
        DType::F64 => fill(tensor.words_mut()?, proto.double_val.iter().copied()),
        DType::I64 => fill(tensor.words_mut()?, proto.int64_val.iter().copied()),
        DType::U32 => fill(tensor.words_mut()?, proto.uint32_val.iter().copied()),
        DType::U64 => fill(tensor.words_mut()?, proto.uint64_val.iter().copied()),
        DType::Bool => fill(tensor.words_mut()?, proto.bool_val.iter().map(|&b| Bool::from(b))),
        DType::I32 => fill(tensor.words_mut()?, ints),
        DType::I16 | DType::U16 => fill(tensor.words_mut()?, ints.map(|int| int as u16)),
        DType::I8 | DType::U8 => fill(tensor.words_mut()?, ints.map(|int| int as u8)),
        DType::F16 | DType::BF16 => {
            fill(tensor.words_mut()?, proto.half_val.iter().map(|&bits| bits as u16));
        }
        DType::C64 => fill(tensor.words_mut()?, pairs(&proto.scomplex_val)),
        DType::C128 => fill(tensor.words_mut()?, pairs(&proto.dcomplex_val)),
        DType::String | DType::Resource | DType::Variant => bail!(Internal, "{dtype} is no number"),
    }
    Ok(tensor)
}

fn pairs<T: Element>(parts: &[T]) -> impl Iterator<Item = [T; 2]> {
    parts.as_chunks().0.iter().copied()
}

/// A short list repeats its last value, an empty one means zeros, and a long one is cut.
fn fill<T: bytemuck::Pod>(out: &mut [T], mut listed: impl Iterator<Item = T>) {
    let mut last = T::zeroed();
    let mut written = 0;
    for (slot, value) in out.iter_mut().zip(&mut listed) {
        (*slot, last) = (value, value);
        written += 1;
    }
    out[written..].fill(last);
}

fn listed_strings(listed: &[Bytes], shape: Shape, purse: &Purse) -> Result<Tensor> {
    let count = shape.checked_size()?;
    let listed = &listed[..listed.len().min(count)];
    let last = listed.last().map_or(&[][..], |last| last);
    let repeats = count - listed.len();
    let mut builder = StringsBuilder::new(count, purse)?;
    let listed_bytes = listed.iter().map(Bytes::len).sum();
    builder.reserve(repeats.saturating_mul(last.len()).saturating_add(listed_bytes))?;
    listed.iter().try_for_each(|string| builder.push(string))?;
    (0..repeats).try_for_each(|_| builder.push(last))?;
    builder.finish(shape)
}

/// All the lengths as varints, then all the bytes.
fn packed_strings(packed: &[u8], shape: Shape, purse: &Purse) -> Result<Tensor> {
    let count = shape.checked_size()?;
    let misfit = || error!("{} packed bytes don't hold {count} strings", packed.len());
    let mut contents = packed;
    for _ in 0..count {
        decode_varint(&mut contents).map_err(|_| misfit())?;
    }
    let mut builder = StringsBuilder::new(count, purse)?;
    builder.reserve(contents.len())?;
    let mut lengths = packed;
    for _ in 0..count {
        let len = decode_varint(&mut lengths).ok().and_then(|len| usize::try_from(len).ok());
        builder.push(len.and_then(|len| contents.split_off(..len)).ok_or_else(misfit)?)?;
    }
    if !contents.is_empty() {
        return Err(misfit());
    }
    builder.finish(shape)
}

/// Describes `tensor`. Numbers are shared with it where they can be; `charge` grows by the rest.
pub fn tensor_to_proto(tensor: &Tensor, charge: &mut Charge) -> Result<TensorProto> {
    let mut proto = TensorProto {
        dtype: tensor.dtype().code(),
        tensor_shape: Some(shape_to_proto(tensor.shape().iter().map(|&size| size as i64))),
        ..TensorProto::default()
    };
    if tensor.dtype() == DType::String {
        let strings = tensor.strings()?;
        charge.grow(strings.len() * size_of::<Bytes>(), tensor)?;
        let mut buffer = Buffer::unfilled(strings.total_len(), charge.purse(), tensor)?;
        let bytes = strings.iter().flatten();
        buffer.iter_mut().zip(bytes).for_each(|(slot, &byte)| *slot = byte);
        let mut rest = share(buffer);
        proto.string_val = strings.iter().map(|string| rest.split_to(string.len())).collect();
    } else if tensor.len() == 1 && list_single(tensor, &mut proto)? {
        // Programs that edit graphs look for a scalar where TensorFlow puts it.
    } else {
        tensor.bytes()?;
        proto.tensor_content = Bytes::from_owner(Contents(tensor.clone()));
    }
    Ok(proto)
}

/// Lists the one value of a common type, and says whether it did.
fn list_single(tensor: &Tensor, proto: &mut TensorProto) -> Result<bool> {
    match tensor.dtype() {
        DType::F32 => proto.float_val.push(tensor.value()?),
        DType::F64 => proto.double_val.push(tensor.value()?),
        DType::I32 => proto.int_val.push(tensor.value()?),
        DType::I64 => proto.int64_val.push(tensor.value()?),
        DType::Bool => proto.bool_val.push(tensor.value::<Bool>()?.get()),
        _ => return Ok(false),
    }
    Ok(true)
}

/// A tensor of plain numbers.
struct Contents(Tensor);

impl AsRef<[u8]> for Contents {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes().unwrap_or_default()
    }
}
