//! Replays cases on the whole engine: every op, and SavedModels.

use std::path::Path;

use tare::core::{Account, Result, bail, error};
use tare::cuda::GpuOptions;
use tare::graph::Port;
use tare::{LoadOptions, ModelInfo, SavedModel, Session};
use tare_cases::{Loaded, Model, Replayer, Side};

pub fn replayer() -> Replayer {
    Replayer::new(tare::registry()).with_saved_models(load)
}

fn load(folder: &Path, tags: &[String], gpu: GpuOptions, account: &Account) -> Result<Loaded> {
    let options = LoadOptions { tags: tags.into(), gpu, ..LoadOptions::default() };
    SavedModel::load(folder, &options, account)
        .map(|model| Loaded::Model(Box::new(Checked(model))))
        .or_else(|error| match ModelInfo::read(folder, Some(tags), account) {
            Ok(ModelInfo { missing_ops, .. })
                if missing_ops.iter().any(|op| error.message().contains(op)) =>
            {
                Ok(Loaded::Lacks(missing_ops))
            }
            _ => Err(error),
        })
}

struct Checked(SavedModel);

impl Model for Checked {
    fn session(&self) -> &Session {
        self.0.session()
    }

    fn port(&self, signature: &str, side: Side, key: &str) -> Result<Port> {
        let found = self.0.signature(signature)?;
        let tensors = if side == Side::Input { &found.inputs } else { &found.outputs };
        let tensor = tensors.iter().find(|tensor| tensor.key == key);
        let tensor = tensor.ok_or_else(|| error!("signature '{signature}' has no '{key}'"))?;
        let [dense] = &tensor.components[..] else {
            bail!("'{key}' is several tensors, so the step must use their names in the graph")
        };
        self.session().graph().read().port(&dense.tensor)
    }
}
