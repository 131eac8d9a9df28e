//! Adam and its relatives, which follow a running mean of the gradients, scaled by their size.

use tare_ops_kit::*;

use super::rule::{Number, Real, Settings, Step, rule, step};
use super::{REAL_T, T, USE_LOCKING, USE_NESTEROV, optimizer};

const ADAM_ATTRS: &[Attr] = &[T, USE_LOCKING, USE_NESTEROV];
const ADAM: &str = "Takes one step of Adam.";

pub const OPS: &[OpDef] = &[
    optimizer(
        "ApplyAdam(var: Ref(T), m: Ref(T), v: Ref(T), beta1_power: T, beta2_power: T, lr: T, beta1: T, beta2: T, epsilon: T, grad: T) -> (out: Ref(T))",
    )
    .attrs(ADAM_ATTRS)
    .java("train.ApplyAdam")
    .doc(ADAM)
    .kernel(rule!(adam)),
    optimizer(
        "ResourceApplyAdam(var: resource, m: resource, v: resource, beta1_power: T, beta2_power: T, lr: T, beta1: T, beta2: T, epsilon: T, grad: T) -> ()",
    )
    .attrs(ADAM_ATTRS)
    .java("train.ResourceApplyAdam")
    .doc(ADAM)
    .kernel(rule!(adam)),
    optimizer(
        "ResourceApplyAdamWithAmsgrad(var: resource, m: resource, v: resource, vhat: resource, beta1_power: T, beta2_power: T, lr: T, beta1: T, beta2: T, epsilon: T, grad: T) -> ()",
    )
    .attrs(&[REAL_T, USE_LOCKING])
    .java("train.ResourceApplyAdamWithAmsgrad")
    .doc("Takes one step of Adam, scaled by the largest mean square so far.")
    .kernel(rule!(amsgrad, [f32, f64])),
    optimizer(
        "ResourceApplyAdaMax(var: resource, m: resource, v: resource, beta1_power: T, lr: T, beta1: T, beta2: T, epsilon: T, grad: T) -> ()",
    )
    .attrs(&[REAL_T, USE_LOCKING])
    .java("train.ResourceApplyAdaMax")
    .doc("Takes one step of Adam, scaled by a decaying maximum of the gradients.")
    .kernel(rule!(adamax, [f32, f64])),
];

/// The learning rate, corrected for both means having started at zero.
fn corrected_rate<T: Number>(settings: &Settings<'_>) -> Result<T> {
    let [lr, first, second]: [T; 3] = settings.scalars(["lr", "beta1_power", "beta2_power"])?;
    Ok(lr * (T::one() - second).sqrt() / (T::one() - first))
}

fn adam<T: Number>(settings: &Settings<'_>) -> Result<Step> {
    let [beta1, beta2, epsilon]: [T; 3] = settings.scalars(["beta1", "beta2", "epsilon"])?;
    let (rate, looks_ahead) = (corrected_rate(settings)?, settings.is_set(USE_NESTEROV.name));
    step(move |[var, m, v], grad: T| {
        *m += (grad - *m) * (T::one() - beta1);
        *v += (grad * grad - *v) * (T::one() - beta2);
        let direction = if looks_ahead { grad * (T::one() - beta1) + beta1 * *m } else { *m };
        *var -= direction * rate / (v.sqrt() + epsilon);
    })
}

fn amsgrad<T: Real>(settings: &Settings<'_>) -> Result<Step> {
    let [beta1, beta2, epsilon]: [T; 3] = settings.scalars(["beta1", "beta2", "epsilon"])?;
    let rate = corrected_rate(settings)?;
    step(move |[var, m, v, largest], grad: T| {
        *m += (grad - *m) * (T::one() - beta1);
        *v += (grad * grad - *v) * (T::one() - beta2);
        *largest = greater(*largest, *v);
        *var -= *m * rate / (largest.sqrt() + epsilon);
    })
}

fn adamax<T: Real>(settings: &Settings<'_>) -> Result<Step> {
    let [power, lr, beta1, beta2, epsilon]: [T; 5] =
        settings.scalars(["beta1_power", "lr", "beta1", "beta2", "epsilon"])?;
    let rate = lr / (T::one() - power);
    step(move |[var, m, v], grad: T| {
        *m += (grad - *m) * (T::one() - beta1);
        *v = greater(beta2 * *v, grad.abs());
        *var -= rate * (*m / (*v + epsilon));
    })
}

/// Unlike `max`, it keeps a NaN that a slot holds.
#[inline(always)]
fn greater<T: Real>(held: T, new: T) -> T {
    if held < new { new } else { held }
}
