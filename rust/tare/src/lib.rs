//! Runs TensorFlow models without TensorFlow.
