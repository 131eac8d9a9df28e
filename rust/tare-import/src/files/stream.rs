//! A file that can only be read from its start.

use std::io::{self, Read};
use std::sync::{Mutex, PoisonError};

use super::File;

type Reader = Box<dyn Read + Send>;

/// Reading further on skips; reading further back starts again.
pub struct Stream {
    size: u64,
    open: Box<dyn Fn() -> io::Result<Reader> + Send + Sync>,
    current: Mutex<Option<(u64, Reader)>>,
}

impl Stream {
    pub fn new(size: u64, open: impl Fn() -> io::Result<Reader> + Send + Sync + 'static) -> Self {
        Self { size, open: Box::new(open), current: Mutex::default() }
    }
}

impl File for Stream {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        let (position, mut reader) = match current.take() {
            Some((position, reader)) if position <= offset => (position, reader),
            _ => (0, (self.open)()?),
        };
        io::copy(&mut reader.by_ref().take(offset - position), &mut io::sink())?;
        reader.read_exact(into)?;
        *current = Some((offset + into.len() as u64, reader));
        Ok(())
    }

    fn is_random_access(&self) -> bool {
        false
    }
}
