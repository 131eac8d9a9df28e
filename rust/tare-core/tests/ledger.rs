//! Accounts add up, refuse in time, and return to zero.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tare_core::ledger::ByteSize;
use tare_core::{Account, Buffer, Charge, ChargedVec, Code, Kind, Result};

const MIB: usize = 1 << 20;

fn charge(account: &Account, kind: Kind, bytes: usize) -> Result<Charge> {
    account.purse(kind).charge(bytes, &"a test")
}

#[test]
fn a_charge_counts_in_every_account_above_until_it_is_dropped() {
    let root = Account::root("root");
    let (model, other) = (root.child("model"), root.child("other"));
    let weights = charge(&model, Kind::Weights, 300).unwrap();
    assert_eq!([root.live(), model.live(), other.live()], [300, 300, 0]);
    assert_eq!([root.live_of(Kind::Weights), root.live_of(Kind::Tables)], [300, 0]);
    drop(weights);
    assert_eq!([root.live(), model.live(), root.peak()], [0, 0, 300]);
}

#[test]
fn a_refusal_names_the_limit_and_its_holders_and_changes_nothing() {
    let root = Account::root("the service");
    root.set_limit(Some(10 * MIB));
    let model = root.child("model 'ner'");
    let _weights = charge(&model, Kind::Weights, 4 * MIB).unwrap();
    let refusal = charge(&model, Kind::Activations, 7 * MIB).unwrap_err();
    assert_eq!(refusal.code(), Code::ResourceExhausted);
    assert_eq!(
        refusal.message(),
        "needs 7.0 MiB for a test; the service may use 10.0 MiB and holds 4.0 MiB (weights 4.0 MiB). \
         Largest holders: model 'ner' 4.0 MiB. Check the inputs' sizes, or raise that limit."
    );
    assert_eq!([model.live(), model.peak(), root.live()], [4 * MIB; 3]);
}

#[test]
fn a_run_can_use_its_parents_limit_to_the_last_byte() {
    let session = Account::root("session");
    session.set_limit(Some(1000));
    let run = session.run();
    let _all = [600, 400].map(|bytes| charge(&run, Kind::Activations, bytes).unwrap());
    assert!(charge(&run, Kind::Activations, 1).is_err());
}

#[test]
fn moving_a_result_needs_no_room_in_an_account_that_already_holds_it() {
    let root = Account::root("root");
    root.set_limit(Some(MIB));
    let session = root.child("session");
    let run = session.run();
    let mut result = charge(&run, Kind::Activations, MIB).unwrap();
    result.move_to(&root.purse(Kind::Tensors), &"a result").unwrap();
    drop(run);
    assert_eq!([session.live(), root.live(), root.live_of(Kind::Tensors)], [0, MIB, MIB]);
}

#[test]
fn a_refused_move_leaves_the_bytes_with_their_owner() {
    let root = Account::root("root");
    let (session, scope) = (root.child("session"), root.child("scope"));
    scope.set_limit(Some(10));
    let mut result = charge(&session, Kind::Activations, 11).unwrap();
    assert!(result.move_to(&scope.purse(Kind::Tensors), &"a result").is_err());
    assert_eq!([session.live(), scope.live(), root.live()], [11, 0, 11]);
}

#[test]
fn sizes_that_no_machine_has_are_errors_and_not_aborts() {
    let root = Account::root("root");
    let purse = root.purse(Kind::Tensors);
    for len in [usize::MAX, usize::MAX / 8, 1 << 57] {
        let buffer = Buffer::<u64>::zeroed(len, &purse, &"a test");
        assert_eq!(buffer.err().unwrap().code(), Code::ResourceExhausted);
        let list = ChargedVec::<u64>::with_capacity(len, &purse, "a test");
        assert_eq!(list.unwrap_err().code(), Code::ResourceExhausted);
    }
    assert_eq!(root.live(), 0);
}

#[test]
fn racing_threads_never_pass_a_limit_together() {
    let root = Account::root("root");
    root.set_limit(Some(MIB));
    let work = || {
        for round in 0..2000 {
            let run = root.run();
            let _held = [1, 7].map(|size| charge(&run, Kind::Activations, size * round * 40));
        }
    };
    std::thread::scope(|threads| (0..4).for_each(|_| drop(threads.spawn(work))));
    assert!(root.peak() <= MIB);
    assert_eq!(root.live(), 0);
}

#[test]
fn byte_sizes_read_as_people_write_them() {
    let shown = [0, 1023, 1536, 412 * MIB, 36_100_000_000].map(|bytes| ByteSize(bytes).to_string());
    assert_eq!(shown, ["0 B", "1023 B", "1.5 KiB", "412 MiB", "33.6 GiB"]);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_root_holds_exactly_the_live_charges(
        moves in prop::collection::vec((0..4_usize, 0..7_usize, 0..400_000_usize), 0..60),
    ) {
        let root = Account::root("root");
        root.set_limit(Some(4 * MIB));
        let session = root.child("session");
        let runs = [session.run(), session.run()];
        let inner_run = runs[1].child("a session of a custom op").run();
        let purses = [
            root.purse(Kind::Tensors),
            session.purse(Kind::Weights),
            root.child("scope").purse(Kind::Tensors),
            runs[0].purse(Kind::Activations),
            runs[1].purse(Kind::Activations),
            runs[0].child("a custom op").purse(Kind::Activations),
            inner_run.purse(Kind::Activations),
        ];
        let mut charges: Vec<Charge> = Vec::new();
        for (action, purse, number) in moves {
            let chosen = number % charges.len().max(1);
            match (action, charges.get_mut(chosen)) {
                (1, Some(charge)) => drop(charge.move_to(&purses[purse], &"a test")),
                (2, Some(charge)) => drop(charge.resize(number, &"a test")),
                (3, Some(_)) => drop(charges.swap_remove(chosen)),
                _ => charges.extend(purses[purse].charge(number, &"a test")),
            }
        }
        inner_run.settle();
        runs.iter().for_each(Account::settle);
        for kind in Kind::ALL {
            let of_kind = charges.iter().filter(|charge| charge.purse().kind() == kind);
            prop_assert_eq!(root.live_of(kind), of_kind.map(Charge::bytes).sum::<usize>());
        }
        prop_assert_eq!(root.live(), charges.iter().map(Charge::bytes).sum::<usize>());
        prop_assert!(root.peak() <= 4 * MIB);
    }
}
