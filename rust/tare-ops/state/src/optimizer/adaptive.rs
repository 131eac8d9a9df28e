//! Rules that scale each gradient by the squares of those before it.

use tare_ops_kit::*;

use super::rule::{Number, Settings, Step, rule, step};
use super::{T, TINDICES, USE_LOCKING, optimizer};

const UPDATE_SLOTS: Attr = Attr::bool("update_slots").or_bool(true);
const ADAGRAD_ATTRS: &[Attr] = &[T, USE_LOCKING, UPDATE_SLOTS];
const ADAGRAD: &str = "Takes one step of Adagrad.";
const ADADELTA: &str = "Takes one step of Adadelta.";
const RMS_PROP: &str = "Takes one step of RMSProp.";
const CENTERED: &str = "Takes one step of RMSProp, scaled by the gradients' variance.";

pub const OPS: &[OpDef] = &[
    optimizer(
        "ApplyAdagrad(var: Ref(T), accum: Ref(T), lr: T, grad: T) -> (out: Ref(T))",
    )
    .attrs(ADAGRAD_ATTRS)
    .java("train.ApplyAdagrad")
    .doc(ADAGRAD)
    .kernel(rule!(adagrad)),
    optimizer(
        "ResourceApplyAdagrad(var: resource, accum: resource, lr: T, grad: T) -> ()",
    )
    .attrs(ADAGRAD_ATTRS)
    .doc(ADAGRAD)
    .kernel(rule!(adagrad)),
    optimizer(
        "ResourceApplyAdagradV2(var: resource, accum: resource, lr: T, epsilon: T, grad: T) -> ()",
    )
    .attrs(ADAGRAD_ATTRS)
    .java("train.ResourceApplyAdagrad")
    .doc(ADAGRAD)
    .kernel(rule!(adagrad)),
    optimizer(
        "ResourceSparseApplyAdagradV2(var: resource, accum: resource, lr: T, epsilon: T, grad: T, indices: Tindices) -> ()",
    )
    .attrs(&[T, TINDICES, USE_LOCKING, UPDATE_SLOTS])
    .java("train.ResourceSparseApplyAdagradV2")
    .doc("Takes one step of Adagrad, in the rows at `indices`.")
    .kernel(rule!(adagrad)),
    optimizer(
        "ApplyAdadelta(var: Ref(T), accum: Ref(T), accum_update: Ref(T), lr: T, rho: T, epsilon: T, grad: T) -> (out: Ref(T))",
    )
    .java("train.ApplyAdadelta")
    .doc(ADADELTA)
    .kernel(rule!(adadelta)),
    optimizer(
        "ResourceApplyAdadelta(var: resource, accum: resource, accum_update: resource, lr: T, rho: T, epsilon: T, grad: T) -> ()",
    )
    .java("train.ResourceApplyAdadelta")
    .doc(ADADELTA)
    .kernel(rule!(adadelta)),
    optimizer(
        "ResourceSparseApplyAdadelta(var: resource, accum: resource, accum_update: resource, lr: T, rho: T, epsilon: T, grad: T, indices: Tindices) -> ()",
    )
    .attrs(&[T, TINDICES, USE_LOCKING])
    .doc("Takes one step of Adadelta, in the rows at `indices`.")
    .kernel(rule!(adadelta)),
    optimizer(
        "ApplyRMSProp(var: Ref(T), ms: Ref(T), mom: Ref(T), lr: T, rho: T, momentum: T, epsilon: T, grad: T) -> (out: Ref(T))",
    )
    .java("train.ApplyRmsProp")
    .doc(RMS_PROP)
    .kernel(rule!(rms_prop)),
    optimizer(
        "ResourceApplyRMSProp(var: resource, ms: resource, mom: resource, lr: T, rho: T, momentum: T, epsilon: T, grad: T) -> ()",
    )
    .java("train.ResourceApplyRmsProp")
    .doc(RMS_PROP)
    .kernel(rule!(rms_prop)),
    optimizer(
        "ApplyCenteredRMSProp(var: Ref(T), mg: Ref(T), ms: Ref(T), mom: Ref(T), lr: T, rho: T, momentum: T, epsilon: T, grad: T) -> (out: Ref(T))",
    )
    .java("train.ApplyCenteredRmsProp")
    .doc(CENTERED)
    .kernel(rule!(centered_rms_prop)),
    optimizer(
        "ResourceApplyCenteredRMSProp(var: resource, mg: resource, ms: resource, mom: resource, lr: T, rho: T, momentum: T, epsilon: T, grad: T) -> ()",
    )
    .java("train.ResourceApplyCenteredRmsProp")
    .doc(CENTERED)
    .kernel(rule!(centered_rms_prop)),
];

fn adagrad<T: Number>(settings: &Settings<'_>) -> Result<Step> {
    let [lr] = settings.scalars(["lr"])?;
    let epsilon = settings.optional("epsilon")?.unwrap_or(T::zero());
    let accumulates = settings.is_set(UPDATE_SLOTS.name);
    step(move |[var, accum], grad: T| {
        *accum = if accumulates { *accum + grad * grad } else { *accum };
        *var -= grad * lr / (T::sqrt(*accum) + epsilon);
    })
}

fn adadelta<T: Number>(settings: &Settings<'_>) -> Result<Step> {
    let [lr, rho, epsilon] = settings.scalars(["lr", "rho", "epsilon"])?;
    step(move |[var, accum, accum_update], grad: T| {
        *accum = *accum * rho + grad * grad * (T::one() - rho);
        let update = T::sqrt(*accum_update + epsilon) / T::sqrt(*accum + epsilon) * grad;
        *var -= update * lr;
        *accum_update = *accum_update * rho + update * update * (T::one() - rho);
    })
}

fn rms_prop<T: Number>(settings: &Settings<'_>) -> Result<Step> {
    let [lr, rho, momentum, epsilon] = settings.scalars(["lr", "rho", "momentum", "epsilon"])?;
    step(move |[var, ms, mom], grad: T| {
        *ms += (grad * grad - *ms) * (T::one() - rho);
        *mom = *mom * momentum + grad * lr / T::sqrt(*ms + epsilon);
        *var -= *mom;
    })
}

fn centered_rms_prop<T: Number>(settings: &Settings<'_>) -> Result<Step> {
    let [lr, rho, momentum, epsilon] = settings.scalars(["lr", "rho", "momentum", "epsilon"])?;
    step(move |[var, mg, ms, mom], grad: T| {
        *ms += (grad * grad - *ms) * (T::one() - rho);
        *mg += (grad - *mg) * (T::one() - rho);
        *mom = *mom * momentum + grad * lr / T::sqrt(*ms - *mg * *mg + epsilon);
        *var -= *mom;
    })
}
