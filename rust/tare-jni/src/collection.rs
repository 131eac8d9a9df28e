//! When to ask the JVM for a collection. Its own collector doesn't feel native memory, so an idle
//! heap would keep forgotten objects for ever. `io.tare.internal.Collector` does the collecting.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use jni::objects::{JClass, JValue};
use jni::refs::Weak;
use jni::{Env, JavaVM, jni_sig, jni_str};
use tare_core::{Account, Kind, ledger};

use crate::entry::Reply;
use crate::handles;

const LEAST_MARK: usize = 256 << 20;
/// What an object is taken to cost outside the ledger: its slot, and its part of the Java heap.
const OBJECT_BYTES: usize = 512;

/// A collection is due when objects weigh more than this.
static MARK: AtomicUsize = AtomicUsize::new(LEAST_MARK);
/// The class is held weakly, so that its loader can be unloaded.
static COLLECTOR: OnceLock<(JavaVM, Weak<JClass<'static>>)> = OnceLock::new();

pub fn start(env: &mut Env, collector: &JClass) -> Reply<()> {
    _ = COLLECTOR.set((env.get_java_vm()?, env.new_weak_ref(collector)?));
    ledger::set_reclaimer(avert_refusal);
    Ok(())
}

/// What objects hold, forgotten or not: all but the runs in progress and idle memory.
pub fn held_bytes() -> usize {
    let process = Account::process();
    let passing = process.live_of(Kind::Activations) + process.live_of(Kind::Cached);
    process.live().saturating_sub(passing)
}

fn weight() -> usize {
    held_bytes() + handles::rough_count() * OBJECT_BYTES
}

pub fn is_due() -> bool {
    weight() > MARK.load(Relaxed)
}

/// Makes the next collection due at twice what is held now.
pub fn mark_survivors(may_rise: bool) {
    let mark = weight().saturating_mul(2).max(LEAST_MARK);
    if may_rise {
        MARK.store(mark, Relaxed);
    } else {
        MARK.fetch_min(mark, Relaxed);
    }
}

/// Every call that gives Java a new object does this first.
#[inline]
pub fn relieve_pressure() {
    if is_due() {
        call_collector(|env, class| {
            env.call_static_method(class, jni_str!("relievePressure"), jni_sig!("()V"), &[])?;
            Ok(())
        });
    }
}

fn avert_refusal(full: &Account, wanted: usize) -> bool {
    let room = full.limit().unwrap_or(usize::MAX).saturating_sub(full.live());
    // Forgotten objects count against the process alone, and can't free more than objects hold.
    let target = held_bytes().checked_sub(wanted.saturating_sub(room));
    let Some(target) = target.filter(|_| full == Account::process()) else { return false };
    call_collector(|env, class| {
        let target = [JValue::Long(target as i64)];
        env.call_static_method(class, jni_str!("avertRefusal"), jni_sig!("(J)V"), &target)?;
        Ok(())
    });
    true
}

/// Lets Java throw a refusal, to which it adds what it knows of the holders.
pub fn throw_refusal(env: &mut Env, message: &str) -> jni::errors::Result<()> {
    let class = COLLECTOR.get().map(|(_, collector)| collector.upgrade_local(env));
    if let Some(class) = class.transpose()?.flatten() {
        let message = env.byte_array_from_slice(message.as_bytes())?;
        let message = [JValue::Object(&message)];
        env.call_static_method(&class, jni_str!("refuse"), jni_sig!("([B)V"), &message)?;
    }
    Ok(())
}

/// A worker thread is attached only for the call. If Java throws, less is freed, and that is all.
#[cold]
fn call_collector(call: impl FnOnce(&mut Env, &JClass) -> jni::errors::Result<()>) {
    let Some((vm, collector)) = COLLECTOR.get() else { return };
    _ = vm.attach_current_thread_for_scope(|env| -> jni::errors::Result<()> {
        if let Some(class) = collector.upgrade_local(env)?
            && call(env, &class).is_err()
        {
            env.exception_clear();
        }
        Ok(())
    });
}
