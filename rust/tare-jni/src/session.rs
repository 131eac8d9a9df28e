//! Sessions and their runs.

use std::sync::Arc;
use std::time::Duration;

use jni::Env;
use jni::objects::JLongArray;
use jni::sys::{jint, jlong};
use smallvec::SmallVec;
use tare::{Request, RunOptions, Session};
use tare_graph::{Cancel, NodeId, Port};

use crate::entry::Reply;
use crate::handles::{self, Object};
use crate::{collection, tensor, words};

pub fn create(_: &mut Env, graph: jlong) -> Reply<jlong> {
    collection::relieve_pressure();
    let graph = handles::graph(graph)?;
    let account = graph.read().account().child("a session");
    handles::insert(Object::Session(Arc::new(Session::new(graph, account))))
}

/// A timeout of zero or less is none.
pub fn run<'j>(
    env: &mut Env<'j>,
    session: jlong,
    words: JLongArray,
    count: jint,
    timeout_millis: jlong,
) -> Reply<JLongArray<'j>> {
    collection::relieve_pressure();
    let session = handles::session(session)?;
    let timeout = (timeout_millis > 0).then(|| Duration::from_millis(timeout_millis as u64));
    let results = words::read(env, &words, count, |mut words| {
        let feeds = ports(words.list()?);
        let values = words.list()?.iter().copied().map(handles::tensor).collect::<Reply<_>>()?;
        let fetches = ports(words.list()?);
        let targets: Vec<_> = words.list()?.iter().map(|&id| NodeId(id as u32)).collect();
        let request = Request { feeds: &feeds, fetches: &fetches, targets: &targets };
        let cancel = Cancel::after(timeout);
        Ok(session.run(request, values, &RunOptions::new(tensor::purse(), &cancel))?)
    })?;
    tensor::hand_over(env, results)
}

fn ports(endpoints: &[i64]) -> SmallVec<[Port; 8]> {
    endpoints.iter().copied().map(words::port).collect()
}
