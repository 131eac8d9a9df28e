//! Planning and execution of graphs.
//!
//! A [`Session`] turns each distinct [`Request`] into a plan, once: `lower` writes the nodes that it
//! needs as a flat `Draft`, `passes` simplify that, and `plan` gives it slots and runs it.

mod confinement;
pub mod custom;
mod draft;
mod eager;
mod extract;
mod lower;
mod passes;
mod plan;
mod predicate;
mod request;
mod restore;
mod session;
mod shared_graph;
mod survey;
mod table_advice;

pub use confinement::touches_files;
pub use eager::{Eager, EagerOp};
pub use extract::extract_function;
pub use passes::Passes;
pub use plan::{Observer, StepReport, needs_lacking_ops};
pub use request::{Request, RunOptions};
pub use restore::{FindStored, Restoration};
pub use session::Session;
pub use shared_graph::SharedGraph;
pub use survey::Survey;
