//! Scaling values by statistics of their neighbours, and the losses that build on that.

pub mod batch_norm;
pub mod batch_norm_gradient;
pub mod cross_entropy;
pub mod local_response;
pub mod softmax;
