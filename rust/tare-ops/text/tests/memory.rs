//! Holds the charges for tables and patterns against what the allocator really gave.

mod session;

use peak_alloc::PeakAlloc;
use session::Session;
use tare_ops_kit::*;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// One test, since the allocator counts for the whole process.
#[test]
fn charges_cover_what_is_allocated() {
    check_vocabulary("HashTableV2", "LookupTableImportV2");
    check_vocabulary("MutableHashTableV2", "LookupTableInsertV2");
    let groups = "(a?)".repeat(300);
    for pattern in [r"[[:punct:]]", r"(?i)\pL+\PN", r"(\pL){50}", r"[ab]*a[ab]{20}c", &groups] {
        check_pattern(pattern);
    }
}

fn check_vocabulary(kind: &str, fill: &str) {
    const WORDS: usize = 100_000;
    let session = Session::new();
    let words = session.strings(&(0..WORDS).map(|n| format!("word{n:06}")).collect::<Vec<_>>());
    let ids = tensor_of_ints(DType::I64, [WORDS], 0.., &session.purse).unwrap();
    let (table, before) = (session.table(kind, DType::I64), HEAP.current_usage());
    session.run(fill, &[], &[&table, &words, &ids]).unwrap();
    let (allocated, charged) = (HEAP.current_usage() - before, session.table_bytes());
    assert!(allocated.abs_diff(charged) < allocated / 100, "{allocated} bytes, {charged} charged");
    // Ten bytes of text, its span, its id, and less than two buckets.
    assert!(charged < WORDS * 36, "{charged} bytes");
}

fn check_pattern(pattern: &str) {
    let session = Session::new();
    let text: String =
        (0..500_u32).map(|n| format!("{:b}", n * n).replace('0', "a").replace('1', "b")).collect();
    let inputs = [&session.string(&text), &session.string(pattern), &session.string("")];
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    session.run("RegexReplace", &[], &inputs).unwrap();
    let (allocated, charged) = (HEAP.peak_usage() - before, session.purse.account().peak());
    assert!(allocated <= charged, "{pattern}: {allocated} bytes, {charged} charged");
}
