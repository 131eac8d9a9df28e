//! The registry, as `io.tare.internal.OpType` sees it. An op's id is its position.

use jni::Env;
use jni::objects::JByteArray;
use jni::sys::jint;
use tare_core::{Result, error};
use tare_graph::{Arg, Effect, Op};

use crate::arrays;
use crate::entry::Reply;

#[inline]
pub fn get(id: jint) -> Result<&'static Op> {
    tare::registry().ops().get(id as usize).ok_or_else(|| error!(Internal, "no op has id {id}"))
}

pub fn find(env: &mut Env, name: JByteArray) -> Reply<jint> {
    let registry = tare::registry();
    let op = registry.named(&arrays::read_name(env, &name)?)?;
    Ok(registry.position(op.name()).map_or(-1, |id| id as jint))
}

pub fn describe<'j>(env: &mut Env<'j>, id: jint) -> Reply<JByteArray<'j>> {
    let op = get(id)?;
    let args = |args: &[Arg]| {
        let name = |arg: &Arg| [arg.name, if arg.is_list() { "*" } else { "" }].concat();
        args.iter().map(name).collect::<Vec<_>>().join(" ")
    };
    let flags = if op.def().effect == Effect::Pure { "" } else { "stateful" };
    let attrs = op.def().attrs.iter().map(|attr| attr.name).collect::<Vec<_>>().join(" ");
    let lines = [flags, &attrs, &args(op.inputs()), &args(op.outputs())].join("\n");
    arrays::bytes(env, lines.as_bytes())
}
