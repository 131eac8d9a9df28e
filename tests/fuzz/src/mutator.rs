//! Changes one field of a protobuf, and mends the lengths around it. A change to plain bytes mostly
//! breaks a length, and then tests nothing else.
//!
//! It knows no schema: whatever parses as a message is taken for one. Other bytes change blindly.

use std::ops::Range;

use fastrand::Rng;
use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};
use tare::import::wire;

const MAX_DEPTH: usize = 24;
const EDGES: [i64; 14] = [
    -2,
    -1,
    255,
    256,
    65_536,
    1 << 17,
    1 << 20,
    1 << 28,
    1 << 32,
    1 << 40,
    1 << 62,
    i64::MAX,
    i64::MIN,
    i32::MAX as i64,
];

pub struct Mutator {
    random: Rng,
    blindly: Option<fn(&mut Vec<u8>)>,
}

struct Field {
    number: u32,
    /// A hash of the numbers on the way to it. Fields that share it are of one kind.
    kind: u64,
    parent: Option<usize>,
    depth: usize,
    whole: Range<usize>,
    payload: Option<Range<usize>>,
}

impl Mutator {
    /// `blindly` changes bytes that have no structure, in place of a simple way to.
    pub fn new(seed: u64, blindly: Option<fn(&mut Vec<u8>)>) -> Self {
        Self { random: Rng::with_seed(seed), blindly }
    }

    /// `input` with one change, which may bring in a field of `donor`.
    pub fn mutate(&mut self, input: &[u8], donor: &[u8]) -> Vec<u8> {
        let fields = flatten(input);
        if fields.is_empty() || self.random.u8(..32) == 0 {
            return self.damaged(input);
        }
        let mut field = &fields[self.random.usize(..fields.len())];
        let mut changed = self.change(input, &fields, field, donor);
        while let Some(parent) = field.parent.map(|at| &fields[at]) {
            let around = parent.payload.clone().expect("a parent is a message");
            let (before, after) = (around.start..field.whole.start, field.whole.end..around.end);
            changed = delimited(parent.number, &[&input[before], &changed, &input[after]].concat());
            field = parent;
        }
        [&input[..field.whole.start], &changed, &input[field.whole.end..]].concat()
    }

    /// What takes the field's place.
    fn change(&mut self, input: &[u8], fields: &[Field], field: &Field, donor: &[u8]) -> Vec<u8> {
        let whole = &input[field.whole.clone()];
        match (self.random.u8(..16), field.payload.clone()) {
            (0 | 1, _) => Vec::new(),
            (2, _) => whole.repeat(2),
            (choice @ 3..=8, _) => {
                let others = flatten(donor);
                let alike: Vec<_> = others.iter().filter(|at| at.kind == field.kind).collect();
                let other = self.random.choice(alike).map_or(whole, |at| &donor[at.whole.clone()]);
                if choice < 5 { [whole, other].concat() } else { other.into() }
            }
            (9, _) => {
                let (mut value, mut renumbered) = (whole, Vec::new());
                let (_, wire_type) = decode_key(&mut value).expect("it was parsed");
                encode_key(self.random.u32(1..=12), wire_type, &mut renumbered);
                [&renumbered, value].concat()
            }
            // Such as a node's name for an input's, or a message for one within it.
            (10 | 11, Some(own)) => {
                let other = self.random.choice(fields).and_then(|at| at.payload.clone());
                delimited(field.number, &input[other.unwrap_or(own)])
            }
            (_, Some(own)) => delimited(field.number, &self.damaged(&input[own])),
            (_, None) => self.other_number(whole),
        }
    }

    fn other_number(&mut self, whole: &[u8]) -> Vec<u8> {
        let (mut value, mut changed) = (whole, Vec::new());
        let (number, wire_type) = decode_key(&mut value).expect("it was parsed");
        encode_key(number, wire_type, &mut changed);
        if wire_type != WireType::Varint {
            changed.extend(value.iter().map(|_| self.random.u8(..)));
            return changed;
        }
        let old = decode_varint(&mut value).expect("it was parsed") as i64;
        let new = match self.random.u8(..3) {
            0 => old.wrapping_add(self.random.i64(-2..=2)),
            1 => self.random.i64(0..24),
            _ => EDGES[self.random.usize(..EDGES.len())],
        };
        encode_varint(new as u64, &mut changed);
        changed
    }

    fn damaged(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        if let Some(blindly) = self.blindly {
            blindly(&mut bytes);
            return bytes;
        }
        let at = self.random.usize(..=bytes.len());
        let end = bytes.len().min(at + self.random.usize(1..=8));
        match self.random.u8(..5) {
            0 => drop(bytes.drain(at..end)),
            1 => bytes.insert(at, self.random.u8(b'0'..=b';')),
            2 => bytes[at..end].fill(0xFF),
            3 => {
                bytes[at..end].iter_mut().take(1).for_each(|byte| *byte ^= 1 << self.random.u8(..8))
            }
            _ => self.random.fill(&mut bytes[at..end]),
        }
        bytes
    }
}

/// A field that holds a string or a message.
pub fn delimited(number: u32, payload: &[u8]) -> Vec<u8> {
    let mut field = Vec::new();
    encode_key(number, WireType::LengthDelimited, &mut field);
    encode_varint(payload.len() as u64, &mut field);
    field.extend(payload);
    field
}

/// The fields at all depths, outermost first.
fn flatten(input: &[u8]) -> Vec<Field> {
    let mut all = fields_in(input, 0..input.len(), None).unwrap_or_default();
    let mut next = 0;
    while let Some(field) = all.get(next) {
        let payload = field.payload.clone().filter(|_| field.depth < MAX_DEPTH);
        let inner = payload.and_then(|payload| fields_in(input, payload, Some((next, field))));
        all.extend(inner.unwrap_or_default());
        next += 1;
    }
    all
}

fn fields_in(
    input: &[u8],
    at: Range<usize>,
    parent: Option<(usize, &Field)>,
) -> Option<Vec<Field>> {
    let (kind, depth) = parent.map_or((0, 0), |(_, parent)| (parent.kind, parent.depth + 1));
    let mut end = at.start;
    let place = |found: tare_core::Result<wire::WireField<'_>>| {
        let found = found.ok()?;
        let start = end;
        end += found.whole.len();
        Some(Field {
            number: found.number,
            kind: kind.wrapping_mul(31).wrapping_add(found.number.into()),
            parent: parent.map(|(position, _)| position),
            depth,
            whole: start..end,
            payload: found.payload.map(|payload| end - payload.len()..end),
        })
    };
    wire::fields(&input[at]).map(place).collect()
}
