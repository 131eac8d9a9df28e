//! `tare bench`

use crate::{assert_fails, tare};

#[test]
fn inputs_are_made_up_and_each_op_has_a_row() {
    let outcome =
        tare(&["bench", "frozen_dense.pb", "--batch", "8", "--runs", "3", "--threads", "1"]);
    assert!(outcome.went_well && outcome.out.contains("x:0: float[8,4], made up"), "{outcome:?}");
    let row = outcome.out.lines().find(|line| line.ends_with("  Mean")).unwrap();
    // The mean is taken while the 8 x 1024 floats before it are still held.
    let cells: Vec<_> = row.split_whitespace().collect();
    assert!(
        cells[2] == "1" && cells[3].parse::<f32>().unwrap() >= 32.0 && cells[4] == "KiB",
        "{row}"
    );
    assert!(outcome.out.lines().last().unwrap().starts_with("ok: 3 runs, median "));
}

#[test]
fn given_inputs_are_used_and_rows_can_be_nodes() {
    let outcome =
        tare(&["bench", "frozen_dense.pb", "-i", "x=[[1,2,3,4]]", "--runs", "1", "--by-node"]);
    assert!(
        outcome.out.contains("float[1,4], given") && outcome.out.contains("y (Mean)"),
        "{outcome:?}"
    );
}

#[test]
fn an_input_over_the_limit_is_refused() {
    assert_fails(
        &["bench", "v2_counter", "--batch", "1000000000", "--memory-limit", "16m"],
        "input 'x'",
    );
}
