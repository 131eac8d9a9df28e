//! What a caller asks of a run.

use tare_core::Purse;
use tare_graph::{Cancel, NodeId, Port};

use crate::Observer;

/// Which tensors are given and wanted, and which nodes run for their effect. Runs with equal
/// requests share a plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request<'a> {
    pub feeds: &'a [Port],
    pub fetches: &'a [Port],
    pub targets: &'a [NodeId],
}

#[derive(Clone, Copy)]
pub struct RunOptions<'a> {
    /// Takes over the results when the run returns.
    pub results: &'a Purse,
    pub cancel: &'a Cancel,
    /// The most that this run may hold at once, besides the session's own limit.
    pub limit: Option<usize>,
    /// The most threads that work on one op, the caller included.
    pub threads: usize,
    /// Whether a fetched variable gives the value that it has when the run ends, or its handle.
    pub reads_variables: bool,
    pub observer: Option<&'a Observer<'a>>,
}

impl<'a> RunOptions<'a> {
    pub fn new(results: &'a Purse, cancel: &'a Cancel) -> Self {
        Self {
            results,
            cancel,
            limit: None,
            threads: usize::MAX,
            reads_variables: true,
            observer: None,
        }
    }
}
