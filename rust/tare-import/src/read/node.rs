//! The nodes of a graph or a function, before their edges are read.

use std::sync::Arc;

use bytes::Bytes;
use hashbrown::HashMap;
use tare_core::{Result, bail, ensure, error};
use tare_graph::{AttrValue, Node, NodeId, NodeOp, Registry, StaticShape, suggest};

use super::Reader;
use crate::decode::decode;
use crate::proto::NodeDef;

/// Up to this GraphDef version, an empty shape on a placeholder meant any shape.
pub(crate) const LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS: i32 = 21;

/// Nodes that are about to join a graph, and their ids there by the names they have in the file.
pub(super) struct Batch {
    pub nodes: Vec<Node>,
    first: usize,
    ids: HashMap<Arc<str>, NodeId>,
}

impl Batch {
    /// Room for `count` nodes, whose ids start at `first`.
    pub fn new(first: usize, count: usize, reader: &mut Reader) -> Result<Self> {
        ensure!(u32::try_from(first + count).is_ok(), "a graph can't have {count} more nodes");
        // A hash table may be less than half full.
        reader.reserve::<(Node, [(Arc<str>, NodeId); 3])>(count)?;
        Ok(Self { nodes: Vec::with_capacity(count), first, ids: HashMap::with_capacity(count) })
    }

    pub fn push(&mut self, node: Node) -> Result<()> {
        let id = NodeId((self.first + self.nodes.len()) as u32);
        if self.ids.insert(node.name.clone(), id).is_some() {
            bail!("two nodes are named '{}'", node.name);
        }
        self.nodes.push(node);
        Ok(())
    }

    pub fn named(&self, name: &str) -> Result<NodeId> {
        self.ids.get(name).copied().ok_or_else(|| {
            let nearest = suggest(name, self.ids.keys().map(|name| &**name));
            error!("there is no node named '{name}'.{nearest}")
        })
    }

    pub fn position(&self, id: NodeId) -> usize {
        id.index() - self.first
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[self.position(id)]
    }
}

impl Reader {
    pub(super) fn node(&mut self, encoded: &Bytes, registry: &'static Registry) -> Result<Node> {
        let proto = decode::<NodeDef>(encoded.clone(), &self.scratch)?;
        ensure!(!proto.op.is_empty(), "node '{}' has no op", proto.name);
        self.reserve::<u8>(proto.name.len() + proto.op.len() + proto.device.len())?;
        let mut node = Node::new(&*proto.name, registry.resolve(&proto.op), Default::default());
        let declared = if let NodeOp::Known(op) = node.op { op.def().attrs } else { &[] };
        node.attrs = self.attrs(&proto.attr, declared).map_err(|error| node.blame(error))?;
        node.device = proto.device.as_str().into();
        node.is_imported = true;
        Ok(node)
    }
}

/// Rewrites what an old producer meant differently.
pub(super) fn modernize(node: &mut Node, producer: i32) {
    if producer <= LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS
        && node.op_name() == "Placeholder"
        && matches!(node.attrs.get("shape"), Some(AttrValue::Shape(s)) if s.rank() == Some(0))
    {
        node.attrs.set("shape", AttrValue::Shape(StaticShape::UNKNOWN));
    }
}

pub(super) fn check_name(name: &str) -> Result<()> {
    let starts =
        name.starts_with(|first: char| first.is_ascii_alphanumeric() || "._".contains(first));
    let goes_on = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/>".contains(&byte));
    ensure!(
        starts && goes_on,
        "{name:?} is no name for a node: use letters, digits, '.' and '_', and after the first \
         character also '-', '/' and '>'"
    );
    Ok(())
}
