//! Ops that search, rank and count values.

pub mod bins;
pub mod search;
pub mod top_k;
pub mod unique;
