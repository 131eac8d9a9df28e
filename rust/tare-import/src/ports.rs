//! Numbers a node's inputs and outputs without spelling out its lists, so that the work for one edge
//! doesn't grow with their lengths. Also the private attributes that keep what the IR has no place for.

use std::ops::Range;

use tare_core::DType;
use tare_graph::{Arg, ArgType, AttrValue, MAX_LIST, Node};

/// On a function's node whose op Tare lacks: for each output, the `name:index` it was read by.
pub(crate) const OUTPUT_NAMES: &str = "_tare_output_names";
/// On a function with types that Tare lacks: its signature, encoded.
pub(crate) const SIGNATURE: &str = "_tare_signature";

/// Each declared argument with its ports, or nothing if an attribute that gives a length is unusable.
pub(crate) fn spans<'a>(node: &Node, args: &'a [Arg]) -> Option<Vec<(&'a Arg, Range<usize>)>> {
    let mut end = 0_usize;
    let span = |arg: &'a Arg| {
        let len = match (arg.count, arg.dtype) {
            (Some(attr), _) | (None, ArgType::ListAttr(attr)) => list_len(node, attr)?,
            (None, _) => 1,
        };
        let start = end;
        end = end.checked_add(len)?;
        Some((arg, start..end))
    };
    args.iter().map(span).collect()
}

/// The length that a count, or a list of types, stands for, if a list can be that long.
pub(crate) fn list_len(node: &Node, attr: &str) -> Option<usize> {
    match node.attr_value(attr)? {
        AttrValue::Int(count) => usize::try_from(*count).ok().filter(|&len| len <= MAX_LIST),
        AttrValue::List(types) => Some(types.len()),
        _ => None,
    }
}

pub(crate) fn port_count(spans: &[(&Arg, Range<usize>)]) -> usize {
    spans.last().map_or(0, |(_, ports)| ports.end)
}

/// The argument that a port belongs to, and its place there.
pub(crate) fn locate<'a>(
    spans: &[(&'a Arg, Range<usize>)],
    port: usize,
) -> Option<(&'a Arg, usize)> {
    let (arg, ports) = spans.iter().find(|(_, ports)| ports.contains(&port))?;
    Some((arg, port - ports.start))
}

pub(crate) fn dtype_at(node: &Node, spans: &[(&Arg, Range<usize>)], port: usize) -> Option<DType> {
    let (arg, place) = locate(spans, port)?;
    let value = match arg.dtype {
        ArgType::Fixed(dtype) => return Some(dtype),
        ArgType::Attr(name) | ArgType::ListAttr(name) => node.attr_value(name)?,
    };
    let value = if let AttrValue::List(types) = value { types.get(place)? } else { value };
    if let AttrValue::Type(dtype) = value { Some(*dtype) } else { None }
}
