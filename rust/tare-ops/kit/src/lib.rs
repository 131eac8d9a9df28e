//! What every op is written with. An op's file starts with `use tare_ops_kit::*;`.

mod composite;
mod dispatch;
mod integers;
mod movement;
mod shapes;
mod type_sets;
mod widen;

pub use bytemuck::{self, Pod};
pub use composite::{Composite, PartMap, PartMerge, composite, composite_mut, depth_above};
pub use integers::{Ints, axis_index, indices, int, ints, shape_from, tensor_of_ints};
pub use movement::rearrange;
pub use shapes::{broadcast_shapes, broadcast_static, same_as_input, scalar_outputs};
pub use smallvec::{SmallVec, smallvec};
pub use tare_core::{
    Bool, Buffer, C64, C128, Charge, ChargedVec, Code, DType, Element, Error, Kind, MAX_RANK,
    Purse, Result, Shape, Strings, StringsBuilder, Tensor, bail, bf16, ensure, error, f16,
    on_deep_stack,
};
pub use tare_cpu as cpu;
pub use tare_cpu::{TASK_VALUES, chunk_len};
pub use tare_graph::{
    Attr, AttrValue, Contents, Ctx, Dim, Effect, Fact, FusibleProduct, Inference, Kernel, Layout,
    MAY_USE_WINOGRAD, Node, OpDef, Packed, Resources, StaticShape, Types, Variable, Weight, kernel,
};
pub use type_sets::*;
pub use widen::{narrowed, widened};
