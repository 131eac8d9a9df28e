//! A short, seeded run of the `kernels` target, and what longer ones have found.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tare::core::Code;
use tare_fuzz::kernels::{Program, fusions, program, seeded_bytes};

#[test]
fn no_changed_case_breaks_a_kernel() {
    let breaks =
        |program: &Program| catch_unwind(AssertUnwindSafe(|| program.try_every_way())).is_err();
    let programs = (0..3000).map(|seed| program(&seeded_bytes(seed)));
    let broken: Vec<_> = programs.filter(breaks).map(|program| program.to_string()).collect();
    assert!(broken.is_empty(), "\n{}", broken.join("\n"));
}

#[test]
fn the_seeds_for_fused_kernels_reach_them() {
    for (wanted, program) in fusions() {
        let planned = program.planned_ops().unwrap();
        let is_planned = |op| planned.iter().any(|planned| planned == op);
        assert!(wanted.split(' ').all(is_planned), "{planned:?} lacks {wanted}");
        program.result().unwrap();
    }
}

fn tried(text: &str) -> Program {
    let program = Program::parse(text);
    program.try_every_way();
    program
}

#[test]
fn odd_inputs_give_their_results() {
    let cases = [
        (
            "y StringNGrams string[2]{a,b} int64[2]{0,2} separator=% left_pad=% right_pad=% \
             ngram_widths=2147483647 pad_width=1073741824 preserve_short_sequences=false",
            "string[4]{ab,ab,ab,ab} int64[2]{0,4}",
        ),
        // Neither op declares its last attribute.
        ("file EncodePng uint8[1,1,3]{7}; y DecodeGif file dtype=half", "uint8[1,1,1,3]{7,7,7}"),
        (
            "table HashTableV2 key_dtype=int32 value_dtype=int32 value_shape=3
             fill InitializeTableV2 table [1] [5]; y LookupTableFindV2 table [1,2] -1 ^fill",
            "int32[2]{5,-1}",
        ),
    ];
    for (text, result) in cases {
        assert_eq!(tried(text).result().unwrap(), result, "{text}");
    }
}

#[test]
fn faulty_inputs_are_refused() {
    let cases = [
        ("y SparseToDense -1 [3] 5 0", "indices = [-1] does not index into shape [3]"),
        (
            "table HashTableV2 key_dtype=int64 value_dtype=int64
             y ResourceApplyGradientDescent table 0.5 float[2]",
            "expected a variable",
        ),
        (
            "y ResizeBilinearGrad float[0,4,5,2] float[2,4,5,2]",
            "must have the batch and the channels",
        ),
        (
            "x Placeholder float[5,6]; w Placeholder float[7,6]
             t Transpose w int32[1,2]{1,0}; y MatMul x t",
            "perm must be a vector",
        ),
    ];
    for (text, words) in cases {
        let error = tried(text).result().unwrap_err();
        assert_eq!(error.code(), Code::InvalidArgument, "{text}: {error}");
        assert!(error.message().contains(words), "{text}: {error}");
    }
}

#[test]
fn the_shapes_of_a_sequences_elements_are_charged() {
    let ones = ["1"; 250].join(",");
    for text in [
        format!("y TensorListFromTensor float[5000,{ones}] -1"),
        format!(
            "a TensorArrayV3 5000 dtype=float; all Range 0 5000 1
             y TensorArrayScatterV3 a all float[5000,{ones}] a:1"
        ),
        format!(
            "a TensorArrayV3 1 dtype=float clear_after_read=false
             flow TensorArrayWriteV3 a 0 float[{ones}] a:1
             y TensorArrayGatherV3 a int32[5000]{{0}} flow dtype=float"
        ),
    ] {
        let error = tried(&text).result().unwrap_err();
        assert!(error.message().contains("the shapes of a sequence's elements"), "{error}");
    }
}

#[test]
fn no_more_is_inferred_than_is_sure() {
    let doublings: String = (0..60).map(|at| format!("x{} Diag x{at};", at + 1)).collect();
    let cases = [
        (&*format!("x0 Placeholder float[1] shape=1; {doublings}"), "<unknown>"),
        (
            "x Const [1,0] _output_shapes=5; m Placeholder float[2,3] shape=unknown; y Pad m x",
            "<unknown>",
        ),
        (
            "a Placeholder int32[3] shape=-1; b Placeholder int32[2] shape=-1
             y Equal a b incompatible_shape_error=false",
            "<unknown>",
        ),
        (
            "logits Placeholder float[1,4] shape=1x4; labels Placeholder float[3,4] shape=-1x4
             y SoftmaxCrossEntropyWithLogits logits labels",
            "[?] [?,4]",
        ),
    ];
    for (text, shapes) in cases {
        assert_eq!(tried(text).inferred().unwrap(), shapes, "{text}");
    }
}
