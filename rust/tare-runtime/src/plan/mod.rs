//! A plan: steps over numbered slots. It never changes, so concurrent runs share it without a lock,
//! each with slots of its own.

mod cache;
mod compile;
mod execute;
mod faults;
mod liveness;
mod report;

use std::fmt;
use std::sync::Arc;

pub use cache::PlanCache;
pub use faults::{certain_faults, is_lacking, lacking_ops, needs_lacking_ops, not_taken};
pub use report::{Observer, StepReport};
use tare_core::{Charge, DType, Error, Tensor};
use tare_graph::{Input, Kernel, Node, Slot, Weight};

use crate::predicate::Selector;

pub struct Plan {
    steps: Box<[Step]>,
    constants: Box<[Tensor]>,
    slots: usize,
    feeds: Box<[Feed]>,
    fetches: Box<[Fetch]>,
    /// See [`Draft::frozen_at`](crate::draft::Draft::frozen_at).
    frozen_at: Option<u64>,
    /// See [`Draft::rewritten`](crate::draft::Draft::rewritten).
    rewritten: Box<[Tensor]>,
    _charge: Charge,
}

struct Step {
    work: Work,
    node: Arc<Node>,
    /// See [`Instruction::fusion`](crate::draft::Instruction::fusion).
    fusion: Option<&'static str>,
    inputs: Box<[Input]>,
    outputs: Box<[Option<Slot>]>,
    /// If one of these is empty, the step is on a branch not taken, and the run goes on at `skip_to`.
    guards: Box<[Slot]>,
    skip_to: usize,
    /// Emptied after the step, whether it ran or not.
    dying: Box<[Slot]>,
}

/// What a step does. Each number is the position of a step.
enum Work {
    Kernel(Box<dyn Kernel>),
    Fail(Error),
    Switch,
    Merge(Box<[i32]>),
    /// Moves each input to its output, and goes on at `next`.
    Move {
        next: usize,
    },
    /// If the first input is false, moves the others to the outputs and goes on at `exit`.
    Test {
        exit: usize,
    },
    Choose {
        selector: Selector,
        arms: Box<[usize]>,
    },
}

struct Feed {
    /// Absent if nothing reads the feed.
    slot: Option<Slot>,
    dtype: Option<DType>,
    node: Arc<Node>,
    output: u32,
}

struct Fetch {
    source: FetchSource,
    node: Arc<Node>,
}

enum FetchSource {
    Slot(Slot),
    /// Unpacked for each run that asks, so that fetching a weight never keeps a second copy.
    Weight(Arc<Weight>),
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Step { work, node, fusion, inputs, .. } in &self.steps {
            let action = match work {
                Work::Kernel(_) | Work::Fail(_) | Work::Switch | Work::Merge(_) => node.op_name(),
                Work::Move { .. } => "move",
                Work::Test { .. } => "test",
                Work::Choose { .. } => "choose",
            };
            write!(f, "{} '{}'", fusion.unwrap_or(action), node.name)?;
            for input in inputs {
                if let tare_graph::Source::Constant(index) = input.source
                    && let Some(packed) =
                        self.constants[index as usize].object::<tare_graph::Packed>()
                {
                    write!(f, " packed as {}", packed.layout.name)?;
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
