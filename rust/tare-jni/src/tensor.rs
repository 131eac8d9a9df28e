//! Tensors for Java. One that Java can write to shares its block with no model and no other tensor
//! of Java's, and the block stays where it is until the handle is released.

use std::sync::LazyLock;

use jni::Env;
use jni::objects::{JByteArray, JLongArray, JObject, JObjectArray, JPrimitiveArray, TypeArray};
use jni::sys::{jint, jlong};
use tare_core::{
    Account, Bool, Buffer, DType, Kind, Purse, Result, Shape, StringsBuilder, Tensor, error,
};
use tare_graph::Dim;

use crate::entry::Reply;
use crate::handles::{self, Delivery, Object};
use crate::{arrays, collection, scope, words};

/// Pays for the tensors that Java holds.
pub fn purse() -> &'static Purse {
    static PURSE: LazyLock<Purse> = LazyLock::new(|| Account::process().purse(Kind::Tensors));
    &PURSE
}

/// Gives Java the tensors, all or none, as the records that `TensorMemory` reads.
pub fn hand_over<'j>(
    env: &mut Env<'j>,
    tensors: impl IntoIterator<Item = Tensor>,
) -> Reply<JLongArray<'j>> {
    hand_over_in(env, purse(), tensors)
}

/// Like [`hand_over`], for tensors that a scope may pay for.
pub fn hand_over_in<'j>(
    env: &mut Env<'j>,
    purse: &Purse,
    tensors: impl IntoIterator<Item = Tensor>,
) -> Reply<JLongArray<'j>> {
    deliver(env, tensors.into_iter().map(|tensor| tensor.into_exclusive(purse)))
}

fn deliver<'j>(
    env: &mut Env<'j>,
    tensors: impl Iterator<Item = Result<Tensor>>,
) -> Reply<JLongArray<'j>> {
    let mut delivery = Delivery::default();
    let mut records = Vec::with_capacity(16);
    for tensor in tensors {
        let tensor = tensor?;
        let (address, bytes) = match tensor.dtype().width() {
            Some(_) => tensor.bytes().map(|b| (b.as_ptr().expose_provenance(), b.len()))?,
            None => (0, tensor.held_bytes()),
        };
        let start = records.len();
        records.extend([0, address as jlong, bytes as jlong]);
        describe_tensor(&tensor, &mut records);
        records[start] = delivery.add(Object::Tensor(tensor))?;
    }
    let records = arrays::longs(env, &records)?;
    delivery.complete();
    Ok(records)
}

/// Appends what `ValueType` reads.
pub fn describe(
    dtype: Option<DType>,
    dims: Option<impl ExactSizeIterator<Item = Dim>>,
    words: &mut Vec<jlong>,
) {
    words.push(dtype.map_or(0, DType::code).into());
    words.push(dims.as_ref().map_or(-1, |dims| dims.len() as jlong));
    words.extend(dims.into_iter().flatten().map(|dim| dim.map_or(-1, |dim| dim as jlong)));
}

fn describe_tensor(tensor: &Tensor, words: &mut Vec<jlong>) {
    describe(Some(tensor.dtype()), Some(tensor.shape().iter().copied().map(Some)), words);
}

pub fn dtype(code: jint) -> Result<DType> {
    tare_import::dtype_from_proto(code)
}

fn shape(env: &Env, dims: &JLongArray) -> Reply<Shape> {
    words::read(env, dims, dims.len(env)? as jint, |dims| Ok(Shape::from_ints(dims.rest())?))
}

/// Unless it is `zeroed`, Java fills the tensor before a program can see it.
pub fn create<'j>(
    env: &mut Env<'j>,
    scope: jlong,
    code: jint,
    dims: JLongArray,
    zeroed: bool,
) -> Reply<JLongArray<'j>> {
    collection::relieve_pressure();
    let allocate = if zeroed { Tensor::zeros } else { Tensor::unfilled };
    let purse = scope::purse(scope);
    let tensor = allocate(dtype(code)?, shape(env, &dims)?, &purse);
    let tensor = tensor.and_then(|tensor| tensor.into_exclusive(&purse));
    deliver(env, [tensor.map_err(|error| error.within("a new tensor"))].into_iter())
}

pub fn of_strings<'j>(
    env: &mut Env<'j>,
    scope: jlong,
    dims: JLongArray,
    strings: JObjectArray<JByteArray>,
) -> Reply<JLongArray<'j>> {
    collection::relieve_pressure();
    let count = strings.len(env)?;
    let purse = scope::purse(scope);
    let mut builder = StringsBuilder::new(count, &purse)?;
    let mut part = Buffer::<u8>::unfilled(4096, &arrays::scratch(), &"copying strings")?;
    for index in 0..count {
        let string = strings.get_element(env, index)?;
        let len = string.len(env)?;
        builder.reserve(len)?;
        for start in (0..len).step_by(part.len()) {
            let part_len = part.len().min(len - start);
            let part = &mut part[..part_len];
            string.get_region(env, start as jint, bytemuck::cast_slice_mut(part))?;
            builder.append(part)?;
        }
        builder.push(&[])?;
        env.delete_local_ref(string);
    }
    let tensor = builder.finish(shape(env, &dims)?)?;
    hand_over_in(env, &purse, [tensor])
}

