//! The one way in from Java. Whatever goes wrong inside comes out as an exception.

use std::any::Any;

use jni::errors::ErrorPolicy;
use jni::exceptions::{
    JClassNotFoundException, JExceptionInInitializerError, JLinkageError, JOutOfMemoryError,
    JSecurityException,
};
use jni::refs::{LoaderContext, Reference};
use jni::strings::{JNIStr, JNIString};
use jni::{Env, EnvUnowned, jni_str};
use tare_core::{Code, Error, error};

use crate::{collection, panics};

/// The stack that a call asks for. The JVM promises about 80 KiB and can't survive an overflow here.
/// The rest is for kernels and decoders, and for Java to take charge of the handles that it is given.
/// The largest frame is a decompressor's 56 KiB, and unoptimised code keeps copies of such things.
pub const USUAL_STACK: usize = if cfg!(debug_assertions) { 224 << 10 } else { 128 << 10 };

/// For calls that need little and make nothing, such as closing, which should work wherever Java does.
pub const ANY_STACK: usize = 0;

#[derive(Debug)]
pub enum Failure {
    Engine(Error),
    /// The handle of this kind of object is stale.
    Closed(&'static str),
    ShortOfStack,
    Jvm(Box<jni::errors::Error>),
}

pub type Reply<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self::Jvm(Box::new(error))
    }
}

/// Runs `call`. If it fails or panics, an exception is pending and Java ignores the value.
#[inline]
pub fn enter<'j, T: Default>(
    env: &mut EnvUnowned<'j>,
    stack: usize,
    call: impl FnOnce(&mut Env<'j>) -> Reply<T>,
) -> T {
    // Resolving attaches to the thread a second time, which only a failure needs.
    let mut reply = None;
    let outcome = env.with_env(|env| {
        panics::panic_if_due();
        require_stack(stack)?;
        call(env).map(|value| reply = Some(value))
    });
    reply.unwrap_or_else(|| {
        outcome.resolve::<Throw>();
        T::default()
    })
}

#[inline]
pub fn require_stack(bytes: usize) -> Reply<()> {
    let is_short = bytes > 0 && stacker::remaining_stack().is_some_and(|left| left < bytes);
    if is_short { Err(Failure::ShortOfStack) } else { Ok(()) }
}

/// When Java throws at it, the jni crate looks these classes up to tell what it caught. If the stack or
/// the heap is full, that lookup throws too, and recurses without end. So they are cached beforehand.
pub fn cache_exception_classes(env: &Env) -> Reply<()> {
    let loader = &LoaderContext::None;
    JSecurityException::lookup_class(env, loader)?;
    JClassNotFoundException::lookup_class(env, loader)?;
    JExceptionInInitializerError::lookup_class(env, loader)?;
    JLinkageError::lookup_class(env, loader)?;
    JOutOfMemoryError::lookup_class(env, loader)?;
    Ok(())
}

struct Throw;

impl<T: Default> ErrorPolicy<T, Failure> for Throw {
    type Captures<'j: 'call, 'call> = ();

    fn on_error<'j: 'call, 'call>(
        env: &mut Env<'j>,
        _: &mut (),
        failure: Failure,
    ) -> jni::errors::Result<T> {
        throw(env, failure);
        Ok(T::default())
    }

    fn on_panic<'j: 'call, 'call>(
        env: &mut Env<'j>,
        _: &mut (),
        payload: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        throw(env, panic_error(&*payload).into());
        Ok(T::default())
    }
}

#[cold]
fn throw(env: &mut Env, failure: Failure) {
    if let Failure::Engine(error) = &failure
        && error.code() == Code::ResourceExhausted
        && !env.exception_check()
    {
        _ = collection::throw_refusal(env, error.message());
    }
    if let Failure::Engine(error) = &failure
        && error.code() == Code::Unknown
        && !env.exception_check()
    {
        _ = crate::callbacks::throw_with_cause(env, error.message());
    }
    // What the JVM has thrown, such as an OutOfMemoryError, is the cause of whatever followed.
    if env.exception_check() {
        return;
    }
    let (class, message) = match failure {
        Failure::Engine(error) => (exception_class(error.code()), error.message().to_owned()),
        Failure::Closed(noun) => {
            (jni_str!("java/lang/IllegalStateException"), format!("the {noun} has been closed"))
        }
        Failure::ShortOfStack => (jni_str!("java/lang/StackOverflowError"), short_of_stack()),
        Failure::Jvm(error) => (exception_class(Code::Internal), format!("JNI failed: {error}")),
    };
    throw_new(env, class, &JNIString::from(message));
}

/// Unlike the jni crate's, it leaves an exception pending even if it fails: the one that stopped it.
fn throw_new(env: &Env, class: &JNIStr, message: &JNIStr) {
    let env = env.get_raw();
    // SAFETY: the thread is attached with no exception pending, and both strings end in a NUL.
    unsafe {
        let class = ((**env).v1_1.FindClass)(env, class.as_ptr());
        if !class.is_null() {
            ((**env).v1_1.ThrowNew)(env, class, message.as_ptr());
        }
    }
}

pub fn short_of_stack() -> String {
    format!(
        "Tare needs {} KiB of free stack; recurse less deeply, or raise -Xss",
        USUAL_STACK >> 10
    )
}

fn exception_class(code: Code) -> &'static JNIStr {
    match code {
        Code::InvalidArgument => jni_str!("io/tare/exceptions/TFInvalidArgumentException"),
        Code::PermissionDenied => jni_str!("io/tare/exceptions/TFPermissionDeniedException"),
        Code::ResourceExhausted => jni_str!("io/tare/exceptions/TFResourceExhaustedException"),
        Code::FailedPrecondition => jni_str!("io/tare/exceptions/TFFailedPreconditionException"),
        Code::OutOfRange => jni_str!("io/tare/exceptions/TFOutOfRangeException"),
        Code::Unimplemented => jni_str!("io/tare/exceptions/TFUnimplementedException"),
        _ => jni_str!("io/tare/exceptions/TensorFlowException"),
    }
}

fn panic_error(payload: &(dyn Any + Send)) -> Error {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    error!(Internal, "a bug in Tare stopped this call; please report it: {text}")
}
