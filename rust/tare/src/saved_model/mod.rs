//! A SavedModel, loaded: its graph, its variables and tables, and its signatures.
//!
//! A *serving* signature is the default one, or one that writes no variable. Those are planned at
//! load, and the variables that they reach are read. The rest stay on disk until a run needs them.

mod load;
mod outline;
mod serving;
mod slots;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use load::FILE_READERS;
pub use outline::{Outline, SurveyedSignature};
pub(crate) use serving::serving_export;
use tare_core::{Account, Result, error};
use tare_cuda::GpuOptions;
use tare_graph::files::Access;
use tare_graph::{Graph, Port, suggest};
use tare_import::Bytes;
use tare_import::files::Source;
use tare_import::saved_model::{Signature, SignatureTensor};
use tare_runtime::{Request, Session};

#[derive(Clone, Debug)]
pub struct LoadOptions {
    /// The graph to load is the one with exactly these tags.
    pub tags: Vec<String>,
    /// Drops the variables that no serving signature reaches. Otherwise they stay on disk, or, if
    /// the source can't be read again, are held in memory.
    pub serving_only: bool,
    /// Holds the assets in memory, so that the model can be exported without its files.
    pub keep_assets: bool,
    /// What the model may reach besides its own files, and the paths that it is fed.
    pub allowed_paths: Vec<(PathBuf, Access)>,
    pub gpu: GpuOptions,
    /// How long restoring, initializing and planning may take. Each runs the model's own ops.
    pub timeout: Option<Duration>,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self {
            tags: vec!["serve".into()],
            serving_only: false,
            keep_assets: false,
            allowed_paths: Vec::new(),
            gpu: GpuOptions::default(),
            timeout: None,
        }
    }
}

pub struct SavedModel {
    session: Session,
    signatures: Vec<Signature>,
    description: Bytes,
}

impl SavedModel {
    /// Loads the model in a folder, the newest in a folder of numbered versions, or one in a zip.
    /// `account` pays for all that it holds. The files may be deleted afterwards.
    pub fn load(path: &Path, options: &LoadOptions, account: &Account) -> Result<Self> {
        Self::load_from(Source::at(path)?, options, account)
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Sorted by key.
    pub fn signatures(&self) -> &[Signature] {
        &self.signatures
    }

    pub fn signature(&self, key: &str) -> Result<&Signature> {
        find_signature(&self.signatures, key)
    }

    /// The binary `MetaGraphDef`, without its graph.
    pub fn description(&self) -> &Bytes {
        &self.description
    }

    /// The session, the signatures and the description, for a caller that keeps them apart.
    pub fn into_parts(self) -> (Session, Vec<Signature>, Bytes) {
        (self.session, self.signatures, self.description)
    }
}

fn find_signature<'a>(all: &'a [Signature], key: &str) -> Result<&'a Signature> {
    all.iter().find(|signature| signature.key == key).ok_or_else(|| {
        let keys: Vec<_> = all.iter().map(|signature| &*signature.key).collect();
        let nearest = suggest(key, keys.iter().copied());
        error!("the model has no signature '{key}'; it has {keys:?}.{nearest}")
    })
}

/// A signature's tensors in the graph, in the order of their keys and then of their components. A
/// call in that order finds the plan that was made at load.
#[derive(Clone, Debug)]
pub struct SignaturePorts {
    pub feeds: Vec<Port>,
    pub fetches: Vec<Port>,
}

impl SignaturePorts {
    pub fn of(signature: &Signature, graph: &Graph) -> Result<Self> {
        let ports = |tensors: &[SignatureTensor]| {
            let components = tensors.iter().flat_map(|tensor| &tensor.components);
            components.map(|component| graph.port(&component.tensor)).collect::<Result<_>>()
        };
        Ok(Self { feeds: ports(&signature.inputs)?, fetches: ports(&signature.outputs)? })
    }

    pub fn request(&self) -> Request<'_> {
        Request { feeds: &self.feeds, fetches: &self.fetches, targets: &[] }
    }
}
