//! Ops on strings, which are bytes unless an attribute says that they are text.

pub mod case;
pub mod cross;
pub mod hash;
mod pattern;
mod re2_syntax;
pub mod regex;
pub mod split;
