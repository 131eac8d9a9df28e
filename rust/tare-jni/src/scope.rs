//! The accounts behind `TensorScope`, and the limits and figures of any object that has an account.
//!
//! Java names a scope by its handle. Zero, or a scope that has closed meanwhile, is the process.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use jni::Env;
use jni::objects::{JByteArray, JLongArray};
use jni::sys::jlong;
use tare_core::{Account, Kind, Purse};

use crate::entry::Reply;
use crate::handles::{self, Object};
use crate::{arrays, tensor};

pub struct Scope {
    purse: Purse,
    /// Those of this scope and of the scopes around it.
    meters: Vec<Arc<Meter>>,
}

/// Measures a scope together with the runs that start in it, which their sessions pay for.
struct Meter {
    account: Account,
    peak_with_runs: AtomicUsize,
}

impl Scope {
    pub fn account(&self) -> &Account {
        self.purse.account()
    }

    pub fn is_metered(&self) -> bool {
        !self.meters.is_empty()
    }

    pub fn note_run(&self, run: &Account) {
        for meter in &self.meters {
            let mut above = std::iter::successors(run.parent(), |account| account.parent());
            if !above.any(|account| *account == meter.account) {
                meter.peak_with_runs.fetch_max(meter.account.live() + run.peak(), Relaxed);
            }
        }
    }

    fn peak(&self) -> usize {
        let own = self.meters.last().filter(|meter| meter.account == *self.account());
        self.account().peak().max(own.map_or(0, |meter| meter.peak_with_runs.load(Relaxed)))
    }
}

#[inline]
pub fn find(handle: jlong) -> Option<Arc<Scope>> {
    let pick = |object: &mut Object| match object {
        Object::Scope(scope) => Some(scope.clone()),
        _ => None,
    };
    (handle != 0).then(|| handles::with(handle, "scope", pick).ok())?
}

/// Pays for the tensors that Java makes in the scope.
#[inline]
pub fn purse(handle: jlong) -> Cow<'static, Purse> {
    find(handle).map_or(Cow::Borrowed(tensor::purse()), |scope| Cow::Owned(scope.purse.clone()))
}

/// An account for a graph, a session or a model. They outlive scopes, so only a meter counts them.
pub fn lasting_account(scope: jlong, name: String) -> Account {
    let meter = find(scope).and_then(|scope| scope.meters.last().cloned());
    meter.as_ref().map_or(Account::process(), |meter| &meter.account).child(name)
}

/// A new handle to a scope whose tensors, and inner scopes, `purse`'s account pays for.
pub fn paid_by(purse: &Purse) -> Reply<jlong> {
    handles::insert(Object::Scope(Arc::new(Scope { purse: purse.clone(), meters: Vec::new() })))
}

/// A negative limit is none.
pub fn create(
    env: &mut Env,
    parent: jlong,
    name: JByteArray,
    limit: jlong,
    metered: bool,
) -> Reply<jlong> {
    let name: Cow<_> =
        if name.is_null() { "a scope".into() } else { arrays::read_name(env, &name)?.into() };
    let parent = find(parent);
    let account = parent.as_deref().map_or(Account::process(), Scope::account).child(name);
    account.set_limit(usize::try_from(limit).ok());
    let mut meters = parent.map(|parent| parent.meters.clone()).unwrap_or_default();
    if metered {
        meters.push(Arc::new(Meter { account: account.clone(), peak_with_runs: 0.into() }));
    }
    handles::insert(Object::Scope(Arc::new(Scope { purse: account.purse(Kind::Tensors), meters })))
}

/// Charges a tensor that has left its last scope to the process. One that a run is reading just now
/// stays with the closed scope's account, because Java's block must not be swapped for a copy.
pub fn let_out(_: &mut Env, handle: jlong) -> Reply<()> {
    // The process has counted these bytes all along, so nothing is charged or refused.
    _ = handles::with_tensor(handle, |held| held.charge_to(tensor::purse()));
    Ok(())
}

pub fn set_limit(_: &mut Env, handle: jlong, limit: jlong) -> Reply<()> {
    if let Some(account) = handles::account(handle) {
        account.set_limit(usize::try_from(limit).ok());
    }
    Ok(())
}

/// Live and peak bytes, or zeros for a closed object.
pub fn figures<'j>(env: &mut Env<'j>, handle: jlong) -> Reply<JLongArray<'j>> {
    let figures = handles::account(handle).map_or([0, 0], |account| {
        [account.live(), find(handle).map_or(account.peak(), |scope| scope.peak())]
    });
    arrays::longs(env, &figures.map(|bytes| bytes as jlong))
}
