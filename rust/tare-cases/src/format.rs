//! Reads case files, whose format `tests/README.md` describes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::MultiGzDecoder;
use serde::Deserialize;
use tare_core::{Account, DType, Purse, Result, Shape, Tensor, bail, error};
use tare_graph::{Graph, Registry};
use tare_import::{ImportOptions, import_graph_def, import_graph_file};

/// A model, and steps that run in order in one session.
#[derive(Deserialize)]
pub struct Case {
    pub name: String,
    pub(crate) graph: Option<String>,
    pub(crate) graph_file: Option<PathBuf>,
    pub(crate) saved_model: Option<PathBuf>,
    #[serde(default = "serving_tags")]
    pub(crate) tags: Vec<String>,
    #[serde(default)]
    pub(crate) rtol: f64,
    #[serde(default)]
    pub(crate) atol: f64,
    #[serde(default)]
    pub(crate) static_shapes: BTreeMap<String, Option<Vec<i64>>>,
    pub steps: Vec<Step>,
}

impl Case {
    /// The graph of a case that has a GraphDef, at the account's expense.
    pub fn import(&self, registry: &'static Registry, account: &Account) -> Result<Graph> {
        let (mut graph, options) = (Graph::new(account), ImportOptions::default());
        match (&self.graph, &self.graph_file, &self.saved_model) {
            (Some(base64), None, None) => {
                import_graph_def(&mut graph, registry, &from_base64(base64)?.into(), options)?
            }
            (None, Some(path), None) => import_graph_file(&mut graph, registry, path, options)?,
            _ => bail!("a case has exactly one of graph, graph_file and saved_model"),
        };
        Ok(graph)
    }
}

fn serving_tags() -> Vec<String> {
    vec!["serve".into()]
}

/// Unknown keys are refused, because a step with a misspelt `expect` would check nothing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    pub signature: Option<String>,
    pub feeds: BTreeMap<String, Recorded>,
    pub targets: Vec<String>,
    pub expect: BTreeMap<String, Recorded>,
    pub error: Option<String>,
    pub fetch: Vec<String>,
}

impl Step {
    pub fn fetches(&self) -> impl Iterator<Item = &str> {
        self.expect.keys().chain(&self.fetch).map(String::as_str)
    }
}

/// A tensor as a case file has it.
#[derive(Deserialize)]
pub struct Recorded {
    dtype: String,
    shape: Vec<i64>,
    #[serde(default)]
    data: String,
    #[serde(default)]
    strings: Vec<String>,
}

impl Recorded {
    pub fn to_tensor(&self, purse: &Purse) -> Result<Tensor> {
        let name = self.dtype.strip_prefix("DT_").unwrap_or_default();
        let dtype = DType::ALL.iter().find(|dtype| dtype.name().eq_ignore_ascii_case(name));
        let dtype = *dtype.ok_or_else(|| error!("{:?} is no dtype that Tare has", self.dtype))?;
        let shape = Shape::from_ints(&self.shape)?;
        if dtype != DType::String {
            return Tensor::from_bytes(dtype, shape, &from_base64(&self.data)?, purse);
        }
        let strings = self.strings.iter().map(|text| from_base64(text));
        Tensor::from_strings([self.strings.len()], strings.collect::<Result<Vec<_>>>()?, purse)?
            .reshaped(shape)
    }
}

fn from_base64(text: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(text).map_err(|cause| error!("bad base64: {cause}"))
}

/// The cases of a file, one at a time, with their paths resolved. A bad line is an error of its
/// own; a file that can't be read any further ends with one.
pub fn read_cases(path: &Path) -> Result<impl Iterator<Item = Result<Case>>> {
    let file = File::open(path).map_err(|cause| error!(NotFound, "can't be opened: {cause}"))?;
    let reader: Box<dyn Read> =
        match path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")) {
            true => Box::new(MultiGzDecoder::new(file)),
            false => Box::new(file),
        };
    let folder = path.parent().unwrap_or(path).to_owned();
    let lines = BufReader::new(reader)
        .lines()
        .scan(true, |readable, line| std::mem::replace(readable, line.is_ok()).then_some(line));
    let numbered = (1..).zip(lines);
    let filled = numbered.filter(|(_, line)| !line.as_ref().is_ok_and(|l| l.trim().is_empty()));
    Ok(filled.map(move |(number, line): (u64, _)| {
        let line =
            line.map_err(|cause| error!(DataLoss, "line {number} can't be read: {cause}"))?;
        let line = line.trim_start_matches('\u{feff}').trim_end();
        let mut case: Case = serde_json::from_str(line).map_err(|cause| {
            let hint = if line.contains('\r') { ". Save it with LF or CRLF line ends" } else { "" };
            error!("line {number} isn't a case: {cause}{hint}")
        })?;
        for model in [&mut case.graph_file, &mut case.saved_model].into_iter().flatten() {
            *model = folder.join(&model);
        }
        Ok(case)
    }))
}

/// `path` if it is a file, or else the case files anywhere under it, sorted. Links to folders
/// under it aren't followed.
pub fn find_case_files(path: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = |at: &Path, cause| error!(NotFound, "can't read {}: {cause}", at.display());
    if !path.metadata().map_err(|cause| unreadable(path, cause))?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let (mut files, mut folders) = (Vec::new(), vec![path.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().map_err(|cause| unreadable(&folder, cause))? {
            let entry = entry.map_err(|cause| unreadable(&folder, cause))?;
            let name = entry.file_name();
            let name = name.to_string_lossy().to_ascii_lowercase();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else if name.ends_with(".jsonl") || name.ends_with(".jsonl.gz") {
                files.push(entry.path());
            }
        }
    }
    if files.is_empty() {
        return Err(error!(NotFound, "{} has no .jsonl or .jsonl.gz file", path.display()));
    }
    files.sort();
    Ok(files)
}
