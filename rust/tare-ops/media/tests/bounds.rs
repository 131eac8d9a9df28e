//! Holds the charges for codecs and transforms to what the allocator sees. It is one test in a
//! program of its own, because the allocator counts all threads.

mod running;

use peak_alloc::PeakAlloc;
use running::{Given, PURSE, gif_of_noise, noise, run_in};
use tare_core::Account;
use tare_ops_kit::*;

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

/// Such as the node and its kernel.
const FIXED_COSTS: usize = 1 << 14;

fn covered(op: &str, input: Tensor, attrs: Given<'_>) -> Tensor {
    let (account, what) = (Account::root("the test"), format!("{op} of {input} with {attrs:?}"));
    let (inputs, before) = ([input], ALLOCATOR.current_usage());
    ALLOCATOR.reset_peak_usage();
    let output = run_in(&account, op, &inputs, attrs).unwrap();
    let (taken, charged) = (ALLOCATOR.peak_usage() - before, account.peak());
    assert!(taken <= charged + FIXED_COSTS, "{what}: took {taken} bytes, charged {charged}");
    output
}

#[test]
fn the_charge_covers_what_the_libraries_allocate() {
    run_in(&Account::root("loads the registry"), "EncodePng", &[noise(&[1, 1, 1])], &[]).unwrap();
    for [height, width] in [[1, 1], [2, 30_000], [30_000, 2], [500, 600]] {
        let image = noise(&[height, width, 3]);
        covered("DecodePng", covered("EncodePng", image.clone(), &[]), &[]);
        covered("DecodeGif", gif_of_noise(height as u16, width as u16), &[]);
        for progressive in [false, true] {
            let (one, other) = (AttrValue::Bool(progressive), AttrValue::Bool(!progressive));
            let attrs = [("progressive", one), ("chroma_downsampling", other)];
            let jpeg = covered("EncodeJpeg", image.clone(), &attrs);
            for ratio in [1, 2] {
                covered("DecodeJpeg", jpeg.clone(), &[("ratio", AttrValue::Int(ratio))]);
            }
        }
    }
    // A power of two, primes for Rader's and Bluestein's algorithms, and a product of primes.
    for len in [16_384, 12_289, 8209, 4099, 59 * 83] {
        covered("FFT", Tensor::zeros(DType::C64, [len], &PURSE).unwrap(), &[]);
    }
}
