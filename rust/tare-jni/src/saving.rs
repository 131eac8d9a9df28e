//! Saving, restoring and exporting sessions, and the files that their imported nodes may reach.

use std::path::Path;

use jni::Env;
use jni::objects::{JByteArray, JLongArray};
use jni::sys::{jint, jlong};
use tare::saving::{self, Export, Keep};
use tare_graph::files::Access;
use tare_graph::{Cancel, NodeId};
use tare_import::proto::MetaGraphDef;
use tare_import::saved_model::MetaGraph;

use crate::entry::Reply;
use crate::{arrays, cancel, collection, handles, words};

pub fn access(may_write: bool) -> Access {
    if may_write { Access::Write } else { Access::Read }
}

pub fn allow(env: &mut Env, session: jlong, path: JByteArray, may_write: bool) -> Reply<()> {
    let (session, path) = (handles::session(session)?, arrays::read_name(env, &path)?);
    Ok(session.resources().files().allow(Path::new(&path), access(may_write))?)
}

pub fn trust_feeds(_: &mut Env, session: jlong, trusts: bool) -> Reply<()> {
    handles::session(session)?.resources().files().trust_feeds(trusts);
    Ok(())
}

/// `loaded` is the description of the model that the session was loaded from, or null.
pub fn checkpoint(
    env: &mut Env,
    session: jlong,
    loaded: JByteArray,
    prefix: JByteArray,
    restores: bool,
    timeout_millis: jlong,
) -> Reply<()> {
    collection::relieve_pressure();
    let (session, loaded) = (handles::session(session)?, description(env, &loaded)?);
    let saver = loaded.as_ref().and_then(|loaded| loaded.definition().saver_def.as_ref());
    let work = if restores { saving::restore } else { saving::save };
    let timer = Cancel::after(cancel::timeout(timeout_millis));
    Ok(work(&session, saver, &arrays::read_name(env, &prefix)?, &timer)?)
}

/// `wanted` is a `MetaGraphDef` of the tags and signatures. The words are the timeout, the folder,
/// and the ids of the graph's initializers.
pub fn export(
    env: &mut Env,
    session: jlong,
    loaded: JByteArray,
    wanted: JByteArray,
    words: JLongArray,
    count: jint,
) -> Reply<()> {
    collection::relieve_pressure();
    let (session, loaded) = (handles::session(session)?, description(env, &loaded)?);
    let wanted = tare_import::share(arrays::read_bytes(env, &wanted, "signatures")?);
    let (wanted, _charge) =
        tare_import::decode::<MetaGraphDef>(wanted, &arrays::scratch())?.into_parts();
    words::read(env, &words, count, |mut words| {
        let timer = Cancel::after(cancel::timeout(words.word()?));
        let folder = words.text()?;
        let initializers: Vec<_> = words.rest().iter().map(|&id| NodeId(id as u32)).collect();
        let export = Export {
            session: &session,
            loaded: loaded.as_ref(),
            tags: wanted.meta_info_def.unwrap_or_default().tags,
            signatures: wanted.signature_def,
            initializers: &initializers,
            keep: Keep::Everything,
        };
        Ok(export.write(Path::new(&folder), &timer)?)
    })
}

fn description(env: &Env, encoded: &JByteArray) -> Reply<Option<MetaGraph>> {
    if encoded.is_null() {
        return Ok(None);
    }
    let encoded = tare_import::share(arrays::read_bytes(env, encoded, "a model's description")?);
    Ok(Some(MetaGraph::decode(&encoded, &arrays::scratch())?))
}
