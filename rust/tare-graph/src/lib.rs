//! The graph, op definitions and the kernel interface.
//!
//! A [`Graph`] is nodes as a file or a program gave them. An [`OpDef`] says what a node's op takes
//! and gives, and builds its [`Kernel`]. Nothing here plans or schedules.

mod arithmetic;
mod attr;
mod cancel;
mod ctx;
pub mod files;
mod function;
mod graph;
mod infer;
mod kernel;
mod nearest;
mod node;
mod op;
mod resources;
mod scratch;
mod variable;
mod weight;

pub use arithmetic::binary_named;
pub use attr::{AttrValue, Attrs, FromAttr, FunctionRef, MAY_USE_WINOGRAD};
pub use cancel::Cancel;
pub use ctx::{Ctx, Input, Run, Slot, Slots, Source};
pub use function::{Function, Parameter};
pub use graph::Graph;
pub use infer::{Dim, Fact, Facts, Inference, StaticShape};
pub use kernel::{FusibleProduct, Kernel, Tensors, evaluate, kernel};
pub use nearest::suggest;
pub use node::{Node, NodeId, NodeOp, Port};
pub use op::{
    Arg, ArgType, Attr, AttrKind, Effect, JavaDef, MAX_LIST, Op, OpDef, PortType, PortTypes,
    Registry, Types,
};
pub use resources::{Contents, Resources};
pub use variable::Variable;
pub use weight::{Layout, Packed, Weight};
