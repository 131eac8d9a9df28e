use tare_core::{Account, Bool, C64, Code, Element, Kind, Result, Tensor, f16};
use tare_import::{tensor_from_proto, tensor_to_proto};

use crate::{message, spare_purse};

fn read(dtype: &str, size: u64, values: &str) -> Result<Tensor> {
    let account = Account::root("the test");
    account.set_limit(Some(1 << 20));
    let text = format!("dtype: DT_{dtype} tensor_shape {{ dim {{ size: {size} }} }} {values}");
    tensor_from_proto(&message(&text), &account.purse(Kind::Weights))
}

#[track_caller]
fn assert_reads<T: Element>(dtype: &str, values: &str, expected: &[T]) {
    let tensor = read(dtype, expected.len() as u64, values).unwrap();
    assert_eq!(tensor.values::<T>().unwrap(), expected);
    let written = tensor_to_proto(&tensor, &mut spare_purse().nothing()).unwrap();
    assert_eq!(
        tensor_from_proto(&written, &spare_purse()).unwrap().values::<T>().unwrap(),
        expected
    );
}

#[test]
fn a_short_list_repeats_its_last_value_and_an_empty_one_is_zeros() {
    assert_reads("FLOAT", "float_val: [1, 2]", &[1.0_f32, 2.0, 2.0]);
    assert_reads("DOUBLE", "", &[0.0_f64; 5]);
    assert_reads("INT8", "int_val: -3", &[-3_i8; 2]);
    assert_reads("UINT16", "int_val: 65535", &[u16::MAX]);
    assert_reads("INT64", "int64_val: [4, 5]", &[4_i64]);
    assert_reads("UINT64", "uint64_val: 18446744073709551615", &[u64::MAX; 2]);
    assert_reads("BOOL", "bool_val: [false, true]", &[Bool::FALSE, Bool::TRUE, Bool::TRUE]);
    assert_reads("HALF", "half_val: 15360", &[f16::ONE; 2]);
    assert_reads("COMPLEX64", "scomplex_val: [1, 2]", &[C64::new(1.0, 2.0); 2]);
    assert_reads("INT16", r"tensor_content: '\001\000\377\377'", &[1_i16, -1]);
}

#[test]
fn strings_are_listed_or_packed() {
    for values in ["string_val: ['', 'ab']", r"tensor_content: '\000\002\002abab'"] {
        let tensor = read("STRING", 3, values).unwrap();
        let written = tensor_to_proto(&tensor, &mut spare_purse().nothing()).unwrap();
        assert_eq!(written.string_val, ["", "ab", "ab"]);
    }
}

#[test]
fn contents_that_do_not_fit_the_shape_are_refused() {
    for dtype in ["FLOAT", "STRING"] {
        let error = read(dtype, 2, "tensor_content: 'abc'").unwrap_err();
        assert_eq!(error.code(), Code::InvalidArgument);
    }
}

#[test]
fn a_few_bytes_that_stand_for_a_huge_tensor_are_refused() {
    let code = |read: Result<Tensor>| read.unwrap_err().code();
    assert_eq!(code(read("FLOAT", 1 << 40, "float_val: 1")), Code::ResourceExhausted);
    let word = format!("string_val: '{}'", "w".repeat(1000));
    assert_eq!(code(read("STRING", 10_000, &word)), Code::ResourceExhausted);
}
