//! The workers, and how a caller shares a loop with them.
//!
//! A job lives on its caller's stack. Workers reach it only through the list of open jobs, and sign on and off under
//! that list's lock; the caller takes the job off the list and waits for the last helper before it returns. The caller
//! can finish any job alone, so a missing, busy or sleeping worker costs time and never an answer.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use super::shares::Shares;
use crate::sync::{AtomicU64, AtomicUsize, Condvar, Mutex, MutexGuard, clock, spin_while, thread};

/// When callers have every core, one that leaves its run is likely to compute on for this long, and
/// a worker would only take its core.
const LINGER: Duration = Duration::from_micros(500);

pub(super) struct Pool {
    /// Zero until it is set or first read.
    size: AtomicUsize,
    callers: AtomicUsize,
    helping: AtomicUsize,
    /// The [`clock`] until which workers stand back.
    crowded_until: AtomicU64,
    /// Counts the jobs ever posted, so that a spinning worker sees a new one without taking the lock.
    posted: AtomicUsize,
    board: Mutex<Board>,
    job_posted: Condvar,
    helper_left: Condvar,
    prepare_worker: fn(),
}

#[derive(Default)]
struct Board {
    open: Vec<&'static Job<'static>>,
    workers: Vec<thread::JoinHandle<()>>,
    /// Workers of an earlier generation exit.
    generation: u64,
    sleeping_workers: usize,
    sleeping_callers: usize,
}

struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    stop: &'a (dyn Fn() -> bool + Sync),
    tasks: Shares,
    helpers: AtomicUsize,
    max_helpers: usize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Pool {
    /// Each worker begins by calling `prepare_worker`.
    pub fn new(prepare_worker: fn()) -> Self {
        Self {
            size: AtomicUsize::new(0),
            callers: AtomicUsize::new(0),
            helping: AtomicUsize::new(0),
            crowded_until: AtomicU64::new(0),
            posted: AtomicUsize::new(0),
            board: Mutex::default(),
            job_posted: Condvar::new(),
            helper_left: Condvar::new(),
            prepare_worker,
        }
    }

    pub fn resize(&self, threads: usize) {
        self.size.store(threads.max(1), Relaxed);
    }

    pub fn size(&self) -> usize {
        match self.size.load(Relaxed) {
            0 => {
                let cores = std::thread::available_parallelism().map_or(1, usize::from);
                self.size.compare_exchange(0, cores, Relaxed, Relaxed).err().unwrap_or(cores)
            }
            size => size,
        }
    }

    pub fn caller_enters(&self) {
        self.callers.fetch_add(1, Relaxed);
    }

    pub fn caller_leaves(&self) {
        if self.callers.fetch_sub(1, Relaxed) >= self.size().max(2) {
            self.crowded_until.store(clock() + LINGER.as_nanos() as u64, Relaxed);
        }
    }

    /// Runs the tasks on at most `threads` threads, of which the caller, who has entered, is one.
    pub fn run(
        &'static self,
        tasks: usize,
        threads: usize,
        stop: &(dyn Fn() -> bool + Sync),
        task: &(dyn Fn(usize) + Sync),
    ) {
        let max_helpers = threads.min(tasks) - 1;
        let (tasks, (helpers, panic)) = (Shares::new(tasks, max_helpers + 1), Default::default());
        let job = Job { task, stop, tasks, helpers, max_helpers, panic };
        {
            let mut posting = None;
            job.work(0, || {
                // Asked before each task, because another caller may have left its core since the last.
                let could_use_help = posting.is_none() && max_helpers > 0 && job.tasks.has_tasks();
                if could_use_help && self.has_idle_core() {
                    posting = Some(Posting::new(self, &job));
                }
                true
            });
        }
        if let Some(panic) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }

    pub fn shut_down(&self) {
        let workers = {
            let mut board = self.board();
            board.generation += 1;
            std::mem::take(&mut board.workers)
        };
        self.job_posted.notify_all();
        for worker in workers {
            if worker.thread().id() != thread::current().id() {
                // A task's panic goes to its caller, so a worker has none to report.
                let _ = worker.join();
            }
        }
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn computing(&self) -> usize {
        self.callers.load(Relaxed) + self.helping.load(Relaxed)
    }

    fn spare_cores(&self) -> usize {
        self.size().saturating_sub(self.computing())
    }

    fn has_idle_core(&self) -> bool {
        self.spare_cores() > 0 && clock() >= self.crowded_until.load(Relaxed)
    }

    fn start_workers(&'static self, board: &mut Board, count: usize) {
        while board.workers.len() < count {
            let (generation, seat) = (board.generation, board.workers.len() + 1);
            let builder = thread::Builder::new().name(format!("tare-cpu-{}", board.workers.len()));
            // If the system has no thread to give, callers do the work.
            let Ok(worker) = builder.spawn(move || self.serve(generation, seat)) else { return };
            board.workers.push(worker);
        }
    }

    /// Signs the calling worker on to the oldest job that can use it.
    fn sign_on(&self, board: &Board) -> Option<*const Job<'static>> {
        let wants_help =
            |job: &Job| job.tasks.has_tasks() && job.helpers.load(Relaxed) < job.max_helpers;
        let job = board.open.iter().find(|job| wants_help(job));
        let job = *job.filter(|_| self.spare_cores() > 0)?;
        job.helpers.fetch_add(1, Relaxed);
        self.helping.fetch_add(1, Relaxed);
        Some(job)
    }

    fn serve(&self, generation: u64, seat: usize) {
        (self.prepare_worker)();
        let mut board = self.board();
        let mut may_spin = true;
        while board.generation == generation {
            if let Some(job) = self.sign_on(&board) {
                drop(board);
                // SAFETY: the job's caller waits until this worker signs off.
                unsafe { &*job }.work(seat, || self.computing() <= self.size());
                self.helping.fetch_sub(1, Relaxed);
                board = self.board();
                // SAFETY: as above. This is the signing off, and the last use of the job.
                unsafe { (*job).helpers.fetch_sub(1, Release) };
                if board.sleeping_callers > 0 {
                    self.helper_left.notify_all();
                }
                may_spin = true;
            } else if may_spin && self.has_idle_core() {
                let seen = self.posted.load(Relaxed);
                drop(board);
                let has_news = || self.posted.load(Relaxed) != seen;
                spin_while(|| {
                    !has_news() && self.callers.load(Relaxed) > 0 && self.spare_cores() > 0
                });
                may_spin = has_news();
                board = self.board();
            } else {
                board.sleeping_workers += 1;
                board = self.job_posted.wait(board).unwrap_or_else(PoisonError::into_inner);
                board.sleeping_workers -= 1;
                may_spin = true;
            }
        }
    }
}

