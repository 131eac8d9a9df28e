//! Where a model's files come from: a folder, a zip archive, or whatever a caller can stream.
//! Nothing here writes to a disk.

mod archive;
mod folder;
mod stream;
mod window;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use archive::Archive;
use bytes::Bytes;
pub use folder::{DiskFile, Folder};
pub use stream::Stream;
use tare_core::{Buffer, Purse, Result, bail, ensure};
use tare_graph::files::unreadable;
pub(crate) use window::Window;

use crate::decode::{check_size, share};

/// A tree of files. Paths are relative to its root, with `/` between their parts.
pub trait Tree: Send + Sync {
    /// What messages call the file or folder at `path`. The empty path is the root.
    fn name_of(&self, path: &str) -> String;

    /// The names directly in a folder; none if there is no such folder.
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;

    /// Fails with [`io::ErrorKind::NotFound`] if there is no such file.
    fn open(&self, path: &str) -> io::Result<Arc<dyn File>>;

    /// Its root, if it is a folder of the machine.
    fn on_disk(&self) -> Option<&Path> {
        None
    }
}

pub trait File: Send + Sync {
    fn size(&self) -> u64;

    /// Fills `into` with the bytes from `offset` on.
    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()>;

    /// Whether it can be kept, and any part of it read later. If not, it is read once, in order.
    fn is_random_access(&self) -> bool;
}

/// What a caller pointed at, before it is known to be a model.
pub enum Source {
    Tree(Arc<dyn Tree>),
    File { name: String, file: Arc<dyn File> },
}

impl Source {
    pub fn at(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let scheme = name.split_once("://").filter(|_| !path.exists());
        if let Some((scheme, _)) = scheme {
            bail!(
                Unimplemented,
                "{name} is a URI of the scheme '{scheme}', not a path. Copy the model to a disk"
            );
        }
        if path.metadata().map_err(|cause| unreadable(&name, cause))?.is_dir() {
            return Ok(Self::Tree(Arc::new(Folder::new(path))));
        }
        let file = Arc::new(DiskFile::open(path).map_err(|cause| unreadable(&name, cause))?);
        Ok(Self::File { name, file })
    }
}

/// One folder of a tree.
#[derive(Clone)]
pub struct Directory {
    tree: Arc<dyn Tree>,
    /// Empty, or ending in `/`.
    prefix: String,
}

impl Directory {
    pub fn root(tree: Arc<dyn Tree>) -> Self {
        Self { tree, prefix: String::new() }
    }

    pub fn child(&self, name: &str) -> Self {
        Self { tree: self.tree.clone(), prefix: format!("{}{name}/", self.prefix) }
    }

    pub fn name(&self) -> String {
        self.tree.name_of(self.prefix.trim_end_matches('/'))
    }

    pub fn name_of(&self, path: &str) -> String {
        self.tree.name_of(&format!("{}{path}", self.prefix))
    }

    /// Its path, if it is a folder of the machine.
    pub fn on_disk(&self) -> Option<std::path::PathBuf> {
        Some(self.tree.on_disk()?.join(&self.prefix))
    }

    /// The names in it, sorted.
    pub fn list(&self) -> Result<Vec<String>> {
        let names = self.tree.list(self.prefix.trim_end_matches('/'));
        let mut names = names.map_err(|cause| unreadable(&self.name(), cause))?;
        names.sort_unstable();
        Ok(names)
    }

    /// Opens a file in or under this folder. A path that would lead out of it is refused.
    pub fn open(&self, path: &str) -> Result<Arc<dyn File>> {
        let is_plain = |part: &str| !matches!(part, "" | "..") && !part.contains(['\\', ':', '\0']);
        let stays_inside = path.split('/').all(is_plain);
        ensure!(stays_inside, PermissionDenied, "the path {path:?} leads out of {}", self.name());
        let file = self.tree.open(&format!("{}{path}", self.prefix));
        file.map_err(|cause| unreadable(&self.name_of(path), cause))
    }

    pub fn read(&self, path: &str, purse: &Purse) -> Result<Buffer<u8>> {
        read_whole(&*self.open(path)?, &self.name_of(path), purse)
    }

    /// Reads a file of one of TensorFlow's own formats.
    pub fn read_shared(&self, path: &str, purse: &Purse) -> Result<Bytes> {
        let (name, file) = (self.name_of(path), self.open(path)?);
        check_size(file.size(), &name)?;
        let bytes = share(read_whole(&*file, &name, purse)?);
        refuse_lfs_pointer(&bytes, &name)?;
        Ok(bytes)
    }
}

pub fn read_whole(file: &dyn File, name: &str, purse: &Purse) -> Result<Buffer<u8>> {
    let len = usize::try_from(file.size()).unwrap_or(usize::MAX);
    let mut contents = Buffer::unfilled(len, purse, &name)?;
    file.read_at(0, &mut contents).map_err(|cause| unreadable(name, cause))?;
    Ok(contents)
}

/// The first bytes of a file, by which its format can be told.
pub(crate) fn head(file: &dyn File, name: &str) -> Result<Vec<u8>> {
    let mut head = vec![0; file.size().min(64) as usize];
    file.read_at(0, &mut head).map_err(|cause| unreadable(name, cause))?;
    Ok(head)
}

/// Reads only a file that is small enough to be a pointer.
pub(crate) fn refuse_lfs_file(file: &dyn File, name: &str) -> Result<()> {
    const MAX_POINTER: u64 = 1024;
    if file.size() > MAX_POINTER { Ok(()) } else { refuse_lfs_pointer(&head(file, name)?, name) }
}

pub fn refuse_lfs_pointer(head: &[u8], name: &str) -> Result<()> {
    ensure!(
        !head.starts_with(b"version https://git-lfs"),
        DataLoss,
        "{name} is a Git LFS pointer, not the file itself. Run `git lfs pull` in that repository"
    );
    Ok(())
}
