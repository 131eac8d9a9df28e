//! A model's files as `io.tare.internal.ModelSource` supplies them.
//!
//! Only files on the machine's own disks are kept for later. The others are not random access, so
//! the loader reads what it needs from them at once, and no run ever calls back into Java.

use std::io;
use std::path::Path;
use std::sync::Arc;

use jni::objects::{JByteArray, JObject, JString, JValue};
use jni::refs::Global;
use jni::sys::jint;
use jni::{Env, JavaVM, jni_sig, jni_str};
use tare_core::{Buffer, error};
use tare_import::files::{File, Source, Tree};

use crate::arrays;
use crate::entry::Reply;
use crate::words::Words;

/// How much of a stream is held in one piece, and the most that Java is asked for in one call.
const PIECE: usize = 1 << 20;

/// The words are the ordinal of a `ModelSource.Form`, and the location.
pub fn read(env: &mut Env, supplier: &JObject, words: &mut Words) -> Reply<Source> {
    let (form, name) = (words.word()?, words.text()?);
    Ok(match form {
        0 => Source::at(Path::new(&name))?,
        1 => Source::Tree(Arc::new(JavaTree::new(env, supplier, &name)?)),
        2 => {
            let file = JavaTree::new(env, supplier, &name)?.open("");
            let file = file.map_err(|cause| tare_graph::files::unreadable(&name, cause))?;
            Source::File { name, file }
        }
        3 => Source::File { name, file: Arc::new(Held::drain(env, supplier)?) },
        _ => return Err(error!(Internal, "no source has the form {form}").into()),
    })
}

/// An `io.tare.internal.TreeReader`.
struct Reader {
    vm: JavaVM,
    object: Global<JObject<'static>>,
}

impl Reader {
    /// Lets `call` have the reader, and a path in its tree.
    fn ask<T>(
        &self,
        path: &str,
        call: impl FnOnce(&mut Env, &JObject, JValue) -> jni::errors::Result<T>,
    ) -> io::Result<T> {
        let reply = self.vm.attach_current_thread_for_scope(|env| {
            let path = env.byte_array_from_slice(path.as_bytes())?;
            let reply = call(env, &self.object, JValue::Object(&path));
            match catch(env)? {
                Some(thrown) => Ok(Err(thrown)),
                None => reply.map(Ok),
            }
        });
        reply.map_err(|error: jni::errors::Error| io::Error::other(error.to_string()))?
    }
}

/// Takes the pending exception, if there is one. The jni crate would copy its whole stack trace.
fn catch(env: &mut Env) -> jni::errors::Result<Option<io::Error>> {
    let Some(thrown) = env.exception_occurred() else { return Ok(None) };
    env.exception_clear();
    let text = env.call_method(thrown, jni_str!("toString"), jni_sig!("()Ljava/lang/String;"), &[]);
    let Ok(text) = text else {
        env.exception_clear();
        return Ok(Some(io::Error::other("Java's stack or heap is full")));
    };
    let text = env.cast_local::<JString>(text.l()?)?.try_to_string(env)?;
    Ok(Some(match text.split(':').next() {
        Some("java.nio.file.NoSuchFileException") => io::ErrorKind::NotFound.into(),
        Some("java.nio.file.AccessDeniedException") => {
            io::Error::new(io::ErrorKind::PermissionDenied, text)
        }
        Some("java.io.EOFException") => io::Error::new(io::ErrorKind::UnexpectedEof, text),
        _ => io::Error::other(text),
    }))
}

struct JavaTree {
    reader: Arc<Reader>,
    name: String,
}

impl JavaTree {
    fn new(env: &Env, reader: &JObject, name: &str) -> Reply<Self> {
        let reader = Reader { vm: env.get_java_vm()?, object: env.new_global_ref(reader)? };
        Ok(Self { reader: Arc::new(reader), name: name.into() })
    }
}

