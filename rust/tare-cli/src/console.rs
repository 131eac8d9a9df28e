//! Lines on standard output, and below them a line of progress if standard error is a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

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
        if self.drawn.take().is_some() {
            _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
        _ = writeln!(io::stdout(), "{}", one_line(text));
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
