//! Changing the colours and the geometry of images.

pub mod colour;
pub mod crop;
pub mod projective;
