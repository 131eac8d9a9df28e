//! The `saved_model.pb` of a SavedModel: finding it, and choosing and reading one of its graphs.

mod encode;
mod locate;
mod signature;

use std::collections::BTreeSet;
use std::path::PathBuf;

use bytes::Bytes;
pub use encode::encode_saved_model;
pub use locate::{Located, locate};
pub use signature::{Component, Signature, SignatureTensor};
use tare_core::{Purse, Result, bail, ensure};

use crate::files::Directory;
use crate::hollow::Message;
use crate::proto::collection_def::Kind as Collection;
use crate::proto::meta_graph_def::MetaInfoDef;
use crate::proto::tensor_info::Encoding;
use crate::proto::{AssetFileDef, MetaGraphDef, OpDef, SavedModel, TensorInfo};
use crate::read::read_message;
use crate::{Constants, Decoded, decode, wire};

const BINARY: &str = "saved_model.pb";
const TEXT: &str = "saved_model.pbtxt";
pub const INIT_SIGNATURE: &str = "__saved_model_init_op";
const TRAIN_SIGNATURE: &str = "__saved_model_train_op";

const MAX_META_GRAPHS: usize = 256;

const SAVED_MODEL_META_GRAPH: u32 = 2;
const META_GRAPH_INFO: u32 = 1;
const META_GRAPH_GRAPH: u32 = 2;
const META_GRAPH_OBJECTS: u32 = 7;

/// One of a SavedModel's graphs, and what the file says about it.
pub struct MetaGraph {
    /// The binary `GraphDef`. It keeps the whole file in memory.
    pub graph_def: Bytes,
    /// The binary `MetaGraphDef` without its graph.
    pub description: Bytes,
    /// The description, without TensorFlow 2's object graph, which running a model doesn't need.
    decoded: Decoded<MetaGraphDef>,
}

/// A file under `assets`, and the tensor that takes its path.
pub struct Asset {
    pub tensor: String,
    pub file: String,
}

/// The binary `MetaGraphDef`s of the SavedModel in a folder, with the tags of each.
pub fn meta_graphs(
    directory: &Directory,
    constants: Constants,
    purse: &Purse,
) -> Result<Vec<(Vec<String>, Bytes)>> {
    let path = graph_file(directory)?;
    let (name, file) = (directory.name_of(path), directory.open(path)?);
    let encoded = read_message::<SavedModel>(&name, &file, Message::SavedModel, constants, purse)?;
    let read = || {
        let tagged = |meta_graph: Result<Bytes>| {
            let (meta_graph, mut tags) = (meta_graph?, Vec::new());
            for info in wire::payloads(&meta_graph, META_GRAPH_INFO) {
                tags.extend(decode::<MetaInfoDef>(info?, purse)?.into_parts().0.tags);
            }
            Ok((tags, meta_graph))
        };
        let all = wire::payloads(&encoded, SAVED_MODEL_META_GRAPH).take(MAX_META_GRAPHS + 1);
        let all = all.map(tagged).collect::<Result<Vec<_>>>()?;
        let fits = all.len() <= MAX_META_GRAPHS;
        ensure!(fits, OutOfRange, "it holds more than {MAX_META_GRAPHS} graphs");
        ensure!(!all.is_empty(), DataLoss, "it holds no graph. Export the model again");
        Ok(all)
    };
    read().map_err(|error| error.within(&name))
}

/// It goes by the listed names, since a disk may ignore their case.
fn graph_file(model: &Directory) -> Result<&'static str> {
    Ok(if model.list()?.iter().any(|name| name == BINARY) { BINARY } else { TEXT })
}

/// Where a link leads one of a model's files, if that is out of the model.
///
/// Caches and build tools make a model's folder of nothing but links. So the folder in which its
/// graph really lies counts as the model's too, unless it is one of those above.
pub fn link_out_of(model: &Directory, path: &str) -> Option<PathBuf> {
    let own = model.on_disk()?.canonicalize().ok()?;
    let real = |path: &str| own.join(path).canonicalize().ok();
    let outside = real(path).filter(|at| !at.starts_with(&own))?;
    let graph = graph_file(model).ok().and_then(real);
    let store = graph.as_deref().and_then(|graph| graph.parent()).filter(|at| !own.starts_with(at));
    store.is_none_or(|store| !outside.starts_with(store)).then_some(outside)
}

impl MetaGraph {
    /// Reads the graph that has exactly these tags.
    pub fn read(directory: &Directory, tags: &[String], purse: &Purse) -> Result<Self> {
        Self::choose(directory, &meta_graphs(directory, Constants::Read, purse)?, tags, purse)
    }

