//! What happens when a class loader takes the library, and when that loader is collected.
//!
//! These two exports have no Java caller to throw to, so each catches its own panics.

use std::ffi::c_void;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jni::objects::JValue;
use jni::sys::{self, JNI_ERR, JNI_VERSION_1_8, jint};
use jni::{Env, JavaVM, jni_sig, jni_str};

use crate::entry::Reply;
use crate::{allocator, arrays};

/// The library stays mapped when its loader goes, with that loader's ledger and classes. So it
/// refuses the next loader, which then loads a copy of its own.
static TAKEN: AtomicBool = AtomicBool::new(false);

#[unsafe(export_name = "JNI_OnLoad")]
extern "system" fn on_load(vm: *mut sys::JavaVM, _: *mut c_void) -> jint {
    let load = || {
        // SAFETY: the JVM passes itself.
        let vm = unsafe { JavaVM::from_raw(vm) };
        vm.with_top_local_frame(offer_version).is_ok() && !TAKEN.swap(true, Relaxed)
    };
    if catch_unwind(load).unwrap_or(false) { JNI_VERSION_1_8 } else { JNI_ERR }
}

/// Java throws if its version is another, and then no native method is ever bound.
fn offer_version(env: &mut Env) -> Reply<()> {
    let class = env.find_class(jni_str!("io/tare/internal/LibraryVersion"))?;
    let version = arrays::bytes(env, env!("CARGO_PKG_VERSION").as_bytes())?;
    let version = [JValue::Object(&version)];
    env.call_static_method(&class, jni_str!("accept"), jni_sig!("([B)V"), &version)?;
    Ok(())
}

#[unsafe(export_name = "JNI_OnUnload")]
extern "system" fn on_unload(_: *mut sys::JavaVM, _: *mut c_void) {
    _ = catch_unwind(|| {
        tare_cpu::shut_down_pool();
        allocator::set_background_thread(false);
        allocator::purge();
    });
}
