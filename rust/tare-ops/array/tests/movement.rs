//! The drivers against element-by-element definitions, at sizes that reach blocks and threads.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tare_core::Account;
use tare_graph::{Cancel, Run, evaluate};
use tare_ops_array::movement::{self, Combine, View};
use tare_ops_kit::*;

fn compute(body: impl Fn(&Ctx<'_>) -> Result<Tensor> + Send + Sync) -> Result<Tensor> {
    let account = Account::process().run();
    let run = Run {
        purse: &account.purse(Kind::Activations),
        resources: &Resources::new(account.clone()),
        cancel: &Cancel::default(),
        threads: cpu::Threads::unstoppable(),
    };
    let kernel = |ctx: &mut Ctx<'_>| ctx.output(body(ctx)?);
    Ok(evaluate(&kernel, &[], 1, &run)?.remove(0))
}

/// A tensor whose elements are their own positions.
fn positions(ctx: &Ctx<'_>, dims: &[usize]) -> Result<Tensor> {
    tensor_of_ints(DType::I32, dims, 0.., ctx.purse())
}

/// The values of `element` at each place of a box, in order.
fn tabulate([a, b, c]: [usize; 3], element: impl Fn([usize; 3]) -> usize) -> Vec<i32> {
    (0..a * b * c).map(|at| element([at / (b * c), at / c % b, at % c]) as i32).collect()
}

fn position([_, b, c]: [usize; 3], [i, j, k]: [usize; 3]) -> usize {
    (i * b + j) * c + k
}

fn boxes() -> impl Strategy<Value = [usize; 3]> {
    let sides = prop_oneof![[0..5_usize, 0..40, 1..40], [1..4_usize, 250..300, 100..150]];
    sides.prop_shuffle()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_transpose_permutes_coordinates(dims in boxes(), order in Just([0, 1, 2]).prop_shuffle()) {
        let result = compute(|ctx| movement::transpose(ctx, &positions(ctx, &dims)?, &order))?;
        let expected = tabulate(order.map(|axis| dims[axis]), |place| {
            let mut original = [0; 3];
            (0..3).for_each(|axis| original[order[axis]] = place[axis]);
            position(dims, original)
        });
        prop_assert!(result.values::<i32>()? == expected);
    }

    #[test]
    fn a_write_changes_only_its_view(dims in boxes(), axis in 0..3_usize, step in 1..3_usize) {
        let len = dims[axis].div_ceil(step);
        let view = View::whole(&dims).stepped(axis, 0, len, step as isize).reversed(axis);
        let result = compute(|ctx| {
            let (source, mut target) = (positions(ctx, &view.dims())?, ctx.zeros(DType::I32, dims)?);
            movement::write(ctx, &source, &View::whole(source.shape()), &mut target, &view)?;
            Ok(target)
        })?;
        let expected = tabulate(dims, |mut place| {
            let (is_written, mut part) = (place[axis] % step == 0, dims);
            (part[axis], place[axis]) = (len, len - 1 - place[axis] / step);
            if is_written { position(part, place) } else { 0 }
        });
        prop_assert!(result.values::<i32>()? == expected);
    }

    #[test]
    fn a_concat_undoes_a_split(dims in boxes(), axis in 0..3_usize, cut in 0..300_usize) {
        let cut = cut % (dims[axis] + 1);
        let result = compute(|ctx| {
            let whole = positions(ctx, &dims)?;
            let head = movement::split(ctx, &whole, axis, 0, cut)?;
            let tail = movement::split(ctx, &whole, axis, cut, dims[axis] - cut)?;
            movement::concat(ctx, &[&head, &tail], axis as i64)
        })?;
        prop_assert!(result.values::<i32>()? == tabulate(dims, |place| position(dims, place)));
    }

    #[test]
    fn a_gather_picks_along_its_axis(dims in boxes(), axis in 0..3_usize) {
        let pick = |at: usize| at * 7 % dims[axis];
        let result = compute(|ctx| {
            let picks = (0..dims[axis]).map(|at| pick(at) as i64);
            let picks = tensor_of_ints(DType::I64, [dims[axis]], picks, ctx.purse())?;
            movement::gather(ctx, &positions(ctx, &dims)?, &picks, axis as i64, 0)
        })?;
        let expected = tabulate(dims, |mut place| {
            place[axis] = pick(place[axis]);
            position(dims, place)
        });
        prop_assert!(result.values::<i32>()? == expected);
    }
}

#[test]
fn a_large_part_shares_its_block_and_a_small_one_lets_it_go() -> Result<()> {
    let rows = |len| compute(|ctx| movement::split(ctx, &positions(ctx, &[100, 100])?, 0, 10, len));
    assert_eq!(rows(50)?.held_bytes(), 100 * 100 * 4);
    assert_eq!(rows(1)?.held_bytes(), 100 * 4);
    Ok(())
}

#[test]
fn a_scatter_leaves_other_holders_of_its_target_alone() -> Result<()> {
    let both = compute(|ctx| {
        let original = positions(ctx, &[5])?;
        let (mut target, indices) = (original.clone(), ctx.tensor([2], &[3, 3])?);
        movement::scatter(ctx, &mut target, &indices, &Tensor::scalar(2), Combine::Mul)?;
        movement::stack(ctx, &[&original, &target], 0)
    })?;
    assert_eq!(both.values::<i32>()?, [0, 1, 2, 3, 4, 0, 1, 2, 12, 4]);
    Ok(())
}

#[test]
fn a_scatter_that_fails_changes_nothing() -> Result<()> {
    for (indices, divisors) in [([4, 5], [2, 2]), ([4, 3], [2, 0])] {
        let target = compute(|ctx| {
            let (indices, divisors) = (ctx.tensor([2], &indices)?, ctx.tensor([2], &divisors)?);
            let mut target = positions(ctx, &[5])?;
            assert!(
                movement::scatter(ctx, &mut target, &indices, &divisors, Combine::Div).is_err()
            );
            Ok(target)
        })?;
        assert_eq!(target.values::<i32>()?, [0, 1, 2, 3, 4]);
    }
    Ok(())
}

#[test]
fn a_bad_index_is_named_by_its_place() {
    let result = compute(|ctx| {
        movement::gather(ctx, &positions(ctx, &[5])?, &ctx.tensor([2, 2], &[0, 1, 9, 2])?, 0, 0)
    });
    assert_eq!(result.unwrap_err().message(), "indices[1,0] = 9 is not in [0, 5)");
}

#[test]
fn huge_empty_tensors_take_no_time() -> Result<()> {
    let result = compute(|ctx| {
        let empty = movement::transpose(ctx, &positions(ctx, &[1 << 30, 0, 1 << 30])?, &[2, 0, 1])?;
        movement::concat(ctx, &[&empty, &empty], 1)
    })?;
    assert_eq!(**result.shape(), [1 << 30, 1 << 31, 0]);
    Ok(())
}
