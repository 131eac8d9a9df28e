//! The native library behind `io.tare.internal.Native`: the allocator, handles and conversions.
//!
//! Every call enters through [`entry::enter`], so an error or a panic becomes an exception, and
//! takes its own reference to each object it uses, so a `close()` on another thread is harmless.
#![allow(unsafe_code)]

mod allocator;
mod answer;
mod arrays;
mod attributes;
mod callbacks;
mod cancel;
mod census;
mod collection;
mod device;
mod eager;
mod entry;
mod exports;
mod function;
mod gradients;
mod graph;
mod handles;
mod lifetime;
mod model;
mod node;
mod ops;
mod panics;
mod process;
mod profile;
mod saving;
mod scope;
mod session;
mod source;
mod sync;
mod tensor;
mod words;
