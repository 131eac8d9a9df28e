//! The objects that Java holds, and their handles.

mod table;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

use jni::sys::jlong;
use smallvec::SmallVec;
use tare::{Eager, Session, SharedGraph};
use tare_core::{Account, Tensor, error};
use tare_graph::Cancel;

use self::table::{Entry, Table};
use crate::entry::{Failure, Reply};
use crate::scope::Scope;

static TABLE: LazyLock<Table<Object>> = LazyLock::new(Table::new);

pub enum Object {
    Tensor(Tensor),
    Graph(Arc<SharedGraph>),
    Session(Arc<Session>),
    Eager(Arc<Eager>),
    Scope(Arc<Scope>),
    Cancel(Arc<Cancel>),
}

impl Entry for Object {
    fn is_tensor(&self) -> bool {
        matches!(self, Self::Tensor(_))
    }
}

/// Gives Java a reference to the object. The handle is never zero.
pub fn insert(object: Object) -> Reply<jlong> {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static NUMBER: usize = THREADS.fetch_add(1, Relaxed));

    TABLE.insert(NUMBER.with(|number| *number), object).map_err(|_| {
        error!(ResourceExhausted, "about {} objects are open; close some", rough_count()).into()
    })
}

/// Takes Java's reference back, unless the handle is stale.
pub fn remove(handle: jlong) -> Option<Object> {
    TABLE.remove(handle)
}

/// Lets `pick` clone or swap something in the object. `noun` is what Java takes it to be.
#[inline]
pub fn with<T>(
    handle: jlong,
    noun: &'static str,
    pick: impl FnOnce(&mut Object) -> Option<T>,
) -> Reply<T> {
    TABLE.with(handle, pick).ok_or(Failure::Closed(noun))
}

#[inline]
pub fn with_tensor<T>(handle: jlong, pick: impl FnOnce(&mut Tensor) -> T) -> Reply<T> {
    with(handle, "tensor", |object| match object {
        Object::Tensor(tensor) => Some(pick(tensor)),
        _ => None,
    })
}

pub fn tensor(handle: jlong) -> Reply<Tensor> {
    with_tensor(handle, |tensor| tensor.clone())
}

/// A session's handle gives its graph, which Java may have closed by then.
pub fn graph(handle: jlong) -> Reply<Arc<SharedGraph>> {
    with(handle, "graph", |object| match object {
        Object::Graph(graph) => Some(graph.clone()),
        Object::Session(session) => Some(session.graph().clone()),
        _ => None,
    })
}

pub fn session(handle: jlong) -> Reply<Arc<Session>> {
    with(handle, "session", |object| match object {
        Object::Session(session) => Some(session.clone()),
        _ => None,
    })
}

pub fn eager(handle: jlong) -> Reply<Arc<Eager>> {
    with(handle, "eager session", |object| match object {
        Object::Eager(eager) => Some(eager.clone()),
        _ => None,
    })
}

/// The account that pays for the object, if it is open and has one of its own. Asking takes no
/// reference to the object, so a thread that only measures never delays its being freed.
pub fn account(handle: jlong) -> Option<Account> {
    let own = with(handle, "object", |object| match object {
        Object::Graph(graph) => Some(graph.account().clone()),
        Object::Session(session) => Some(session.account().clone()),
        Object::Eager(eager) => Some(eager.account().clone()),
        Object::Scope(scope) => Some(scope.account().clone()),
        _ => None,
    });
    own.ok()
}

/// Shows each tensor with its handle, under its shard's lock.
pub fn for_each_tensor(mut visit: impl FnMut(jlong, &Tensor)) {
    TABLE.for_each(|handle, object| {
        if let Object::Tensor(tensor) = object {
            visit(handle, tensor);
        }
    });
}

pub fn tensor_count() -> usize {
    TABLE.tensor_count()
}

/// The number of objects, less up to a thousand a thread. It takes no lock.
pub fn rough_count() -> usize {
    TABLE.rough_count()
}

/// Handles on their way to Java. If the call fails before they are delivered, they are taken back.
#[derive(Default)]
pub struct Delivery(SmallVec<[jlong; 8]>);

impl Delivery {
    pub fn add(&mut self, object: Object) -> Reply<jlong> {
        let handle = insert(object)?;
        self.0.push(handle);
        Ok(handle)
    }

    pub fn complete(mut self) {
        self.0.clear();
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        self.0.iter().for_each(|&handle| drop(remove(handle)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hold(value: i32) -> jlong {
        insert(Object::Tensor(Tensor::scalar(value))).unwrap()
    }

    #[test]
    fn a_stale_handle_never_reaches_the_next_object_in_its_slot() {
        let stale = hold(1);
        assert!(remove(stale).is_some());
        let fresh = hold(2);
        assert_eq!(stale as u32, fresh as u32, "the same slot");
        assert!(matches!(tensor(stale), Err(Failure::Closed("tensor"))));
        assert!(remove(stale).is_none());
        assert_eq!(tensor(fresh).unwrap().value::<i32>().unwrap(), 2);
    }

    #[test]
    fn handles_stay_stale_after_their_shard_has_shrunk() {
        let stale: Vec<_> = (0..3000).map(hold).collect();
        stale.iter().for_each(|&handle| assert!(remove(handle).is_some()));
        let fresh: Vec<_> = (0..3000).map(hold).collect();
        assert!(stale.iter().all(|&handle| tensor(handle).is_err()));
        assert!(fresh.iter().all(|&handle| remove(handle).is_some()));
    }

    #[test]
    fn a_made_up_handle_or_one_of_another_kind_is_refused() {
        assert!(session(hold(1)).is_err());
        assert!([0, -1, jlong::MAX, jlong::MIN].iter().all(|&handle| tensor(handle).is_err()));
    }

    #[test]
    fn an_abandoned_delivery_takes_its_handles_back() {
        let handle = Delivery::default().add(Object::Tensor(Tensor::scalar(1))).unwrap();
        assert!(tensor(handle).is_err());
    }
}
