//! Ops that the program supplies, for nodes whose op Tare lacks.
//!
//! A plan holds only the op's name, so registering, replacing and removing one reach the plans that
//! exist. Each session makes its own instance for each node, at that node's first run.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use tare_core::{Result, Tensor, ensure, error};
use tare_graph::{Ctx, Kernel, Node, Run};

pub trait CustomOp: Send + Sync {
    /// What runs one node in one session. It is dropped with the session.
    fn instantiate(&self, node: &Node, run: &Run<'_>) -> Result<Arc<dyn CustomKernel>>;
}

pub trait CustomKernel: Send + Sync {
    /// Gives the outputs in order, charged to the run. Concurrent runs call it at once.
    fn compute(&self, inputs: Vec<Tensor>, run: &Run<'_>) -> Result<Vec<Tensor>>;
}

/// An op, with a number that tells it from an earlier one of its name.
type Registration = (u64, Arc<dyn CustomOp>);

static REGISTERED: RwLock<BTreeMap<String, Registration>> = RwLock::new(BTreeMap::new());

/// Serves every session of the process. An op that Tare has is never looked for here.
pub fn register(name: &str, op: Arc<dyn CustomOp>) -> Result<()> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let mut registered = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
    ensure!(!registered.contains_key(name), "op '{name}' is registered already; remove it first");
    registered.insert(name.into(), (COUNT.fetch_add(1, Relaxed), op));
    Ok(())
}

/// Says whether there was such an op.
pub fn remove(name: &str) -> bool {
    let removed = REGISTERED.write().unwrap_or_else(PoisonError::into_inner).remove(name);
    removed.is_some()
}

pub fn is_registered(name: &str) -> bool {
    find(name).is_some()
}

fn find(name: &str) -> Option<Registration> {
    REGISTERED.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned()
}

/// The step of a node whose op is a custom one.
pub(crate) struct CustomStep(pub Arc<Node>);

/// A session's instance for one node.
struct Instance {
    kernel: Mutex<Option<Arc<dyn CustomKernel>>>,
    /// Keeps the address that it is filed under from being used again.
    _node: Arc<Node>,
}

impl CustomStep {
    fn kernel(&self, run: &Run<'_>) -> Result<Arc<dyn CustomKernel>> {
        let Self(node) = self;
        let (number, op) = find(node.op_name())
            .ok_or_else(|| error!(NotFound, "the custom op has been removed; register it again"))?;
        let blank = || Ok(Instance { kernel: Mutex::default(), _node: node.clone() });
        let instance = run.resources.named(&format!("{number}@{:p}", *node), blank)?;
        let _entered = Entered::new(&instance)?;
        let mut kernel = instance.kernel.lock().unwrap_or_else(PoisonError::into_inner);
        match &*kernel {
            Some(kernel) => Ok(kernel.clone()),
            None => Ok(kernel.insert(op.instantiate(node, run)?).clone()),
        }
    }
}

thread_local! {
    static ENTERED: RefCell<Vec<*const Instance>> = const { RefCell::new(Vec::new()) };
}

/// Says that this thread holds an instance's lock, so that a factory which runs its own node gets an
/// error, and doesn't wait for itself.
struct Entered;

impl Entered {
    fn new(instance: &Instance) -> Result<Self> {
        ENTERED.with_borrow_mut(|entered| {
            ensure!(
                !entered.contains(&std::ptr::from_ref(instance)),
                FailedPrecondition,
                "the custom op's factory ran the node that it is making"
            );
            entered.push(instance);
            Ok(Self)
        })
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        ENTERED.with_borrow_mut(Vec::pop);
    }
}

impl Kernel for CustomStep {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let inputs = (0..ctx.input_count()).map(|index| ctx.take_input(index)).collect();
        let outputs = self.kernel(ctx.run())?.compute(inputs, ctx.run())?;
        let (given, wanted) = (outputs.len(), ctx.output_count());
        ensure!(given >= wanted, "the custom op gave {given} outputs, but {wanted} are needed");
        outputs.into_iter().take(wanted).try_for_each(|output| ctx.output(output))
    }
}
