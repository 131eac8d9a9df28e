//! Ops with state: variables, optimizers, sequences of tensors and random streams.

mod optimizer;
mod random;
mod scalars;
mod sequence;
mod variable;

pub use sequence::TensorList;
use tare_ops_kit::OpDef;

pub const OPS: &[&[OpDef]] = &[
    optimizer::adam::OPS,
    optimizer::adaptive::OPS,
    optimizer::descent::OPS,
    optimizer::ftrl::OPS,
    random::multinomial::OPS,
    random::stateful::OPS,
    random::stateless::OPS,
    sequence::array_ops::OPS,
    sequence::list_creation::OPS,
    sequence::list_items::OPS,
    sequence::list_joins::OPS,
    sequence::optional::OPS,
    sequence::stack::OPS,
    variable::assign::OPS,
    variable::handles::OPS,
    variable::read::OPS,
    variable::scatter::OPS,
];
