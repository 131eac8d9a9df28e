//! Writes a session as a SavedModel: a graph, signatures, a checkpoint and assets.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use tare_core::{Purse, Result, ensure, error};
use tare_graph::{Graph, Node, NodeId};
use tare_import::proto::collection_def::{Kind as Collection, NodeList};
use tare_import::proto::meta_graph_def::MetaInfoDef;
use tare_import::proto::tensor_info::Encoding;
use tare_import::proto::{
    AssetFileDef, CollectionDef, MetaGraphDef, SaverDef, SignatureDef, TensorInfo,
};
use tare_import::saved_model::{MetaGraph, Signature, encode_saved_model};
use tare_import::staged::write_file;
use tare_import::{Bytes, to_graph_def};
use tare_runtime::{Session, SharedGraph};

use super::assets::{Assets, LoadedAsset, vocabularies};
use super::excerpt::{excerpt, sources, upstream};
use super::{folder, run_saver, saver, scratch};
use crate::SignaturePorts;

const MAIN_OP: &str = "saved_model_main_op";
/// Collections that say how to initialize a model, which an export says in its own way.
const INIT_COLLECTIONS: [&str; 4] =
    [MAIN_OP, "legacy_init_op", "table_initializer", "saved_model_assets"];

/// How much of the graph an export has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Everything,
    /// Only the nodes, functions and variables that the signatures and the initializers reach.
    Reached,
}

pub struct Export<'a> {
    pub session: &'a Session,
    /// The description that the session was loaded with, if it was.
    pub loaded: Option<&'a MetaGraph>,
    pub tags: Vec<String>,
    pub signatures: BTreeMap<String, SignatureDef>,
    /// The nodes that the program initializes the graph with. Those that fill immutable tables run
    /// when the export is loaded; the checkpoint stands in for the rest.
    pub initializers: &'a [NodeId],
    pub keep: Keep,
}

