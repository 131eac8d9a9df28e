//! The graph, op definitions and the kernel interface.
