//! Questions about one node of a graph.

use std::collections::HashSet;
use std::slice;
use std::sync::Arc;

use jni::Env;
use jni::objects::{JByteArray, JLongArray};
use jni::sys::{jint, jlong};
use tare_core::{Result, error};
use tare_graph::{AttrValue, FromAttr, Node, NodeId, Weight, suggest};

use crate::entry::Reply;
use crate::{arrays, graph, handles, tensor, words};

fn get(graph: jlong, id: jint) -> Reply<Arc<Node>> {
    Ok(handles::graph(graph)?.read().get(NodeId(id as u32))?.clone())
}

pub fn name<'j>(env: &mut Env<'j>, graph: jlong, id: jint) -> Reply<JByteArray<'j>> {
    arrays::bytes(env, get(graph, id)?.name.as_bytes())
}

pub fn op_name<'j>(env: &mut Env<'j>, graph: jlong, id: jint) -> Reply<JByteArray<'j>> {
    arrays::bytes(env, get(graph, id)?.op_name().as_bytes())
}

pub fn device<'j>(env: &mut Env<'j>, graph: jlong, id: jint) -> Reply<JByteArray<'j>> {
    arrays::bytes(env, get(graph, id)?.device.as_bytes())
}

/// Gives -1 for a node that can't run, because that is an error only for a run that needs it.
pub fn output_count(_: &mut Env, graph: jlong, id: jint) -> Reply<jint> {
    Ok(get(graph, id)?.output_types().map_or(-1, |types| types.len() as jint))
}

pub fn output_type<'j>(env: &mut Env<'j>, graph: jlong, endpoint: jlong) -> Reply<JLongArray<'j>> {
    let (graph, port) = (handles::graph(graph)?, words::port(endpoint));
    let dtype = graph::dtype(&graph.read(), port).ok();
    let mut words = Vec::new();
    tensor::describe(dtype, graph.shape(port)?.dims().map(|dims| dims.iter().copied()), &mut words);
    arrays::longs(env, &words)
}

/// The node's sources, with the index of each output unless the edge is a control edge.
fn edges(node: &Node) -> impl Iterator<Item = (NodeId, Option<u32>)> {
    let data = node.inputs.iter().map(|port| (port.node, Some(port.index)));
    data.chain(node.control.iter().map(|&source| (source, None)))
}

pub fn inputs<'j>(env: &mut Env<'j>, graph: jlong, id: jint) -> Reply<JLongArray<'j>> {
    let node = get(graph, id)?;
    let inputs: Vec<_> = edges(&node).map(|(source, at)| words::endpoint(source, at)).collect();
    arrays::longs(env, &inputs)
}

pub fn consumers<'j>(env: &mut Env<'j>, graph: jlong, id: jint) -> Reply<JLongArray<'j>> {
    let mut consumers = Vec::new();
    for (consumer, node) in handles::graph(graph)?.read().nodes() {
        let ours = edges(node).filter(|(source, _)| source.0 == id as u32);
        consumers.extend(ours.map(|(_, output)| words::endpoint(consumer, output)));
    }
    arrays::longs(env, &consumers)
}

pub fn arg_length(
    env: &mut Env,
    graph: jlong,
    id: jint,
    name: JByteArray,
    is_input: bool,
) -> Reply<jint> {
    let (node, name) = (get(graph, id)?, arrays::read_name(env, &name)?);
    let op = node.known_op()?;
    let (side, args) = if is_input { ("input", op.inputs()) } else { ("output", op.outputs()) };
    let arg = args.iter().find(|arg| arg.name == name).ok_or_else(|| {
        let nearest = suggest(&name, args.iter().map(|arg| arg.name));
        error!("{node} has no {side} '{name}'.{nearest}")
    })?;
    Ok(node.arg_len(arg)? as jint)
}

pub fn needs_feed(_: &mut Env, graph: jlong, id: jint) -> Reply<bool> {
    let graph = handles::graph(graph)?;
    let graph = graph.read();
    let mut pending = vec![NodeId(id as u32)];
    let mut seen = HashSet::new();
    while let Some(id) = pending.pop() {
        let node = graph.get(id)?;
        if matches!(node.op_name(), "Placeholder" | "PlaceholderV2") {
            return Ok(true);
        }
        pending.extend(edges(node).map(|(source, _)| source).filter(|&source| seen.insert(source)));
    }
    Ok(false)
}

fn attr_value<'a>(node: &'a Node, name: &str) -> Result<&'a AttrValue> {
    node.attr_value(name).ok_or_else(|| {
        let nearest = suggest(name, node.attrs.iter().map(|(name, _)| name));
        error!("{node} has no attribute '{name}'.{nearest}")
    })
}

pub fn attr<'j>(
    env: &mut Env<'j>,
    graph: jlong,
    id: jint,
    name: JByteArray,
) -> Reply<JByteArray<'j>> {
    let (node, name) = (get(graph, id)?, arrays::read_name(env, &name)?);
    arrays::bytes(env, &tare_import::write_attr(attr_value(&node, &name)?, &arrays::scratch())?)
}

pub fn tensors<'j>(
    env: &mut Env<'j>,
    graph: jlong,
    id: jint,
    name: JByteArray,
    is_list: bool,
) -> Reply<JLongArray<'j>> {
    let (node, name) = (get(graph, id)?, arrays::read_name(env, &name)?);
    let wanted = if is_list { "a list of tensors" } else { "a tensor" };
    let wrong_kind = || error!("attribute '{name}' of {node} is not {wanted}");
    let values = match attr_value(&node, &name)? {
        AttrValue::List(items) if is_list => items,
        value if !is_list => slice::from_ref(value),
        _ => return Err(wrong_kind().into()),
    };
    let read =
        |value| <&Arc<Weight>>::from_attr(value).ok_or_else(wrong_kind)?.read(tensor::purse());
    tensor::hand_over(env, values.iter().map(read).collect::<Result<Vec<_>>>()?)
}
