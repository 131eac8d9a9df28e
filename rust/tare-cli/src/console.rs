//! Lines on standard output, and below them a line of progress if standard error is a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use tare::core::{Account, Result, bail};

use crate::size::size;

const REDRAW_AFTER: Duration = Duration::from_millis(100);
const PROGRESS_WIDTH: usize = 79;
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Console {
    on_terminal: bool,
    drawn: Option<Instant>,
}

// A reader that has gone, such as `head`, is no reason to fail: write errors are ignored.
impl Console {
    pub fn new() -> Self {
        Self { on_terminal: io::stderr().is_terminal(), drawn: None }
    }

    pub fn line(&mut self, text: impl Display) {
        self.clear();
        _ = writeln!(io::stdout(), "{}", one_line(text));
    }

    /// A line on standard error: a failure, or the summary of a command whose output is data.
    pub fn note(&mut self, text: impl Display) {
        self.clear();
        _ = writeln!(io::stderr(), "{}", one_line(text));
    }

    /// Output for another program, so that failing to write it is an error.
    pub fn data(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.clear();
        let mut out = io::BufWriter::new(io::stdout().lock());
        match write(&mut out).and_then(|()| writeln!(out)).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                bail!(FailedPrecondition, "can't write the output: {cause}")
            }
            _ => Ok(()),
        }
    }

    /// Shows the time and the account's bytes while `work` runs, if that takes long.
    pub fn working<T>(
        &mut self,
        what: impl Display,
        account: &Account,
        work: impl FnOnce() -> T,
    ) -> T {
        if !self.on_terminal {
            return work();
        }
        let (what, start, (done, waiting)) =
            (what.to_string(), Instant::now(), mpsc::channel::<()>());
        thread::scope(|scope| {
            scope.spawn(move || {
                while waiting.recv_timeout(REDRAW_AFTER) == Err(RecvTimeoutError::Timeout) {
                    let (time, held) = (start.elapsed().as_secs_f32(), size(account.live()));
                    self.progress(format_args!("{time:.1} s, {held}: {what}"));
                }
            });
            let _ends_the_thread = done;
            work()
        })
    }

    fn clear(&mut self) {
        if self.drawn.take().is_some() {
            _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }

    pub fn progress(&mut self, text: impl Display) {
        if self.on_terminal && self.drawn.is_none_or(|drawn| drawn.elapsed() >= REDRAW_AFTER) {
            _ = write!(io::stderr(), "{CLEAR_LINE}{:.PROGRESS_WIDTH$}", one_line(text));
            self.drawn = Some(Instant::now());
        }
    }
}

/// Names come from files, so their control characters are shown and not obeyed.
fn one_line(text: impl Display) -> String {
    let mut line = String::new();
    for character in text.to_string().chars() {
        match character.is_control() {
            true => line.extend(character.escape_default()),
            false => line.push(character),
        }
    }
    line
}
