//! Reads what `io.tare.internal.Attributes` writes.

use std::borrow::Cow;

use smallvec::SmallVec;
use tare_core::{Account, Kind, Result, ensure, error};
use tare_graph::{AttrValue, Attrs, Op, StaticShape, Weight, suggest};

use crate::entry::{Failure, Reply};
use crate::handles::{self, Object};
use crate::words::Words;
use crate::{arrays, tensor};

const INT: i64 = 0;
const FLOAT: i64 = 1;
const BOOL: i64 = 2;
const TYPE: i64 = 3;
const STRING: i64 = 4;
const SHAPE: i64 = 5;
const TENSOR: i64 = 6;
const PROTO: i64 = 7;
const INPUT_LIST: i64 = 8;
const LIST: i64 = 16;

/// What a builder said about an operation, besides its inputs.
pub struct Given {
    pub attrs: Attrs,
    /// How many inputs went into each of the op's declared ones.
    pub lengths: SmallVec<[usize; 4]>,
    /// Whether the attributes are all numbers, types and shapes, which the words spell out in full.
    pub is_plain: bool,
}

/// Reads the rest of a request. `account` pays for tensors, whose handles are used up.
pub fn read(mut words: Words<'_>, op: &Op, inputs: usize, account: &Account) -> Reply<Given> {
    let mut given = Given { attrs: Attrs::default(), lengths: SmallVec::new(), is_plain: true };
    let mut grouped = 0;
    while !words.rest().is_empty() {
        let header = words.word()?;
        let kind = header & (LIST - 1);
        if kind == INPUT_LIST {
            let (first, length) = (words.word()? as usize, words.word()? as usize);
            given.lengths.extend((grouped..first.min(inputs)).map(|_| 1));
            given.lengths.push(length);
            grouped = first.saturating_add(length);
            continue;
        }
        let name = name(header >> 8, &mut words, op)?;
        let value = if header & LIST == 0 {
            value(kind, &mut words, account)?
        } else {
            let count = words.word()? as usize;
            let bytes = count.saturating_mul(size_of::<AttrValue>());
            let _charge = arrays::scratch().charge(bytes, &"a list attribute")?;
            let items = (0..count).map(|_| value(kind, &mut words, account));
            AttrValue::List(items.collect::<Reply<_>>()?)
        };
        given.is_plain &= !matches!(kind, STRING | TENSOR | PROTO);
        given.attrs.set(name, value);
    }
    given.lengths.extend((grouped..inputs).map(|_| 1));
    Ok(given)
}

/// An op takes the attributes that it declares, and any whose name starts with an underscore.
fn name(position: i64, words: &mut Words<'_>, op: &Op) -> Result<Cow<'static, str>> {
    let declared = op.def().attrs;
    if let Some(attr) = declared.get((position as usize).wrapping_sub(1)) {
        return Ok(attr.name.into());
    }
    let name = words.text()?;
    let nearest = || suggest(&name, declared.iter().map(|attr| attr.name));
    ensure!(name.starts_with('_'), "op {} has no attribute '{name}'.{}", op.name(), nearest());
    Ok(name.into())
}

fn value(kind: i64, words: &mut Words<'_>, account: &Account) -> Reply<AttrValue> {
    Ok(match kind {
        INT => AttrValue::Int(words.word()?),
        FLOAT => AttrValue::Float(f32::from_bits(words.word()? as u32)),
        BOOL => AttrValue::Bool(words.word()? != 0),
        TYPE => AttrValue::Type(tensor::dtype(words.word()? as i32)?),
        STRING => AttrValue::Bytes(words.bytes()?),
        SHAPE => AttrValue::Shape(match usize::try_from(words.word()?) {
            Ok(rank) => StaticShape::from_ints(words.take(rank)?)?,
            Err(_) => StaticShape::UNKNOWN,
        }),
        TENSOR => {
            let Some(Object::Tensor(copy)) = handles::remove(words.word()?) else {
                return Err(Failure::Closed("builder"));
            };
            let weights = account.purse(Kind::Weights);
            AttrValue::Tensor(Weight::new(copy.into_exclusive(&weights)?, &weights))
        }
        PROTO => tare_import::read_attr(words.bytes()?.into(), account)?,
        _ => return Err(error!(Internal, "no attribute is of kind {kind}").into()),
    })
}
