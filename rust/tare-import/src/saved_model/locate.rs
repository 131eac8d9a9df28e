//! Finds the model that a caller pointed at, or says what is there in its place and what to do.

use std::sync::Arc;

use tare_core::{Error, Purse, Result, bail, error};

use super::{BINARY, TEXT};
use crate::files::{Archive, Directory, File, Source, head, refuse_lfs_pointer};

/// How many of a folder's children are looked into, and named.
const CHILDREN_TRIED: usize = 64;
const CHILDREN_NAMED: usize = 5;
const KERAS_ADVICE: &str = "which only Python's Keras can read. Load it there, and write a SavedModel \
                            with `model.export(FOLDER)`";

pub enum Located {
    SavedModel(Directory),
    /// A file that seems to be a GraphDef.
    Graph {
        name: String,
        file: Arc<dyn File>,
    },
}

impl Located {
    pub fn saved_model(self) -> Result<Directory> {
        match self {
            Self::SavedModel(directory) => Ok(directory),
            Self::Graph { name, .. } => bail!(
                "{name} is one file, but a SavedModel is a folder or a zip of one. If it is a frozen \
                 graph, import it into a Graph"
            ),
        }
    }
}

/// Takes a SavedModel's folder, a folder of numbered versions, a zip of either, or a GraphDef file.
pub fn locate(source: Source, purse: &Purse) -> Result<Located> {
    let (name, file) = match source {
        Source::Tree(tree) => return in_folder(Directory::root(tree)).map(Located::SavedModel),
        Source::File { name, file } => (name, file),
    };
    let head = head(&*file, &name)?;
    refuse_lfs_pointer(&head, &name)?;
    if head.starts_with(b"PK") {
        let root = Directory::root(Arc::new(Archive::open(&name, file, purse)?));
        return in_folder(unwrapped(root)?).map(Located::SavedModel);
    }
    if let Some(advice) = other_format(&name, &head) {
        bail!("{name} is {advice}");
    }
    if name.ends_with(BINARY) || name.ends_with(TEXT) {
        bail!("{name} is only a part of a SavedModel. Give the folder that holds it");
    }
    Ok(Located::Graph { name, file })
}

/// What a model file of some other kind is, and what to do about it.
fn other_format(name: &str, head: &[u8]) -> Option<String> {
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    // An ONNX file starts with its format's version, where a GraphDef never has a number.
    let is_onnx = ending == "onnx" || matches!(head, [0x08, 3..=20, 0x12 | 0x3A, ..]);
    Some(if head.starts_with(b"\x89HDF") || matches!(ending, "h5" | "hdf5" | "keras") {
        format!("a Keras file, {KERAS_ADVICE}")
    } else if head.get(4..8) == Some(b"TFL3") || ending == "tflite" {
        "a TensorFlow Lite model, which Tare doesn't run. Use the SavedModel that it was converted from".into()
    } else if is_onnx {
        "an ONNX model, which Tare doesn't run. Export the model from TensorFlow as a SavedModel"
            .into()
    } else if head.starts_with(b"\x1F\x8B") {
        "a gzip archive. Unpack it, or make it a zip".into()
    } else {
        return None;
    })
}

/// People zip a folder itself as often as its contents.
fn unwrapped(mut directory: Directory) -> Result<Directory> {
    for _ in 0..8 {
        let mut names = directory.list()?;
        names.retain(|name| name != "__MACOSX" && name != "META-INF" && !name.starts_with('.'));
        match &names[..] {
            [only] if !directory.child(only).list()?.is_empty() => {
                directory = directory.child(only)
            }
            _ => break,
        }
    }
    Ok(directory)
}

fn holds_model(names: &[String]) -> bool {
    names.iter().any(|name| name == BINARY || name == TEXT)
}

fn in_folder(directory: Directory) -> Result<Directory> {
    let names = directory.list()?;
    if holds_model(&names) {
        return Ok(directory);
    }
    let mut versions: Vec<_> =
        names.iter().filter_map(|name| Some((name.parse::<u64>().ok()?, name))).collect();
    versions.sort_unstable();
    let newest_first = versions.iter().rev().map(|(_, name)| directory.child(name));
    let mut whole =
        newest_first.filter(|version| version.list().is_ok_and(|names| holds_model(&names)));
    whole.next().ok_or_else(|| no_model(&directory, &names))
}

fn no_model(directory: &Directory, names: &[String]) -> Error {
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let leads_to_model = |name: &&String| {
        let Ok(inner) = directory.child(name).list() else { return false };
        let version = |version: &String| directory.child(name).child(version).list();
        let mut versions =
            inner.iter().filter(|name| name.parse::<u64>().is_ok()).take(CHILDREN_TRIED);
        holds_model(&inner) || versions.any(|at| version(at).is_ok_and(|names| holds_model(&names)))
    };
    let models = names.iter().take(CHILDREN_TRIED).filter(leads_to_model).take(CHILDREN_NAMED);
    let models: Vec<_> = models.map(|name| directory.name_of(name)).collect();
    let other = names.iter().find_map(|name| Some((name, other_format(name, &[])?)));
    let name = directory.name();
    let cause = if !models.is_empty() {
        format!("It is one level too high: give {}", models.join(" or "))
    } else if has("variables.index") || name.ends_with("variables") || name.ends_with("assets") {
        "It is one level too low: give the folder that holds it".into()
    } else if has("config.json") && has("model.weights.h5") {
        format!("It is a .keras file, {KERAS_ADVICE}")
    } else if let Some((file, advice)) = other {
        format!("It holds {file}, {advice}")
    } else if has("checkpoint") {
        "It holds a training checkpoint, which has no graph. Export a SavedModel from Python".into()
    } else if names.is_empty() {
        "It is empty".into()
    } else {
        format!("It holds {}", names[..names.len().min(CHILDREN_NAMED)].join(", "))
    };
    error!(NotFound, "{name} has no {BINARY}. {cause}")
}
