//! Files and folders that are written under a passing name, and get their own only once whole.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

use tare_core::{Result, error};
use tare_graph::files::unwritable;

/// A name beside a destination. Whatever still has that name when this is dropped is deleted.
pub struct Staged(PathBuf);

impl Staged {
    /// Picks the name, and makes the folder that it is in.
    pub fn beside(destination: &Path) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let folder = destination.parent().filter(|_| destination.file_name().is_some());
        let folder = folder.ok_or_else(|| error!("{destination:?} names no file"))?;
        fs::create_dir_all(folder).map_err(|cause| unwritable(folder, cause))?;
        // Containers that share a disk have the same process ids, so the time is in the name too.
        let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let (process, count) = (std::process::id(), COUNT.fetch_add(1, Relaxed));
        Ok(Self(folder.join(format!(".tare-unfinished-{process}-{time:x}-{count}"))))
    }

    /// A file that `fill` wrote, and that is on the disk.
    pub fn file(
        destination: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        let staged = Self::beside(destination)?;
        let write = || {
            let mut file = BufWriter::new(fs::File::create_new(&staged.0)?);
            if let Some(previous) = destination.metadata().ok().filter(fs::Metadata::is_file) {
                file.get_ref().set_permissions(previous.permissions())?;
            }
            fill(&mut file)?;
            file.into_inner()?.sync_all()
        };
        write().map_err(|cause| unwritable(destination, cause))?;
        Ok(staged)
    }

    /// A second name for a file, or a copy where the file system has no links.
    pub fn twin(file: &Path, destination: &Path) -> Result<Self> {
        let staged = Self::beside(destination)?;
        match fs::hard_link(file, &staged.0) {
            Ok(()) => Ok(staged),
            Err(_) => {
                Self::file(destination, |to| io::copy(&mut fs::File::open(file)?, to).map(drop))
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Takes the destination's place in one step.
    pub fn publish(self, destination: &Path) -> Result<()> {
        fs::rename(&self.0, destination).map_err(|cause| unwritable(destination, cause))?;
        sync_folder_of(destination);
        Ok(())
    }

    /// Trades places with a folder, in one step where the file system can.
    pub fn exchange(&self, folder: &Path) -> Result<()> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            if renameat_with(CWD, &self.0, CWD, folder, RenameFlags::EXCHANGE).is_ok() {
                sync_folder_of(folder);
                return Ok(());
            }
        }
        let aside = self.0.with_extension("previous");
        let swap = || {
            fs::rename(folder, &aside)?;
            fs::rename(&self.0, folder).inspect_err(|_| _ = fs::rename(&aside, folder))?;
            fs::rename(&aside, &self.0)
        };
        swap().map_err(|cause| unwritable(folder, cause))
    }

    /// Leaves it on the disk.
    pub fn keep(mut self) -> PathBuf {
        std::mem::take(&mut self.0)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0).or_else(|_| fs::remove_dir_all(&self.0));
    }
}

/// Writes a whole file, or leaves the one that was there.
pub fn write_file(path: &Path, contents: &[u8]) -> Result<()> {
    Staged::file(path, |file| file.write_all(contents))?.publish(path)
}

/// Keeps renames in order across a loss of power. Not every system can.
fn sync_folder_of(path: &Path) {
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
}
