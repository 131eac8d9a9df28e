//! Ops that shape a graph: constants, placeholders, calls and control flow.
