//! A graph, its resources and its plans. Any number of threads may run it at once.

use std::sync::Arc;

use tare_core::{Account, Kind, Result, Tensor};
use tare_cpu::Threads;
use tare_cuda::Gpu;
use tare_graph::{Cancel, Resources, Run};

use crate::draft::Draft;
use crate::plan::{Plan, PlanCache};
use crate::{Passes, Request, RunOptions, SharedGraph, lower, passes};

pub struct Session {
    graph: Arc<SharedGraph>,
    resources: Arc<Resources>,
    plans: PlanCache,
    passes: Option<Passes>,
    /// It is dropped last, when the weights that only this session held are gone.
    gpu: Option<Arc<Gpu>>,
}

impl Session {
    /// `account` pays for the session's variables, tables and plans, and for its runs.
    pub fn new(graph: Arc<SharedGraph>, account: Account) -> Self {
        Self::sharing(graph, Arc::new(Resources::new(account)))
    }

    pub(crate) fn sharing(graph: Arc<SharedGraph>, resources: Arc<Resources>) -> Self {
        Self { graph, resources, plans: PlanCache::default(), passes: None, gpu: None }
    }

    /// A session with the same variables and tables, for a copy of some of this one's graph.
    pub fn on_graph(&self, graph: Arc<SharedGraph>) -> Self {
        Self::sharing(graph, self.resources.clone()).with_gpu(self.gpu.clone())
    }

    /// Plans with these passes, whatever `TARE_DISABLE_PASSES` says.
    pub fn with_passes(self, passes: Passes) -> Self {
        Self { passes: Some(passes), plans: PlanCache::default(), ..self }
    }

    /// Runs on that device whatever pays there.
    pub fn with_gpu(self, gpu: Option<Arc<Gpu>>) -> Self {
        Self { gpu, plans: PlanCache::default(), ..self }
    }

    pub fn gpu(&self) -> Option<&Arc<Gpu>> {
        self.gpu.as_ref()
    }

    pub fn graph(&self) -> &Arc<SharedGraph> {
        &self.graph
    }

    pub fn account(&self) -> &Account {
        self.resources.account()
    }

    pub fn resources(&self) -> &Resources {
        &self.resources
    }

    /// Runs the request with one value for each of its feeds, and gives one tensor for each fetch.
    /// The results share nothing with the model, the feeds or each other.
    pub fn run(
        &self,
        request: Request<'_>,
        feeds: Vec<Tensor>,
        options: &RunOptions<'_>,
    ) -> Result<Vec<Tensor>> {
        self.execute(&*self.plan(request, options.cancel)?, feeds, options)
    }

    /// Like [`run`](Self::run), with a plan that isn't kept and takes no variable for a constant.
    pub fn run_once(
        &self,
        request: Request<'_>,
        feeds: Vec<Tensor>,
        options: &RunOptions<'_>,
    ) -> Result<Vec<Tensor>> {
        let mut draft = self.lower(request, options.cancel)?;
        passes::simplify(&mut draft, Passes::NONE)?;
        self.execute(&Plan::compile(draft)?, feeds, options)
    }

    pub(crate) fn execute(
        &self,
        plan: &Plan,
        feeds: Vec<Tensor>,
        options: &RunOptions<'_>,
    ) -> Result<Vec<Tensor>> {
        let thaws = self.resources.thaws();
        let account = self.account().run();
        account.set_limit(options.limit);
        let stop = || options.cancel.is_stopped();
        let run = Run {
            purse: &account.purse(Kind::Activations),
            resources: &self.resources,
            cancel: options.cancel,
            threads: Threads::new(&stop).at_most(options.threads),
        };
        let caller = tare_cpu::enter();
        let results = plan.execute(feeds, &run, options, &self.graph);
        drop(caller);
        account.settle();
        if self.resources.thaws() != thaws {
            self.plans.drop_stale(&self.resources);
        }
        results
    }

    /// Plans a request ahead of its first run, and so finds what is wrong with it now.
    pub fn prepare(&self, request: Request<'_>, cancel: &Cancel) -> Result<()> {
        self.plan(request, cancel).map(drop)
    }

    /// Frees the plans. Later runs make them again.
    pub fn forget_plans(&self) {
        self.plans.clear();
    }

    /// The steps that a request runs, a line each, for tests and for people who tune a model.
    pub fn explain(&self, request: Request<'_>) -> Result<String> {
        Ok(self.plan(request, &Cancel::default())?.to_string())
    }

    pub(crate) fn lower<'a>(
        &'a self,
        request: Request<'_>,
        cancel: &'a Cancel,
    ) -> Result<Draft<'a>> {
        lower::lower(&self.graph.read(), request, &self.resources, cancel)
    }

    fn plan(&self, request: Request<'_>, cancel: &Cancel) -> Result<Arc<Plan>> {
        self.plans.get_or_make(request, &self.resources, cancel, || {
            let mut draft = self.lower(request, cancel)?;
            let chosen = self.passes.map_or_else(Passes::configured, Ok)?;
            if let Some(gpu) = &self.gpu {
                passes::simplify(&mut draft, chosen.for_gpu()?)?;
                passes::place(&mut draft, gpu)?;
            } else {
                passes::simplify(&mut draft, chosen)?;
            }
            Plan::compile(draft)
        })
    }
}
