//! A `GraphDef` is inspected, imported, written back, planned and run. It is text if it starts with
//! a comment, and a node is fed the tensor in its attribute `_fed`.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use prost::Message;
use tare::graph::{Cancel, Graph, Port, Weight};
use tare::import::proto::{AttrValue, GraphDef, attr_value::Value};
use tare::import::{Bytes, copy_bytes, import_graph_def, tensor_to_proto};
use tare::import::{text_to_binary, to_graph_def};
use tare::{ModelInfo, Request, RunOptions, Session, SharedGraph, registry};
use tare_core::{Account, Kind, Result};

use crate::fixtures::{one_file, tests_folder};
use crate::target::{Target, Timeout};

pub const GRAPH: Target = Target { read, seeds };

pub(crate) const FED: &str = "_fed";
const MAX_RUNS: usize = 8;

fn read(input: &[u8], account: &Account, timeout: Timeout) -> Result<()> {
    let purse = account.purse(Kind::Graph);
    let encoded = match input.starts_with(b"#") {
        true => text_to_binary::<GraphDef>(input, &purse)?,
        false => copy_bytes(input, &purse)?,
    };
    _ = ModelInfo::read_from(one_file("graph.pb", &encoded), None, account);
    let graph = import(&encoded, account)?;
    _ = to_graph_def(&graph, &purse).and_then(|written| import(&written, account));
    run_ends(graph, timeout)
}

pub(crate) fn import(encoded: &Bytes, account: &Account) -> Result<Graph> {
    let mut graph = Graph::new(account);
    import_graph_def(&mut graph, registry(), encoded, Default::default()).map(|_| graph)
}

/// Runs each of the nodes that no other uses. It succeeds if any of those runs does.
pub(crate) fn run_ends(graph: Graph, timeout: Timeout) -> Result<()> {
    let (account, cancel) = (graph.account().clone(), Cancel::after(timeout));
    let purse = account.purse(Kind::Tensors);
    let (mut used, mut feeds, mut values) = (HashSet::new(), Vec::new(), Vec::new());
    for (id, node) in graph.nodes() {
        used.extend(node.inputs.iter().map(|port| port.node).chain(node.control.iter().copied()));
        if let Ok(value) = node.attr::<&Arc<Weight>>(FED) {
            feeds.push(id.output(0));
            values.push(value.read(&purse)?);
        }
    }
    let ends = graph.nodes().filter(|(id, _)| !used.contains(id)).take(MAX_RUNS);
    let ends = ends.map(|(id, node)| (id, node.output_types().map_or(1, |all| all.len().min(4))));
    let ends: Vec<_> = ends.collect();

    let session = Session::new(SharedGraph::new(graph), account);
    // The input chose what is fed, so that must allow it no file.
    session.resources().files().trust_feeds(false);
    let run = |(id, outputs)| {
        let fetches: Vec<Port> =
            (0..outputs as u32).map(|at| Port { node: id, index: at }).collect();
        let request = Request { feeds: &feeds, fetches: &fetches, targets: &[id] };
        session.run(request, values.clone(), &RunOptions::new(&purse, &cancel)).map(drop)
    };
    ends.into_iter().map(run).reduce(Result::or).unwrap_or(Ok(()))
}

/// A case of each op, and many of those that the planner handles itself.
fn seeds() -> Vec<Vec<u8>> {
    const FLOW: [&str; 10] =
        ["If", "While", "Case", "Call", "Enter", "Exit", "Merge", "Switch", "Loop", "Iteration"];
    let mut seeds = vec![include_bytes!("../seeds/graph.pbtxt").to_vec()];
    for model in ["models/frozen_dense.pb", "models/frozen_lookup.pb"] {
        seeds.push(std::fs::read(tests_folder().join(model)).unwrap());
    }
    for path in tare_cases::find_case_files(&tests_folder().join("cases/ops")).unwrap() {
        let name = path.file_name().unwrap().to_string_lossy();
        let count = if FLOW.iter().any(|word| name.contains(word)) { 50 } else { 1 };
        seeds.extend(recorded(&path).take(count).map(|graph| graph.encode_to_vec()));
    }
    seeds.retain(|seed| seed.len() <= 32 << 10);
    seeds
}

/// The graphs of a case file, each with the first values that it was fed.
pub(crate) fn recorded(path: &Path) -> impl Iterator<Item = GraphDef> {
    let purse = Account::root("the seeds").purse(Kind::Tensors);
    tare_cases::read_cases(path).unwrap().filter_map(move |case| {
        let case = case.unwrap();
        let graph = case.import(registry(), purse.account()).ok()?;
        let mut graph = GraphDef::decode(to_graph_def(&graph, &purse).ok()?).unwrap();
        for node in &mut graph.node {
            let port = format!("{}:0", node.name);
            let Some(fed) = case.steps.iter().find_map(|step| step.feeds.get(&port)) else {
                continue;
            };
            let fed = tensor_to_proto(&fed.to_tensor(&purse).ok()?, &mut purse.nothing()).ok()?;
            node.attr.insert(FED.into(), AttrValue { value: Some(Value::Tensor(fed.into())) });
        }
        Some(graph)
    })
}
