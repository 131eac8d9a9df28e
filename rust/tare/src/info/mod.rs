//! What a model is, and what serving it will take, found without reading a weight.

mod kind;
mod memory;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

pub use kind::ModelKind;
pub use memory::MemoryEstimate;
use serde::Serialize;
use tare_core::{Account, DType, Kind, Result, ensure};
use tare_graph::{Cancel, Graph, NodeOp, Port, StaticShape};
use tare_import::files::{Directory, File, Source};
use tare_import::saved_model::{Located, MetaGraph, SignatureTensor, locate, meta_graphs};
use tare_import::{Constants, ImportOptions, import_graph_from};
use tare_runtime::SharedGraph;

use crate::{GraphEnds, LoadOptions, Outline, SurveyedSignature, dtype_of, registry};

#[derive(Clone, Debug, Serialize)]
pub struct ModelInfo {
    /// Where the model was found, with its version's folder if there are several.
    pub location: String,
    pub kind: ModelKind,
    /// The version of TensorFlow that wrote a SavedModel, if it says.
    pub producer: Option<String>,
    /// The version of the GraphDef format, which old graphs leave at 0.
    pub graph_version: i32,
    /// The tags of the graph that is described.
    pub tags: Vec<String>,
    /// The tags of each graph in the file.
    pub tag_sets: Vec<Vec<String>>,
    /// Sorted by key. A frozen graph has none.
    pub signatures: Vec<SignatureInfo>,
    /// A frozen graph's [`GraphEnds`]. A SavedModel has none.
    pub inputs: Vec<TensorInfo>,
    pub outputs: Vec<TensorInfo>,
    /// The ops that Tare lacks, sorted: those that initializing or a signature reaches, or all that
    /// are in a frozen graph.
    pub missing_ops: Vec<String>,
    pub memory: MemoryEstimate,
}

#[derive(Clone, Debug, Serialize)]
pub struct SignatureInfo {
    pub key: String,
    pub method: String,
    pub inputs: Vec<TensorInfo>,
    pub outputs: Vec<TensorInfo>,
    /// Whether it is planned, and its variables read, when the model is loaded.
    pub is_serving: bool,
    pub missing_ops: Vec<String>,
    /// Why it can't be called, if the file is at fault.
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TensorInfo {
    pub key: String,
    /// TensorFlow's name for the type, such as `float`. Absent if Tare lacks it.
    pub dtype: Option<&'static str>,
    /// An unknown size is -1. Absent if the rank is unknown.
    pub shape: Option<Vec<i64>>,
    /// The graph's tensors behind it: one if it is dense, and its indices, values and dense shape if
    /// it is sparse.
    pub tensors: Vec<String>,
}

impl ModelInfo {
    /// Describes whatever [`SavedModel::load`](crate::SavedModel::load) takes, or a GraphDef file.
    /// Without `tags`, it is the graph tagged `serve`, or else the first. `account` pays until this
    /// returns.
    pub fn read(path: &Path, tags: Option<&[String]>, account: &Account) -> Result<Self> {
        Self::read_from(Source::at(path)?, tags, account)
    }

    /// [`read`](Self::read), from files that need not be on a disk.
    pub fn read_from(source: Source, tags: Option<&[String]>, account: &Account) -> Result<Self> {
        // An account of its own, whose balance is what the graph takes.
        let own = account.child("inspecting a model");
        match locate(source, &account.purse(Kind::Graph))? {
            Located::SavedModel(directory) => Self::of_saved_model(directory, tags, &own),
            Located::Graph { name, file } => Self::of_graph(name, &file, &own),
        }
    }

