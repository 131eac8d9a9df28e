//! The test models and cases that seeds are made from, and files that lie in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tare::import::Bytes;
use tare::import::files::{File, Source, Tree};

pub fn tests_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Files by their paths. It is a message, so that a mutation reaches into each of them.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Files {
    #[prost(btree_map = "string, bytes", tag = "1")]
    pub by_path: BTreeMap<String, Vec<u8>>,
}

impl Files {
    /// A SavedModel of `tests/models`.
    pub fn of_model(name: &str) -> Self {
        let root = tests_folder().join("models").join(name);
        let mut by_path = BTreeMap::new();
        for folder in ["", "assets/", "variables/"] {
            for entry in root.join(folder).read_dir().into_iter().flatten().flatten() {
                let path = format!("{folder}{}", entry.file_name().display());
                by_path.extend(fs::read(entry.path()).ok().map(|contents| (path, contents)));
            }
        }
        Self { by_path }
    }

    /// The SavedModels whose files have at most that many bytes.
    pub fn of_models(most_bytes: usize) -> Vec<Self> {
        let entries = tests_folder().join("models").read_dir().unwrap().flatten();
        let names: BTreeSet<_> = entries.flat_map(|at| at.file_name().into_string()).collect();
        let size = |files: &Self| files.by_path.values().map(Vec::len).sum();
        let models = names.iter().map(|name| Self::of_model(name));
        models.filter(|files| (1..=most_bytes).contains(&size(files))).collect()
    }
}

impl Tree for Files {
    fn name_of(&self, path: &str) -> String {
        format!("memory:/{path}")
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let names =
            self.by_path.keys().filter_map(|at| at.strip_prefix(&prefix)?.split('/').next());
        Ok(names.collect::<BTreeSet<_>>().into_iter().map(String::from).collect())
    }

    fn open(&self, path: &str) -> io::Result<Arc<dyn File>> {
        let contents = self.by_path.get(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(Arc::new(Held(Bytes::copy_from_slice(contents))))
    }
}

pub fn one_file(name: &str, contents: &[u8]) -> Source {
    Source::File { name: name.into(), file: Arc::new(Held(Bytes::copy_from_slice(contents))) }
}

struct Held(Bytes);

impl File for Held {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let part = self.0.get(offset as usize..).and_then(|rest| rest.get(..into.len()));
        into.copy_from_slice(part.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn is_random_access(&self) -> bool {
        true
    }
}
