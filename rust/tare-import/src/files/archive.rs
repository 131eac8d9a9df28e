//! The files of a zip archive, read where they lie.

use std::collections::BTreeSet;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flate2::bufread::DeflateDecoder;
use tare_core::{Charge, Purse, Result, error};
use zip::{CompressionMethod, ZipArchive};

use super::{File, Stream, Tree};

/// The most bytes of an archive that may be its list of entries: enough for 50,000 files.
const MAX_LISTING: u64 = 8 << 20;
/// What the zip crate builds from one byte of that list, at most.
const LISTING_GROWTH: usize = 8;
const READ_AHEAD: usize = 64 << 10;

pub struct Archive {
    name: String,
    file: Arc<dyn File>,
    entries: Mutex<ZipArchive<BufReader<Window>>>,
    _listing: Charge,
}

impl Archive {
    pub fn open(name: &str, file: Arc<dyn File>, purse: &Purse) -> Result<Self> {
        let bound = file.size().min(MAX_LISTING) as usize * LISTING_GROWTH;
        let mut listing = purse.charge(bound, &format_args!("the list of files in {name}"))?;
        // Twice, because the search for the list reads too, and entries' headers are read later.
        let window = Window { allowance: 2 * MAX_LISTING, ..Window::whole(&file) };
        let entries = ZipArchive::new(BufReader::with_capacity(1024, window))
            .map_err(|cause| error!(DataLoss, "{name} is not a whole zip archive: {cause}"))?;
        let listed: usize = entries.file_names().map(|name| 64 + name.len()).sum();
        listing.shrink(bound.saturating_sub(listed * LISTING_GROWTH));
        Ok(Self { name: name.into(), file, entries: Mutex::new(entries), _listing: listing })
    }

    fn entries(&self) -> MutexGuard<'_, ZipArchive<BufReader<Window>>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Some Windows tools write their own separator into entries' names.
fn normalized(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches("./").into()
}

impl Tree for Archive {
    fn name_of(&self, path: &str) -> String {
        if path.is_empty() { self.name.clone() } else { format!("{}!/{path}", self.name) }
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let child = |name: String| Some(name.strip_prefix(&prefix)?.split('/').next()?.to_owned());
        let names: BTreeSet<_> =
            self.entries().file_names().map(normalized).filter_map(child).collect();
        Ok(names.into_iter().filter(|name| !name.is_empty()).collect())
    }

    fn open(&self, path: &str) -> io::Result<Arc<dyn File>> {
        let mut entries = self.entries();
        let index = entries.file_names().position(|name| normalized(name) == path);
        let entry = entries.by_index_raw(index.ok_or(io::ErrorKind::NotFound)?)?;
        let (start, size) = (entry.data_start(), entry.compressed_size());
        let stored = Window { start, size, ..Window::whole(&self.file) };
        match entry.compression() {
            _ if entry.encrypted() => Err(io::Error::other("it is encrypted")),
            CompressionMethod::STORE => Ok(Arc::new(stored)),
            CompressionMethod::DEFLATE => Ok(Arc::new(Stream::new(entry.size(), move || {
                Ok(Box::new(DeflateDecoder::new(BufReader::with_capacity(
                    READ_AHEAD,
                    stored.clone(),
                ))))
            }))),
            _ => Err(io::Error::other("it is compressed, but not with Deflate; zip it again")),
        }
    }
}

/// A part of a file.
#[derive(Clone)]
pub(crate) struct Window {
    file: Arc<dyn File>,
    start: u64,
    size: u64,
    position: u64,
    /// How many more bytes may be read as a stream.
    allowance: u64,
}

impl Window {
    pub fn whole(file: &Arc<dyn File>) -> Self {
        Self { file: file.clone(), start: 0, size: file.size(), position: 0, allowance: u64::MAX }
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
        let too_long = || io::Error::other("its list of files is missing, or over 8 MiB");
        self.allowance = self.allowance.checked_sub(len).ok_or_else(too_long)?;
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
