//! The manual lists exactly the ops that have a rule.

use tare_gradients::{FAMILIES, Family};

#[test]
fn the_manual_lists_every_op_that_has_a_rule() {
    let row = |family: &Family| {
        let ops = family.rules.iter().flat_map(|rule| rule.ops).map(|op| format!("`{op}`"));
        let mut ops: Vec<_> = ops.collect();
        ops.sort();
        format!("| {} | {} |\n", family.title, ops.join(", "))
    };
    let rows: String = FAMILIES.iter().map(row).collect();
    let table = format!("| family | ops |\n| --- | --- |\n{rows}\n");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/ops.md");
    let manual = std::fs::read_to_string(path).unwrap().replace('\r', "");
    assert!(manual.contains(&table), "docs/ops.md should have this table:\n\n{table}");
}
