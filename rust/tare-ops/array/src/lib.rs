//! Ops that create, reshape, slice and join tensors.
