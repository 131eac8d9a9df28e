//! Sessions and their runs.

use std::cell::RefCell;
use std::sync::Arc;

use jni::Env;
use jni::objects::{JByteArray, JLongArray, JObjectArray};
use jni::sys::{jint, jlong};
use smallvec::SmallVec;
use tare::cuda::Gpu;
use tare::{Request, RunOptions, Session, StepReport};
use tare_graph::{Cancel, NodeId, Port};

use crate::entry::Reply;
use crate::handles::{self, Object};
use crate::profile::Profile;
use crate::{arrays, cancel, collection, scope, tensor, words};

pub fn create(
    env: &mut Env,
    graph: jlong,
    scope: jlong,
    name: JByteArray,
    device: JLongArray,
) -> Reply<jlong> {
    collection::relieve_pressure();
    let graph = handles::graph(graph)?;
    let account = scope::lasting_account(scope, arrays::read_name(env, &name)?);
    let gpu = Gpu::open(crate::device::read(env, &device)?, &account)?;
    handles::insert(Object::Session(Arc::new(Session::new(graph, account).with_gpu(gpu))))
}

/// A timeout of zero or less is none, and so is a negative limit. If there is an array for a
/// profile, its first element gets one. A switch, unless it is zero, takes the timeout's place.
pub fn run<'j>(
    env: &mut Env<'j>,
    session: jlong,
    words: JLongArray,
    count: jint,
    timeout_millis: jlong,
    profile_out: JObjectArray<'j, JByteArray<'j>>,
    switch: jlong,
) -> Reply<JLongArray<'j>> {
    collection::relieve_pressure();
    let session = handles::session(session)?;
    let switch = (switch != 0).then(|| cancel::find(switch)).transpose()?;
    let profile = (!profile_out.is_null()).then(|| RefCell::new(Profile::start()));
    let (results, purse) = words::read(env, &words, count, |mut words| {
        let (scope, limit) = (words.word()?, usize::try_from(words.word()?).ok());
        let feeds = ports(words.list()?);
        let values = words.list()?.iter().copied().map(handles::tensor).collect::<Reply<_>>()?;
        let fetches = ports(words.list()?);
        let targets: Vec<_> = words.list()?.iter().map(|&id| NodeId(id as u32)).collect();
        let request = Request { feeds: &feeds, fetches: &fetches, targets: &targets };
        let timer = Cancel::after(cancel::timeout(timeout_millis));
        let cancel = switch.as_deref().unwrap_or(&timer);
        let purse = scope::purse(scope);
        let metered = scope::find(scope).filter(|scope| scope.is_metered());
        let observe = |step: &StepReport<'_>| {
            profile.iter().for_each(|profile| profile.borrow_mut().note(step));
            metered.iter().for_each(|scope| scope.note_run(step.account));
        };
        let mut options = RunOptions { limit, ..RunOptions::new(&purse, cancel) };
        if profile.is_some() || metered.is_some() {
            options.observer = Some(&observe);
        }
        Ok((session.run(request, values, &options)?, purse))
    })?;
    if let Some(profile) = profile {
        let profile = profile.into_inner().finish()?.send(env)?;
        profile_out.set_element(env, 0, &profile)?;
    }
    tensor::hand_over_in(env, &purse, results)
}

/// Whether running it twice differs from running it once. The words are the feeds and the fetches.
pub fn writes(env: &mut Env, session: jlong, words: JLongArray, count: jint) -> Reply<bool> {
    let (feeds, fetches) = words::read(env, &words, count, |mut words| {
        Ok((ports(words.list()?), ports(words.list()?)))
    })?;
    let request = Request { feeds: &feeds, fetches: &fetches, targets: &[] };
    let survey = handles::session(session)?.survey(request)?;
    Ok(survey.writes_variable || survey.writes_table_or_file)
}

fn ports(endpoints: &[i64]) -> SmallVec<[Port; 8]> {
    endpoints.iter().copied().map(words::port).collect()
}
