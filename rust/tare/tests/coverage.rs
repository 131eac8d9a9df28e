//! No op is registered without tests.

use std::path::Path;

/// A case can't carry a file, so the tests of `tare-ops-files` cover these.
const TESTED_WITH_FILES: [&str; 6] =
    ["MergeV2Checkpoints", "ReadFile", "RestoreV2", "SaveV2", "ShardedFilename", "WriteFile"];

#[test]
fn every_op_has_cases_that_tensorflow_recorded() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases/ops");
    let names = tare::registry().ops().iter().map(|op| op.name());
    let without: Vec<_> =
        names.filter(|op| !cases.join(format!("{op}.jsonl.gz")).exists()).collect();
    assert_eq!(without, TESTED_WITH_FILES);
}
