//! What must be true of any run, whatever its inputs. Each check panics.

use tare::core::{Account, Code, DType, Result, Shape, Tensor};
use tare::graph::{AttrKind, Node, Port};

use super::program::{Program, RECORDED_SHAPES};

/// What a debug build puts in memory that a kernel has yet to write.
const UNWRITTEN: u8 = 0xF7;

/// The caller's mistakes that TensorFlow calls internal errors, and so Tare does too.
const NOT_OUR_FAULTS: &[&str] = &[
    "integer division by zero",
    "in the result, indices",
    "a JPEG file's sides are",
    "the images must have pixels",
    "has no value; initialize or restore it",
];

/// Does the work within a limit, and checks that it gave back every byte.
pub fn audited<T>(limit: usize, work: impl FnOnce(&Account) -> Result<T>) -> Result<T> {
    let account = Account::root("the trial");
    account.set_limit(Some(limit));
    let outcome = proper(work(&account));
    assert_eq!(account.live(), 0, "bytes are still charged");
    outcome
}

pub fn proper<T>(outcome: Result<T>) -> Result<T> {
    outcome.inspect_err(|error| {
        let is_excused = NOT_OUR_FAULTS.iter().any(|words| error.message().contains(words));
        assert!(error.code() != Code::Internal || is_excused, "INTERNAL: {error}");
    })
}

pub fn has_code<T>(outcome: &Result<T>, code: Code) -> bool {
    outcome.as_ref().is_err_and(|error| error.code() == code)
}

/// The passes may save memory and time, and must change no other outcome.
pub fn assert_alike(fused: &Result<Vec<Shape>>, unfused: &Result<Vec<Shape>>) {
    let ran_out = |outcome: &Result<_>| {
        outcome.as_ref().is_err_and(|error| {
            matches!(error.code(), Code::ResourceExhausted | Code::DeadlineExceeded)
                || error.message().contains("too many elements")
        })
    };
    let agree = fused.as_ref().ok() == unfused.as_ref().ok();
    assert!(agree || ran_out(fused) || ran_out(unfused), "passes make {fused:?} of {unfused:?}");
}

impl Program {
    pub(super) fn check_output(&self, port: Port, output: &Tensor) {
        let node = &self.nodes[port.node.index()];
        // A fetched handle gives its variable's value, and a table's reference gives a handle.
        if let Some(declared) = self.dtype(port)
            && ![declared, output.dtype()].contains(&DType::Resource)
        {
            assert_eq!(output.dtype(), declared, "{node} gave another dtype than it declares");
        }
        // Narrow elements, and those that were read from bytes, may have the pattern by right.
        let reads_bytes = |node: &Node| matches!(node.op_name(), "Bitcast" | "DecodeRaw");
        if output.dtype().width() > Some(2) && !self.nodes.iter().any(reads_bytes) {
            let word = &[UNWRITTEN; 8][..if output.dtype() == DType::F32 { 4 } else { 8 }];
            let bytes = output.bytes().unwrap();
            let is_unwritten =
                bytes.contains(&UNWRITTEN) && bytes.chunks_exact(word.len()).any(|own| own == word);
            assert!(!is_unwritten, "{node} left some of {output} unwritten");
        }
    }

    /// Whether it has no state, and nothing that claims a shape without any run checking it.
    pub(super) fn is_plain(&self) -> bool {
        let is_plain = |node: &Node| {
            let Ok(op) = node.known_op() else { return false };
            let claims = |kind| matches!(kind, AttrKind::Shape | AttrKind::Function);
            let has_state = |dtype| matches!(dtype, DType::Resource | DType::Variant);
            let outputs = node.output_types().unwrap_or_default();
            !op.def().attrs.iter().any(|attr| claims(attr.kind))
                && !outputs.iter().any(|port| port.is_ref || has_state(port.dtype))
        };
        let mut fed = self.steps.iter().flat_map(|step| step.feeds.keys());
        self.ops().all(|at| is_plain(&self.nodes[at]))
            && fed.all(|port| self.nodes[port.node.index()].op_name() == "Placeholder")
            && self.nodes.iter().all(|node| node.attrs.get(RECORDED_SHAPES).is_none())
    }
}
