use loom::thread;

use crate::explore;
use crate::ledger::{Account, Charge, Kind};

fn limited(limit: usize) -> Account {
    let root = Account::root("the root");
    root.set_limit(Some(limit));
    root
}

fn charge(account: &Account, bytes: usize) -> Option<Charge> {
    account.purse(Kind::Tensors).charge(bytes, &"a test").ok()
}

fn assert_empty(account: &Account) {
    assert_eq!(account.live(), 0, "{}", account.name());
    assert_eq!(Kind::ALL.map(|kind| account.live_of(kind)), [0; Kind::ALL.len()]);
}

#[test]
fn of_two_charges_that_only_fit_alone_exactly_one_is_accepted() {
    explore(3, || {
        let root = limited(100);
        let (left, right) = (root.child("left"), root.child("right"));
        let other = right.clone();
        let other = thread::spawn(move || charge(&other, 60));
        let charges = [charge(&left, 60), other.join().unwrap()];
        assert_eq!(charges.iter().flatten().count(), 1);
        assert_eq!((root.live(), root.peak(), left.live() + right.live()), (60, 60, 60));
        drop(charges);
        [root, left, right].iter().for_each(assert_empty);
    });
}

#[test]
fn a_run_that_settles_while_a_worker_charges_it_shows_exactly_what_it_holds() {
    explore(3, || {
        let root = limited(1 << 20);
        let run = root.run();
        let output = charge(&run, 100).unwrap();
        let worker = run.clone();
        let worker = thread::spawn(move || drop(charge(&worker, 300 << 10).unwrap()));
        run.settle();
        worker.join().unwrap();
        assert_eq!((run.live(), root.live()), (100, 100));
        drop(output);
        assert_empty(&root);
    });
}

#[test]
fn a_result_that_leaves_its_run_while_another_is_freed_is_counted_once() {
    explore(3, || {
        let root = limited(1 << 20);
        let (session, scope) = (root.child("session"), root.child("scope"));
        let run = session.run();
        let (mut result, other) = (charge(&run, 100).unwrap(), charge(&run, 7).unwrap());
        let cleaner = thread::spawn(move || drop(other));
        result.move_to(&scope.purse(Kind::Tensors), &"a result").unwrap();
        drop(run);
        cleaner.join().unwrap();
        assert_empty(&session);
        assert_eq!((scope.live(), root.live(), root.live_of(Kind::Tensors)), (100, 100, 100));
    });
}

#[test]
fn a_move_that_races_a_charge_for_the_last_room_leaves_the_bytes_with_one_owner() {
    explore(3, || {
        let root = limited(1000);
        let (from, to) = (root.child("from"), root.child("to"));
        to.set_limit(Some(100));
        let mut moving = charge(&from, 60).unwrap();
        let rival = to.clone();
        let rival = thread::spawn(move || charge(&rival, 60));
        let has_moved = moving.move_to(&to.purse(Kind::Weights), &"a test").is_ok();
        let rival = rival.join().unwrap();
        assert_eq!(has_moved, rival.is_none());
        assert_eq!((from.live(), to.live()), (if has_moved { 0 } else { 60 }, 60));
        assert_eq!(root.live(), from.live() + to.live());
        drop((moving, rival));
        [root, from, to].iter().for_each(assert_empty);
    });
}

#[test]
fn two_runs_never_lease_more_than_the_limit() {
    explore(2, || {
        let root = limited(200 << 10);
        let request = |root: Account| move || drop(charge(&root.run(), 10 << 10).unwrap());
        let other = thread::spawn(request(root.clone()));
        request(root.clone())();
        other.join().unwrap();
        assert!(root.peak() <= 200 << 10);
        assert_empty(&root);
    });
}
