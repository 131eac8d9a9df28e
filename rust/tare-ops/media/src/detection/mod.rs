//! Boxes, given as `[y1, x1, y2, x2]`: choosing among them, and drawing them.

pub mod combined;
pub mod draw;
mod greedy;
pub mod suppression;