impl Job<'_> {
    /// Takes tasks until there are none, or `proceed()` is false.
    fn work(&self, seat: usize, mut proceed: impl FnMut() -> bool) {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            while proceed() {
                if (self.stop)() {
                    return self.tasks.abandon();
                }
                let Some(index) = self.tasks.take(seat) else { return };
                (self.task)(index);
            }
        }));
        if let Err(panic) = outcome {
            self.tasks.abandon();
            self.panic.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(panic);
        }
    }
}

/// A job's time on the open list. Dropping it waits until no worker holds the job.
struct Posting<'a> {
    pool: &'static Pool,
    job: &'a Job<'a>,
}

impl<'a> Posting<'a> {
    fn new(pool: &'static Pool, job: &'a Job<'a>) -> Self {
        let posting = Posting { pool, job };
        let mut board = pool.board();
        // SAFETY: only the lifetime changes. `posting` is never leaked, and its drop ends every use of this reference.
        board.open.push(unsafe { std::mem::transmute::<&Job<'_>, &'static Job<'static>>(job) });
        let wanted = job.max_helpers.min(pool.spare_cores());
        pool.start_workers(&mut board, pool.helping.load(Relaxed) + wanted);
        let to_wake = wanted.min(board.sleeping_workers);
        drop(board);
        pool.posted.fetch_add(1, Relaxed);
        (0..to_wake).for_each(|_| pool.job_posted.notify_one());
        posting
    }
}

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        let Self { pool, job } = *self;
        pool.board().open.retain(|open| !std::ptr::addr_eq(*open, job));
        let helped = || job.helpers.load(Acquire) > 0;
        spin_while(helped);
        if helped() {
            let mut board = pool.board();
            board.sleeping_callers += 1;
            while helped() {
                board = pool.helper_left.wait(board).unwrap_or_else(PoisonError::into_inner);
            }
            board.sleeping_callers -= 1;
        }
    }
}
