//! Predicts a loaded model's account from the shapes of its weights and the sizes of its files.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;
use tare_core::{Code, DType, Kind, Purse, Result};
use tare_graph::files::unreadable;
use tare_graph::{AttrValue, Graph, Node, Port, Variable, Weight};
use tare_import::files::Directory;
use tare_import::saved_model::link_out_of;
use tare_runtime::Survey;

use crate::Outline;
use crate::saved_model::FILE_READERS;

/// What a plan holds for a typical step.
const BYTES_PER_STEP: u64 = 240;
/// What a string tensor holds for each element, beside its bytes.
const BYTES_PER_STRING: u64 = size_of::<usize>() as u64;
/// What a table's value takes if its type isn't known.
const BYTES_PER_ID: u64 = size_of::<i64>() as u64;
/// What a table's index holds for each bucket.
const BYTES_PER_BUCKET: u64 = 5;

/// The bytes that a model holds once it is loaded. A run's activations come on top.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct MemoryEstimate {
    /// Constants, and the variables that are read at load.
    pub weights: u64,
    /// Lookup tables, and assets that runs read.
    pub tables: u64,
    /// Nodes and plans.
    pub graph: u64,
    /// The sum of those three, and of the optimizer slots if they can't stay on disk.
    pub total: u64,
    /// Variables that no serving signature reaches, such as an optimizer's.
    pub left_on_disk: u64,
    /// What the optimizer's variables take once training has read them.
    pub optimizer_slots: u64,
}

impl MemoryEstimate {
    pub(super) fn of_graph(graph: &Graph) -> Self {
        let sizes = Sizes { stored: HashMap::new(), purse: graph.account().purse(Kind::Graph) };
        let constant =
            |port: &Port| graph.node(port.node).attr::<&Arc<Weight>>("value").ok().cloned();
        let tables = graph.nodes().filter(|(_, node)| fills_table(node)).map(|(_, node)| {
            sizes.filled_table(node, &node.inputs.iter().map(constant).collect::<Vec<_>>())
        });
        Self::new(constants(graph), sum(tables), structure(graph, graph.len()))
    }

    pub(super) fn of_saved_model(outline: Outline, initializing: &Survey) -> Result<Self> {
        let graph = &*outline.session.graph().read();
        let sizes = Sizes {
            stored: outline
                .stored
                .iter()
                .map(|(at, weight)| (Arc::as_ptr(weight), at.size()))
                .collect(),
            purse: graph.account().purse(Kind::Graph),
        };
        let surveys = outline.serving().chain([initializing]);
        let served = surveys.flat_map(Survey::variables).filter_map(Variable::weight);
        let served: HashSet<_> = served.map(|weight| Arc::as_ptr(&weight)).collect();
        let (mut weights, mut left_on_disk) = (constants(graph), 0_u64);
        let (mut optimizer_slots, mut held_slots) = (0_u64, 0_u64);
        let mut tables = sizes.filled_tables(&outline, initializing)?;
        if let Some(restoration) = &outline.restoration {
            for (variable, weight) in restoration.assignments() {
                let is_read = !outline.is_random_access || served.contains(&Arc::as_ptr(weight));
                let total = match (is_read, variable.is_slot()) {
                    (true, true) => &mut held_slots,
                    (true, false) => &mut weights,
                    (false, _) => &mut left_on_disk,
                };
                *total = total.saturating_add(sizes.of(weight));
                if variable.is_slot() {
                    optimizer_slots = optimizer_slots.saturating_add(sizes.of(weight));
                }
            }
            // Whatever else is restored is the keys or the values of a table.
            let columns = restoration.weights_read().filter(|weight| sizes.is_stored(weight));
            let column = |weight| sum([sizes.of(&weight), index(rows(&weight)) / 2]);
            tables = sum(columns.map(column).chain([tables]));
        }
        let steps = outline.serving().map(|survey| survey.steps).sum();
        // A loaded model keeps only this part of the file.
        let _description = outline.meta_graph.description.clone();
        drop(outline.meta_graph);
        let served = Self::new(weights, tables, structure(graph, steps));
        Ok(Self { total: sum([served.total, held_slots]), left_on_disk, optimizer_slots, ..served })
    }

    fn new(weights: u64, tables: u64, graph: u64) -> Self {
        Self { weights, tables, graph, total: sum([weights, tables, graph]), ..Self::default() }
    }
}

/// The nodes of a graph and of its functions.
pub(super) fn all_nodes(graph: &Graph) -> impl Iterator<Item = &Arc<Node>> {
    let bodies = graph.functions().into_iter().map(|function| &function.body);
    bodies.chain([graph]).flat_map(Graph::nodes).map(|(_, node)| node)
}

/// The constants that were read, which the account has, and those that were passed over.
fn constants(graph: &Graph) -> u64 {
    let attrs = all_nodes(graph).flat_map(|node| node.attrs.iter());
    let skipped = attrs.filter_map(|(_, value)| match value {
        AttrValue::Tensor(weight) if !weight.is_loaded() => Some(plain_size(weight)),
        _ => None,
    });
    sum(skipped.chain([graph.account().live_of(Kind::Weights) as u64]))
}

