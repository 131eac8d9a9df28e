//! Puts a `saved_model.pb` together around a graph that is encoded already.

use bytes::{BufMut, Bytes};
use prost::encoding::{WireType, encode_key, encode_varint};
use tare_core::{Buffer, Purse, Result};

use super::{META_GRAPH_GRAPH, SAVED_MODEL_META_GRAPH};
use crate::proto::{MetaGraphDef, SavedModel};
use crate::{encode, share};

/// A binary `SavedModel` of one graph. `description` is all of its `MetaGraphDef` but the graph.
pub fn encode_saved_model(
    description: &MetaGraphDef,
    graph_def: &[u8],
    purse: &Purse,
) -> Result<Bytes> {
    let version = SavedModel { saved_model_schema_version: 1, ..SavedModel::default() };
    let (version, description) = (encode(&version, purse)?, encode(description, purse)?);
    let graph_head = field_head(META_GRAPH_GRAPH, graph_def.len());
    let len = description.len() + graph_head.len() + graph_def.len();
    let head = field_head(SAVED_MODEL_META_GRAPH, len);
    let parts = [&version[..], &head, &description, &graph_head, graph_def];
    let len = parts.iter().map(|part| part.len()).sum();
    let mut encoded = Buffer::unfilled(len, purse, &"an encoded model")?;
    let mut rest = &mut encoded[..];
    parts.iter().for_each(|part| rest.put_slice(part));
    Ok(share(encoded))
}

fn field_head(number: u32, len: usize) -> Vec<u8> {
    let mut head = Vec::new();
    encode_key(number, WireType::LengthDelimited, &mut head);
    encode_varint(len as u64, &mut head);
    head
}
