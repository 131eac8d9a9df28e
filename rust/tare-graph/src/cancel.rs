//! Stopping a run early.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tare_core::{Result, bail};

/// A run's deadline, and a switch that any thread can throw. Once stopped, it stays stopped.
#[derive(Debug, Default)]
pub struct Cancel {
    cancelled: AtomicBool,
    timeout: Option<(Instant, Duration)>,
}

impl Cancel {
    /// Stops by itself when `timeout` has passed, counted from now.
    pub fn after(timeout: Option<Duration>) -> Self {
        Self { timeout: timeout.map(|timeout| (Instant::now(), timeout)), ..Self::default() }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.cancelled.load(Relaxed) || self.passed_timeout().is_some()
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            bail!(Cancelled, "the run was cancelled");
        }
        if let Some(timeout) = self.passed_timeout() {
            bail!(DeadlineExceeded, "the run took longer than its timeout of {timeout:?}");
        }
        Ok(())
    }

    #[inline]
    fn passed_timeout(&self) -> Option<Duration> {
        self.timeout.filter(|&(start, timeout)| start.elapsed() >= timeout).map(|timeout| timeout.1)
    }
}
