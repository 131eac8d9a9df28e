//! The message of a refused charge: what was wanted, which limit refused, and who holds the most.

use std::cmp::Reverse;
use std::fmt::{self, Display};

use super::{Account, Kind};
use crate::{Code, Error};

const HOLDERS_NAMED: usize = 3;

#[cold]
pub(super) fn refusal(full: &Account, bytes: usize, what: &dyn Display) -> Error {
    let mut message = format!("needs {} for {what}", ByteSize(bytes));
    let Some(limit) = full.limit() else {
        return Error::new(Code::ResourceExhausted, message + ", which no machine has");
    };
    let (name, live) = (full.name(), ByteSize(full.live()));
    message += &format!("; {name} may use {} and holds {live}", ByteSize(limit));
    if let Some(kinds) = largest(Kind::ALL.map(|kind| (kind.name(), full.live_of(kind)))) {
        message += &format!(" ({kinds})");
    }
    let children = full.children();
    if let Some(holders) = largest(children.iter().map(|child| (child.name(), child.live()))) {
        message += &format!(". Largest holders: {holders}");
    }
    let limit = if full == Account::process() { "tare.memory.limit" } else { "that limit" };
    message += &format!(". Check the inputs' sizes, or raise {limit}.");
    Error::new(Code::ResourceExhausted, message)
}

fn largest<'a>(holders: impl IntoIterator<Item = (&'a str, usize)>) -> Option<String> {
    let mut holders: Vec<_> = holders.into_iter().filter(|&(_, bytes)| bytes > 0).collect();
    holders.sort_by_key(|&(_, bytes)| Reverse(bytes));
    holders.truncate(HOLDERS_NAMED);
    let entries: Vec<_> =
        holders.iter().map(|&(name, bytes)| format!("{name} {}", ByteSize(bytes))).collect();
    (!entries.is_empty()).then(|| entries.join(", "))
}

/// Shows a number of bytes as people read it: `412 MiB`, `33.6 GiB`.
#[derive(Clone, Copy, Debug)]
pub struct ByteSize(pub usize);

impl Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
        let power = self.0.checked_ilog2().unwrap_or(0) / 10;
        let amount = self.0 as f64 / (1_u64 << (10 * power)) as f64;
        let decimals = usize::from(power > 0 && amount < 100.0);
        f.pad(&format!("{amount:.decimals$} {}", UNITS[power as usize]))
    }
}
