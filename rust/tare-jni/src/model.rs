//! Loading a SavedModel, which Java then holds as a session and a graph, and describing one.

use std::sync::Arc;

use jni::Env;
use jni::objects::{JByteArray, JLongArray, JObject};
use jni::sys::{jint, jlong};
use tare::{LoadOptions, ModelInfo, SavedModel, SignatureInfo, TensorInfo};
use tare_core::{Account, DType, Kind, Result};
use tare_graph::Graph;
use tare_import::saved_model::{Signature, SignatureTensor};

use crate::answer::Answer;
use crate::entry::Reply;
use crate::handles::{self, Delivery, Object};
use crate::words::{self, Words};
use crate::{allocator, arrays, collection, scope, source};

/// A load that held this much only in passing gives those pages back at once.
const PURGE_FROM: usize = 16 << 20;

/// Gives the session's handle, the `MetaGraphDef` without its graph, and the signatures.
pub fn load<'j>(
    env: &mut Env<'j>,
    supplier: JObject,
    words: JLongArray,
    count: jint,
    timeout_millis: jlong,
) -> Reply<JByteArray<'j>> {
    collection::relieve_pressure();
    let request = words::copy(env, &words, count)?;
    let mut words = Words::of(&request);
    let account = scope::lasting_account(words.word()?, format!("model '{}'", words.text()?));
    account.set_limit(usize::try_from(words.word()?).ok());
    let (serving_only, keep_assets) = (words.word()? != 0, words.word()? != 0);
    let allowed_count = words.word()?;
    let allowed = |_| Ok((words.text()?.into(), crate::saving::access(words.word()? != 0)));
    let allowed_paths = (0..allowed_count).map(allowed).collect::<Result<_>>()?;
    let gpu = crate::device::options(&mut words)?;
    let (timeout, tags) = (crate::cancel::timeout(timeout_millis), texts(&mut words)?);
    let options = LoadOptions { serving_only, keep_assets, allowed_paths, gpu, timeout, tags };
    let source = source::read(env, &supplier, &mut words)?;
    hand_over(env, SavedModel::load_from(source, &options, &account), &account)
}

/// Gives what [`load`] does, for a copy of a model's serving part. The words are the scope, the
/// copy's name, the timeout, and the keys of its signatures.
pub fn for_serving<'j>(
    env: &mut Env<'j>,
    session: jlong,
    loaded: JByteArray,
    words: JLongArray,
    count: jint,
) -> Reply<JByteArray<'j>> {
    collection::relieve_pressure();
    let source = handles::session(session)?;
    let request = words::copy(env, &words, count)?;
    let mut words = Words::of(&request);
    let account = scope::lasting_account(words.word()?, format!("model '{}'", words.text()?));
    account.set_limit(source.account().limit());
    let loaded = tare_import::share(arrays::read_bytes(env, &loaded, "a model's description")?);
    let (timeout, keys) = (crate::cancel::timeout(words.word()?), texts(&mut words)?);
    let copy = SavedModel::serving_part(&source, &loaded, &keys, &account, timeout);
    hand_over(env, copy, &account)
}

fn hand_over<'j>(
    env: &mut Env<'j>,
    loaded: Result<SavedModel>,
    account: &Account,
) -> Reply<JByteArray<'j>> {
    if account.peak().saturating_sub(account.live()) >= PURGE_FROM {
        allocator::purge();
    }

    let (session, signatures, description) = loaded?.into_parts();
    let session = Arc::new(session);
    let (mut delivery, mut answer) = (Delivery::default(), Answer::new());
    answer.number(delivery.add(Object::Session(session.clone()))?)?;
    answer.bytes(&description)?;
    let graph = session.graph().read();
    answer.list(&signatures, |answer, signature| write_signature(answer, signature, &graph))?;
    answer.send(env).inspect(|_| delivery.complete())
}

fn texts(words: &mut Words) -> Result<Vec<String>> {
    (0..words.word()?).map(|_| words.text()).collect()
}

fn write_signature(answer: &mut Answer, signature: &Signature, graph: &Graph) -> Result<()> {
    let dtype_of = |name: &str| tare::dtype_of(graph, graph.port(name).ok()?);
    let write_tensor = |answer: &mut Answer, tensor: &SignatureTensor| {
        answer.bytes(&tensor.key)?;
        let size = |dim: &Option<usize>| dim.map_or(-1, |size| size as i64);
        let sizes: Option<Vec<_>> = tensor.shape.dims().map(|dims| dims.iter().map(size).collect());
        answer.value_type(tensor.dtype, sizes.as_deref())?;
        answer.list(&tensor.components, |answer, component| {
            answer.bytes(&component.role)?;
            answer.bytes(&component.tensor)?;
            answer.value_type(dtype_of(&component.tensor), None)
        })
    };
    answer.bytes(&signature.key)?;
    answer.bytes(&signature.method)?;
    answer.list(&signature.inputs, write_tensor)?;
    answer.list(&signature.outputs, write_tensor)
}

