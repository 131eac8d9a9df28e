//! What an op takes, gives and does. Validation, defaults, shape inference, the Java classes and the
//! docs all read the one [`OpDef`].

mod attr_def;
mod check;
mod def;
mod java;
mod registry;
mod signature;
mod types;

pub use attr_def::{Attr, AttrKind};
pub use check::{MAX_LIST, PortType, PortTypes};
pub use def::{Effect, OpDef};
pub use java::JavaDef;
pub use registry::{Op, Registry};
pub use signature::{Arg, ArgType};
pub use types::Types;