impl Tree for JavaTree {
    fn name_of(&self, path: &str) -> String {
        let folder = self.name.strip_suffix('/').unwrap_or(&self.name);
        if path.is_empty() { self.name.clone() } else { format!("{folder}/{path}") }
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let joined = self.reader.ask(folder, |env, reader, path| {
            let names = env.call_method(reader, jni_str!("list"), jni_sig!("([B)[B"), &[path])?;
            let names = env.cast_local::<JByteArray>(names.l()?)?;
            env.convert_byte_array(names)
        })?;
        let names = joined.split(|&byte| byte == b'/').filter(|name| !name.is_empty());
        Ok(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    }

    fn open(&self, path: &str) -> io::Result<Arc<dyn File>> {
        let size = self.reader.ask(path, |env, reader, path| {
            env.call_method(reader, jni_str!("size"), jni_sig!("([B)J"), &[path])?.j()
        })?;
        let size = size.try_into().map_err(|_| io::Error::other("its size is unknown"))?;
        Ok(Arc::new(JavaFile { reader: self.reader.clone(), path: path.into(), size }))
    }
}

struct JavaFile {
    reader: Arc<Reader>,
    path: String,
    size: u64,
}

impl File for JavaFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        check_within(self.size, offset, into)?;
        for (start, piece) in (offset..).step_by(PIECE).zip(into.chunks_mut(PIECE)) {
            self.reader.ask(&self.path, |env, reader, path| {
                // SAFETY: the piece is borrowed until Java returns. `TreeReader.read` fills the
                // buffer on this thread, and neither keeps it nor passes it on.
                let into = unsafe { env.new_direct_byte_buffer(piece.as_mut_ptr(), piece.len()) }?;
                let arguments = [path, JValue::Long(start as i64), JValue::Object(&into)];
                let signature = jni_sig!("([BJLjava/nio/ByteBuffer;)V");
                env.call_method(reader, jni_str!("read"), signature, &arguments).map(drop)
            })?;
        }
        Ok(())
    }

    fn is_random_access(&self) -> bool {
        false
    }
}

/// All of an `InputStream`. A zip's list of files is at its end, so it can't be read as it arrives.
struct Held {
    /// Each is full, but for the last.
    pieces: Vec<Buffer<u8>>,
    size: u64,
}

impl Held {
    /// What the stream throws stays pending, and so reaches the caller as it is.
    fn drain(env: &mut Env, stream: &JObject) -> Reply<Self> {
        const STEP: usize = PIECE / 16;
        let (array, purse) = (JByteArray::new(env, STEP)?, arrays::scratch());
        let mut held = Self { pieces: Vec::new(), size: 0 };
        loop {
            let mut piece = Buffer::<u8>::unfilled(PIECE, &purse, &"a zip that is a stream")?;
            for step in piece.chunks_mut(STEP) {
                let arguments = [JValue::Object(&array), JValue::Int(0), JValue::Int(STEP as jint)];
                let (name, signature) = (jni_str!("readNBytes"), jni_sig!("([BII)I"));
                let count = env.call_method(stream, name, signature, &arguments)?.i()?;
                let count = (count.max(0) as usize).min(STEP);
                array.get_region(env, 0, bytemuck::cast_slice_mut(&mut step[..count]))?;
                held.size += count as u64;
                if count < STEP {
                    held.pieces.push(piece);
                    return Ok(held);
                }
            }
            held.pieces.push(piece);
        }
    }
}

impl File for Held {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, mut into: &mut [u8]) -> io::Result<()> {
        check_within(self.size, offset, into)?;
        let mut at = offset as usize;
        while !into.is_empty() {
            let rest = &self.pieces[at / PIECE][at % PIECE..];
            let len = rest.len().min(into.len());
            into[..len].copy_from_slice(&rest[..len]);
            (at, into) = (at + len, &mut into[len..]);
        }
        Ok(())
    }

    /// Keeping it would hold every weight a second time.
    fn is_random_access(&self) -> bool {
        false
    }
}

fn check_within(size: u64, offset: u64, part: &[u8]) -> io::Result<()> {
    let fits = offset.checked_add(part.len() as u64).is_some_and(|end| end <= size);
    if fits { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
