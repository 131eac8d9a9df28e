//! Ops that give a tensor another shape, around the same elements.

pub mod blocks;
pub mod broadcast;
pub mod pad;
pub mod reshape;
pub mod transpose;
