//! Lookup tables. An old reference handle and a resource handle lead to the same [`table::Table`].

pub mod access;
mod buckets;
mod column;
mod entries;
pub mod handles;
mod table;
pub mod text_file;
