//! Tells which of TensorFlow's exporters wrote a model, by the marks that each leaves.

use std::fmt;

use serde::Serialize;
use tare_core::Result;
use tare_import::files::Directory;
use tare_import::saved_model::MetaGraph;
use tare_import::{Bytes, wire};

const GRAPH_OBJECT: u32 = 1;
/// From a `SavedObject` to its children's names, and to the name of its Python class.
const CHILD_NAMES: [u32; 2] = [1, 2];
const IDENTIFIER: [u32; 2] = [4, 1];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelKind {
    Keras,
    Estimator,
    /// Any other SavedModel.
    Generic,
    FrozenGraph,
}

impl ModelKind {
    pub(super) fn of(meta_graph: &MetaGraph, directory: &Directory) -> Result<Self> {
        let Some(objects) = meta_graph.object_graph() else {
            let is_estimator = meta_graph.collection("global_step").is_some();
            return Ok(if is_estimator { Self::Estimator } else { Self::Generic });
        };
        let root = wire::payloads(&objects, GRAPH_OBJECT).flatten().next().unwrap_or_default();
        let is_keras_2 = has(&root, IDENTIFIER, |class| class.starts_with(b"_tf_keras"));
        // `model.export()` saves an archive object, which has this attribute.
        let is_exported = has(&root, CHILD_NAMES, |name| name == b"_misc_assets");
        let has_metadata = directory.list()?.iter().any(|name| name == "keras_metadata.pb");
        Ok(if is_keras_2 || is_exported || has_metadata { Self::Keras } else { Self::Generic })
    }
}

fn has(object: &Bytes, [outer, inner]: [u32; 2], is_wanted: fn(&[u8]) -> bool) -> bool {
    let mut parts = wire::payloads(object, outer).flatten();
    parts.any(|part| wire::payloads(&part, inner).flatten().any(|text| is_wanted(&text)))
}

impl fmt::Display for ModelKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Keras => "Keras SavedModel",
            Self::Estimator => "Estimator SavedModel",
            Self::Generic => "generic SavedModel",
            Self::FrozenGraph => "frozen graph",
        })
    }
}
