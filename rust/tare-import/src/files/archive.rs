//! The files of a zip archive, read where they lie. Nothing is unpacked to a disk, and a link is
//! only a file that holds a path, so no entry leads anywhere else.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::bufread::DeflateDecoder;
use tare_core::{Charge, Purse, Result, ensure, error};
use yore::code_pages::CP437;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::{File, Stream, Tree, Window};

const MAX_ENTRIES: usize = 1 << 16;
/// The most bytes that are read to find and read the list of entries.
const MAX_LISTING: u64 = 8 << 20;
/// What the zip crate builds from one byte of that list, at most.
const LISTING_GROWTH: usize = 8;
/// The files that are opened may unpack to this many times the archive's size, or else to
/// [`ALWAYS_UNPACKED`]. Trained weights shrink by a tenth, and vocabularies to a third.
const MAX_EXPANSION: u64 = 100;
const ALWAYS_UNPACKED: u64 = 4 << 30;
/// Deflate can't do better.
const BEST_RATIO: u64 = 1032;
const READ_AHEAD: usize = 64 << 10;

pub struct Archive {
    name: String,
    file: Arc<dyn File>,
    indices: BTreeMap<String, usize>,
    entries: Mutex<Entries>,
    _listing: Charge,
}

struct Entries {
    zip: ZipArchive<Rationed>,
    opened: BTreeSet<usize>,
    /// The sum of the opened entries' sizes. Any number of entries may share their bytes.
    unpacked: u64,
}

impl Archive {
    pub fn open(name: &str, file: Arc<dyn File>, purse: &Purse) -> Result<Self> {
        let bound = file.size().min(MAX_LISTING) as usize * LISTING_GROWTH;
        let what = format!("the list of files in {name}");
        let mut listing = purse.charge(bound, &what)?;
        let left = Arc::new(AtomicU64::new(MAX_LISTING));
        let reader = BufReader::with_capacity(1024, Window::whole(&file));
        let zip = ZipArchive::new(Rationed { reader, left: left.clone() }).map_err(|cause| {
            let cause = if let ZipError::Io(io) = cause { io } else { io::Error::other(cause) };
            error!(DataLoss, "{name} is not a whole zip archive: {cause}")
        })?;
        left.store(u64::MAX, Relaxed);
        ensure!(
            zip.len() <= MAX_ENTRIES,
            OutOfRange,
            "{name} lists {} files; the most is {MAX_ENTRIES}. Zip the model by itself",
            zip.len()
        );
        let held: usize = zip.file_names().map(|name| 512 + 3 * name.len()).sum();
        listing.resize(held, &what)?;
        let indices = zip.file_names().map(normalized).zip(0..).collect();
        let entries = Mutex::new(Entries { zip, opened: BTreeSet::new(), unpacked: 0 });
        Ok(Self { name: name.into(), file, indices, entries, _listing: listing })
    }

    fn check_expansion(&self, unpacked: u64) -> io::Result<()> {
        let packed = self.file.size();
        if unpacked <= packed.saturating_mul(MAX_EXPANSION).max(ALWAYS_UNPACKED) {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "the archive's {packed} bytes would unpack to {unpacked}, which is over {} GiB and \
             over {MAX_EXPANSION} times as many. If you trust it, unpack it and load the folder",
            ALWAYS_UNPACKED >> 30
        )))
    }
}

/// `zip` on Linux and macOS writes UTF-8 without the mark for it, so the zip crate takes it for code
/// page 437. It gives the raw name only after a seek, which on a stream reads all that comes before.
fn unmarked_utf8(name: &str) -> Option<String> {
    String::from_utf8(CP437.encode(name).ok()?.into_owned()).ok()
}

/// Some Windows tools write their own separator into entries' names.
fn normalized(name: &str) -> String {
    let name = unmarked_utf8(name).unwrap_or_else(|| name.into());
    name.replace('\\', "/").trim_start_matches("./").into()
}

fn damaged(how: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{how}. Copy or zip the model again"))
}

impl Tree for Archive {
    fn name_of(&self, path: &str) -> String {
        if path.is_empty() { self.name.clone() } else { format!("{}!/{path}", self.name) }
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let paths = self.indices.range(prefix.clone()..);
        let inside = paths.map_while(|(path, _)| path.strip_prefix(&prefix)?.split('/').next());
        let names: BTreeSet<_> = inside.filter(|name| !name.is_empty()).collect();
        Ok(names.into_iter().map(String::from).collect())
    }

    fn open(&self, path: &str) -> io::Result<Arc<dyn File>> {
        let index = *self.indices.get(path).ok_or(io::ErrorKind::NotFound)?;
        let Entries { zip, opened, unpacked } =
            &mut *self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = zip.by_index_raw(index)?;
        let stored = Window::of(&self.file, entry.data_start(), entry.compressed_size());
        let stored = stored.ok_or_else(|| damaged("the archive ends before it does"))?;
        let contents: Box<dyn File> = match entry.compression() {
            _ if entry.encrypted() => return Err(io::Error::other("it is encrypted")),
            CompressionMethod::STORE => Box::new(stored),
            CompressionMethod::DEFLATE if entry.size() / BEST_RATIO > stored.size() => {
                return Err(damaged("its size is more than its bytes can unpack to"));
            }
            CompressionMethod::DEFLATE => Box::new(Stream::new(entry.size(), move || {
                let stored = BufReader::with_capacity(READ_AHEAD, stored.clone());
                Ok(Box::new(DeflateDecoder::new(stored)))
            })),
            _ => {
                return Err(io::Error::other(
                    "it is compressed, but not with Deflate; zip it again",
                ));
            }
        };
        if opened.insert(index) {
            *unpacked = unpacked.saturating_add(contents.size());
        }
        self.check_expansion(*unpacked)?;
        Ok(Arc::new(Entry { contents, crc: entry.crc32() }))
    }
}

/// A file that is held to its checksum when it is read whole. A shard's tensors have their own.
struct Entry {
    contents: Box<dyn File>,
    crc: u32,
}

impl File for Entry {
    fn size(&self) -> u64 {
        self.contents.size()
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        self.contents.read_at(offset, into)?;
        if into.len() as u64 == self.size() && crc32fast::hash(into) != self.crc {
            return Err(damaged("it fails its checksum"));
        }
        Ok(())
    }

    fn is_random_access(&self) -> bool {
        self.contents.is_random_access()
    }
}

/// Bounds what the zip crate reads, and with that what it builds.
struct Rationed {
    reader: BufReader<Window>,
    left: Arc<AtomicU64>,
}

impl Read for Rationed {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = self.reader.read(into)?;
        let spent = self.left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(len as u64));
        spent.map(|_| len).map_err(|_| {
            let most = MAX_LISTING >> 20;
            io::Error::other(format!("its list of files is missing, or over {most} MiB"))
        })
    }
}

impl Seek for Rationed {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.reader.stream_position()
    }
}
