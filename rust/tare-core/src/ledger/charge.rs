//! Taking bytes from an account, and giving them back.

use std::fmt::Display;

use super::refusal::refusal;
use super::{Account, Kind, RECLAIMER};
use crate::Result;

/// Where a charge goes: an account, and the kind of memory.
#[derive(Clone, Debug)]
pub struct Purse {
    account: Account,
    kind: Kind,
}

impl Purse {
    pub(super) fn new(account: Account, kind: Kind) -> Self {
        Self { account, kind }
    }

    pub fn account(&self) -> &Account {
        &self.account
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Charges for memory that is about to be allocated. A refusal says `needs 3 GiB for {what}`.
    pub fn charge(&self, bytes: usize, what: &dyn Display) -> Result<Charge> {
        self.insist(bytes, what, || self.account.add(self.kind, bytes))?;
        Ok(Charge { purse: self.clone(), bytes })
    }

    /// A charge of no bytes, to be [`resize`](Charge::resize)d.
    pub fn nothing(&self) -> Charge {
        Charge { purse: self.clone(), bytes: 0 }
    }

    /// Tries, and tries once more if forgotten objects could be freed.
    #[inline]
    fn insist<'a>(
        &'a self,
        bytes: usize,
        what: &dyn Display,
        attempt: impl Fn() -> Result<(), &'a Account>,
    ) -> Result<()> {
        let Err(full) = attempt() else { return Ok(()) };
        let could_fit = full.limit().is_some_and(|limit| bytes <= limit);
        if could_fit && RECLAIMER.get().is_some_and(|reclaim| reclaim(full, bytes)) {
            return attempt().map_err(|full| refusal(full, bytes, what));
        }
        Err(refusal(full, bytes, what))
    }
}

/// Bytes that count against an account until this is dropped.
#[derive(Debug)]
#[must_use = "a charge is refunded when it is dropped"]
pub struct Charge {
    purse: Purse,
    bytes: usize,
}

impl Charge {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn purse(&self) -> &Purse {
        &self.purse
    }

    /// Changes the amount, before memory grows or after it shrank. Only growing can be refused.
    pub fn resize(&mut self, bytes: usize, what: &dyn Display) -> Result<()> {
        match bytes.checked_sub(self.bytes) {
            Some(more) => self.grow(more, what),
            None => {
                self.shrink(self.bytes - bytes);
                Ok(())
            }
        }
    }

    pub fn grow(&mut self, more: usize, what: &dyn Display) -> Result<()> {
        let Purse { account, kind } = &self.purse;
        self.purse.insist(more, what, || account.add(*kind, more))?;
        self.bytes += more;
        Ok(())
    }

    /// Refunds some of the bytes, or all if there are fewer.
    pub fn shrink(&mut self, fewer: usize) {
        let fewer = fewer.min(self.bytes);
        if fewer > 0 {
            self.purse.account.subtract(self.purse.kind, fewer);
            self.bytes -= fewer;
        }
    }

    /// Gives the bytes a new owner. If it refuses them, they stay with the old one.
    pub fn move_to(&mut self, to: &Purse, what: &dyn Display) -> Result<()> {
        let Purse { account, kind } = &self.purse;
        if *account != to.account || *kind != to.kind {
            to.insist(self.bytes, what, || account.transfer(*kind, self.bytes, to))?;
            self.purse = to.clone();
        }
        Ok(())
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.shrink(self.bytes);
    }
}
