//! A switch with which Java stops a run from another thread.

use std::sync::Arc;
use std::time::Duration;

use jni::Env;
use jni::sys::jlong;
use tare_graph::Cancel;

use crate::entry::Reply;
use crate::handles::{self, Object};

pub fn create(_: &mut Env) -> Reply<jlong> {
    handles::insert(Object::Cancel(Arc::default()))
}

/// Does nothing if the handle is stale, because the run has ended.
pub fn throw(_: &mut Env, handle: jlong) -> Reply<()> {
    find(handle).iter().for_each(|cancel| cancel.cancel());
    Ok(())
}

pub fn find(handle: jlong) -> Reply<Arc<Cancel>> {
    handles::with(handle, "run", |object| match object {
        Object::Cancel(cancel) => Some(cancel.clone()),
        _ => None,
    })
}

/// Zero or less is none.
pub fn timeout(millis: jlong) -> Option<Duration> {
    (millis > 0).then(|| Duration::from_millis(millis as u64))
}