    /// Decodes the one of a folder's [`meta_graphs`] that has exactly these tags.
    pub fn choose(
        directory: &Directory,
        all: &[(Vec<String>, Bytes)],
        tags: &[String],
        purse: &Purse,
    ) -> Result<Self> {
        let set = |tags: &[String]| tags.iter().cloned().collect::<BTreeSet<_>>();
        let Some((_, encoded)) = all.iter().find(|(own, _)| set(own) == set(tags)) else {
            let offered: Vec<_> = all.iter().map(|(tags, _)| format!("{tags:?}")).collect();
            let (name, offered) = (directory.name(), offered.join(" or "));
            bail!(NotFound, "{name} has no graph with the tags {tags:?}. Load it with {offered}")
        };
        Self::decode(encoded, purse).map_err(|error| error.within(directory.name_of(BINARY)))
    }

    pub fn decode(encoded: &Bytes, purse: &Purse) -> Result<Self> {
        let graph_def = wire::payloads(encoded, META_GRAPH_GRAPH).last().transpose()?;
        let description = wire::without(encoded, META_GRAPH_GRAPH, purse)?;
        let decoded = decode(wire::without(&description, META_GRAPH_OBJECTS, purse)?, purse)?;
        Ok(Self { graph_def: graph_def.unwrap_or_default(), description, decoded })
    }

    /// All but the graph and the object graph.
    pub fn definition(&self) -> &MetaGraphDef {
        &self.decoded
    }

    pub fn info(&self) -> Option<&MetaInfoDef> {
        self.decoded.meta_info_def.as_ref()
    }

    /// The binary `SavedObjectGraph`, which only TensorFlow 2's exporter writes.
    pub fn object_graph(&self) -> Option<Bytes> {
        wire::payloads(&self.description, META_GRAPH_OBJECTS).last()?.ok()
    }

    /// The declarations of the ops that the graph uses, as its producer knew them.
    pub fn op_signatures(&self) -> &[OpDef] {
        self.info().and_then(|info| info.stripped_op_list.as_ref()).map_or(&[], |list| &list.op)
    }

    /// The signatures that a program can call, sorted by key.
    pub fn signatures(&self) -> Vec<Signature> {
        let all = self.decoded.signature_def.iter();
        let callable =
            all.filter(|(key, _)| ![INIT_SIGNATURE, TRAIN_SIGNATURE].contains(&key.as_str()));
        callable.map(|(key, proto)| Signature::from_proto(key, proto)).collect()
    }

    /// The node that restores the variables, and the tensor that takes the checkpoint's path.
    pub fn restorer(&self) -> Option<(&str, &str)> {
        let saver =
            self.decoded.saver_def.as_ref().filter(|saver| !saver.restore_op_name.is_empty())?;
        Some((&saver.restore_op_name, &saver.filename_tensor_name))
    }

    /// The nodes to run after restoring. Exporters have named them in four ways over the years.
    pub fn initializers(&self) -> Vec<&str> {
        let signature = self.decoded.signature_def.get(INIT_SIGNATURE);
        let named =
            signature.and_then(|signature| tensor_name(signature.outputs.get(INIT_SIGNATURE)?));
        let first = |collection| self.nodes_in(collection).first().map(String::as_str);
        let main =
            named.or_else(|| first("saved_model_main_op")).or_else(|| first("legacy_init_op"));
        main.into_iter()
            .chain(self.nodes_in("table_initializer").iter().map(String::as_str))
            .collect()
    }

    pub fn nodes_in(&self, collection: &str) -> &[String] {
        match self.collection(collection) {
            Some(Collection::NodeList(nodes)) => &nodes.value,
            _ => &[],
        }
    }

    pub fn collection(&self, name: &str) -> Option<&Collection> {
        self.decoded.collection_def.get(name)?.kind.as_ref()
    }

    pub fn assets(&self, purse: &Purse) -> Result<Vec<Asset>> {
        let asset = |proto: &AssetFileDef| Asset {
            tensor: proto.tensor_info.as_ref().and_then(tensor_name).unwrap_or_default().into(),
            file: proto.filename.clone(),
        };
        match self.collection("saved_model_assets") {
            Some(Collection::AnyList(listed)) if self.decoded.asset_file_def.is_empty() => {
                let encoded = listed.value.iter().map(|any| Bytes::from(any.value.clone()));
                encoded.map(|encoded| Ok(asset(&*decode(encoded, purse)?))).collect()
            }
            _ => Ok(self.decoded.asset_file_def.iter().map(asset).collect()),
        }
    }
}

fn tensor_name(info: &TensorInfo) -> Option<&str> {
    if let Some(Encoding::Name(name)) = &info.encoding { Some(name) } else { None }
}
