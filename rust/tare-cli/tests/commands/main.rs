//! Runs `tare` as a user would.

mod bench;
mod check;
#[cfg(target_os = "linux")]
mod gpu;
mod inspect;
mod run;
mod saved_files;
mod strip;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Debug)]
struct Outcome {
    went_well: bool,
    out: String,
    err: String,
}

/// Runs in the folder of the test models.
fn tare_reading(input: &[u8], arguments: &[&str]) -> Outcome {
    let mut child = Command::new(env!("CARGO_BIN_EXE_tare"))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/models"))
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    Outcome { went_well: output.status.success(), out, err }
}

fn tare(arguments: &[&str]) -> Outcome {
    tare_reading(&[], arguments)
}

fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("commands").join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[track_caller]
fn assert_fails(arguments: &[&str], words: &str) {
    let outcome = tare(arguments);
    assert!(!outcome.went_well && outcome.err.contains(words), "{outcome:?}");
}

#[test]
fn each_commands_help_has_examples() {
    for command in ["inspect", "run", "bench", "check", "strip", "reload"] {
        assert!(tare(&[command, "--help"]).out.contains(&format!("Examples:\n  tare {command} ")));
    }
}
