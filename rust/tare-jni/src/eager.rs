//! Eager ops, one a call. Each thread keeps the ops that it built lately, under the words that
//! asked for them, so that running one again decodes and checks nothing.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use jni::Env;
use jni::objects::JLongArray;
use jni::sys::{jint, jlong};
use smallvec::SmallVec;
use tare::cuda::Gpu;
use tare::{Eager, EagerOp};
use tare_core::{Account, Kind, Tensor, error};
use tare_graph::{Node, NodeOp, Tensors};

use crate::entry::Reply;
use crate::handles::{self, Delivery, Object};
use crate::words::{self, Words};
use crate::{arrays, attributes, collection, ops, scope};

const RECENT_BITS: u32 = 7;
/// An op with a longer key is built each time, so that what a thread keeps stays small.
const KEY_WORDS: usize = 24;

/// The op's id, the number of its inputs, their dtypes, and the words of its attributes.
type Key = SmallVec<[i64; KEY_WORDS]>;

struct Built {
    key: Box<[i64]>,
    op: EagerOp,
}

thread_local! {
    static RECENT: RefCell<[Option<Rc<Built>>; 1 << RECENT_BITS]> =
        const { RefCell::new([const { None }; 1 << RECENT_BITS]) };
}

pub fn create(env: &mut Env, scope: jlong, device: JLongArray) -> Reply<jlong> {
    collection::relieve_pressure();
    let account = scope::purse(scope).account().child("an eager session");
    let gpu = Gpu::open(crate::device::read(env, &device)?, &account)?;
    handles::insert(Object::Eager(Arc::new(Eager::new(account).with_gpu(gpu))))
}

pub fn run<'j>(
    env: &mut Env<'j>,
    session: jlong,
    op: jint,
    words: JLongArray,
    count: jint,
) -> Reply<JLongArray<'j>> {
    let outputs = words::read(env, &words, count, |words| execute(session, op, words))?;
    deliver(env, outputs)
}

/// Gives Java a handle to each output.
pub fn deliver<'j>(
    env: &mut Env<'j>,
    outputs: impl IntoIterator<Item = Tensor>,
) -> Reply<JLongArray<'j>> {
    let mut delivery = Delivery::default();
    let handles = outputs.into_iter().map(|output| delivery.add(Object::Tensor(output)));
    let handles = arrays::longs(env, &handles.collect::<Reply<Vec<_>>>()?)?;
    delivery.complete();
    Ok(handles)
}

/// For an op with one output, whose handle needs no array.
pub fn run_one(
    env: &mut Env,
    session: jlong,
    op: jint,
    words: JLongArray,
    count: jint,
) -> Reply<jlong> {
    let output = words::read(env, &words, count, |words| execute(session, op, words))?.pop();
    handles::insert(Object::Tensor(output.ok_or_else(|| error!(Internal, "an op gave nothing"))?))
}

fn execute(session: jlong, op: jint, mut words: Words<'_>) -> Reply<Tensors> {
    collection::relieve_pressure();
    let session = handles::eager(session)?;
    let mut inputs = SmallVec::<[Tensor; 4]>::new();
    for &handle in words.list()? {
        inputs.push(handles::tensor(handle)?);
    }
    let built = recall_or_build(op, &inputs, words, session.account())?;
    Ok(session.run(&built.op, &inputs, &session.account().purse(Kind::Tensors))?)
}

fn recall_or_build(
    id: jint,
    inputs: &[Tensor],
    attributes: Words<'_>,
    account: &Account,
) -> Reply<Rc<Built>> {
    let mut key = Key::new();
    if 2 + inputs.len() + attributes.rest().len() <= KEY_WORDS {
        key.extend_from_slice(&[id.into(), inputs.len() as i64]);
        key.extend(inputs.iter().map(|input| input.dtype().code().into()));
        key.extend_from_slice(attributes.rest());
    }
    let slot = slot_of(&key);
    let recalled = RECENT.with_borrow(|recent| recent[slot].clone());
    if let Some(built) = recalled.filter(|built| *built.key == *key) {
        return Ok(built);
    }

    let op = ops::get(id)?;
    let given = attributes::read(attributes, op, inputs.len(), account)?;
    let dtypes: SmallVec<[_; 8]> = inputs.iter().map(Tensor::dtype).collect();
    let op = EagerOp::new(Node::new("", NodeOp::Known(op), given.attrs), &given.lengths, &dtypes)?;
    let built = Rc::new(Built { key: key[..].into(), op });
    // A kernel built from a tensor or a string may hold charged memory, which must not linger.
    if given.is_plain && !key.is_empty() {
        RECENT.with_borrow_mut(|recent| recent[slot] = Some(built.clone()));
    }
    Ok(built)
}

fn slot_of(key: &[i64]) -> usize {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let mix = |hash: u64, &word| (hash.rotate_left(5) ^ word as u64).wrapping_mul(GOLDEN_RATIO);
    (key.iter().fold(0, mix) >> (u64::BITS - RECENT_BITS)) as usize
}
