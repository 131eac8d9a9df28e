//! Refuses one of the charges that a case's loads and runs make, and checks how they take it.

use std::cell::Cell;

use tare_core::ledger::faults::{refuse_charges, stop_refusing};
use tare_core::{Code, Result};

/// Which charges are refused, counted through the whole case.
#[derive(Clone, Copy, Debug)]
pub enum Refuse {
    /// Code that swallows the refusal goes on, and must still be right.
    Only(usize),
    /// Also those after it in the same call, which must clean up without memory.
    From(usize),
}

#[derive(Default)]
pub(crate) struct Refuser {
    /// Counted from the next call. It is gone once it has struck.
    pending: Cell<Option<Refuse>>,
    has_failed_a_call: Cell<bool>,
}

impl Refuser {
    pub fn new(refuse: Option<Refuse>) -> Self {
        Self { pending: Cell::new(refuse), ..Self::default() }
    }

    pub fn is_pending(&self) -> bool {
        self.pending.get().is_some()
    }

    pub fn has_failed_a_call(&self) -> bool {
        self.has_failed_a_call.get()
    }

    /// Makes the call. If the refusal fails it, `audit` checks the ledger, and it is made again.
    pub fn call<T>(
        &self,
        call: impl Fn() -> Result<T>,
        audit: impl FnOnce() -> Result<()>,
    ) -> Result<Result<T>> {
        let (first, end, later): (_, _, fn(_) -> _) = match self.pending.take() {
            None => return Ok(call()),
            Some(Refuse::Only(nth)) => (nth, nth + 1, Refuse::Only),
            Some(Refuse::From(nth)) => (nth, usize::MAX, Refuse::From),
        };
        refuse_charges(first..end);
        let outcome = call();
        self.pending.set(first.checked_sub(stop_refusing()).map(later));
        let is_refusal = outcome.as_ref().is_err_and(|e| e.code() == Code::ResourceExhausted);
        if self.is_pending() || !is_refusal {
            return Ok(outcome);
        }
        self.has_failed_a_call.set(true);
        audit().map_err(|error| error.within("after the refusal"))?;
        Ok(call())
    }
}
