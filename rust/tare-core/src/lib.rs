//! Data types, shapes, errors, accounts, buffers and tensors.
