//! Replays cases that TensorFlow recorded, and audits the ledger after each.
