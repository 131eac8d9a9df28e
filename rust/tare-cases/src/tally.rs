//! What became of a case, and of many.

use std::collections::BTreeMap;
use std::fmt;

/// How many lacking ops a summary names.
const LACKS_NAMED: usize = 40;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Passed,
    Failed(String),
    /// The case needs these ops, or SavedModels, and the engine has none.
    Lacks(Vec<String>),
}

/// Counts outcomes. Displayed, it is a summary of one line.
#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub lacking: usize,
    /// How many cases wait for each op.
    lacks: BTreeMap<String, usize>,
}

impl Tally {
    pub fn add(&mut self, outcome: &Outcome) {
        match outcome {
            Outcome::Passed => self.passed += 1,
            Outcome::Failed(_) => self.failed += 1,
            Outcome::Lacks(ops) => {
                self.lacking += 1;
                ops.iter().for_each(|op| *self.lacks.entry(op.clone()).or_default() += 1);
            }
        }
    }

    /// The lacking ops with their numbers of cases, the most needed first.
    pub fn lacks(&self) -> String {
        let mut ops: Vec<_> = self.lacks.iter().collect();
        ops.sort_by_key(|&(_, &cases)| std::cmp::Reverse(cases));
        let named = ops.iter().take(LACKS_NAMED).map(|(op, cases)| format!("{op} ({cases})"));
        let more = ops.len().checked_sub(LACKS_NAMED).filter(|&more| more > 0);
        named.chain(more.map(|more| format!("and {more} more"))).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)?;
        match self.lacking {
            0 => Ok(()),
            lacking => write!(f, ", {lacking} not run for missing ops"),
        }
    }
}
