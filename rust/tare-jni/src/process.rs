//! Calls about the whole process: starting, its figures, and releasing objects.

use jni::Env;
use jni::objects::{JByteArray, JByteBuffer, JClass, JLongArray};
use jni::sys::{jint, jlong};
use tare_core::ledger::faults;
use tare_core::{Account, Kind};

use crate::entry::{self, Reply};
use crate::handles::{self, Object};
use crate::{allocator, arrays, collection};

/// Closing a smaller model is not worth making other threads fault their buffers in again.
const PURGE_FROM: usize = 1 << 20;

pub fn start(env: &mut Env, collector: JClass, limit: jlong, threads: jint) -> Reply<()> {
    entry::cache_exception_classes(env)?;
    set_limit(env, limit)?;
    tare_cpu::set_threads(threads.max(1) as usize);
    allocator::set_background_thread(true);
    collection::start(env, &collector)
}

pub fn set_limit(_: &mut Env, limit: jlong) -> Reply<()> {
    Account::process().set_limit(usize::try_from(limit).ok());
    Ok(())
}

pub fn stats<'j>(env: &mut Env<'j>) -> Reply<JLongArray<'j>> {
    let process = Account::process();
    let cached = process.live_of(Kind::Cached);
    let live = process.live().saturating_sub(cached);
    let limit = process.limit().unwrap_or(jlong::MAX as usize);
    let [allocated, resident] = allocator::allocated_and_resident();
    let tensors = handles::tensor_count();
    let figures = [live, cached, process.peak(), limit, tensors, allocated, resident];
    arrays::longs(env, &figures.map(|figure| figure as jlong))
}

pub fn idle_bytes(_: &mut Env) -> Reply<jlong> {
    Ok(allocator::idle_bytes() as jlong)
}

pub fn purge(_: &mut Env) -> Reply<()> {
    tare::cuda::release_idle_memory();
    allocator::purge();
    Ok(())
}

pub fn set_heap_profiling(_: &mut Env, active: bool) -> Reply<()> {
    Ok(allocator::set_profiling(active)?)
}

pub fn dump_heap_profile(env: &mut Env, file: JByteArray) -> Reply<()> {
    Ok(allocator::dump_profile(&arrays::read_name(env, &file)?)?)
}

pub fn held_bytes(_: &mut Env) -> Reply<jlong> {
    Ok(collection::held_bytes() as jlong)
}

pub fn is_collection_due(_: &mut Env) -> Reply<bool> {
    Ok(collection::is_due())
}

pub fn mark_survivors(_: &mut Env, may_rise: bool) -> Reply<()> {
    collection::mark_survivors(may_rise);
    Ok(())
}

pub fn refuse_charges(_: &mut Env, first: jint, end: jint) -> Reply<()> {
    faults::refuse_charges(first as usize..end as usize);
    Ok(())
}

pub fn stop_refusing(_: &mut Env) -> Reply<jint> {
    Ok(faults::stop_refusing() as jint)
}

pub fn window<'j>(env: &mut Env<'j>, address: jlong, capacity: jint) -> Reply<JByteBuffer<'j>> {
    let start = std::ptr::with_exposed_provenance_mut(address as usize);
    // SAFETY: making the buffer touches no memory. `AddressSpace` keeps it to itself, and uses it
    // only within the bounds of tensors that are pinned.
    Ok(unsafe { env.new_direct_byte_buffer(start, capacity as usize) }?)
}

pub fn release(_: &mut Env, handle: jlong) -> Reply<()> {
    if let Some(model @ (Object::Graph(_) | Object::Session(_))) = handles::remove(handle) {
        let before = collection::held_bytes();
        drop(model);
        if before.saturating_sub(collection::held_bytes()) >= PURGE_FROM {
            allocator::purge();
        }
    }
    Ok(())
}

/// Reads the handles a few at a time, because releasing must never need memory.
pub fn release_all(env: &mut Env, handles: JLongArray, count: jint) -> Reply<()> {
    let mut batch = [0; 256];
    for start in (0..count).step_by(batch.len()) {
        let len = batch.len().min((count - start) as usize);
        handles.get_region(env, start, &mut batch[..len])?;
        batch[..len].iter().try_for_each(|&handle| release(env, handle))?;
    }
    Ok(())
}
