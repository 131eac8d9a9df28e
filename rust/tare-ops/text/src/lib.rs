//! Ops on strings, lookup tables and serialized examples.

mod elements;
mod farmhash;
mod hash_table;
mod hashes;
mod numerals;
mod parsing;
mod rows;
mod string;

use tare_ops_kit::OpDef;

pub const OPS: &[&[OpDef]] = &[
    hash_table::access::OPS,
    hash_table::handles::OPS,
    hash_table::text_file::OPS,
    parsing::example::OPS,
    parsing::raw::OPS,
    parsing::sequence_example::OPS,
    string::base64::OPS,
    string::case::OPS,
    string::cross::OPS,
    string::hash::OPS,
    string::join::OPS,
    string::ngrams::OPS,
    string::numbers::OPS,
    string::regex::OPS,
    string::split::OPS,
    string::substring::OPS,
    string::unicode::OPS,
];
