//! Tensors share data until someone needs their own.

use tare_core::{Account, Code, DType, Kind, Purse, Tensor};

fn purse() -> Purse {
    Account::root("test").purse(Kind::Activations)
}

fn counting(len: usize, purse: &Purse) -> Tensor {
    Tensor::from_values([len], &(0..len as i32).collect::<Vec<_>>(), purse).unwrap()
}

#[test]
fn a_shared_tensor_cannot_be_written() {
    let mut tensor = counting(100, &purse());
    let clone = tensor.clone();
    assert!(tensor.values_mut::<i32>().is_err());
    drop(clone);
    tensor.values_mut::<i32>().unwrap()[3] = -1;
    assert_eq!(tensor.values::<i32>().unwrap()[2..5], [2, -1, 4]);
}

#[test]
fn a_part_shares_its_block_until_it_leaves_the_run() {
    let run = purse();
    let results = run.account().purse(Kind::Tensors);
    let part = counting(100, &run).part(90, [2, 5], &run).unwrap();
    assert_eq!(run.account().live(), 400);
    let result = part.into_exclusive(&results).unwrap();
    assert_eq!([run.account().live(), run.account().live_of(Kind::Tensors)], [40, 40]);
    assert_eq!(result.values::<i32>().unwrap(), (90..100).collect::<Vec<_>>());
}

#[test]
fn an_unshared_result_changes_owner_without_a_copy() {
    let run = purse();
    let tensor = counting(100, &run);
    let address = tensor.bytes().unwrap().as_ptr();
    let result = tensor.into_exclusive(&run.account().purse(Kind::Tensors)).unwrap();
    assert_eq!(result.bytes().unwrap().as_ptr(), address);
    assert_eq!(run.account().peak(), 400);
}

#[test]
fn strings_are_bytes_and_are_charged_for_their_length() {
    let purse = purse();
    let items: [&[u8]; 3] = [b"", b"a\0b", &[0xC3, 0x28]];
    let tensor = Tensor::from_strings([3], items, &purse).unwrap();
    assert!(tensor.strings().unwrap().iter().eq(items));
    assert_eq!(purse.account().live(), 5 + 3 * size_of::<usize>());
}

#[test]
fn shapes_whose_size_overflows_are_refused_even_if_they_are_empty() {
    for shape in [[1 << 32, 1 << 32, 1], [0, 1 << 40, 1 << 40]] {
        let error = Tensor::zeros(DType::U8, shape, &purse()).unwrap_err();
        assert_eq!(error.code(), Code::InvalidArgument);
    }
}

#[test]
fn reading_as_the_wrong_type_says_what_the_tensor_is() {
    let error = counting(6, &purse()).values::<f32>().unwrap_err();
    assert_eq!(error.message(), "expected float, but got int32[6]");
}

#[test]
fn a_part_at_an_odd_offset_can_be_read_as_a_wider_type() {
    let purse = purse();
    let part = counting(100, &purse).part(1, [10], &purse).unwrap();
    let wide = part.reinterpreted(DType::I64, [5]).unwrap();
    assert_eq!(wide.values::<i64>().unwrap()[0], 1 + (2 << 32));
}
