//! Imports a `GraphDef` into a graph: all of it, or nothing.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use tare_core::{ChargedVec, Kind, Purse, Result, ensure};
use tare_graph::files::unreadable;
use tare_graph::{AttrValue, Graph, Node, Registry};

use super::called::called_functions;
use super::function::read_library;
use super::node::{Batch, check_name, modernize};
use super::{Reader, edges};
use crate::decode::{Schema, check_size, decode, share};
use crate::files::{DiskFile, File, read_whole, refuse_lfs_file};
use crate::hollow::{self, Constants, Message};
use crate::proto::{GraphDef, OpDef, VersionDef};
use crate::text::text_to_binary;
use crate::wire;

const GRAPH_NODE: u32 = 1;
const GRAPH_LIBRARY: u32 = 2;
const GRAPH_VERSIONS: u32 = 4;
const LIBRARY_FUNCTION: u32 = 1;

#[derive(Clone, Copy, Default)]
pub struct ImportOptions<'a> {
    /// Goes before each node's name, with a `/` unless it is empty or ends in one.
    pub prefix: &'a str,
    /// Signatures of ops that Tare may lack, as a SavedModel lists them. Functions name outputs and
    /// don't number them, so without its signature the order of such an op's outputs is a guess.
    pub op_signatures: &'a [OpDef],
    /// Leaves out the functions that none of the nodes can reach.
    pub only_called_functions: bool,
    pub constants: Constants,
}

/// Adds the nodes and functions of a binary `GraphDef`, and gives the new nodes' ids. Nothing that
/// is added keeps `encoded` alive.
pub fn import_graph_def(
    graph: &mut Graph,
    registry: &'static Registry,
    encoded: &Bytes,
    options: ImportOptions<'_>,
) -> Result<Range<u32>> {
    let mut reader = Reader { constants: options.constants, ..Reader::new(graph.account()) };
    let producer = producer(encoded, &reader.scratch)?;
    let mut nodes = read_nodes(encoded, graph.len(), registry, producer, &mut reader)?;
    if !options.prefix.is_empty() {
        let scope = options.prefix.strip_suffix('/').unwrap_or(options.prefix);
        check_name(scope).map_err(|error| error.within("the prefix"))?;
        nodes.iter_mut().try_for_each(|node| reader.move_under(scope, node))?;
    }

    let mut functions = ChargedVec::new(&reader.scratch, "the list of functions");
    for library in wire::payloads(encoded, GRAPH_LIBRARY) {
        wire::payloads(&library?, LIBRARY_FUNCTION).try_for_each(|found| functions.push(found?))?;
    }
    if options.only_called_functions {
        functions = called_functions(encoded, &functions, &reader.scratch)?;
    }
    let functions = read_library(&functions, graph, registry, options, producer)?;

    let first = graph.len() as u32;
    drop(reader);
    graph.extend(nodes, functions)?;
    graph.producer = Some(graph.producer.map_or(producer, |known| known.min(producer)));
    Ok(first..graph.len() as u32)
}

/// Imports a `GraphDef` file, which is text if its name ends in `.pbtxt`.
pub fn import_graph_file(
    graph: &mut Graph,
    registry: &'static Registry,
    path: &Path,
    options: ImportOptions<'_>,
) -> Result<Range<u32>> {
    let name = path.display().to_string();
    let file: Arc<dyn File> =
        Arc::new(DiskFile::open(path).map_err(|cause| unreadable(&name, cause))?);
    import_graph_from(graph, registry, &name, &file, options)
}

/// [`import_graph_file`], from a file that need not be on a disk.
pub fn import_graph_from(
    graph: &mut Graph,
    registry: &'static Registry,
    name: &str,
    file: &Arc<dyn File>,
    options: ImportOptions<'_>,
) -> Result<Range<u32>> {
    let purse = graph.account().purse(Kind::Graph);
    let encoded = read_message::<GraphDef>(name, file, Message::Graph, options.constants, &purse)?;
    import_graph_def(graph, registry, &encoded, options).map_err(|error| error.within(name))
}

/// The binary form of the message in a file, which is text if its name ends in `.pbtxt`.
pub(crate) fn read_message<M: Schema>(
    name: &str,
    file: &Arc<dyn File>,
    message: Message,
    constants: Constants,
    purse: &Purse,
) -> Result<Bytes> {
    check_size(file.size(), name)?;
    refuse_lfs_file(&**file, name)?;
    let whole = || read_whole(&**file, name, purse);
    let encoded = match constants {
        _ if name.to_ascii_lowercase().ends_with(".pbtxt") => text_to_binary::<M>(&whole()?, purse),
        Constants::Read => Ok(share(whole()?)),
        Constants::Skip => hollow::read(file, message, purse),
    };
    encoded.map_err(|error| error.within(name))
}

fn producer(encoded: &Bytes, purse: &Purse) -> Result<i32> {
    wire::payloads(encoded, GRAPH_VERSIONS).try_fold(0, |earlier, versions| {
        let producer = decode::<VersionDef>(versions?, purse)?.producer;
        Ok(if producer == 0 { earlier } else { producer })
    })
}

fn read_nodes(
    encoded: &Bytes,
    first: usize,
    registry: &'static Registry,
    producer: i32,
    reader: &mut Reader,
) -> Result<Vec<Node>> {
    let node_defs = || wire::payloads(encoded, GRAPH_NODE);
    let mut batch = Batch::new(first, node_defs().count(), reader)?;
    for node_def in node_defs() {
        let mut node = reader.node(&node_def?, registry)?;
        ensure!(!node.name.is_empty(), "a node of {node} has no name");
        check_name(&node.name)?;
        modernize(&mut node, producer);
        batch.push(node)?;
    }
    for (position, node_def) in node_defs().enumerate() {
        let edges = reader.graph_edges(&node_def?, &|name| batch.named(name));
        let node = &mut batch.nodes[position];
        (node.inputs, node.control) = edges.map_err(|error| node.blame(error))?;
    }
    edges::check_batch(&batch, &reader.scratch)?;
    Ok(batch.nodes)
}

impl Reader {
    /// Prefixes a node's name, and the attributes that name nodes or loops.
    fn move_under(&mut self, scope: &str, node: &mut Node) -> Result<()> {
        let mut prefixed = |head: &str, name: &[u8]| {
            self.reserve::<u8>(head.len() + scope.len() + 1 + name.len())?;
            Ok([head.as_bytes(), scope.as_bytes(), b"/", name].concat())
        };
        let name: Result<Vec<u8>> = prefixed("", node.name.as_bytes());
        node.name = String::from_utf8_lossy(&name?).into();
        if matches!(node.op_name(), "Enter" | "RefEnter")
            && let Some(AttrValue::Bytes(frame)) = node.attrs.get("frame_name")
        {
            node.attrs.set("frame_name", AttrValue::Bytes(prefixed("", frame)?));
        }
        if let Ok(classes) = node.attr::<Vec<&[u8]>>("_class") {
            let renamed = classes.into_iter().map(|class| match class.strip_prefix(b"loc:@") {
                Some(name) => prefixed("loc:@", name).map(AttrValue::Bytes),
                None => Ok(AttrValue::Bytes(class.to_vec())),
            });
            node.attrs.set("_class", AttrValue::List(renamed.collect::<Result<_>>()?));
        }
        Ok(())
    }
}
