//! Copies between Java's arrays and native memory. A copy that an input sizes is charged.

use jni::Env;
use jni::objects::{JByteArray, JLongArray};
use tare_core::{Account, Buffer, Kind, Purse, ensure};

use crate::entry::Reply;

/// The largest array that a JVM makes.
const MOST_ELEMENTS: usize = i32::MAX as usize - 8;

/// Pays for what a call holds only until it returns.
pub fn scratch() -> Purse {
    Account::process().purse(Kind::Activations)
}

pub fn read_bytes(env: &Env, array: &JByteArray, what: &str) -> Reply<Buffer<u8>> {
    let mut bytes = Buffer::unfilled(array.len(env)?, &scratch(), &what)?;
    array.get_region(env, 0, bytemuck::cast_slice_mut(&mut bytes))?;
    Ok(bytes)
}

/// A name, which Java encoded as UTF-8.
pub fn read_name(env: &Env, array: &JByteArray) -> Reply<String> {
    Ok(String::from_utf8_lossy(&read_bytes(env, array, "a name")?).into_owned())
}

pub fn bytes<'j>(env: &mut Env<'j>, bytes: &[u8]) -> Reply<JByteArray<'j>> {
    check_length(bytes.len())?;
    Ok(env.byte_array_from_slice(bytes)?)
}

pub fn longs<'j>(env: &mut Env<'j>, values: &[i64]) -> Reply<JLongArray<'j>> {
    check_length(values.len())?;
    let array = JLongArray::new(env, values.len())?;
    array.set_region(env, 0, values)?;
    Ok(array)
}

fn check_length(len: usize) -> tare_core::Result<()> {
    ensure!(len <= MOST_ELEMENTS, OutOfRange, "{len} elements are too many for a Java array");
    Ok(())
}
