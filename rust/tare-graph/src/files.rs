//! The files that a session's ops can reach.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use hashbrown::HashMap;
use tare_core::{Buffer, Code, Error, Purse, Result, error};

/// A model's assets are held here under the paths that its graph is given, so that they needn't be
/// on a disk. Any other path is the machine's.
#[derive(Default)]
pub struct Files {
    held: Mutex<HashMap<String, Arc<Buffer<u8>>>>,
    allowed: Mutex<Vec<(PathBuf, Access)>>,
    distrusts_feeds: AtomicBool,
}

/// What may be done to a file. Whoever may write it may read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

impl Files {
    pub fn hold(&self, path: String, contents: Buffer<u8>) {
        self.held().insert(path, Arc::new(contents));
    }

    pub fn release_held(&self) {
        *self.held() = HashMap::new();
    }

    /// Allows what `source` allows, and holds copies of those of the `paths` that it holds.
    pub fn copy_from(&self, source: &Self, paths: &[&str], purse: &Purse) -> Result<()> {
        for &path in paths {
            let Some(contents) = source.held().get(path).cloned() else { continue };
            let mut copy = Buffer::unfilled(contents.len(), purse, &path)?;
            copy.copy_from_slice(&contents);
            self.hold(path.into(), copy);
        }
        let allowed = source.allowed.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.allowed.lock().unwrap_or_else(PoisonError::into_inner).extend(allowed);
        Ok(())
    }

    /// Lets imported nodes reach a file, or a folder and all that is under it.
    pub fn allow(&self, path: &Path, access: Access) -> Result<()> {
        let real =
            real_path(path).map_err(|cause| unreadable(&path.display().to_string(), cause))?;
        let mut allowed = self.allowed.lock().unwrap_or_else(PoisonError::into_inner);
        allowed.retain(|(known, granted)| *known != real || *granted > access);
        allowed.push((real, access));
        Ok(())
    }

    /// Whether the file is a held one that is only to be read, or lies where that was allowed.
    pub fn allows(&self, path: &str, access: Access) -> bool {
        if access == Access::Read && self.held().contains_key(path) {
            return true;
        }
        let Ok(real) = real_path(Path::new(path)) else { return false };
        let allowed = self.allowed.lock().unwrap_or_else(PoisonError::into_inner);
        allowed.iter().any(|(root, granted)| *granted >= access && real.starts_with(root))
    }

    /// Says whether a path that a run is fed is the caller's choice, as it is at first. While a
    /// model loads, the paths are the model's own.
    pub fn trust_feeds(&self, trusts: bool) {
        self.distrusts_feeds.store(!trusts, Relaxed);
    }

    /// Whether feeding the path allows it. An op may always find out that a fed file is missing.
    pub fn allows_fed(&self, path: &str, access: Access) -> bool {
        !self.distrusts_feeds.load(Relaxed)
            || access == Access::Read && fs::symlink_metadata(path).is_err()
    }

    /// The contents of a file. `purse` pays unless they are held already.
    pub fn read(&self, path: &[u8], purse: &Purse) -> Result<Arc<Buffer<u8>>> {
        let path = str::from_utf8(path)
            .map_err(|_| error!("the path \"{}\" isn't UTF-8", path.escape_ascii()))?;
        let held = self.held().get(path).cloned();
        held.map_or_else(|| read_file(Path::new(path), purse).map(Arc::new), Ok)
    }

    fn held(&self) -> MutexGuard<'_, HashMap<String, Arc<Buffer<u8>>>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl std::fmt::Debug for Files {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.held().keys()).finish()
    }
}

/// The contents of a file of the machine, charged before they are read.
pub fn read_file(path: &Path, purse: &Purse) -> Result<Buffer<u8>> {
    let failed = |cause| unreadable(&path.display().to_string(), cause);
    let (mut file, size) = open_file(path).map_err(failed)?;
    let mut contents =
        Buffer::unfilled(usize::try_from(size).unwrap_or(usize::MAX), purse, &path.display())?;
    file.read_exact(&mut contents).map_err(failed)?;
    Ok(contents)
}

/// The path with its links and `..` resolved. Its last parts need not exist yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok());
    let existing = existing.ok_or(io::ErrorKind::NotFound)?;
    let mut real = existing.canonicalize()?;
    for part in path.components().skip(existing.components().count()) {
        let std::path::Component::Normal(name) = part else {
            return Err(io::ErrorKind::NotFound.into());
        };
        real.push(name);
    }
    Ok(real)
}

/// Opens a regular file, and gives its size. Anything else is refused: a pipe would wait for ever.
pub fn open_file(path: &Path) -> io::Result<(fs::File, u64)> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = fs::File::open(path)?;
    let size = file.metadata()?.len();
    Ok((file, size))
}

pub fn unreadable(name: &str, cause: io::Error) -> Error {
    let code = match cause.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Code::NotFound,
        io::ErrorKind::PermissionDenied => Code::PermissionDenied,
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidData => Code::DataLoss,
        _ => Code::FailedPrecondition,
    };
    Error::new(code, format!("can't read {name}: {cause}"))
}

pub fn unwritable(path: &Path, cause: io::Error) -> Error {
    use io::ErrorKind::*;
    let code = match cause.kind() {
        NotFound => Code::NotFound,
        PermissionDenied | ReadOnlyFilesystem => Code::PermissionDenied,
        StorageFull | QuotaExceeded | FileTooLarge => Code::ResourceExhausted,
        _ => Code::FailedPrecondition,
    };
    Error::new(code, format!("can't write {}: {cause}", path.display()))
}
