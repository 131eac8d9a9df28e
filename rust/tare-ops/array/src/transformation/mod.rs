//! Ops that give a tensor another shape, around the same elements.

pub mod reshape;
pub mod transpose;
