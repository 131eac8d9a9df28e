//! Applies a rule's step: checks the inputs, locks the variables, and shares out the work.

use std::{mem, ptr};

use tare_ops_array::movement::Rows;
use tare_ops_kit::*;

use super::rule::{MAX_VARIABLES, Rule, Runs, Settings, Step, step_for};
use crate::variable::{existing, give_reference};

/// The fewest bytes of a gradient that are worth another thread. Every width divides it.
const TASK_BYTES: usize = 1 << 17;

/// Which of an op's inputs are what.
struct Roles {
    /// How many variables the inputs start with.
    variables: usize,
    gradient: usize,
    indices: Option<usize>,
    scalars: Vec<(&'static str, usize)>,
}

impl Roles {
    fn of(node: &Node) -> Result<Self> {
        let types = node.input_types()?;
        let variables =
            types.iter().filter(|port| port.is_ref || port.dtype == DType::Resource).count();
        let mut roles = Self { variables, gradient: 0, indices: None, scalars: Vec::new() };
        for (at, input) in node.known_op()?.inputs().iter().enumerate().skip(variables) {
            match input.name {
                "grad" | "delta" => roles.gradient = at,
                "indices" => roles.indices = Some(at),
                name => roles.scalars.push((name, at)),
            }
        }
        Ok(roles)
    }
}

pub fn shape(op: &mut Inference<'_>) -> Result<()> {
    let (roles, is_reference) = (Roles::of(op.node)?, op.output_count() > 0);
    for &(name, at) in &roles.scalars {
        op.input(at).with_rank::<0>().map_err(|error| error.within(name))?;
    }
    let variable = |at| if is_reference { op.input(at) } else { &op.fact(at).held };
    let shape =
        (0..roles.variables).try_fold(StaticShape::UNKNOWN, |all, at| all.merge(variable(at)))?;
    let gradient = op.input(roles.gradient);
    let shape = match (roles.indices, gradient.dims()) {
        (Some(indices), Some([count, row @ ..])) => {
            op.input(indices).merge(&[*count].into())?;
            shape.merge(&[&[None], row].concat().into())?
        }
        (Some(_), _) => shape,
        (None, _) => shape.merge(gradient)?,
    };
    if is_reference { op.output(shape) } else { Ok(()) }
}

pub fn build(node: &Node, rule: Rule) -> Result<Box<dyn Kernel>> {
    let roles = Roles::of(node)?;
    let names = node.known_op()?.def().attrs.iter().map(|attr| attr.name);
    let flags: Vec<_> = names.filter(|name| node.attr(name).unwrap_or(false)).collect();
    kernel(move |ctx| {
        let is_sparse = roles.indices.is_some();
        apply(&Settings { ctx, scalars: &roles.scalars, flags: &flags, is_sparse }, &roles, rule)?;
        if ctx.output_count() > 0 { give_reference(ctx) } else { Ok(()) }
    })
}

fn apply(settings: &Settings<'_>, roles: &Roles, rule: Rule) -> Result<()> {
    let (ctx, gradient) = (settings.ctx, settings.ctx.input(roles.gradient));
    // A resource variable without a value is an internal error to TensorFlow's optimizers.
    let resource = |handle| {
        Variable::of(handle)?;
        existing(handle).map_err(|error| error!(Internal, "{error}"))
    };
    let find =
        |handle| if ctx.output_count() > 0 { Variable::of(handle) } else { resource(handle) };
    let variables: SmallVec<[_; MAX_VARIABLES]> =
        ctx.inputs(0..roles.variables).map(find).collect::<Result<_>>()?;
    // Every rule takes the weight first, and then its own state.
    variables[1..].iter().try_for_each(|slot| slot.mark_as_slot())?;
    update_all(&variables, &|values| {
        for &(name, at) in &roles.scalars {
            ensure!(ctx.input(at).rank() == 0, "{name} must be a scalar, but is {}", ctx.input(at));
        }
        let step = step_for(rule, gradient.dtype(), settings)?;
        let shape = values[0].shape().clone();
        for (value, variable) in values.iter().zip(&variables) {
            let (name, dtype) = (variable.name(), gradient.dtype());
            let fits = value.dtype() == dtype && *value.shape() == shape;
            ensure!(fits, "variable '{name}' holds {value}, but this step needs {dtype}{shape}");
        }
        let runs = values.iter_mut().map(Tensor::bytes_mut).collect::<Result<Runs<'_>>>()?;
        match roles.indices {
            Some(indices) => sparse(ctx, &step, runs, &shape, gradient, ctx.input(indices)),
            None => dense(ctx, &step, runs, &shape, gradient),
        }
    })
}

type Change<'a> = &'a dyn Fn(&mut [Tensor]) -> Result<()>;

/// Changes several variables at once. Every caller locks them in the order of their addresses, so
/// no two can wait for each other.
fn update_all(variables: &[&Variable], change: Change<'_>) -> Result<()> {
    fn lock(order: &[(usize, &Variable)], values: &mut [Tensor], change: Change<'_>) -> Result<()> {
        let Some((&(at, variable), rest)) = order.split_first() else { return change(values) };
        variable.update(|value| {
            mem::swap(value, &mut values[at]);
            let outcome = lock(rest, values, change);
            mem::swap(value, &mut values[at]);
            outcome
        })
    }

    let mut order: SmallVec<[_; MAX_VARIABLES]> = variables.iter().copied().enumerate().collect();
    order.sort_by_key(|&(_, variable)| ptr::from_ref(variable));
    if let Some(&[(first, variable), (second, _)]) =
        order.windows(2).find(|pair| ptr::eq(pair[0].1, pair[1].1))
    {
        let name = variable.name();
        bail!("inputs {first} and {second} are both variable '{name}'; each slot needs its own");
    }
    let mut values: SmallVec<[_; MAX_VARIABLES]> = smallvec![Tensor::scalar(0_f32); order.len()];
    lock(&order, &mut values, change)
}

fn dense(
    ctx: &Ctx<'_>,
    step: &Step,
    mut runs: Runs<'_>,
    shape: &Shape,
    gradient: &Tensor,
) -> Result<()> {
    ensure!(
        gradient.shape() == shape,
        "the gradient is {gradient}, but the variable has shape {shape}"
    );
    // A variable must not be left half written by a run that is cancelled.
    let threads = cpu::Threads::unstoppable().at_most(ctx.threads().count());
    let gradient = gradient.bytes()?;
    let share = gradient.len().div_ceil(threads.count()).max(1).next_multiple_of(TASK_BYTES);
    let mut tasks = SmallVec::<[(Runs<'_>, &[u8]); 1]>::new();
    for gradient in gradient.chunks(share) {
        let heads = runs.iter_mut().filter_map(|run| run.split_off_mut(..gradient.len()));
        tasks.push((heads.collect(), gradient));
    }
    threads.for_each_chunk(&mut tasks, 1, |_, tasks| {
        tasks.iter_mut().for_each(|(runs, gradient)| step(runs, gradient));
    });
    Ok(())
}

/// A row that is named twice takes two steps, in order.
fn sparse(
    ctx: &Ctx<'_>,
    step: &Step,
    mut runs: Runs<'_>,
    shape: &Shape,
    gradient: &Tensor,
    indices: &Tensor,
) -> Result<()> {
    ensure!(indices.rank() == 1, "indices must be a vector, but is {indices}");
    ensure!(shape.rank() > 0, "a sparse step needs a variable with rows, not a scalar");
    let mut wanted = shape.clone();
    wanted[0] = indices.len();
    ensure!(
        *gradient.shape() == wanted,
        "the gradient is {gradient}, but those rows of the variable have shape {wanted}"
    );
    let rows = Rows::of(ctx, indices, shape[0])?;
    if gradient.is_empty() {
        return Ok(());
    }
    let len = gradient.bytes()?.len() / indices.len();
    for (&row, gradient) in rows.iter().zip(gradient.bytes()?.chunks_exact(len)) {
        let start = row as usize * len;
        step(
            &mut runs.iter_mut().map(|run| &mut run[start..][..len]).collect::<Runs<'_>>(),
            gradient,
        );
    }
    Ok(())
}
