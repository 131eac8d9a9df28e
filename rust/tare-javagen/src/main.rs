//! Writes the Java API of the registry's ops: `tare-javagen FOLDER`.
//!
//! `FOLDER/java` gets `Ops`, its groups and a class for each op, with TensorFlow Java's names and
//! signatures. `FOLDER/ops.md` lists the ops and their dtypes.

mod composites;
mod constant;
mod facade;
mod groups;
mod java;
mod op_class;
mod page;
mod typing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use tare_graph::Registry;

use crate::op_class::OpClass;

fn main() -> ExitCode {
    let outcome = match &env::args_os().collect::<Vec<_>>()[..] {
        [_, folder] => {
            generate(tare::registry()).and_then(|files| write(Path::new(folder), &files))
        }
        _ => Err("usage: tare-javagen FOLDER".to_owned()),
    };
    outcome.map_or_else(
        |message| {
            eprintln!("{message}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// The text of each file, by relative path.
fn generate(registry: &Registry) -> Result<BTreeMap<PathBuf, String>, String> {
    let op_classes = registry.ops().iter().flat_map(|op| {
        op.def().java.names().map(move |(group, name)| OpClass::new(op, group, name).generate())
    });
    let others = facade::interfaces(registry).chain([constant::class()]);
    let (mut classes, factories): (Vec<_>, Vec<_>) = op_classes.chain(others).unzip();
    classes.extend(groups::files(&[factories.concat(), composites::factories()].concat()));

    let mut files = BTreeMap::from([(PathBuf::from("ops.md"), page::render(registry))]);
    for class in classes {
        if files.insert(class.path(), class.render()).is_some() {
            return Err(format!(
                "two ops ask for the class {}.{}; only one may have it",
                class.package, class.name
            ));
        }
    }
    Ok(files)
}

fn write(folder: &Path, files: &BTreeMap<PathBuf, String>) -> Result<(), String> {
    files.iter().try_for_each(|(path, text)| {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text))
            .map_err(|error| format!("can't write {}: {error}", path.display()))
    })
}

#[cfg(test)]
mod tests {
    use tare_graph::OpDef;

    use super::*;

    #[test]
    fn two_ops_cannot_share_a_class() {
        const TWINS: &[OpDef] =
            &[OpDef::new("A() -> ()").java("core.Twin"), OpDef::new("B() -> ()").java("core.Twin")];
        let error = generate(&Registry::new([TWINS])).unwrap_err();
        assert!(error.contains("io.tare.op.core.Twin"), "{error}");
    }
}
