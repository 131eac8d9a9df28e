//! Functions, which Java holds as `FunctionDef` messages, and the eager ops that call them.

use std::sync::Arc;

use jni::Env;
use jni::objects::{JByteArray, JLongArray};
use jni::sys::{jint, jlong};
use tare::{Request, RunOptions, SharedGraph};
use tare_core::{Kind, Result};
use tare_graph::{AttrValue, Attrs, Cancel, Graph, Node, NodeId, NodeOp, Port};
use tare_import::ImportOptions;

use crate::answer::Answer;
use crate::entry::Reply;
use crate::handles::{self, Object};
use crate::{arrays, attributes, collection, eager, ops, tensor, words};

pub fn extract<'j>(
    env: &mut Env<'j>,
    graph: jlong,
    words: JLongArray,
    count: jint,
) -> Reply<JByteArray<'j>> {
    collection::relieve_pressure();
    let (graph, scratch) = (handles::graph(graph)?, arrays::scratch());
    let function = words::read(env, &words, count, |mut words| {
        let name = words.text()?;
        let mut ports = || -> Result<Vec<Port>> {
            Ok(words.list()?.iter().copied().map(words::port).collect())
        };
        let (inputs, outputs) = (ports()?, ports()?);
        Ok(tare::extract_function(&graph.read(), &name, &inputs, &outputs, scratch.account())?)
    })?;
    arrays::bytes(env, &tare_import::write_function(&function, &scratch)?)
}

pub fn names<'j>(env: &mut Env<'j>, graph: jlong) -> Reply<JByteArray<'j>> {
    let mut answer = Answer::new();
    let graph = handles::graph(graph)?;
    answer.list(&graph.read().functions(), |answer, function| answer.bytes(&function.name))?;
    answer.send(env)
}

/// Gives no bytes if the graph has no such function.
pub fn definition<'j>(env: &mut Env<'j>, graph: jlong, name: JByteArray) -> Reply<JByteArray<'j>> {
    let (graph, name) = (handles::graph(graph)?, arrays::read_name(env, &name)?);
    let function = {
        let graph = graph.read();
        graph.has_function(&name).then(|| graph.function(&name).cloned()).transpose()?
    };
    let write = |function: Arc<_>| tare_import::write_function(&function, &arrays::scratch());
    arrays::bytes(env, &function.map(write).transpose()?.unwrap_or_default())
}

/// Makes a session whose graph is a placeholder for each input, and then the op.
pub fn prepare(
    env: &mut Env,
    session: jlong,
    op: jint,
    library: JByteArray,
    words: JLongArray,
    count: jint,
) -> Reply<jlong> {
    collection::relieve_pressure();
    let (eager, op, registry) = (handles::eager(session)?, ops::get(op)?, tare::registry());
    let mut graph = Graph::new(eager.account());
    let library = tare_import::share(arrays::read_bytes(env, &library, "a function library")?);
    tare_import::import_graph_def(&mut graph, registry, &library, ImportOptions::default())?;
    let graph = SharedGraph::new(graph);
    words::read(env, &words, count, |mut words| {
        let codes = words.list()?.iter();
        let dtypes = codes.map(|&code| tensor::dtype(code as i32)).collect::<Result<Vec<_>>>()?;
        let given = attributes::read(words, op, dtypes.len(), eager.account())?;
        let mut node = Node::new(op.name(), NodeOp::Known(op), given.attrs);
        node.infer_attrs(&given.lengths, &dtypes).map_err(|error| node.blame(error))?;
        let placeholder = NodeOp::Known(registry.named("Placeholder")?);
        for (position, &dtype) in dtypes.iter().enumerate() {
            let attrs = Attrs::from_iter([("dtype", AttrValue::Type(dtype))]);
            let input = Node::new(format!("input_{position}"), placeholder.clone(), attrs);
            node.inputs.push(graph.add(input)?.output(0));
        }
        Ok(graph.add(node)?)
    })?;
    handles::insert(Object::Session(Arc::new(eager.session(graph))))
}

/// Runs what [`prepare`] made.
pub fn call<'j>(
    env: &mut Env<'j>,
    prepared: jlong,
    words: JLongArray,
    count: jint,
) -> Reply<JLongArray<'j>> {
    collection::relieve_pressure();
    let session = handles::session(prepared)?;
    let values: Vec<_> = words::read(env, &words, count, |words| {
        words.rest().iter().copied().map(handles::tensor).collect()
    })?;
    let id = NodeId(values.len() as u32);
    let node = session.graph().read().get(id)?.clone();
    let fetches: Vec<_> = (0..node.output_types()?.len() as u32).map(|at| id.output(at)).collect();
    let request = Request { feeds: &node.inputs, fetches: &fetches, targets: &[id] };
    let (purse, cancel) = (session.account().purse(Kind::Tensors), Cancel::default());
    let options = RunOptions { reads_variables: false, ..RunOptions::new(&purse, &cancel) };
    eager::deliver(env, session.run(request, values, &options)?)
}
