//! Keeps the file ops of an imported graph to the paths that its caller chose.
//!
//! Such an op gets the run's fed strings as extra inputs, and checks its paths before its own kernel
//! sees them. So one run's feeds allow nothing to another.

use tare_core::{Result, Tensor, ensure};
use tare_graph::files::Access::{self, Read, Write};
use tare_graph::{Ctx, Kernel, evaluate};

/// What an op's paths are.
#[derive(Clone, Copy, PartialEq)]
enum Names {
    Files,
    Checkpoints,
}

type PathInput = (usize, Access);

/// The ops that touch files, and what each does at the paths in its inputs. Every such op is here.
const FILE_OPS: &[(&str, Names, &[PathInput])] = &[
    ("InitializeTableFromTextFile", Names::Files, &[(1, Read)]),
    ("InitializeTableFromTextFileV2", Names::Files, &[(1, Read)]),
    ("MergeV2Checkpoints", Names::Checkpoints, &[(0, Write), (1, Write)]),
    ("ReadFile", Names::Files, &[(0, Read)]),
    ("RestoreV2", Names::Checkpoints, &[(0, Read)]),
    ("SaveV2", Names::Checkpoints, &[(0, Write)]),
    ("WriteFile", Names::Files, &[(0, Write)]),
];

pub fn touches_files(op: &str) -> bool {
    FILE_OPS.iter().any(|(name, ..)| *name == op)
}

pub struct Confined {
    pub op: &'static str,
    pub kernel: Box<dyn Kernel>,
    /// How many of the inputs are the op's own. The rest are the run's feeds.
    pub inputs: usize,
}

impl Kernel for Confined {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        for &(_, names, paths) in FILE_OPS.iter().filter(|(name, ..)| *name == self.op) {
            for &(input, access) in paths {
                let mut paths = ctx.input(input).strings()?.iter();
                paths.try_for_each(|path| self.check(ctx, path, names, access))?;
            }
        }
        let inputs: Vec<Tensor> = ctx.inputs(0..self.inputs).cloned().collect();
        let outputs = evaluate(&*self.kernel, &inputs, ctx.output_count(), ctx.run())?;
        outputs.into_iter().try_for_each(|output| ctx.output(output))
    }
}

impl Confined {
    fn check(&self, ctx: &Ctx<'_>, path: &[u8], names: Names, access: Access) -> Result<()> {
        ctx.cancel().check()?;
        let feeds = ctx.inputs(self.inputs..ctx.input_count());
        let mut fed = feeds.filter_map(|feed| feed.strings().ok()).flat_map(|feed| feed.iter());
        let is_fed = fed.any(|fed| match path.strip_prefix(fed) {
            Some([]) => true,
            Some(rest) => names == Names::Checkpoints && !fed.is_empty() && is_savers_ending(rest),
            None => false,
        });
        // A checkpoint's files lie beside its prefix, so allowing a folder doesn't allow it as one.
        let ending = if names == Names::Checkpoints { ".index" } else { "" };
        let (files, file) = (ctx.resources().files(), [path, ending.as_bytes()].concat());
        let is_allowed =
            |file| is_fed && files.allows_fed(file, access) || files.allows(file, access);
        let (verb, method) = match access {
            Read => ("read", "allowReading"),
            Write => ("write", "allowWriting"),
        };
        ensure!(
            str::from_utf8(&file).is_ok_and(is_allowed),
            PermissionDenied,
            "an imported graph may not {verb} \"{}\", which the caller didn't give it. Feed the \
             path, or allow it with {method}(path) on the Session or the SavedModelBundle.Loader",
            path[..path.len().min(1024)].escape_ascii()
        );
        Ok(())
    }
}

/// Whether it is what TensorFlow's savers add to a prefix for one shard, before they merge them:
/// `_temp/part-00000-of-00002`, perhaps with hex digits after `_temp`, or only the numbers.
fn is_savers_ending(ending: &[u8]) -> bool {
    let ending = String::from_utf8_lossy(ending);
    let numbers = match ending.strip_prefix("_temp").and_then(|rest| rest.split_once("/part")) {
        Some((id, numbers)) if id.chars().all(|c| c == '_' || c.is_ascii_hexdigit()) => numbers,
        _ => &ending,
    };
    let numbers = numbers.strip_prefix('-').and_then(|numbers| numbers.split_once("-of-"));
    numbers.is_some_and(|(at, count)| at.parse::<u32>().and(count.parse::<u32>()).is_ok())
}

#[cfg(test)]
mod tests {
    use super::is_savers_ending;

    #[test]
    fn a_fed_prefix_covers_only_what_a_saver_adds_to_it() {
        for ending in ["_temp/part-00000-of-00001", "_temp_0fa3/part-00001-of-00002", "-0-of-1"] {
            assert!(is_savers_ending(ending.as_bytes()), "{ending}");
        }
        for ending in ["/other", "2", "_temp/../part-0-of-1", "_temp/part-0-of-1/../../x"] {
            assert!(!is_savers_ending(ending.as_bytes()), "{ending}");
        }
    }
}
