//! Saves a session's state, restores it, and exports the session as a SavedModel.
//!
//! A graph that came with a saver is saved by it, so that its checkpoints are TensorFlow's own. Any
//! other gets one that is made for the occasion, in a copy: the session's graph never changes.

mod assets;
mod duplicate;
mod excerpt;
mod export;
mod folder;
mod saver;
mod selection;
mod strip;

use std::collections::HashMap;

pub(crate) use assets::{Assets, LoadedAsset};
pub(crate) use duplicate::duplicate;
pub use export::{Export, Keep};
pub(crate) use saver::holds_state;
pub(crate) use selection::Selection;
pub use strip::{Strip, Stripped};
use tare_core::{Kind, Purse, Result, Tensor, ensure};
use tare_graph::{Cancel, Graph, Port, StaticShape, Weight};
use tare_import::checkpoint::{Checkpoint, prefix_from};
use tare_import::proto::SaverDef;
use tare_runtime::{Request, Restoration, RunOptions, Session, SharedGraph};

use self::excerpt::excerpt;

/// Writes the variables and mutable tables to the checkpoint whose files start with `prefix`.
/// `saver` is the one that a SavedModel declares.
pub fn save(
    session: &Session,
    saver: Option<&SaverDef>,
    prefix: &str,
    cancel: &Cancel,
) -> Result<()> {
    prefix_from(prefix.as_bytes())?;
    with_saver(session, saver, |session, saver| run_saver(session, saver, prefix, cancel))
}

/// Reads what [`save`] wrote. If a tensor is missing, damaged or doesn't fit, no variable changes.
pub fn restore(
    session: &Session,
    saver: Option<&SaverDef>,
    prefix: &str,
    cancel: &Cancel,
) -> Result<()> {
    let (scratch, weights) = (scratch(session), session.account().purse(Kind::Weights));
    let checkpoint = Checkpoint::at(&prefix_from(prefix.as_bytes())?, &scratch)?;
    let assets = Assets::of(session).filter(|_| saver.is_some());
    let assets = assets.iter().flat_map(|assets| &assets.0).map(|asset| (asset.port, &*asset.path));
    with_saver(session, saver, |session, saver| {
        let path = (port(session, &saver.filename_tensor_name)?, prefix);
        let (feeds, paths): (Vec<_>, Vec<_>) = assets.chain([path]).unzip();
        let targets = [port(session, &saver.restore_op_name)?.node];
        let request = Request { feeds: &feeds, fetches: &[], targets: &targets };
        let restoration = session.plan_restore(request, &|key, part, dtype| {
            let stored = checkpoint.find(key, part, dtype)?;
            let shape = stored.shape();
            Ok(Weight::deferred(dtype, shape, &weights, Box::new(move |to| stored.read(to))))
        })?;
        check_declared_shapes(&restoration, &session.graph().read())?;
        let assigned = restoration.assignments().map(|(_, weight)| weight.clone());
        for weight in assigned.chain(restoration.weights_read()) {
            cancel.check()?;
            weight.load()?;
        }
        let paths = paths.iter().map(|path| Tensor::from_strings([], [path], &scratch));
        let paths = paths.collect::<Result<_>>()?;
        let options = RunOptions::new(&scratch, cancel);
        session.finish_restore(restoration, paths, &options, Restoration::assign_variables)
    })?;
    // They hold the weights that were replaced.
    session.forget_plans();
    Ok(())
}

/// Calls `work` with a session that has a saver, and the state of the one that is given.
fn with_saver(
    session: &Session,
    declared: Option<&SaverDef>,
    work: impl FnOnce(&Session, &SaverDef) -> Result<()>,
) -> Result<()> {
    let graph = session.graph().read();
    if let Some(saver) = saver::existing(&graph, declared) {
        drop(graph);
        return work(session, &saver);
    }
    let holders = graph.nodes().filter(|(_, node)| saver::holds_state(node)).map(|(id, _)| id);
    let mut copy = excerpt(&graph, holders, session.account())?;
    drop(graph);
    let saver = saver::add(&mut copy, &|_| true)?;
    work(&session.on_graph(SharedGraph::new(copy)), &saver)
}

fn run_saver(session: &Session, saver: &SaverDef, prefix: &str, cancel: &Cancel) -> Result<()> {
    let feeds = [port(session, &saver.filename_tensor_name)?];
    let targets = [port(session, &saver.save_tensor_name)?.node];
    let purse = scratch(session);
    let request = Request { feeds: &feeds, fetches: &[], targets: &targets };
    let path = Tensor::from_strings([], [prefix], &purse)?;
    session.run_once(request, vec![path], &RunOptions::new(&purse, cancel)).map(drop)
}

/// A variable that has no value yet can't say what fits it, but its node can.
fn check_declared_shapes(restoration: &Restoration, graph: &Graph) -> Result<()> {
    let nodes = graph.nodes().filter(|(_, node)| saver::is_variable(node));
    let declared: HashMap<_, _> = nodes.map(|(_, node)| (saver::key(node), node)).collect();
    for (variable, weight) in restoration.assignments() {
        let (name, dtype) = (variable.name(), variable.dtype());
        // The first version of the op wrote an unknown shape as that of a scalar.
        let node = declared.get(name).filter(|node| node.op_name() != "Variable");
        let shape =
            node.and_then(|node| node.attr::<StaticShape>("shape").ok()).unwrap_or_default();
        let fits = shape.admits(weight.shape());
        ensure!(
            fits,
            "variable '{name}' is {dtype}{shape}, but the checkpoint has {weight:?} for it"
        );
    }
    Ok(())
}

fn port(session: &Session, name: &str) -> Result<Port> {
    session.graph().read().port(name)
}

fn scratch(session: &Session) -> Purse {
    session.account().purse(Kind::Activations)
}