pub fn of_scalar(_: &mut Env, code: jint, bits: jlong) -> Reply<jlong> {
    collection::relieve_pressure();
    let tensor = match dtype(code)? {
        DType::I32 => Tensor::scalar(bits as i32),
        DType::I64 => Tensor::scalar(bits),
        DType::F32 => Tensor::scalar(f32::from_bits(bits as u32)),
        DType::F64 => Tensor::scalar(f64::from_bits(bits as u64)),
        DType::U8 => Tensor::scalar(bits as u8),
        DType::Bool => Tensor::scalar(Bool::from(bits != 0)),
        other => return Err(error!(Internal, "Java has no {other} primitive").into()),
    };
    handles::insert(Object::Tensor(tensor))
}

/// `array` is of the primitive that goes with the dtype: `EagerConstants` has a method for each.
pub fn of_array(
    env: &mut Env,
    eager: jlong,
    code: jint,
    array: JObject,
    len: jint,
) -> Reply<jlong> {
    fn copy<T: TypeArray>(env: &Env, array: &JObject, values: &mut [T]) -> Reply<()> {
        // SAFETY: Java passed an array of `T`, and the wrapper never deletes the reference.
        let array = unsafe { JPrimitiveArray::<T>::from_raw(env, array.as_raw()) };
        Ok(array.get_region(env, 0, values)?)
    }

    collection::relieve_pressure();
    let mut tensor = Tensor::unfilled(dtype(code)?, [len.max(0) as usize], &eager_purse(eager)?)?;
    match tensor.dtype() {
        DType::I32 => copy::<i32>(env, &array, tensor.words_mut()?),
        DType::I64 => copy::<i64>(env, &array, tensor.words_mut()?),
        DType::F32 => copy::<f32>(env, &array, tensor.words_mut()?),
        DType::F64 => copy::<f64>(env, &array, tensor.words_mut()?),
        DType::U8 => copy::<i8>(env, &array, tensor.words_mut()?),
        DType::Bool => {
            let bytes = tensor.bytes_mut()?;
            bytes.fill(0);
            copy::<bool>(env, &array, bytemuck::checked::cast_slice_mut(bytes))
        }
        other => Err(error!(Internal, "Java has no {other} array").into()),
    }?;
    handles::insert(Object::Tensor(tensor))
}

/// The eager session pays for the copy, or the process if that is zero.
pub fn copy(_: &mut Env, eager: jlong, handle: jlong) -> Reply<jlong> {
    collection::relieve_pressure();
    let purse = if eager == 0 { purse().clone() } else { eager_purse(eager)? };
    handles::insert(Object::Tensor(handles::tensor(handle)?.copy(&purse)?))
}

fn eager_purse(session: jlong) -> Reply<Purse> {
    Ok(handles::eager(session)?.account().purse(Kind::Tensors))
}

/// Gives Java a second handle to an eager value, and later ops see what Java writes through it. A
/// value that shares its data, with a variable perhaps, first gets a block of its own.
pub fn lend<'j>(env: &mut Env<'j>, handle: jlong) -> Reply<JLongArray<'j>> {
    let (is_ready, mut tensor) = handles::with_tensor(handle, |value| {
        let is_read_only = value.dtype().width().is_none();
        (is_read_only || value.is_unique() && value.held_bytes() > 0, value.clone())
    })?;
    if !is_ready {
        tensor = tensor.into_exclusive(purse())?;
        handles::with_tensor(handle, |value| std::mem::replace(value, tensor.clone()))?;
    }
    deliver(env, [Ok(tensor)].into_iter())
}

/// Gives Java a second handle to a tensor that it holds, and so to the same block.
pub fn share<'j>(env: &mut Env<'j>, handle: jlong) -> Reply<JLongArray<'j>> {
    deliver(env, [Ok(handles::tensor(handle)?)].into_iter())
}

/// Makes an eager value a tensor of Java's own, which the scope pays for. The handle ends.
pub fn take<'j>(env: &mut Env<'j>, scope: jlong, handle: jlong) -> Reply<JLongArray<'j>> {
    let tensor = handles::tensor(handle)?;
    drop(handles::remove(handle));
    hand_over_in(env, &scope::purse(scope), [tensor])
}

pub fn value_type<'j>(env: &mut Env<'j>, handle: jlong) -> Reply<JLongArray<'j>> {
    let mut words = Vec::new();
    describe_tensor(&handles::tensor(handle)?, &mut words);
    arrays::longs(env, &words)
}

pub fn string<'j>(env: &mut Env<'j>, handle: jlong, index: jlong) -> Reply<JByteArray<'j>> {
    let tensor = handles::tensor(handle)?;
    let strings = tensor.strings()?;
    let index = usize::try_from(index).ok().filter(|&index| index < strings.len());
    let index = index.ok_or_else(|| error!(OutOfRange, "{tensor} has no such element"))?;
    arrays::bytes(env, strings.get(index))
}
