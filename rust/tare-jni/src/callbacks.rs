//! Calls from a run into `io.tare.internal.Callbacks`: custom ops, and what graphs print.
//!
//! Java keeps the ops and their instances, and this side only their numbers. What an op throws
//! waits on its thread until the run has unwound, and then becomes the cause of the run's exception.

use std::sync::{Arc, OnceLock};

use jni::objects::{JByteArray, JClass, JLongArray, JValue};
use jni::refs::Weak;
use jni::sys::jlong;
use jni::{Env, JavaVM, jni_sig, jni_str};
use tare::custom::{self, CustomKernel, CustomOp};
use tare_core::{Result, Tensor, error};
use tare_graph::{Node, Run};
use tare_ops_files::Level;

use crate::answer::Answer;
use crate::entry::{self, Failure, Reply};
use crate::handles::{self, Object};
use crate::{arrays, scope, tensor};

/// The class is held weakly, so that its loader can be unloaded.
static CALLBACKS: OnceLock<(JavaVM, Weak<JClass<'static>>)> = OnceLock::new();

pub fn start(env: &mut Env, class: JClass) -> Reply<()> {
    _ = CALLBACKS.set((env.get_java_vm()?, env.new_weak_ref(&class)?));
    tare_ops_files::set_printer(print);
    Ok(())
}

pub fn register(env: &mut Env, name: JByteArray) -> Reply<()> {
    let name = arrays::read_name(env, &name)?;
    if tare::registry().find(&name).is_some() {
        return Err(error!("Tare has the op '{name}' itself, and it can't be replaced").into());
    }
    Ok(custom::register(&name, Arc::new(JavaOp))?)
}

pub fn remove(env: &mut Env, name: JByteArray) -> Reply<bool> {
    Ok(custom::remove(&arrays::read_name(env, &name)?))
}

/// Lets Java throw a run's failure, with what a custom op threw as its cause.
pub fn throw_with_cause(env: &mut Env, message: &str) -> Reply<()> {
    let class = CALLBACKS.get().map(|(_, class)| class.upgrade_local(env));
    if let Some(class) = class.transpose()?.flatten() {
        let message = arrays::bytes(env, message.as_bytes())?;
        let message = [JValue::Object(&message)];
        env.call_static_method(&class, jni_str!("fail"), jni_sig!("([B)V"), &message)?;
    }
    Ok(())
}

fn print(level: Level, message: &str) {
    _ = call(|env, class| {
        let message = arrays::bytes(env, message.as_bytes())?;
        let arguments = [JValue::Int(level as i32), JValue::Object(&message)];
        env.call_static_method(class, jni_str!("print"), jni_sig!("(I[B)V"), &arguments)?;
        Ok(())
    });
}

struct JavaOp;

impl CustomOp for JavaOp {
    fn instantiate(&self, node: &Node, run: &Run<'_>) -> Result<Arc<dyn CustomKernel>> {
        let mut answer = Answer::new();
        answer.bytes(&*node.name)?;
        answer.bytes(node.op_name())?;
        let attrs: Vec<_> = node.attrs.iter().filter(|(name, _)| !name.starts_with('_')).collect();
        answer.list(&attrs, |answer, (name, value)| {
            answer.bytes(name)?;
            answer.bytes(tare_import::write_attr(value, run.purse)?)
        })?;
        call(|env, class| {
            let node = answer.send(env)?;
            let (name, signature) = (jni_str!("instantiate"), jni_sig!("([B)J"));
            let number =
                env.call_static_method(class, name, signature, &[JValue::Object(&node)])?;
            Ok(Arc::new(JavaKernel(number.j()?)) as Arc<dyn CustomKernel>)
        })
    }
}

struct JavaKernel(jlong);

impl CustomKernel for JavaKernel {
    fn compute(&self, inputs: Vec<Tensor>, run: &Run<'_>) -> Result<Vec<Tensor>> {
        call(|env, class| {
            // If Java couldn't be entered, nobody would free the inputs.
            entry::require_stack(entry::USUAL_STACK)?;
            let scope = RunScope(scope::paid_by(run.purse)?);
            let inputs = tensor::hand_over_in(env, run.purse, inputs)?;
            let arguments = [JValue::Long(self.0), JValue::Long(scope.0), JValue::Object(&inputs)];
            let (name, signature) = (jni_str!("compute"), jni_sig!("(JJ[J)[J"));
            let outputs = env.call_static_method(class, name, signature, &arguments)?.l()?;
            let outputs = env.cast_local::<JLongArray>(outputs)?;
            let mut given = vec![0; outputs.len(env)?];
            outputs.get_region(env, 0, &mut given)?;
            // All are taken before any is charged, so that a refusal leaves none behind.
            let taken: Vec<_> = given.into_iter().map(handles::remove).collect();
            let charge = |object| match object {
                Some(Object::Tensor(tensor)) => Ok(tensor.into_exclusive(run.purse)?),
                _ => Err(Failure::Closed("tensor")),
            };
            taken.into_iter().map(charge).collect()
        })
    }
}

impl Drop for JavaKernel {
    fn drop(&mut self) {
        _ = call(|env, class| {
            let number = [JValue::Long(self.0)];
            env.call_static_method(class, jni_str!("close"), jni_sig!("(J)V"), &number)?;
            Ok(())
        });
    }
}

/// The handle of a scope that the run pays for.
struct RunScope(jlong);

impl Drop for RunScope {
    fn drop(&mut self) {
        handles::remove(self.0);
    }
}

/// Calls Java in a frame of its own, so that a long run doesn't pile up local references.
fn call<T>(work: impl FnOnce(&mut Env, &JClass) -> Reply<T>) -> Result<T> {
    let gone = || error!(Internal, "Tare's Java classes are not loaded");
    let (vm, class) = CALLBACKS.get().ok_or_else(gone)?;
    let outcome = vm.attach_current_thread_for_scope(|env| -> Reply<T> {
        let class = class.upgrade_local(env)?.ok_or_else(gone)?;
        let outcome = work(env, &class);
        if !env.exception_check() {
            return outcome;
        }
        env.exception_clear();
        Err(error!(Unknown, "the custom op failed").into())
    });
    outcome.map_err(|failure| match failure {
        Failure::Engine(error) => error,
        Failure::Closed(noun) => error!(FailedPrecondition, "the {noun} has been closed"),
        Failure::ShortOfStack => error!(Internal, "{}", entry::short_of_stack()),
        Failure::Jvm(error) => error!(Internal, "JNI failed: {error}"),
    })
}
