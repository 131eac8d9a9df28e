//! Finds the functions that a graph's nodes can reach, without decoding any.
//!
//! Keras exports the whole model many times over, in functions that only Python ever calls.

use bytes::Bytes;
use hashbrown::HashMap;
use tare_core::{ChargedVec, Purse, Result};

use crate::wire::fields;

/// The messages on the way from a graph to the name of a function that it calls.
#[derive(Clone, Copy)]
enum Part {
    Graph,
    Function,
    Node,
    AttrEntry,
    AttrValue,
    List,
    Reference,
    Name,
}

impl Part {
    fn inner(self, field: u32) -> Option<Self> {
        Some(match (self, field) {
            (Self::Graph, 1) | (Self::Function, 3) => Self::Node,
            // Old graphs call a function by using its name as an op.
            (Self::Node, 2) | (Self::Reference, 1) => Self::Name,
            (Self::Node, 5) | (Self::Reference, 2) => Self::AttrEntry,
            (Self::AttrEntry, 2) => Self::AttrValue,
            (Self::AttrValue, 1) => Self::List,
            (Self::AttrValue, 10) | (Self::List, 9) => Self::Reference,
            _ => return None,
        })
    }
}

/// Those of the `FunctionDef`s that the nodes of the `GraphDef` call, directly or not.
pub(super) fn called_functions(
    graph_def: &[u8],
    functions: &[Bytes],
    purse: &Purse,
) -> Result<ChargedVec<Bytes>> {
    const WHAT: &str = "the search for called functions";
    let entry = size_of::<[(&[u8], [Vec<usize>; 2]); 3]>();
    let _index = purse.charge(functions.len().saturating_mul(entry), &WHAT)?;
    let mut uncalled = HashMap::<_, Vec<_>>::new();
    for (position, function) in functions.iter().enumerate() {
        uncalled.entry(name_of(function)?).or_default().push(position);
    }
    let (mut pending, mut called) = (ChargedVec::new(purse, WHAT), ChargedVec::new(purse, WHAT));
    pending.push((Part::Graph, graph_def))?;
    while let Some((part, encoded)) = pending.pop() {
        if let Part::Name = part {
            for position in uncalled.remove(encoded).unwrap_or_default() {
                called.push(functions[position].clone())?;
                pending.push((Part::Function, &functions[position][..]))?;
            }
            continue;
        }
        for field in fields(encoded) {
            let field = field?;
            if let Some(inner) = part.inner(field.number).zip(field.payload) {
                pending.push(inner)?;
            }
        }
    }
    Ok(called)
}

/// The name is the first field of the signature, which is the first of the function.
fn name_of(function: &[u8]) -> Result<&[u8]> {
    fn first(message: &[u8]) -> Result<&[u8]> {
        let mut fields = fields(message);
        let found = fields.find(|field| !matches!(field, Ok(field) if field.number != 1));
        Ok(found.transpose()?.and_then(|field| field.payload).unwrap_or_default())
    }
    first(first(function)?)
}
