//! Writes the serving part of a SavedModel, and leaves the original alone.

use std::path::Path;

use tare_core::{Account, Code, Kind, Result, bail, ensure};
use tare_graph::Cancel;
use tare_graph::files::{real_path, unreadable, unwritable};
use tare_import::files::{Directory, Source};
use tare_import::saved_model::{MetaGraph, link_out_of, locate};
use tare_import::staged::write_file;

use super::folder::{EXTRA_ASSETS, PARTS, holds_model};
use crate::saved_model::serving_export;
use crate::{LoadOptions, SavedModel};

/// Links can make a folder endless.
const MAX_DEPTH: usize = 8;

pub struct Strip<'a> {
    /// Whatever [`SavedModel::load`] takes.
    pub input: &'a Path,
    pub output: &'a Path,
    /// The graph to keep is the one with exactly these tags.
    pub tags: Vec<String>,
    /// The signatures to keep. With none, it is the serving ones.
    pub keys: &'a [String],
    /// Whether the output may be a folder that has files, whose model is then replaced.
    pub may_replace: bool,
}

/// What a [`Strip`] did.
#[derive(Debug)]
pub struct Stripped {
    pub kept: Vec<String>,
    pub dropped: Vec<String>,
    /// The sizes of the two models' files, unpacked.
    pub bytes_before: u64,
    pub bytes_after: u64,
}

impl Strip<'_> {
    /// If this fails, the output is as it was. `account` pays until this returns.
    pub fn write(self, account: &Account) -> Result<Stripped> {
        let purse = account.purse(Kind::Graph);
        let open = |path| locate(Source::at(path)?, &purse)?.saved_model();
        let directory = open(self.input)?;
        let files = files_in(&directory)?;
        self.check_output(&directory, &files)?;

        let serving_only = self.keys.is_empty();
        let options =
            LoadOptions { tags: self.tags, serving_only, keep_assets: true, ..Default::default() };
        let model = SavedModel::load(self.input, &options, account)?;
        let loaded = MetaGraph::decode(model.description(), &purse)?;
        let export = serving_export(model.session(), &loaded, self.keys)?;
        let keys = model.signatures().iter().map(|signature| signature.key.clone());
        let (kept, dropped) = keys.partition(|key| export.signatures.contains_key(key));
        // Servers find their warm-up requests there, and programs their labels.
        let extra = files.iter().filter(|(path, _)| Path::new(path).starts_with(EXTRA_ASSETS));
        if let Some((path, _)) = extra.clone().find(|(at, _)| link_out_of(&directory, at).is_some())
        {
            let name = directory.name_of(path);
            bail!(PermissionDenied, "{name} leads out of the model. Put a copy in its place");
        }
        export.write_with(self.output, &Cancel::default(), |folder| {
            extra
                .map(|(path, _)| path)
                .try_for_each(|path| write_file(&folder.join(path), &directory.read(path, &purse)?))
        })?;
        let total = |files: &[(String, u64)]| files.iter().map(|(_, size)| size).sum();
        let bytes_after = total(&files_in(&open(self.output)?)?);
        Ok(Stripped { kept, dropped, bytes_before: total(&files), bytes_after })
    }

    fn check_output(&self, directory: &Directory, files: &[(String, u64)]) -> Result<()> {
        let (input, output) = (self.input.display(), self.output.display());
        let real = |path: &Path| real_path(path).map_err(|at| unreadable(&input.to_string(), at));
        let written = real_path(self.output).map_err(|cause| unwritable(self.output, cause))?;
        let read = real(self.input)?;
        let mut overlaps = written.starts_with(&read) || read.starts_with(&written);
        // Any of the model's files may be a link into the output.
        for folder in directory.on_disk().iter() {
            for (path, _) in files {
                let file = folder.join(path);
                overlaps |= real(&file)?.starts_with(&written) || has_link_in(&file, &written);
            }
        }
        ensure!(
            !overlaps,
            "the output {output} overlaps the input {input}, which is never overwritten. Choose \
             another folder"
        );
        let entries = written.read_dir().into_iter().flatten().flatten();
        let names: Vec<String> =
            entries.map(|at| at.file_name().to_string_lossy().into()).collect();
        if !holds_model(&written) {
            // Such a folder is filled in place, and its `variables` may even be a link to the input's.
            if let Some(name) = names.iter().find(|name| is_part(name)) {
                bail!(
                    AlreadyExists,
                    "{output} holds no model, but has its own {name}, which is never overwritten. \
                     Choose another folder"
                );
            }
            // A model beside them would hide them all.
            ensure!(
                !names.iter().any(|at| at.parse::<u64>().is_ok() && holds_model(&written.join(at))),
                AlreadyExists,
                "{output} is a folder of numbered versions. Name a version's folder in it"
            );
        }
        ensure!(
            self.may_replace || names.is_empty(),
            AlreadyExists,
            "{output} has files already. Choose another folder, or replace its model with --force"
        );
        Ok(())
    }
}

/// Whether a link in `folder` is on the way to `path`, which exists, and so has no circle of links.
fn has_link_in(path: &Path, folder: &Path) -> bool {
    let link = |step: &Path| {
        let home = Path::new(".").join(step.parent()?).canonicalize().ok()?;
        Some((home.join(step.read_link().ok()?), home))
    };
    let mut links = path.ancestors().filter_map(link);
    links.any(|(target, home)| home.starts_with(folder) || has_link_in(&target, folder))
}

fn is_part(name: &str) -> bool {
    name == EXTRA_ASSETS || PARTS.contains(&name)
}

/// The path and size of each file of a model. What else lies in its folder is left out.
fn files_in(directory: &Directory) -> Result<Vec<(String, u64)>> {
    let mut pending: Vec<_> = directory.list()?.into_iter().filter(|name| is_part(name)).collect();
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        let (depth, name) = (path.matches('/').count(), directory.name_of(&path));
        ensure!(depth <= MAX_DEPTH, OutOfRange, "{name} lies more than {MAX_DEPTH} folders deep");
        let names = directory.child(&path).list()?;
        pending.extend(names.iter().map(|name| format!("{path}/{name}")));
        let is_folder = directory.on_disk().is_some_and(|root| root.join(&path).is_dir());
        if names.is_empty() && !is_folder {
            match directory.open(&path) {
                // It is an empty folder of a zip.
                Err(error) if error.code() == Code::NotFound => {}
                file => files.push((path, file?.size())),
            }
        }
    }
    Ok(files)
}
