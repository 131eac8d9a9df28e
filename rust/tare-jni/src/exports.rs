//! The native methods of `io.tare.internal.Native`, in its order, and the function behind each.

use jni::EnvUnowned;
use jni::objects::{JByteArray, JByteBuffer, JClass, JLongArray, JObject, JObjectArray};
use jni::sys::{jint, jlong};

use crate::{
    census, eager, entry, function, graph, model, node, ops, process, scope, session, tensor,
};

type Bytes<'j> = JByteArray<'j>;
type Longs<'j> = JLongArray<'j>;

macro_rules! exports {
    ($j:lifetime; $(
        $name:ident($($arg:ident: $type:ty),*) $(-> $reply:ty)? = $function:path $(, $stack:ident)?;
    )+) => {
        $(#[unsafe(export_name = concat!("Java_io_tare_internal_Native_", stringify!($name)))]
        #[allow(non_snake_case)]
        extern "system" fn $name<$j>(
            mut env: EnvUnowned<$j>,
            _: JClass<$j>,
            $($arg: $type),*
        ) $(-> $reply)? {
            let stack = [$(entry::$stack,)? entry::USUAL_STACK][0];
            entry::enter(&mut env, stack, |env| $function(env, $($arg),*))
        })+
    };
}

exports! {
    'j;
    start(collector: JClass<'j>, limit: jlong, threads: jint) = process::start, ANY_STACK;
    setProcessLimit(limit: jlong) = process::set_limit;
    setDeviceLimit(limit: jlong) = crate::device::set_limit;
    memoryStats() -> Longs<'j> = process::stats;
    idleBytes() -> jlong = process::idle_bytes;
    purge() = process::purge;
    setHeapProfiling(active: bool) = process::set_heap_profiling;
    dumpHeapProfile(file: Bytes<'j>) = process::dump_heap_profile;
    heldBytes() -> jlong = process::held_bytes, ANY_STACK;
    isCollectionDue() -> bool = process::is_collection_due, ANY_STACK;
    markSurvivors(may_rise: bool) = process::mark_survivors, ANY_STACK;
    window(address: jlong, capacity: jint) -> JByteBuffer<'j> = process::window, ANY_STACK;
    release(handle: jlong) = process::release, ANY_STACK;
    releaseAll(handles: Longs<'j>, count: jint) = process::release_all, ANY_STACK;
    panicAfter(calls: jint) = crate::panics::panic_after;
    refuseCharges(first: jint, end: jint) = process::refuse_charges;
    stopRefusing() -> jint = process::stop_refusing;

    owners() -> Bytes<'j> = census::owners;
    deviceOwners() -> Bytes<'j> = census::device_owners;
    largestTensors(most: jint) -> Bytes<'j> = census::largest_tensors;
    ownerName(owner: jlong) -> Bytes<'j> = census::owner_name, ANY_STACK;
    scopeCreate(parent: jlong, name: Bytes<'j>, limit: jlong, metered: bool) -> jlong
        = scope::create;
    scopeLetOut(tensor: jlong) = scope::let_out, ANY_STACK;
    setLimit(owner: jlong, limit: jlong) = scope::set_limit, ANY_STACK;
    figures(owner: jlong) -> Longs<'j> = scope::figures, ANY_STACK;

    tensorCreate(scope: jlong, dtype: jint, dims: Longs<'j>, zeroed: bool) -> Longs<'j>
        = tensor::create;
    tensorOfStrings(scope: jlong, dims: Longs<'j>, strings: JObjectArray<'j, Bytes<'j>>) -> Longs<'j>
        = tensor::of_strings;
    tensorOfScalar(dtype: jint, bits: jlong) -> jlong = tensor::of_scalar;
    tensorOfArray(eager: jlong, dtype: jint, array: JObject<'j>, len: jint) -> jlong
        = tensor::of_array;
    tensorCopy(eager: jlong, tensor: jlong) -> jlong = tensor::copy;
    tensorLend(tensor: jlong) -> Longs<'j> = tensor::lend;
    tensorShare(tensor: jlong) -> Longs<'j> = tensor::share;
    tensorTake(scope: jlong, tensor: jlong) -> Longs<'j> = tensor::take;
    tensorType(tensor: jlong) -> Longs<'j> = tensor::value_type;
    tensorString(tensor: jlong, index: jlong) -> Bytes<'j> = tensor::string, ANY_STACK;

    opFind(name: Bytes<'j>) -> jint = ops::find;
    opDescribe(op: jint) -> Bytes<'j> = ops::describe;

    eagerCreate(scope: jlong, device: Longs<'j>) -> jlong = eager::create;
    eagerRun(session: jlong, op: jint, words: Longs<'j>, count: jint) -> Longs<'j> = eager::run;
    eagerRunOne(session: jlong, op: jint, words: Longs<'j>, count: jint) -> jlong = eager::run_one;

    graphCreate(scope: jlong, name: Bytes<'j>) -> jlong = graph::create;
    graphImport(graph: jlong, definition: Bytes<'j>, prefix: Bytes<'j>) = graph::import;
    graphExport(graph: jlong) -> Bytes<'j> = graph::export;
    graphSize(graph: jlong) -> jint = graph::size;
    graphFind(graph: jlong, name: Bytes<'j>, required: bool) -> jint = graph::find;
    graphAdd(graph: jlong, op: jint, words: Longs<'j>, count: jint) -> jint = graph::add;
    graphAddGradients(graph: jlong, words: Longs<'j>, count: jint) -> Longs<'j>
        = crate::gradients::add;

    functionExtract(graph: jlong, words: Longs<'j>, count: jint) -> Bytes<'j> = function::extract;
    functionNames(graph: jlong) -> Bytes<'j> = function::names;
    functionDefinition(graph: jlong, name: Bytes<'j>) -> Bytes<'j> = function::definition;
    functionPrepare(session: jlong, op: jint, library: Bytes<'j>, words: Longs<'j>, count: jint)
        -> jlong = function::prepare;
    functionCall(prepared: jlong, words: Longs<'j>, count: jint) -> Longs<'j> = function::call;

    nodeName(graph: jlong, id: jint) -> Bytes<'j> = node::name;
    nodeType(graph: jlong, id: jint) -> Bytes<'j> = node::op_name;
    nodeDevice(graph: jlong, id: jint) -> Bytes<'j> = node::device;
    nodeOutputCount(graph: jlong, id: jint) -> jint = node::output_count;
    nodeOutputType(graph: jlong, endpoint: jlong) -> Longs<'j> = node::output_type;
    nodeInputs(graph: jlong, id: jint) -> Longs<'j> = node::inputs;
    nodeConsumers(graph: jlong, id: jint) -> Longs<'j> = node::consumers;
    nodeArgLength(graph: jlong, id: jint, name: Bytes<'j>, input: bool) -> jint = node::arg_length;
    nodeNeedsFeed(graph: jlong, id: jint) -> bool = node::needs_feed;
    nodeAttr(graph: jlong, id: jint, name: Bytes<'j>) -> Bytes<'j> = node::attr;
    nodeTensors(graph: jlong, id: jint, name: Bytes<'j>, list: bool) -> Longs<'j> = node::tensors;

    sessionCreate(graph: jlong, scope: jlong, name: Bytes<'j>, device: Longs<'j>) -> jlong
        = session::create;
    sessionRun(
        session: jlong,
        words: Longs<'j>,
        count: jint,
        timeout: jlong,
        profile: JObjectArray<'j, Bytes<'j>>,
        switch: jlong
    ) -> Longs<'j> = session::run;
    sessionWrites(session: jlong, words: Longs<'j>, count: jint) -> bool = session::writes;
    cancelCreate() -> jlong = crate::cancel::create;
    cancelThrow(switch: jlong) = crate::cancel::throw, ANY_STACK;

    sessionAllow(session: jlong, path: Bytes<'j>, may_write: bool) = crate::saving::allow;
    sessionTrustFeeds(session: jlong, trusts: bool) = crate::saving::trust_feeds;
    sessionCheckpoint(session: jlong, loaded: Bytes<'j>, prefix: Bytes<'j>, restores: bool,
        timeout_millis: jlong) = crate::saving::checkpoint;
    sessionExport(session: jlong, loaded: Bytes<'j>, wanted: Bytes<'j>, words: Longs<'j>, count: jint)
        = crate::saving::export;

    startCallbacks(class: JClass<'j>) = crate::callbacks::start, ANY_STACK;
    customOpRegister(name: Bytes<'j>) = crate::callbacks::register;
    customOpRemove(name: Bytes<'j>) -> bool = crate::callbacks::remove;

    modelLoad(supplier: JObject<'j>, words: Longs<'j>, count: jint, timeout_millis: jlong)
        -> Bytes<'j> = model::load;
    modelInfo(supplier: JObject<'j>, words: Longs<'j>, count: jint) -> Bytes<'j> = model::info;
    modelFile(supplier: JObject<'j>, words: Longs<'j>, count: jint) -> Bytes<'j> = model::file;
    modelForServing(session: jlong, loaded: Bytes<'j>, words: Longs<'j>, count: jint) -> Bytes<'j>
        = model::for_serving;
    modelGraph(session: jlong) -> jlong = model::graph;
    modelShare(session: jlong) -> jlong = model::share;
    modelMemory(session: jlong) -> Longs<'j> = model::memory;
}
