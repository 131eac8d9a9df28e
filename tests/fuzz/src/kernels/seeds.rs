//! Valid programs to start from: the recorded cases of each op, and graphs that the planner fuses.

use std::iter::repeat_n;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use tare::core::{Account, Kind, Result};
use tare::graph::{AttrValue, Attrs, Graph, Node};
use tare::registry;
use tare_cases::{Case, Recorded, find_case_files, read_cases};
use tare_runtime::touches_files;

use super::choices::Choices;
use super::literal::Literal;
use super::program::{Program, RECORDED_SHAPES, Step};

type Seeds = Vec<Arc<Program>>;

/// Each op's file, which is read when it is first chosen.
static RECORDED: LazyLock<Vec<(PathBuf, OnceLock<Seeds>)>> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cases/ops");
    find_case_files(&folder).unwrap().into_iter().map(|file| (file, OnceLock::new())).collect()
});

/// Each program of `fusions.txt`, and the steps that it is meant to be planned as.
pub fn fusions() -> &'static [(&'static str, Program)] {
    static FUSIONS: LazyLock<Vec<(&str, Program)>> = LazyLock::new(|| {
        let sections = include_str!("fusions.txt").split("\n# ").skip(1);
        let titled = sections.filter_map(|section| section.split_once('\n'));
        titled.map(|(steps, text)| (steps, Program::parse(text))).collect()
    });
    &FUSIONS
}

/// A valid program, or an empty one.
pub fn choose(choices: &mut Choices<'_>) -> Program {
    let seed = match choices.below(10) {
        0 => None,
        1 => choices.among(fusions()).map(|(_, program)| program),
        _ => {
            let (file, programs) = &RECORDED[choices.below(RECORDED.len())];
            choices.among(programs.get_or_init(|| read(file).unwrap())).map(Arc::as_ref)
        }
    };
    let empty = || Program { steps: vec![Step::default()], ..Program::default() };
    Program { variant: choices.below(60), ..seed.cloned().unwrap_or_else(empty) }
}

/// Ops that touch files are left out, since their paths would be arbitrary too.
fn read(file: &Path) -> Result<Seeds> {
    let (account, mut programs) = (Account::root("the seeds"), Vec::new());
    let uses_files = |graph: &Graph| graph.nodes().any(|(_, node)| touches_files(node.op_name()));
    for case in read_cases(file)? {
        let case = case?;
        let graph = case.import(registry(), &account)?;
        if !uses_files(&graph) && !graph.functions().iter().any(|f| uses_files(&f.body)) {
            // A case that fails would mostly fail the same way after a change.
            let weight = if case.steps.iter().all(|step| step.error.is_some()) { 1 } else { 3 };
            programs.extend(repeat_n(Arc::new(recorded(&case, &graph)?), weight));
        }
    }
    Ok(programs)
}

fn recorded(case: &Case, graph: &Graph) -> Result<Program> {
    let purse = &graph.account().purse(Kind::Tensors);
    let functions = graph.functions().into_iter().cloned().collect();
    let mut program = Program { functions, ..Program::default() };
    for (id, node) in graph.nodes() {
        // What was recorded of shapes would be untrue after a change.
        let is_kept = |&(name, _): &(&str, _)| match node.op_name() {
            "Const" | "Placeholder" => name == "dtype",
            _ => name != RECORDED_SHAPES,
        };
        let attrs = node.attrs.iter().filter(is_kept);
        let attrs: Attrs = attrs.map(|(name, value)| (name.to_owned(), value.clone())).collect();
        program.add(Node { attrs, ..Node::clone(node) });
        if let Some(AttrValue::Tensor(value)) = node.attrs.get("value") {
            program.constants.insert(id, Literal::of(&value.read(purse)?)?);
        }
    }
    for step in &case.steps {
        let feed = |(name, value): (&String, &Recorded)| {
            Ok((graph.port(name)?, Literal::of(&value.to_tensor(purse)?)?))
        };
        let target = |name: &String| Ok(graph.port(name)?.node);
        program.steps.push(Step {
            feeds: step.feeds.iter().map(feed).collect::<Result<_>>()?,
            fetches: step.fetches().map(|name| graph.port(name)).collect::<Result<_>>()?,
            targets: step.targets.iter().map(target).collect::<Result<_>>()?,
        });
    }
    Ok(program)
}
