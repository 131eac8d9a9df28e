//! Readers and writers of TensorFlow's file formats.

pub mod checkpoint;
mod decode;
pub mod files;
mod hollow;
mod ports;
mod read;
pub mod saved_model;
pub mod staged;
mod tensor;
mod text;
pub mod wire;
mod write;

pub use bytes::Bytes;
pub use decode::{Decoded, Schema, copy_bytes, decode, encode, read_file, share};
pub use hollow::Constants;
pub use read::{
    ImportOptions, add_node, import_graph_def, import_graph_file, import_graph_from, read_attr,
    read_function, read_node,
};
pub use tensor::{
    dtype_from_proto, shape_from_proto, shape_to_proto, tensor_from_proto, tensor_to_proto,
};
pub use text::text_to_binary;
pub use write::{to_graph_def, write_attr, write_function, write_node};

/// The messages of the schema under `proto/`.
#[allow(clippy::large_enum_variant)]
pub mod proto {
    include!(concat!(env!("OUT_DIR"), "/tensorflow.rs"));
}
