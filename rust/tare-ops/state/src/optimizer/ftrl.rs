//! Follow-the-regularized-leader, whose L1 penalty sets weights to exactly zero.

use tare_ops_kit::*;

use super::rule::{Real, Settings, Step, rule, step};
use super::{REAL_T, TINDICES, USE_LOCKING, optimizer};

const SCALES_LINEAR: Attr = Attr::bool("multiply_linear_by_lr").or_bool(false);
const DENSE_ATTRS: &[Attr] = &[REAL_T, USE_LOCKING, SCALES_LINEAR];
const SPARSE_ATTRS: &[Attr] = &[REAL_T, TINDICES, USE_LOCKING, SCALES_LINEAR];
const DENSE: &str = "Takes one step of FTRL.";
const SPARSE: &str = "Takes one step of FTRL, in the rows at `indices`.";

pub const OPS: &[OpDef] = &[
    optimizer(
        "ApplyFtrl(var: Ref(T), accum: Ref(T), linear: Ref(T), grad: T, lr: T, l1: T, l2: T, lr_power: T) -> (out: Ref(T))",
    )
    .attrs(DENSE_ATTRS)
    .doc(DENSE)
    .kernel(rule!(ftrl, [f32, f64])),
    optimizer(
        "ResourceApplyFtrl(var: resource, accum: resource, linear: resource, grad: T, lr: T, l1: T, l2: T, lr_power: T) -> ()",
    )
    .attrs(DENSE_ATTRS)
    .doc(DENSE)
    .kernel(rule!(ftrl, [f32, f64])),
    optimizer(
        "ResourceApplyFtrlV2(var: resource, accum: resource, linear: resource, grad: T, lr: T, l1: T, l2: T, l2_shrinkage: T, lr_power: T) -> ()",
    )
    .attrs(DENSE_ATTRS)
    .java("train.ResourceApplyFtrl")
    .doc(DENSE)
    .kernel(rule!(ftrl, [f32, f64])),
    optimizer(
        "ResourceSparseApplyFtrl(var: resource, accum: resource, linear: resource, grad: T, indices: Tindices, lr: T, l1: T, l2: T, lr_power: T) -> ()",
    )
    .attrs(SPARSE_ATTRS)
    .doc(SPARSE)
    .kernel(rule!(ftrl, [f32, f64])),
    optimizer(
        "ResourceSparseApplyFtrlV2(var: resource, accum: resource, linear: resource, grad: T, indices: Tindices, lr: T, l1: T, l2: T, l2_shrinkage: T, lr_power: T) -> ()",
    )
    .attrs(SPARSE_ATTRS)
    .doc(SPARSE)
    .kernel(rule!(ftrl, [f32, f64])),
];

fn ftrl<T: Real>(settings: &Settings<'_>) -> Result<Step> {
    let [power]: [T; 1] = settings.scalars(["lr_power"])?;
    // TensorFlow's dense steps take any values.
    if settings.is_sparse {
        check_signs::<T>(settings)?;
    }
    if power + power == -T::one() {
        with_growth(settings, T::sqrt)
    } else {
        with_growth(settings, move |accum: T| accum.powf(-power))
    }
}

fn check_signs<T: Real>(settings: &Settings<'_>) -> Result<()> {
    for name in ["lr", "l1", "l2", "l2_shrinkage"] {
        let value = settings.optional(name)?.unwrap_or(T::zero());
        ensure!(value >= T::zero(), "{name} must be zero or more, but is {value:?}");
    }
    let [lr, power]: [T; 2] = settings.scalars(["lr", "lr_power"])?;
    ensure!(power <= T::zero(), "lr_power must be zero or less, but is {power:?}");
    let may_be_zero = settings.is_set(SCALES_LINEAR.name);
    ensure!(may_be_zero || lr > T::zero(), "lr can be zero only with multiply_linear_by_lr");
    Ok(())
}

/// `growth` turns a sum of squared gradients into what the learning rate is divided by.
fn with_growth<T: Real>(
    settings: &Settings<'_>,
    growth: impl Fn(T) -> T + Copy + Sync + 'static,
) -> Result<Step> {
    let [lr, l1, l2]: [T; 3] = settings.scalars(["lr", "l1", "l2"])?;
    let shrinkage = settings.optional("l2_shrinkage")?.unwrap_or(T::zero());
    // Either `linear` is kept multiplied by the rate, or the growth is divided by it.
    let is_scaled = settings.is_set(SCALES_LINEAR.name);
    let (scale, divisor) = if is_scaled { (lr, T::one()) } else { (T::one(), lr) };
    let (l1, l2, shrinkage) = (l1 * scale, (l2 + l2) * scale, shrinkage + shrinkage);
    step(move |[var, accum, linear], grad: T| {
        let before = growth(*accum);
        *accum += grad * grad;
        let after = growth(*accum);
        *linear += (grad + shrinkage * *var) * scale - (after - before) / divisor * *var;
        let penalty = if *linear < T::zero() { -l1 } else { l1 };
        let weight = (penalty - *linear) / (after / divisor + l2);
        *var = if linear.abs() > l1 { weight } else { T::zero() };
    })
}
