//! Takes a model from its outline to its first call: reads assets and variables, runs the
//! initializers, and plans the serving signatures.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use tare_core::{Account, Code, Kind, Result, Tensor, bail, ensure};
use tare_cuda::Gpu;
use tare_graph::files::Access;
use tare_graph::{Cancel, Variable, Weight};
use tare_import::Constants;
use tare_import::checkpoint::checksum;
use tare_import::files::{Source, refuse_lfs_pointer};
use tare_import::saved_model::{MetaGraph, link_out_of, locate};
use tare_runtime::{Request, RunOptions, Survey, needs_lacking_ops};

use super::{LoadOptions, Outline, SavedModel};
use crate::saving::{Assets, LoadedAsset};

/// Ops that read a file which may be an asset.
pub(crate) const FILE_READERS: [&str; 3] =
    ["ReadFile", "InitializeTableFromTextFile", "InitializeTableFromTextFileV2"];

impl SavedModel {
    /// [`load`](Self::load), from files that need not be on a disk.
    pub fn load_from(source: Source, options: &LoadOptions, account: &Account) -> Result<Self> {
        let gpu = Gpu::open(options.gpu, account)?;
        let scratch = account.purse(Kind::Graph);
        let directory = locate(source, &scratch)?.saved_model()?;
        let meta_graph = MetaGraph::read(&directory, &options.tags, &scratch)?;
        let cancel = &Cancel::after(options.timeout);
        let mut outline = Outline::read(directory, meta_graph, Constants::Read, account, cancel)?;
        outline.session = outline.session.with_gpu(gpu);
        let initializing = outline.survey_initializers()?;
        outline.refuse_lacking_ops(&initializing)?;
        outline.allow_paths(options)?;
        outline.read_assets()?;
        outline.read_in_order(options, &initializing)?;
        outline.initialize(options.keep_assets, cancel)?;
        outline.prepare_serving(cancel)?;
        if options.serving_only {
            let is_unread =
                |variable: &Arc<Variable>| variable.weight().is_some_and(|w| !w.is_loaded());
            outline
                .session
                .resources()
                .variables()
                .into_iter()
                .filter(is_unread)
                .for_each(|v| v.clear());
        }
        let Outline { session, signatures, meta_graph, .. } = outline;
        let signatures = signatures.into_iter().map(|surveyed| surveyed.signature).collect();
        Ok(Self { session, signatures, description: meta_graph.description })
    }
}

impl Outline {
    pub fn survey_initializers(&self) -> Result<Survey> {
        self.session.survey(Request {
            feeds: &self.asset_ports(),
            fetches: &[],
            targets: &self.initializers,
        })
    }

    pub(crate) fn serving(&self) -> impl Iterator<Item = &Survey> {
        self.signatures.iter().filter_map(|surveyed| Some(&surveyed.if_serving()?.1))
    }

    fn refuse_lacking_ops(&self, initializing: &Survey) -> Result<()> {
        let blocked = self.serving().chain([initializing]).filter(|survey| survey.always_lacks_op);
        let lacking: BTreeMap<_, _> = blocked.flat_map(|survey| &survey.lacking_ops).collect();
        if lacking.is_empty() {
            return Ok(());
        }
        Err(needs_lacking_ops(&self.directory.name(), &lacking))
    }

    fn allow_paths(&self, options: &LoadOptions) -> Result<()> {
        let files = self.session.resources().files();
        if let Some(own) = self.directory.on_disk() {
            files.allow(&own, Access::Read)?;
        }
        options.allowed_paths.iter().try_for_each(|(path, access)| files.allow(path, *access))
    }

    fn read_assets(&self) -> Result<()> {
        let mut loaded = Vec::new();
        let (assets, purse) =
            (self.directory.child("assets"), self.session.account().purse(Kind::Tables));
        for (port, asset) in &self.assets {
            let name = assets.name_of(&asset.file);
            let noted = |checksum| LoadedAsset {
                port: *port,
                file: asset.file.clone(),
                path: name.clone(),
                checksum,
            };
            self.check_link(&asset.file)?;
            let contents = match assets.read(&asset.file, &purse) {
                // An asset that is listed but missing is an error only for an op that reads it.
                Err(error) if error.code() == Code::NotFound => {
                    loaded.push(noted(None));
                    continue;
                }
                contents => contents?,
            };
            refuse_lfs_pointer(&contents, &name)?;
            loaded.push(noted(Some(checksum(&contents))));
            self.session.resources().files().hold(name, contents);
        }
        Assets(loaded).give_to(&self.session)
    }

