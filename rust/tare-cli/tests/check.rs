//! Runs `tare check` as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const GRAPH: &str = "
    node { name: 'seven' op: 'Const' attr { key: 'dtype' value { type: DT_INT32 } }
           attr { key: 'value' value { tensor { dtype: DT_INT32 int_val: 7 } } } }
    node { name: 'other' op: 'NoSuchOp' }";
const SEVEN: &str = "BwAAAA==";
const EIGHT: &str = "CAAAAA==";

fn case(name: &str, fetch: &str, data: &str) -> String {
    let tensor = format!(r#"{{"dtype": "DT_INT32", "shape": [], "data": "{data}"}}"#);
    let steps = format!(r#"[{{"expect": {{"{fetch}:0": {tensor}}}}}]"#);
    format!(r#"{{"name": "{name}", "graph_file": "graph.pbtxt", "steps": {steps}}}"#)
}

/// A folder whose cases lie one level down.
fn folder(name: &str, lines: &[&str]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("check").join(name);
    fs::create_dir_all(folder.join("inner")).unwrap();
    fs::write(folder.join("inner/graph.pbtxt"), GRAPH).unwrap();
    fs::write(folder.join("inner/cases.jsonl"), lines.join("\n")).unwrap();
    folder
}

fn check(path: &Path, flags: &[&str]) -> (bool, Vec<String>) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tare"));
    let output = command.arg("check").arg(path).args(flags).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "", "progress is for terminals");
    let lines = String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect();
    (output.status.success(), lines)
}

#[test]
fn passing_cases_print_only_the_summary() {
    let folder = folder("passing", &[&case("right", "seven", SEVEN)]);
    assert_eq!(check(&folder, &[]), (true, vec!["ok: 1 passed, 0 failed".into()]));
}

#[test]
fn each_failure_is_one_line_and_later_cases_still_run() {
    let lines = [&case(r"two\nlines", "seven", EIGHT), "{", &case("right", "seven", SEVEN)];
    let (went_well, lines) = check(&folder("failing", &lines), &[]);
    assert!(!went_well);
    assert!(lines[0].starts_with(r"FAILED two\nlines: step 1: seven:0"), "{lines:?}");
    assert!(lines[1].contains("line 2 isn't a case"), "{lines:?}");
    assert_eq!(lines[2..], ["not ok: 1 passed, 2 failed"]);
}

#[test]
fn a_missing_op_fails_unless_it_is_allowed() {
    let folder = folder("lacking", &[&case("odd", "other", SEVEN)]);
    let (went_well, lines) = check(&folder, &[]);
    assert_eq!((went_well, &*lines[0]), (false, "NOT RUN odd: needs NoSuchOp"));
    let (went_well, lines) = check(&folder, &["--allow-missing-ops"]);
    assert_eq!((went_well, &*lines[0]), (true, "Tare lacks: NoSuchOp (1)"));
}

#[test]
fn finding_no_cases_is_a_failure() {
    let folder = folder("empty", &[]);
    assert!(!check(&folder, &[]).0);
    assert!(!check(&folder.join("absent"), &[]).0);
}
