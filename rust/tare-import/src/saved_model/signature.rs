//! A SavedModel's named ways to be called.

use std::collections::BTreeMap;

use tare_core::DType;
use tare_graph::StaticShape;

use crate::proto::tensor_info::Encoding;
use crate::proto::{SignatureDef, TensorInfo};

/// Inputs and outputs are sorted by key.
#[derive(Clone, Debug)]
pub struct Signature {
    pub key: String,
    pub method: String,
    pub inputs: Vec<SignatureTensor>,
    pub outputs: Vec<SignatureTensor>,
}

/// One input or output, as the file describes it. Old files can be wrong, and then the graph counts.
#[derive(Clone, Debug)]
pub struct SignatureTensor {
    pub key: String,
    pub dtype: Option<DType>,
    pub shape: StaticShape,
    /// The graph's tensors behind it: one if it is dense, and several if it is sparse or ragged.
    pub components: Vec<Component>,
}

#[derive(Clone, Debug)]
pub struct Component {
    /// `indices`, `values` or `dense_shape` of a sparse tensor, or a position in another composite.
    /// Empty for a dense tensor.
    pub role: String,
    pub tensor: String,
}

impl Signature {
    pub const DEFAULT_KEY: &str = "serving_default";

    pub fn from_proto(key: &str, proto: &SignatureDef) -> Self {
        let tensors = |infos: &BTreeMap<String, TensorInfo>| {
            infos.iter().map(|(key, info)| SignatureTensor::from_proto(key, info)).collect()
        };
        let (key, method) = (key.into(), proto.method_name.clone());
        Self { key, method, inputs: tensors(&proto.inputs), outputs: tensors(&proto.outputs) }
    }
}

impl SignatureTensor {
    fn from_proto(key: &str, info: &TensorInfo) -> Self {
        let shape = info.tensor_shape.as_ref().filter(|shape| !shape.unknown_rank);
        let dims = shape.map(|shape| shape.dim.iter().map(|dim| dim.size.try_into().ok()));
        let shape = dims.map_or(StaticShape::UNKNOWN, StaticShape::of);
        Self {
            key: key.into(),
            dtype: DType::from_code(info.dtype),
            shape,
            components: components(info),
        }
    }
}

fn components(info: &TensorInfo) -> Vec<Component> {
    let component =
        |role: &str, tensor: &str| Component { role: role.into(), tensor: tensor.into() };
    match &info.encoding {
        None => Vec::new(),
        Some(Encoding::Name(name)) => vec![component("", name)],
        Some(Encoding::CooSparse(sparse)) => vec![
            component("indices", &sparse.indices_tensor_name),
            component("values", &sparse.values_tensor_name),
            component("dense_shape", &sparse.dense_shape_tensor_name),
        ],
        Some(Encoding::CompositeTensor(composite)) => {
            let parts = composite.components.iter().flat_map(components).enumerate();
            parts.map(|(position, part)| component(&position.to_string(), &part.tensor)).collect()
        }
    }
}
