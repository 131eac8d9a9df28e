//! Who owns each native byte, and how many more they may have.
//!
//! [`Account`]s form a tree under the process. A [`Purse`] is an account and a [`Kind`] of memory;
//! it hands out [`Charge`]s, which count against every account above until they are dropped.

mod account;
mod charge;
pub mod faults;
mod kind;
mod refusal;

use std::sync::OnceLock;

pub use account::Account;
pub use charge::{Charge, Purse};
pub use kind::Kind;
pub use refusal::ByteSize;

/// Frees memory that forgotten objects hold. It is given the account whose limit is in the way and
/// the bytes wanted, and says whether another try may succeed.
pub type Reclaimer = fn(&Account, usize) -> bool;

static RECLAIMER: OnceLock<Reclaimer> = OnceLock::new();

/// Sets what is called, on the allocating thread, before a charge is refused. The first one stays.
pub fn set_reclaimer(reclaimer: Reclaimer) {
    RECLAIMER.get_or_init(|| reclaimer);
}
