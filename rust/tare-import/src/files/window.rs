//! A part of a file, which can also be read as a stream.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::File;

#[derive(Clone)]
pub(crate) struct Window {
    file: Arc<dyn File>,
    start: u64,
    size: u64,
    position: u64,
}

impl Window {
    pub fn whole(file: &Arc<dyn File>) -> Self {
        Self { file: file.clone(), start: 0, size: file.size(), position: 0 }
    }

    /// None if the file ends sooner.
    pub fn of(file: &Arc<dyn File>, start: u64, size: u64) -> Option<Self> {
        (start.checked_add(size)? <= file.size()).then(|| Self { start, size, ..Self::whole(file) })
    }
}

impl File for Window {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let fits = offset.checked_add(into.len() as u64).is_some_and(|end| end <= self.size);
        let start = self.start.checked_add(offset).filter(|_| fits);
        self.file.read_at(start.ok_or(io::ErrorKind::UnexpectedEof)?, into)
    }

    fn is_random_access(&self) -> bool {
        self.file.is_random_access()
    }
}

impl Read for Window {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = self.size.saturating_sub(self.position).min(into.len() as u64);
        if len > 0 {
            self.read_at(self.position, &mut into[..len as usize])?;
        }
        self.position += len;
        Ok(len as usize)
    }
}

impl Seek for Window {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.size.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