    fn of_saved_model(
        directory: Directory,
        tags: Option<&[String]>,
        account: &Account,
    ) -> Result<Self> {
        let purse = account.purse(Kind::Graph);
        let all = meta_graphs(&directory, Constants::Skip, &purse)?;
        let tag_sets: Vec<_> = all.iter().map(|(tags, _)| tags.clone()).collect();
        let usual = LoadOptions::default().tags;
        let default = if tag_sets.contains(&usual) { &usual } else { &tag_sets[0] };
        let tags = tags.unwrap_or(default).to_vec();
        let meta_graph = MetaGraph::choose(&directory, &all, &tags, &purse)?;
        drop(all);

        let outline =
            Outline::read(directory, meta_graph, Constants::Skip, account, &Cancel::default())?;
        let initializing = outline.survey_initializers()?;
        let graph = outline.session.graph().read();
        let signatures = outline.signatures.iter().map(|at| SignatureInfo::of(at, &graph));
        let signatures: Vec<_> = signatures.collect();
        let missing_ops = signatures.iter().flat_map(|signature| &signature.missing_ops);
        let missing_ops: BTreeSet<_> = missing_ops.chain(initializing.lacking_ops.keys()).collect();
        let producer = outline.meta_graph.info().map(|info| info.tensorflow_version.clone());
        let graph_version = graph.producer.unwrap_or_default();
        drop(graph);
        Ok(Self {
            location: outline.directory.name(),
            kind: ModelKind::of(&outline.meta_graph, &outline.directory)?,
            producer: producer.filter(|version| !version.is_empty()),
            graph_version,
            missing_ops: missing_ops.into_iter().cloned().collect(),
            memory: MemoryEstimate::of_saved_model(outline, &initializing)?,
            tags,
            tag_sets,
            signatures,
            inputs: Vec::new(),
            outputs: Vec::new(),
        })
    }

    fn of_graph(name: String, file: &Arc<dyn File>, account: &Account) -> Result<Self> {
        let mut graph = Graph::new(account);
        let options = ImportOptions { constants: Constants::Skip, ..ImportOptions::default() };
        import_graph_from(&mut graph, registry(), &name, file, options)?;
        ensure!(!graph.is_empty(), "{name} holds no graph. Export the model again");
        let lacking = memory::all_nodes(&graph).filter_map(|node| match &node.op {
            NodeOp::Unknown(op) if !graph.has_function(op) => Some(op.to_string()),
            _ => None,
        });
        let missing_ops = lacking.collect::<BTreeSet<_>>().into_iter().collect();
        let (memory, ends) = (MemoryEstimate::of_graph(&graph), GraphEnds::of(&graph));
        let graph_version = graph.producer.unwrap_or_default();
        let graph = SharedGraph::new(graph);
        let describe =
            |ports: &[Port]| ports.iter().map(|&at| TensorInfo::at(at, &graph)).collect();
        Ok(Self {
            location: name,
            kind: ModelKind::FrozenGraph,
            producer: None,
            graph_version,
            tags: Vec::new(),
            tag_sets: Vec::new(),
            signatures: Vec::new(),
            inputs: describe(&ends.inputs),
            outputs: describe(&ends.outputs),
            missing_ops,
            memory,
        })
    }
}

impl SignatureInfo {
    fn of(surveyed: &SurveyedSignature, graph: &Graph) -> Self {
        let SurveyedSignature { signature, survey } = surveyed;
        let describe = |all: &[_]| all.iter().map(|at| TensorInfo::of(at, graph)).collect();
        let lacking = survey.iter().flat_map(|(_, survey)| survey.lacking_ops.keys().cloned());
        Self {
            key: signature.key.clone(),
            method: signature.method.clone(),
            inputs: describe(&signature.inputs),
            outputs: describe(&signature.outputs),
            is_serving: surveyed.if_serving().is_some(),
            missing_ops: lacking.collect(),
            error: survey.as_ref().err().map(ToString::to_string),
        }
    }
}

impl TensorInfo {
    fn of(tensor: &SignatureTensor, graph: &Graph) -> Self {
        // Old signatures can be wrong about the type.
        let in_graph = match &tensor.components[..] {
            [dense] => graph.port(&dense.tensor).ok().and_then(|port| dtype_of(graph, port)),
            _ => None,
        };
        Self {
            key: tensor.key.clone(),
            dtype: in_graph.or(tensor.dtype).map(DType::name),
            shape: sizes(&tensor.shape),
            tensors: tensor.components.iter().map(|part| part.tensor.clone()).collect(),
        }
    }

    fn at(port: Port, shared: &SharedGraph) -> Self {
        let shape = shared.shape(port).ok();
        let graph = shared.read();
        let name = format!("{}:{}", graph.node(port.node).name, port.index);
        Self {
            key: name.clone(),
            dtype: dtype_of(&graph, port).map(DType::name),
            shape: shape.as_ref().and_then(sizes),
            tensors: vec![name],
        }
    }
}

fn sizes(shape: &StaticShape) -> Option<Vec<i64>> {
    Some(shape.dims()?.iter().map(|dim| dim.map_or(-1, |size| size as i64)).collect())
}
