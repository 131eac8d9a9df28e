//! Writes a session as a SavedModel: a graph, signatures, a checkpoint and assets.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use tare_core::{Purse, Result, ensure, error};
use tare_graph::{Cancel, Graph, NodeId};
use tare_import::proto::{MetaGraphDef, SaverDef, SignatureDef};
use tare_import::saved_model::{MetaGraph, encode_saved_model};
use tare_import::staged::write_file;
use tare_import::{Bytes, to_graph_def};
use tare_runtime::{Session, SharedGraph};

use super::assets::vocabularies;
use super::excerpt::upstream;
use super::{Selection, folder, run_saver, saver, scratch};

/// How much of the graph an export has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Everything,
    /// Only the nodes, functions, variables, tables and assets that the signatures need.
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
    pub fn write(self, destination: &Path, cancel: &Cancel) -> Result<()> {
        self.write_with(destination, cancel, |_| Ok(()))
    }

    /// Like [`write`](Self::write), with whatever files `add` puts into the unfinished folder.
    pub(super) fn write_with(
        self,
        destination: &Path,
        cancel: &Cancel,
        add: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        let (session, purse) = (self.session, &scratch(self.session));
        let Selection { mut graph, mut description, mut assets, initializer } = self.select()?;
        let initializing = upstream(&graph, initializer).into_iter();
        let found = vocabularies(session, &graph, initializing, &assets, purse)?;
        description.asset_file_def.extend(found.iter().map(|asset| asset.definition(&graph)));
        assets.extend(found);
        let saver = self.saver(&mut graph)?;
        description.saver_def = Some(saver.clone());
        let model = encode(&description, &graph, purse)?;

        let saving = session.on_graph(SharedGraph::new(graph));
        folder::write(destination, |folder| {
            let prefix = folder.join("variables").join("variables");
            let prefix = prefix.to_str().ok_or_else(|| error!("{prefix:?} isn't UTF-8"))?;
            run_saver(&saving, &saver, prefix, cancel)?;
            for asset in assets.iter().filter(|asset| asset.checksum.is_some()) {
                write_file(&folder.join("assets").join(&asset.file), &asset.read(session, purse)?)?;
            }
            add(folder)?;
            write_file(&folder.join(folder::MODEL_FILE), &model)
        })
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
