//! What every op is written with.
