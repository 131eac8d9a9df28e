//! Comparisons, truth values, bits and choices.

pub mod bitwise;
pub mod boolean;
pub mod comparison;
pub mod select;
