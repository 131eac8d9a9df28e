//! Fourier transforms.

pub mod fft;
mod lines;

pub use lines::Lines;
