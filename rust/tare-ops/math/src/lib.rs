//! Element-wise ops and reductions.
