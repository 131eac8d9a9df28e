//! Ops over time: recurrent cells, and connectionist temporal classification.

mod cell;
pub mod ctc_decoder;
pub mod ctc_loss;
pub mod gru;
pub mod lstm;
