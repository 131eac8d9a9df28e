//! Planning and execution of graphs.
