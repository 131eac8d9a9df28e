//! Ops on strings, which are bytes unless an attribute says that they are text.

pub mod base64;
pub mod case;
mod charsets;
pub mod cross;
pub mod hash;
pub mod join;
pub mod ngrams;
pub mod numbers;
mod pattern;
mod printf;
mod re2_syntax;
pub mod regex;
pub mod split;
pub mod substring;
pub mod unicode;