fn structure(graph: &Graph, steps: usize) -> u64 {
    graph.account().live_of(Kind::Graph) as u64 + steps as u64 * BYTES_PER_STEP
}

/// Without the bytes of any strings.
fn plain_size(weight: &Weight) -> u64 {
    let width = weight.dtype().width().map_or(BYTES_PER_STRING, |width| width as u64);
    width.saturating_mul(weight.size() as u64)
}

fn fills_table(node: &Node) -> bool {
    let op = node.op_name().trim_end_matches("V2");
    matches!(op, "InitializeTable" | "LookupTableImport" | "LookupTableInsert")
}

fn rows(weight: &Weight) -> u64 {
    weight.shape().first().map_or(1, |&rows| rows as u64)
}

/// A table's buckets are a power of two, and an eighth of them stay empty.
fn index(entries: u64) -> u64 {
    let buckets = entries.saturating_add(entries / 7).checked_next_power_of_two();
    buckets.unwrap_or(u64::MAX).saturating_mul(BYTES_PER_BUCKET)
}

/// A damaged file may claim any size.
fn sum(sizes: impl IntoIterator<Item = u64>) -> u64 {
    sizes.into_iter().fold(0, u64::saturating_add)
}

struct Sizes {
    /// What each of the checkpoint's tensors takes there.
    stored: HashMap<*const Weight, u64>,
    purse: Purse,
}

impl Sizes {
    fn is_stored(&self, weight: &Arc<Weight>) -> bool {
        self.stored.contains_key(&Arc::as_ptr(weight))
    }

    fn of(&self, weight: &Arc<Weight>) -> u64 {
        let text = match self.stored.get(&Arc::as_ptr(weight)) {
            _ if weight.dtype() != DType::String => 0,
            // A stored string comes with its length, which is most often one byte.
            Some(stored) => stored.saturating_sub(weight.size() as u64),
            None => {
                let strings = weight.read(&self.purse);
                strings.and_then(|all| Ok(all.strings()?.total_len() as u64)).unwrap_or(0)
            }
        };
        sum([plain_size(weight), text])
    }

    /// What a node puts into a table from those of its inputs that are constants.
    fn filled_table(&self, node: &Node, inputs: &[Option<Arc<Weight>>]) -> u64 {
        let (true, [_, Some(keys), values]) = (fills_table(node), inputs) else { return 0 };
        let ids = rows(keys).saturating_mul(BYTES_PER_ID);
        sum([
            self.of(keys),
            values.as_ref().map_or(ids, |values| self.of(values)),
            index(rows(keys)),
        ])
    }

    /// The tables that initializing fills from constants and from assets, and the assets that stay.
    fn filled_tables(&self, outline: &Outline, initializing: &Survey) -> Result<u64> {
        let effects = initializing.effects.iter();
        let mut total = sum(effects.clone().map(|(node, inputs)| self.filled_table(node, inputs)));
        let reads_file = |node: &Node| node.op_name().starts_with("InitializeTableFromTextFile");
        let from_files = effects.filter(|(node, _)| reads_file(node)).count() as u64;
        let surveys = outline.signatures.iter().filter_map(|at| at.survey.as_ref().ok());
        let are_held = surveys.flat_map(|(_, at)| &at.ops).any(|op| FILE_READERS.contains(op));
        let folder = outline.directory.child("assets");
        let files: HashSet<_> = outline.assets.iter().map(|(_, asset)| &asset.file).collect();
        let is_inside = |file| link_out_of(&outline.directory, &format!("assets/{file}")).is_none();
        for file in files.iter().filter(|&&file| (from_files > 0 || are_held) && is_inside(file)) {
            let (bytes, lines) = measure_text(&folder, file)?;
            // A line becomes a string and a number. Which table reads which file isn't known yet.
            let entries = lines.saturating_mul(BYTES_PER_STRING + BYTES_PER_ID);
            let table = sum([bytes.saturating_sub(lines), entries, index(lines)]);
            let tables = table.saturating_mul(from_files) / files.len() as u64;
            total = sum([total, tables, if are_held { bytes } else { 0 }]);
        }
        Ok(total)
    }
}

/// A file's size, and its number of lines as judged from its first 256 KiB.
fn measure_text(folder: &Directory, name: &str) -> Result<(u64, u64)> {
    const SAMPLE: u64 = 256 << 10;
    let file = match folder.open(name) {
        Err(error) if error.code() == Code::NotFound => return Ok((0, 0)),
        file => file?,
    };
    let mut sample = vec![0; file.size().min(SAMPLE) as usize];
    file.read_at(0, &mut sample).map_err(|cause| unreadable(&folder.name_of(name), cause))?;
    let lines = sample.iter().filter(|&&byte| byte == b'\n').count();
    Ok((file.size(), (lines as f64 * file.size() as f64 / sample.len().max(1) as f64) as u64))
}
