//! What a session promises, beyond each op's values.

mod errors;
mod fusion;
mod memory;
mod model;
mod planning;
