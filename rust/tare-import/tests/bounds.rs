//! Holds the charges for decoding and parsing to what the allocator sees. It is one test in a
//! program of its own, because the allocator counts all threads.

use peak_alloc::PeakAlloc;
use tare_core::{Account, Kind, Purse};
use tare_import::proto::GraphDef;
use tare_import::{decode, text_to_binary};

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

/// Such as the `Bytes` around a buffer.
const FIXED_COSTS: usize = 1024;

fn assert_covered<T>(what: &str, work: impl FnOnce(&Purse) -> T) -> T {
    let account = Account::root("the test");
    let before = ALLOCATOR.current_usage();
    ALLOCATOR.reset_peak_usage();
    let result = work(&account.purse(Kind::Graph));
    let (taken, charged) = (ALLOCATOR.peak_usage() - before, account.peak());
    assert!(taken <= charged + FIXED_COSTS, "{what}: took {taken} bytes, charged {charged}");
    result
}

#[test]
fn the_charge_covers_what_the_libraries_allocate() {
    let load_schema = Account::root("the test").purse(Kind::Graph);
    text_to_binary::<GraphDef>(b"", &load_schema).unwrap();

    let value = |inner: String| format!("node {{ attr {{ key: 'a' value {{ {inner} }} }} }}");
    let keys: String = (0..1025).map(|key| format!("attr {{ key: '{key}' }}")).collect();
    for text in [
        "node {}".repeat(1025),
        "node { name: 'a' op: 'b' input: 'c' attr { key: 'T' value { i: 1 } } }".repeat(1025),
        format!("node {{ {keys} }}"),
        format!("library {{ {} }}", "function { signature { input_arg {} } }".repeat(1025)),
        value(format!("list {{ i: [{}1] }}", "1,".repeat(1024))),
        value(format!("list {{ {} }}", "tensor { float_val: 1 }".repeat(1025))),
        value(format!("s: '{}'", "x".repeat(65_537))),
    ] {
        let what = &text[..50];
        let parse = |purse: &Purse| text_to_binary::<GraphDef>(text.as_bytes(), purse).unwrap();
        let encoded = assert_covered(what, parse);
        assert_covered(what, |purse| decode::<GraphDef>(encoded, purse).unwrap());
    }
}
