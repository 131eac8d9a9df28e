//! Makes a model of its own from the part of another that serves.

use std::collections::BTreeMap;
use std::time::Duration;

use tare_core::{Account, Kind, Result, ensure};
use tare_cuda::Gpu;
use tare_graph::{Cancel, NodeId, Port};
use tare_import::proto::SignatureDef;
use tare_import::saved_model::{MetaGraph, Signature};
use tare_import::{Bytes, encode};
use tare_runtime::{Request, RunOptions, Session, SharedGraph};

use super::{SavedModel, SurveyedSignature, find_signature};
use crate::saving::{Assets, Export, Keep, Selection, duplicate, holds_state};

impl SavedModel {
    /// A model with only what the signatures with these keys reach, or the serving ones if there are
    /// no keys. It has the present values of those variables and tables, and shares no state or
    /// charge with this one. `account` pays for it.
    pub fn for_serving(&self, keys: &[String], account: &Account) -> Result<Self> {
        Self::serving_part(&self.session, &self.description, keys, account, None)
    }

    /// [`for_serving`](Self::for_serving), of a model that was [taken apart](Self::into_parts).
    /// The timeout bounds the model's own ops, if any have to run.
    pub fn serving_part(
        source: &Session,
        description: &Bytes,
        keys: &[String],
        account: &Account,
        timeout: Option<Duration>,
    ) -> Result<Self> {
        let scratch = account.purse(Kind::Graph);
        let loaded = MetaGraph::decode(description, &scratch)?;
        let Selection { graph, description, assets, initializer } =
            serving_export(source, &loaded, keys)?.select()?;
        drop(loaded);
        let session = Session::new(SharedGraph::new(duplicate(&graph, account)?), account.clone());
        drop(graph);
        let options = source.gpu().map(|gpu| *gpu.options()).unwrap_or_default();
        let session = session.with_gpu(Gpu::open(options, account)?);
        let description = encode(&description, &scratch)?;

        // Surveys make the variables and tables that are reached, and only those get contents.
        let signatures = MetaGraph::decode(&description, &scratch)?.signatures().into_iter();
        let signatures = signatures.map(|signature| SurveyedSignature::of(signature, &session));
        let signatures = signatures.collect::<Result<Vec<_>>>()?;
        let feeds: Vec<Port> = assets.iter().map(|asset| asset.port).collect();
        session.survey(Request { feeds: &feeds, fetches: &[], targets: initializer.as_slice() })?;
        open_computed_tables(&session, &Cancel::after(timeout))?;
        session.resources().copy_from(source.resources())?;

        let paths: Vec<_> = assets.iter().map(|asset| &*asset.path).collect();
        let (files, tables) = (session.resources().files(), account.purse(Kind::Tables));
        files.copy_from(source.resources().files(), &paths, &tables)?;
        Assets(assets).give_to(&session)?;
        signatures
            .iter()
            .try_for_each(|surveyed| surveyed.prepare(&session, &Cancel::default()))?;
        let signatures = signatures.into_iter().map(|surveyed| surveyed.signature).collect();
        Ok(Self { session, signatures, description })
    }
}

/// An export of what the signatures with these keys reach, or the serving ones if there are no keys.
pub(crate) fn serving_export<'a>(
    session: &'a Session,
    loaded: &'a MetaGraph,
    keys: &[String],
) -> Result<Export<'a>> {
    Ok(Export {
        session,
        loaded: Some(loaded),
        tags: loaded.info().map(|info| info.tags.clone()).unwrap_or_default(),
        signatures: choose_signatures(session, loaded, keys)?,
        initializers: &[],
        keep: Keep::Reached,
    })
}

fn choose_signatures(
    session: &Session,
    loaded: &MetaGraph,
    keys: &[String],
) -> Result<BTreeMap<String, SignatureDef>> {
    let all = loaded.signatures();
    keys.iter().try_for_each(|key| find_signature(&all, key).map(drop))?;
    let mut chosen = keys.to_vec();
    for signature in all.iter().filter(|_| keys.is_empty()) {
        // A faulty default is chosen too, so that its fault is reported and it isn't just dropped.
        if signature.key == Signature::DEFAULT_KEY
            || SurveyedSignature::of(signature.clone(), session)?.if_serving().is_some()
        {
            chosen.push(signature.key.clone());
        }
    }
    let offered: Vec<_> = all.iter().map(|signature| &*signature.key).collect();
    ensure!(
        !chosen.is_empty(),
        FailedPrecondition,
        "the model has no serving signature, which is 'serving_default' or one that writes no \
         variable; it has {offered:?}. Name those to keep, or export it with one that serves"
    );
    let mut definitions = loaded.definition().signature_def.clone();
    definitions.retain(|key, _| chosen.contains(key));
    Ok(definitions)
}

/// A dense table whose empty key is computed is made only by a run.
fn open_computed_tables(session: &Session, cancel: &Cancel) -> Result<()> {
    let graph = session.graph().read();
    let tables = graph.nodes().filter(|(_, node)| holds_state(node) && !node.inputs.is_empty());
    let targets: Vec<NodeId> = tables.map(|(id, _)| id).collect();
    drop(graph);
    if targets.is_empty() {
        return Ok(());
    }
    let purse = session.account().purse(Kind::Activations);
    let request = Request { feeds: &[], fetches: &[], targets: &targets };
    session.run_once(request, Vec::new(), &RunOptions::new(&purse, cancel)).map(drop)
}
