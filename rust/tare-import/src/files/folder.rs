//! Files on the machine's own disks.

use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::{File, Tree};

pub struct Folder(PathBuf);

impl Folder {
    pub fn new(path: &Path) -> Self {
        Self(std::path::absolute(path).unwrap_or_else(|_| path.into()).components().collect())
    }
}

impl Tree for Folder {
    fn name_of(&self, path: &str) -> String {
        self.0.join(path).components().as_path().display().to_string()
    }

    fn on_disk(&self) -> Option<&Path> {
        Some(&self.0)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let folder = self.0.join(folder);
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    }

    fn open(&self, path: &str) -> io::Result<Arc<dyn File>> {
        Ok(Arc::new(DiskFile::open(&self.0.join(path))?))
    }
}

/// An open file, which stays readable after it is deleted.
pub struct DiskFile {
    file: Mutex<fs::File>,
    size: u64,
}

impl DiskFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (file, size) = tare_graph::files::open_file(path)?;
        Ok(Self { file: Mutex::new(file), size })
    }
}

impl File for DiskFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(into)
    }

    fn is_random_access(&self) -> bool {
        true
    }
}