/// A new handle to a session's graph.
pub fn graph(_: &mut Env, session: jlong) -> Reply<jlong> {
    handles::insert(Object::Graph(handles::graph(session)?))
}

/// A new handle to the same session.
pub fn share(_: &mut Env, session: jlong) -> Reply<jlong> {
    handles::insert(Object::Session(handles::session(session)?))
}

pub fn memory<'j>(env: &mut Env<'j>, session: jlong) -> Reply<JLongArray<'j>> {
    let session = handles::session(session)?;
    let account = session.account();
    let kinds = [Kind::Weights, Kind::DerivedWeights, Kind::Tables, Kind::Graph, Kind::Activations];
    let figures = kinds.map(|kind| account.live_of(kind)).into_iter();
    let figures = figures.chain([account.live(), account.peak()]);
    let figures = figures.chain([account.live_of(Kind::OptimizerSlots)]);
    arrays::longs(env, &figures.map(|bytes| bytes as jlong).collect::<Vec<_>>())
}

/// Gives the fields of `io.tare.model.ModelInfo`, in its order.
pub fn info<'j>(
    env: &mut Env<'j>,
    supplier: JObject,
    words: JLongArray,
    count: jint,
) -> Reply<JByteArray<'j>> {
    let request = words::copy(env, &words, count)?;
    let mut words = Words::of(&request);
    let tags = Some(texts(&mut words)?).filter(|tags| !tags.is_empty());
    let source = source::read(env, &supplier, &mut words)?;
    let info = ModelInfo::read_from(source, tags.as_deref(), Account::process())?;

    let mut answer = Answer::new();
    answer.bytes(&info.location)?;
    answer.number(info.kind as i64)?;
    answer.bytes(info.producer.as_deref().unwrap_or_default())?;
    answer.texts(&info.tags)?;
    answer.list(&info.tag_sets, |answer, tags| answer.texts(tags))?;
    answer.list(&info.signatures, write_signature_info)?;
    answer.list(&info.inputs, write_tensor_info)?;
    answer.list(&info.outputs, write_tensor_info)?;
    answer.texts(&info.missing_ops)?;
    let memory = info.memory;
    let held = [memory.weights, memory.tables, memory.graph, memory.total];
    for bytes in held.into_iter().chain([memory.left_on_disk, memory.optimizer_slots]) {
        answer.number(bytes.try_into().unwrap_or(i64::MAX))?;
    }
    answer.send(env)
}

/// Gives a file of the model's folder, or no bytes if there is none. The words start with its path
/// and the most bytes that it may have.
pub fn file<'j>(
    env: &mut Env<'j>,
    supplier: JObject,
    words: JLongArray,
    count: jint,
) -> Reply<JByteArray<'j>> {
    let request = words::copy(env, &words, count)?;
    let mut words = Words::of(&request);
    let (path, most) = (words.text()?, words.word()? as u64);
    let source = source::read(env, &supplier, &mut words)?;
    let directory = tare_import::saved_model::locate(source, &arrays::scratch())?.saved_model()?;
    let (file, name) = match directory.open(&path) {
        Err(error) if error.code() == tare_core::Code::NotFound => return arrays::bytes(env, &[]),
        file => (file?, directory.name_of(&path)),
    };
    if file.size() > most {
        return Err(tare_core::error!("{name} is over the limit of {} MiB", most >> 20).into());
    }
    arrays::bytes(env, &tare_import::files::read_whole(&*file, &name, &arrays::scratch())?)
}

fn write_signature_info(answer: &mut Answer, signature: &SignatureInfo) -> Result<()> {
    answer.bytes(&signature.key)?;
    answer.bytes(&signature.method)?;
    answer.list(&signature.inputs, write_tensor_info)?;
    answer.list(&signature.outputs, write_tensor_info)?;
    answer.number(signature.is_serving.into())?;
    answer.texts(&signature.missing_ops)?;
    answer.bytes(signature.error.as_deref().unwrap_or_default())
}

fn write_tensor_info(answer: &mut Answer, tensor: &TensorInfo) -> Result<()> {
    answer.bytes(&tensor.key)?;
    let dtype = DType::ALL.iter().copied().find(|dtype| Some(dtype.name()) == tensor.dtype);
    answer.value_type(dtype, tensor.shape.as_deref())?;
    answer.texts(&tensor.tensors)
}
