//! Ops with state: tensor arrays and random streams.
