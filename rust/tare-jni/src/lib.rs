//! The native library behind `io.tare.internal.Native`: the allocator, handles and conversions.
//!
//! Every call enters through [`entry::enter`], so an error or a panic becomes an exception, and
//! takes its own reference to each object it uses, so a `close()` on another thread is harmless.
#![allow(unsafe_code)]

mod allocator;
mod arrays;
mod attributes;
mod collection;
mod eager;
mod entry;
mod exports;
mod graph;
mod handles;
mod node;
mod ops;
mod process;
mod session;
mod tensor;
mod words;
