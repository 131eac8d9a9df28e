use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use loom::cell::Cell;
use loom::thread;

use crate::explore;
use crate::pool::Pool;

/// A task's part of an output. Loom fails a model in which two accesses to it are not ordered.
#[derive(Default)]
struct Part(Cell<usize>);

// SAFETY: loom runs one thread at a time, and reports each race.
unsafe impl Sync for Part {}

impl Part {
    /// Counts a visit, and says which it is.
    fn visit(&self) -> usize {
        self.0.replace(self.0.get() + 1) + 1
    }
}

/// Checks a model on a new pool, whose workers must all end when it is shut down.
fn with_pool(
    size: usize,
    preemptions: usize,
    model: impl Fn(&'static Pool) + Send + Sync + 'static,
) {
    explore(preemptions, move || {
        let pool = Box::leak(Box::new(Pool::new(|| ())));
        pool.resize(size);
        model(pool);
        pool.shut_down();
    });
}

/// Runs a loop in which each task must run once, and says whether a worker helped.
fn fill(pool: &'static Pool, tasks: usize) -> bool {
    let parts: Vec<_> = (0..tasks).map(|_| Part::default()).collect();
    let (caller, was_helped) = (thread::current().id(), AtomicBool::new(false));
    pool.caller_enters();
    pool.run(tasks, pool.size(), &|| false, &|task| {
        was_helped.fetch_or(thread::current().id() != caller, Relaxed);
        parts[task].visit();
    });
    assert!(parts.iter().all(|part| part.visit() == 2));
    pool.caller_leaves();
    was_helped.into_inner()
}

#[test]
fn each_task_runs_once_and_before_its_loop_returns() {
    static WAS_HELPED: AtomicBool = AtomicBool::new(false);
    with_pool(2, 2, |pool| _ = WAS_HELPED.fetch_or(fill(pool, 3), Relaxed));
    assert!(WAS_HELPED.load(Relaxed));
}

#[test]
fn a_worker_goes_from_one_loop_to_the_next() {
    static HELPED_BOTH: AtomicBool = AtomicBool::new(false);
    with_pool(2, 2, |pool| _ = HELPED_BOTH.fetch_or(fill(pool, 2) & fill(pool, 2), Relaxed));
    assert!(HELPED_BOTH.load(Relaxed));
}

#[test]
fn two_callers_share_a_worker() {
    with_pool(3, 1, |pool| {
        let other = thread::spawn(move || fill(pool, 2));
        fill(pool, 2);
        other.join().unwrap();
    });
}

#[test]
fn a_loop_finishes_although_the_pool_is_shut_down_under_it() {
    with_pool(2, 2, |pool| {
        let other = thread::spawn(move || pool.shut_down());
        fill(pool, 2);
        other.join().unwrap();
    });
}

#[test]
fn a_panic_reaches_the_caller_after_the_other_task_has_ended() {
    with_pool(2, 2, |pool| {
        let other = Part::default();
        pool.caller_enters();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            pool.run(2, 2, &|| false, &|task| match task {
                0 => _ = other.visit(),
                _ => resume_unwind(Box::new("the second task")),
            });
        }));
        other.visit();
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"the second task"));
        pool.caller_leaves();
    });
}
