//! Neither the passes nor the number of threads changes what a graph computes.
//!
//! This is a program of its own because it sets the size of the process's pool.

#[cfg(target_os = "linux")]
mod gpu;
mod layers;
#[allow(dead_code)]
#[path = "../sessions/model.rs"]
mod model;
mod net;
mod passes;
mod random;
mod threads;
