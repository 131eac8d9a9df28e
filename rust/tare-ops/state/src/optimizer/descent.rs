//! Gradient descent, plain and with momentum.

use tare_ops_kit::*;

use super::rule::{Number, Settings, Step, rule, step};
use super::{T, TINDICES, USE_LOCKING, USE_NESTEROV, optimizer};

const WITH_MOMENTUM: &[Attr] = &[T, USE_LOCKING, USE_NESTEROV];
const DESCENT: &str = "Subtracts `alpha * delta` from a variable.";
const MOMENTUM: &str = "Takes a step along a decaying sum of gradients.";

pub const OPS: &[OpDef] = &[
    optimizer(
        "ApplyGradientDescent(var: Ref(T), alpha: T, delta: T) -> (out: Ref(T))",
    )
    .java("train.ApplyGradientDescent")
    .doc(DESCENT)
    .kernel(rule!(descent)),
    optimizer(
        "ResourceApplyGradientDescent(var: resource, alpha: T, delta: T) -> ()",
    )
    .java("train.ResourceApplyGradientDescent")
    .doc(DESCENT)
    .kernel(rule!(descent)),
    optimizer(
        "ApplyMomentum(var: Ref(T), accum: Ref(T), lr: T, grad: T, momentum: T) -> (out: Ref(T))",
    )
    .attrs(WITH_MOMENTUM)
    .java("train.ApplyMomentum")
    .doc(MOMENTUM)
    .kernel(rule!(momentum)),
    optimizer(
        "ResourceApplyMomentum(var: resource, accum: resource, lr: T, grad: T, momentum: T) -> ()",
    )
    .attrs(WITH_MOMENTUM)
    .java("train.ResourceApplyMomentum")
    .doc(MOMENTUM)
    .kernel(rule!(momentum)),
    optimizer(
        "ResourceApplyKerasMomentum(var: resource, accum: resource, lr: T, grad: T, momentum: T) -> ()",
    )
    .attrs(WITH_MOMENTUM)
    .java("train.ResourceApplyKerasMomentum")
    .doc("Takes a step with a velocity, which the scaled gradient changes.")
    .kernel(rule!(velocity)),
    optimizer(
        "ResourceSparseApplyKerasMomentum(var: resource, accum: resource, lr: T, grad: T, indices: Tindices, momentum: T) -> ()",
    )
    .attrs(&[T, TINDICES, USE_LOCKING, USE_NESTEROV])
    .java("train.ResourceSparseApplyKerasMomentum")
    .doc("Takes a step with a velocity, in the rows at `indices`.")
    .kernel(rule!(velocity)),
];

fn descent<T: Number>(settings: &Settings<'_>) -> Result<Step> {
    let [alpha] = settings.scalars(["alpha"])?;
    step(move |[var], delta: T| *var -= delta * alpha)
}

fn momentum<T: Number>(settings: &Settings<'_>) -> Result<Step> {
    let [lr, momentum] = settings.scalars(["lr", "momentum"])?;
    let looks_ahead = settings.is_set(USE_NESTEROV.name);
    step(move |[var, accum], grad: T| {
        *accum = *accum * momentum + grad;
        *var -= if looks_ahead { grad * lr + *accum * momentum * lr } else { *accum * lr };
    })
}

fn velocity<T: Number>(settings: &Settings<'_>) -> Result<Step> {
    let [lr, momentum] = settings.scalars(["lr", "momentum"])?;
    let looks_ahead = settings.is_set(USE_NESTEROV.name);
    step(move |[var, accum], grad: T| {
        *accum = *accum * momentum - grad * lr;
        *var += if looks_ahead { *accum * momentum - grad * lr } else { *accum };
    })
}
