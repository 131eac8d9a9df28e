//! The tree of accounts. An account's live bytes include its children's, and never pass its limit.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, PoisonError, Weak};
use std::{fmt, iter};

use super::faults::refuses_this_charge;
use super::{Kind, Purse};
use crate::sync::{AtomicUsize, Mutex, MutexGuard};

/// How far a run's account draws ahead on its parent, so that the small tensors of concurrent runs
/// don't all fight over the cache lines of the accounts that they share.
const LEASE_STEP: usize = 128 << 10;

/// An owner of memory: the process, a graph, a session or a run. Clones are the same account.
#[derive(Clone)]
pub struct Account(Arc<Inner>);

struct Inner {
    name: Cow<'static, str>,
    parent: Option<Account>,
    limit: AtomicUsize,
    live: AtomicUsize,
    peak: AtomicUsize,
    by_kind: [AtomicUsize; Kind::ALL.len()],
    lease: Option<Mutex<Lease>>,
    children: Mutex<Vec<Weak<Inner>>>,
}

/// What a run has drawn from its parent, as activations. It covers the run's live bytes.
struct Lease {
    drawn: usize,
    step: usize,
}

impl Account {
    /// The root of all accounts that this process's users see.
    pub fn process() -> &'static Account {
        static PROCESS: LazyLock<Account> = LazyLock::new(|| Account::root("the process"));
        &PROCESS
    }

    /// The root of a tree of its own, with no limit.
    pub fn root(name: impl Into<Cow<'static, str>>) -> Self {
        Self::new(name.into(), None, None)
    }

    /// A new account under this one. The name reads as a subject: `model 'ner'`.
    pub fn child(&self, name: impl Into<Cow<'static, str>>) -> Self {
        let child = Self::new(name.into(), Some(self.clone()), None);
        let mut children = lock(&self.0.children);
        if children.len() == children.capacity() {
            children.retain(|child| child.strong_count() > 0);
            let survivors = children.len();
            children.reserve(survivors);
        }
        children.push(Arc::downgrade(&child.0));
        child
    }

    /// An account for one run. It is cheap to make and to charge, and isn't among the
    /// [`children`](Self::children). Until it is [`settle`](Self::settle)d or dropped, its parent
    /// may show up to 256 KiB more than the run holds.
    pub fn run(&self) -> Self {
        let lease = Lease { drawn: 0, step: LEASE_STEP };
        Self::new("the run".into(), Some(self.clone()), Some(lease))
    }

    fn new(name: Cow<'static, str>, parent: Option<Account>, lease: Option<Lease>) -> Self {
        Self(Arc::new(Inner {
            name,
            parent,
            limit: AtomicUsize::new(usize::MAX),
            live: AtomicUsize::new(0),
            peak: AtomicUsize::new(0),
            by_kind: Default::default(),
            lease: lease.map(Mutex::new),
            children: Mutex::default(),
        }))
    }

    pub fn purse(&self, kind: Kind) -> Purse {
        Purse::new(self.clone(), kind)
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn parent(&self) -> Option<&Account> {
        self.0.parent.as_ref()
    }

    /// The accounts under this one that still exist, oldest first.
    pub fn children(&self) -> Vec<Account> {
        lock(&self.0.children).iter().filter_map(Weak::upgrade).map(Account).collect()
    }

    pub fn live(&self) -> usize {
        self.0.live.load(Relaxed)
    }

    pub fn live_of(&self, kind: Kind) -> usize {
        match self.0.lease {
            Some(_) if kind == Kind::Activations => self.live(),
            _ => self.0.by_kind[kind as usize].load(Relaxed),
        }
    }

    pub fn peak(&self) -> usize {
        self.0.peak.load(Relaxed)
    }

    pub fn limit(&self) -> Option<usize> {
        Some(self.0.limit.load(Relaxed)).filter(|&limit| limit != usize::MAX)
    }

    /// Applies to later charges. What is already held stays, even above the new limit.
    pub fn set_limit(&self, limit: Option<usize>) {
        self.0.limit.store(limit.unwrap_or(usize::MAX), Relaxed);
    }

    /// Ends a run: from now on its parent shows exactly what the run still holds.
    pub fn settle(&self) {
        if let Some(lease) = &self.0.lease {
            let mut lease = lock(lease);
            lease.step = 0;
            self.return_surplus(&mut lease);
        }
    }

    /// This account and those above it.
    fn lineage(&self) -> impl Iterator<Item = &Account> {
        iter::successors(Some(self), |account| account.parent())
    }

    /// This account if it is a run's, or else the run that it is inside, as a custom op's scope is.
    fn enclosing_run(&self) -> Option<&Account> {
        self.lineage().find(|account| account.0.lease.is_some())
    }

    /// Adds bytes here and above, or names the account that has no room for them.
    pub(super) fn add(&self, kind: Kind, bytes: usize) -> Result<(), &Account> {
        if refuses_this_charge() {
            return Err(self);
        }
        self.add_below(None, kind, bytes)
    }

    fn add_below(&self, top: Option<&Account>, kind: Kind, bytes: usize) -> Result<(), &Account> {
        if Some(self) == top {
            return Ok(());
        }
        if let Some(lease) = &self.0.lease {
            return self.add_leased(&mut lock(lease), bytes);
        }
        let before = self.0.live.fetch_update(Relaxed, Relaxed, |live| self.admit(live, bytes));
        let live = before.map_err(|_| self)? + bytes;
        if let Some(parent) = self.parent() {
            let undo = |_: &_| _ = self.0.live.fetch_sub(bytes, Relaxed);
            parent.add_below(top, kind, bytes).inspect_err(undo)?;
        }
        self.0.by_kind[kind as usize].fetch_add(bytes, Relaxed);
        if live > self.peak() {
            self.0.peak.fetch_max(live, Relaxed);
        }
        Ok(())
    }

    fn add_leased(&self, lease: &mut Lease, bytes: usize) -> Result<(), &Account> {
        let live = self.admit(self.live(), bytes).ok_or(self)?;
        if let Some(parent) = self.parent().filter(|_| live > lease.drawn) {
            let draw = |bytes| parent.add(Kind::Activations, bytes).map(|()| bytes);
            let needed = live - lease.drawn;
            lease.drawn += draw(needed.saturating_add(lease.step)).or_else(|_| draw(needed))?;
        }
        self.0.live.store(live, Relaxed);
        self.0.peak.store(live.max(self.peak()), Relaxed);
        Ok(())
    }

    fn admit(&self, live: usize, bytes: usize) -> Option<usize> {
        live.checked_add(bytes).filter(|&total| total <= self.0.limit.load(Relaxed))
    }

    pub(super) fn subtract(&self, kind: Kind, bytes: usize) {
        self.subtract_below(None, kind, bytes);
    }

    fn subtract_below(&self, top: Option<&Account>, kind: Kind, bytes: usize) {
        for account in self.lineage().take_while(|&account| Some(account) != top) {
            if let Some(lease) = &account.0.lease {
                let mut lease = lock(lease);
                account.0.live.store(account.live() - bytes, Relaxed);
                return account.return_surplus(&mut lease);
            }
            account.0.live.fetch_sub(bytes, Relaxed);
            account.0.by_kind[kind as usize].fetch_sub(bytes, Relaxed);
        }
    }

    fn return_surplus(&self, lease: &mut Lease) {
        let spare = lease.drawn - self.live();
        if let Some(parent) = self.parent().filter(|_| spare > 2 * lease.step) {
            parent.subtract(Kind::Activations, spare - lease.step);
            lease.drawn -= spare - lease.step;
        }
    }

    /// Moves bytes to another purse. Accounts above both never see them twice, so only a limit
    /// that the bytes newly come under can refuse.
    pub(super) fn transfer<'a>(
        &self,
        kind: Kind,
        bytes: usize,
        to: &'a Purse,
    ) -> Result<(), &'a Account> {
        // A run's lease stands between all that is inside the run and the accounts above.
        if to.account().enclosing_run().is_some() {
            return to.account().add(to.kind(), bytes).map(|()| self.subtract(kind, bytes));
        }
        if let Some(run) = self.enclosing_run()
            && let (Some(lease), Some(parent)) = (&run.0.lease, run.parent())
        {
            let mut lease = lock(lease);
            parent.transfer(Kind::Activations, bytes, to)?;
            self.subtract_below(Some(run), kind, bytes);
            run.0.live.store(run.live() - bytes, Relaxed);
            lease.drawn -= bytes;
            return Ok(());
        }
        let shared = self.lineage().find(|&mine| to.account().lineage().any(|other| other == mine));
        if shared != Some(to.account()) && refuses_this_charge() {
            return Err(to.account());
        }
        to.account().add_below(shared, to.kind(), bytes)?;
        self.subtract_below(shared, kind, bytes);
        for account in shared.into_iter().flat_map(Account::lineage) {
            account.0.by_kind[to.kind() as usize].fetch_add(bytes, Relaxed);
            account.0.by_kind[kind as usize].fetch_sub(bytes, Relaxed);
        }
        Ok(())
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        if let (Some(lease), Some(parent)) = (&self.lease, &self.parent) {
            let drawn = lock(lease).drawn;
            if drawn > 0 {
                parent.subtract(Kind::Activations, drawn);
            }
        }
    }
}

impl PartialEq for Account {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.name(), self.live())
    }
}

/// Nothing here can panic between two updates, so a poisoned lock still guards whole values.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