    /// An asset may hold anything, so a link could make any file of the machine one.
    fn check_link(&self, asset: &str) -> Result<()> {
        let path = format!("assets/{asset}");
        let Some(real) = link_out_of(&self.directory, &path) else { return Ok(()) };
        let files = self.session.resources().files();
        ensure!(
            real.to_str().is_some_and(|real| files.allows(real, Access::Read)),
            PermissionDenied,
            "the asset {} leads out of the model, to {}. Put a copy in its place, or allow it with \
             allowReading(path) on the SavedModelBundle.Loader",
            self.directory.name_of(&path),
            real.display()
        );
        Ok(())
    }

    /// A stream can't be read again, so what will ever be needed from it is read now.
    fn read_in_order(&mut self, options: &LoadOptions, initializing: &Survey) -> Result<()> {
        let stored = std::mem::take(&mut self.stored);
        let Some(restoration) = self.restoration.as_ref().filter(|_| !self.is_random_access) else {
            return Ok(());
        };
        let surveys = self.serving().chain([initializing]);
        let served = surveys.flat_map(Survey::variables).filter_map(Variable::weight);
        let needed: HashSet<_> =
            served.chain(restoration.weights_read()).map(|w| Arc::as_ptr(&w)).collect();
        let assigned: HashSet<_> = restoration.assignments().map(|(_, w)| Arc::as_ptr(w)).collect();
        let is_wanted = |weight: &Arc<Weight>| {
            let address = Arc::as_ptr(weight);
            needed.contains(&address) || !options.serving_only && assigned.contains(&address)
        };
        stored
            .iter()
            .filter(|(_, weight)| is_wanted(weight))
            .try_for_each(|(_, weight)| weight.load())
    }

    fn initialize(&mut self, keep_assets: bool, cancel: &Cancel) -> Result<()> {
        let purse = self.session.account().purse(Kind::Activations);
        let path = |path: String| Tensor::from_strings([], [path], &purse);
        let folder = self.directory.child("assets");
        let assets = self.assets.iter().map(|(_, asset)| path(folder.name_of(&asset.file)));
        let assets = assets.collect::<Result<Vec<_>>>()?;
        let options = RunOptions::new(&purse, cancel);
        self.session.resources().files().trust_feeds(false);
        if let Some(restoration) = self.restoration.take() {
            let feeds = [assets.clone(), vec![path(self.checkpoint_path())?]].concat();
            self.session.finish_restore(restoration, feeds, &options, |_| Ok(()))?;
        }
        let request =
            Request { feeds: &self.asset_ports(), fetches: &[], targets: &self.initializers };
        self.session.run(request, assets, &options)?;
        self.session.resources().files().trust_feeds(true);
        self.session.forget_plans();
        let surveys = self.signatures.iter().filter_map(|surveyed| surveyed.survey.as_ref().ok());
        let mut ops = surveys.flat_map(|(_, survey)| &survey.ops);
        if !keep_assets && !ops.any(|op| FILE_READERS.contains(op)) {
            self.session.resources().files().release_held();
        }
        Ok(())
    }

    fn prepare_serving(&self, cancel: &Cancel) -> Result<()> {
        for surveyed in &self.signatures {
            let Some((_, survey)) = surveyed.if_serving() else { continue };
            self.refuse_unsaved_variables(&surveyed.signature.key, survey)?;
            surveyed.prepare(&self.session, cancel)?;
        }
        Ok(())
    }

    /// A TensorFlow 1 program may initialize variables itself after loading; no other can.
    fn refuse_unsaved_variables(&self, key: &str, survey: &Survey) -> Result<()> {
        let may_be_initialized = survey.writes_variable || self.meta_graph.object_graph().is_none();
        let unsaved = survey.variables().find(|variable| variable.shape().is_none());
        let Some(variable) = unsaved.filter(|_| !may_be_initialized) else { return Ok(()) };
        let (name, variable) = (self.directory.name(), variable.name());
        ensure!(
            self.has_checkpoint()?,
            NotFound,
            "{name} lacks the variables folder that '{variable}' is in. Copy the whole model"
        );
        bail!(
            FailedPrecondition,
            "signature '{key}' of {name} reads variable '{variable}', which was not saved with it. \
             Export a Keras model with `model.export(FOLDER)` or `keras.export.ExportArchive`; for \
             any other, make the variable an attribute of the object that is saved"
        )
    }
}