impl Export<'_> {
    /// Writes the model, in place of one that is there. If this fails, that one stays as it was.
    pub fn write(self, destination: &Path) -> Result<()> {
        let (session, purse) = (self.session, &scratch(self.session));
        let whole = session.graph().read();
        let initializers = self.initializers(&whole)?;
        let loaded_assets = Assets::of(session);
        let mut assets: Vec<_> = loaded_assets.iter().flat_map(|assets| &assets.0).collect();
        let initializing = upstream(&whole, initializers.iter().copied()).into_iter();
        let found = vocabularies(session, &whole, initializing, &assets, purse)?;
        assets.extend(&found);

        let mut roots = self.signature_nodes(&whole)?;
        roots.extend(initializers.iter().copied().chain(assets.iter().map(|at| at.port.node)));
        if self.keep == Keep::Everything {
            roots = whole.nodes().map(|(id, _)| id).collect();
        }
        let mut graph = excerpt(&whole, roots, session.account())?;
        let mut description = self.description();
        description.asset_file_def = assets.iter().map(|asset| asset_def(asset, &whole)).collect();
        if !initializers.is_empty() {
            let copies = initializers.iter().map(|&id| graph.named(&whole.node(id).name));
            let copies = copies.collect::<Result<_>>()?;
            let group = saver::add_group(&mut graph, "initialize", copies)?;
            // Python takes the newer form, a signature, for one to call, and fails if it needs assets.
            let kind = Some(Collection::NodeList(NodeList { value: vec![group] }));
            description.collection_def.insert(MAIN_OP.into(), CollectionDef { kind });
        }
        drop(whole);
        let saver = self.saver(&mut graph)?;
        description.saver_def = Some(saver.clone());
        let model = encode(&description, &graph, purse)?;

        let saving = session.on_graph(SharedGraph::new(graph));
        folder::write(destination, |folder| {
            let prefix = folder.join("variables").join("variables");
            let prefix = prefix.to_str().ok_or_else(|| error!("{prefix:?} isn't UTF-8"))?;
            run_saver(&saving, &saver, prefix)?;
            for asset in assets.iter().filter(|asset| asset.checksum.is_some()) {
                write_file(&folder.join("assets").join(&asset.file), &asset.read(session, purse)?)?;
            }
            write_file(&folder.join(folder::MODEL_FILE), &model)
        })
    }

    fn signature_nodes(&self, graph: &Graph) -> Result<Vec<NodeId>> {
        let mut nodes = Vec::new();
        for (key, signature) in &self.signatures {
            let ports = SignaturePorts::of(&Signature::from_proto(key, signature), graph)
                .map_err(|error| error.within(format_args!("signature '{key}'")))?;
            nodes.extend(ports.feeds.iter().chain(&ports.fetches).map(|port| port.node));
        }
        Ok(nodes)
    }

    /// The nodes to run after the export is restored.
    fn initializers(&self, graph: &Graph) -> Result<Vec<NodeId>> {
        let declared = self.loaded.iter().flat_map(|loaded| loaded.initializers());
        let mut kept =
            declared.map(|name| Ok(graph.port(name)?.node)).collect::<Result<Vec<_>>>()?;
        self.initializers.iter().try_for_each(|&id| graph.get(id).map(drop))?;
        let all = upstream(graph, self.initializers.iter().copied());
        let touching_state = downstream_of_state(graph, &all);
        let is_effect = |node: &Node| {
            node.op_name() != "NoOp" && node.output_types().is_ok_and(|types| types.is_empty())
        };
        kept.extend(
            all.iter().filter(|id| !touching_state.contains(id) && is_effect(graph.node(**id))),
        );
        Ok(kept)
    }

    fn description(&self) -> MetaGraphDef {
        let loaded = self.loaded.map(MetaGraph::definition);
        let info = loaded.and_then(|loaded| loaded.meta_info_def.clone()).unwrap_or_default();
        // Collections name nodes that only the whole graph is sure to have.
        let whole = loaded.filter(|_| self.keep == Keep::Everything);
        let mut collections = whole.map(|whole| whole.collection_def.clone()).unwrap_or_default();
        collections.retain(|name, _| !INIT_COLLECTIONS.contains(&name.as_str()));
        MetaGraphDef {
            meta_info_def: Some(MetaInfoDef {
                tags: self.tags.clone(),
                function_aliases: BTreeMap::new(),
                ..info
            }),
            signature_def: self.signatures.clone(),
            collection_def: collections,
            ..MetaGraphDef::default()
        }
    }

    /// The graph's own saver if that can run, or else a new one. A model that was loaded may have
    /// variables without values, which are left out; in a graph that was built they are an error.
    fn saver(&self, graph: &mut Graph) -> Result<SaverDef> {
        let variables = self.session.resources().variables();
        let unset = variables.iter().filter(|variable| variable.shape().is_none());
        let unset: HashSet<_> = unset.map(|variable| variable.name()).collect();
        let declared = self.loaded.and_then(|loaded| loaded.definition().saver_def.as_ref());
        if self.keep == Keep::Everything
            && unset.is_empty()
            && let Some(saver) = saver::existing(graph, declared)
        {
            return Ok(saver);
        }
        let names = variables.iter().map(|variable| variable.name());
        let valued: HashSet<_> = names.filter(|name| !unset.contains(name)).collect();
        saver::add(graph, &|node| {
            let may_be_unset =
                self.loaded.is_some() && node.is_imported && saver::is_variable(node);
            !may_be_unset || valued.contains(saver::key(node))
        })
    }
}

/// Those of `nodes` that are, or depend on, a variable or a mutable table.
fn downstream_of_state(graph: &Graph, nodes: &BTreeSet<NodeId>) -> BTreeSet<NodeId> {
    let edges = nodes.iter().flat_map(|&id| sources(graph.node(id)).map(move |from| (from, id)));
    let edges: BTreeSet<_> = edges.collect();
    let holders = nodes.iter().copied().filter(|&id| saver::holds_state(graph.node(id)));
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(holders));
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending
                .extend(edges.range((id, NodeId(0))..=(id, NodeId(u32::MAX))).map(|edge| edge.1));
        }
    }
    reached
}

fn encode(description: &MetaGraphDef, graph: &Graph, purse: &Purse) -> Result<Bytes> {
    let model = encode_saved_model(description, &to_graph_def(graph, purse)?, purse)?;
    ensure!(
        i32::try_from(model.len()).is_ok(),
        OutOfRange,
        "the graph takes {} bytes, and TensorFlow reads at most 2 GiB. Hold large constants in variables",
        model.len()
    );
    Ok(model)
}

fn asset_def(asset: &LoadedAsset, graph: &Graph) -> AssetFileDef {
    let tensor = format!("{}:{}", graph.node(asset.port.node).name, asset.port.index);
    AssetFileDef { tensor_info: Some(named(tensor)), filename: asset.file.clone() }
}

fn named(name: String) -> TensorInfo {
    TensorInfo { encoding: Some(Encoding::Name(name)), ..TensorInfo::default() }
}
