//! Every op that Tare has.
