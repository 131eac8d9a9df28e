//! Creating, importing, exporting and extending graphs.

use jni::Env;
use jni::objects::{JByteArray, JLongArray};
use jni::sys::{jint, jlong};
use tare::SharedGraph;
use tare_core::{DType, Result, error};
use tare_graph::{Graph, Node, NodeId, NodeOp, Port};
use tare_import::ImportOptions;

use crate::entry::Reply;
use crate::handles::{self, Object};
use crate::{arrays, attributes, collection, ops, scope, words};

pub fn create(env: &mut Env, scope: jlong, name: JByteArray) -> Reply<jlong> {
    collection::relieve_pressure();
    let graph = Graph::new(&scope::lasting_account(scope, arrays::read_name(env, &name)?));
    handles::insert(Object::Graph(SharedGraph::new(graph)))
}

pub fn import(
    env: &mut Env,
    graph: jlong,
    definition: JByteArray,
    prefix: JByteArray,
) -> Reply<()> {
    collection::relieve_pressure();
    let graph = handles::graph(graph)?;
    let definition = tare_import::share(arrays::read_bytes(env, &definition, "a GraphDef")?);
    let options = ImportOptions { prefix: &arrays::read_name(env, &prefix)?, ..Default::default() };
    tare_import::import_graph_def(&mut graph.write(), tare::registry(), &definition, options)?;
    Ok(())
}

pub fn export<'j>(env: &mut Env<'j>, graph: jlong) -> Reply<JByteArray<'j>> {
    let definition = tare_import::to_graph_def(&handles::graph(graph)?.read(), &arrays::scratch())?;
    arrays::bytes(env, &definition)
}

pub fn size(_: &mut Env, graph: jlong) -> Reply<jint> {
    Ok(handles::graph(graph)?.read().len() as jint)
}

pub fn find(env: &mut Env, graph: jlong, name: JByteArray, required: bool) -> Reply<jint> {
    let (graph, name) = (handles::graph(graph)?, arrays::read_name(env, &name)?);
    let graph = graph.read();
    let id = if required { Some(graph.named(&name)?) } else { graph.find(&name) };
    Ok(id.map_or(-1, |id| id.0 as jint))
}

pub fn add(env: &mut Env, graph: jlong, op: jint, words: JLongArray, count: jint) -> Reply<jint> {
    collection::relieve_pressure();
    let (graph, op) = (handles::graph(graph)?, ops::get(op)?);
    let account = graph.read().account().clone();
    words::read(env, &words, count, |mut words| {
        let (name, device) = (words.text()?, words.text()?.into());
        let inputs: Vec<_> = words.list()?.iter().copied().map(words::port).collect();
        let control = words.list()?.iter().map(|&id| NodeId(id as u32)).collect();
        let given = attributes::read(words, op, inputs.len(), &account)?;
        let blank = Node::new(name, NodeOp::Known(op), given.attrs);
        let mut node = Node { inputs, control, device, ..blank };
        let dtypes = input_dtypes(&graph.read(), &node.inputs);
        let inferred = dtypes.and_then(|dtypes| node.infer_attrs(&given.lengths, &dtypes));
        inferred.map_err(|error| node.blame(error))?;
        Ok(graph.add(node)?.0 as jint)
    })
}

fn input_dtypes(graph: &Graph, inputs: &[Port]) -> Result<Vec<DType>> {
    inputs.iter().map(|&port| dtype(graph, port)).collect()
}

pub fn dtype(graph: &Graph, port: Port) -> Result<DType> {
    let node = graph.get(port.node)?;
    let types = node.output_types().map_err(|error| node.blame(error))?;
    let found = types.get(port.index as usize);
    Ok(found.ok_or_else(|| error!("{node} has no output {}", port.index))?.dtype)
}
