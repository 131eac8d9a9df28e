//! The accounts of one case, apart from the process's, so that cases can run side by side.
//! Each case has the process's limit.

use std::sync::Arc;

use tare_core::{Account, Kind, Purse, Result, Tensor, ensure};
use tare_cuda::{Gpu, GpuOptions};

use crate::refuser::{Refuse, Refuser};

pub(crate) struct Audit {
    root: Account,
    /// Pays for the graph, and for the session's plans, resources and runs.
    pub model: Account,
    pub feeds: Purse,
    pub results: Purse,
    /// Pays for the recorded values.
    pub expected: Purse,
    pub options: GpuOptions,
    pub refuser: Refuser,
}

impl Audit {
    pub fn new(options: GpuOptions, refuse: Option<Refuse>) -> Self {
        let root = Account::root("the case");
        root.set_limit(Account::process().limit());
        let purse = |name| root.child(name).purse(Kind::Tensors);
        let (feeds, results) = (purse("the feeds"), purse("the results"));
        Self {
            model: root.child("the model"),
            feeds,
            results,
            expected: purse("the answers"),
            options,
            refuser: Refuser::new(refuse),
            root,
        }
    }

    /// The device for one more session of the case.
    pub fn gpu(&self) -> Result<Option<Arc<Gpu>>> {
        Gpu::open(self.options, &self.model)
    }

    /// After a run whose feeds have been dropped, only its outputs may still be charged.
    pub fn after_run(&self, outputs: &[Tensor]) -> Result<()> {
        let (activations, feeds) =
            (self.root.live_of(Kind::Activations), self.feeds.account().live());
        ensure!(activations == 0, "{activations} bytes of activations are still charged");
        ensure!(feeds == 0, "{feeds} bytes of the feeds are still held");
        let charged = self.results.account().live();
        let held: usize = outputs.iter().map(Tensor::held_bytes).sum();
        ensure!(charged == held, "the results hold {held} bytes, but {charged} are charged");
        Ok(())
    }

    pub fn after_closing(&self) -> Result<()> {
        let held = Kind::ALL.into_iter().filter(|&kind| self.root.live_of(kind) > 0);
        let held: Vec<_> =
            held.map(|k| format!("{} of {}", self.root.live_of(k), k.name())).collect();
        ensure!(
            self.root.live() == 0,
            "bytes are still charged after closing: {}",
            held.join(", ")
        );
        Ok(())
    }
}
