//! What a device holds, what limits it, and that it all comes back.

use std::path::Path;

use tare::core::{Account, Code, Kind};
use tare::cuda::{GpuOptions, Queue};
use tare::{LoadOptions, SavedModel};
use tare_cuda_mock::{has_context, reserved_bytes};

use super::{WEIGHT_BYTES, WIDTH, WORKSPACE, new_device, only_value};
use crate::model::Model;

#[test]
fn weights_are_uploaded_once_for_all_plans_and_leave_the_host() {
    let (ordinal, options) = new_device(1 << 30);
    let model = Model::dense(3.0).on(options);
    assert_eq!(model.call(1, 2.0).unwrap(), 6.0);
    model.run(&[("x", model.floats([1, WIDTH], 1.0))], &["hidden"]).unwrap();
    let account = model.gpu().account();
    assert_eq!((account.live_of(Kind::Weights), model.weights_on_host()), (2 * WEIGHT_BYTES, 0));
    assert_eq!(only_value(&model.run(&[], &["w"]).unwrap()[0]), 3.0 / WIDTH as f32);
    assert_eq!((account.live_of(Kind::Activations), model.weights_on_host()), (0, 0));
    assert_eq!(account.parent().unwrap().live(), reserved_bytes(ordinal));
    assert_eq!(account.live() + WORKSPACE, reserved_bytes(ordinal));
}

#[test]
fn closing_a_model_returns_its_bytes_and_closing_the_last_releases_the_context() {
    let (ordinal, options) = new_device(1 << 30);
    let first = Model::dense(1.0).on(options);
    first.call(4, 1.0).unwrap();
    let (with_one, device) =
        (reserved_bytes(ordinal), first.gpu().account().parent().unwrap().clone());
    for _ in 0..3 {
        let second = Model::dense(2.0).on(options);
        (0..3).for_each(|_| assert_eq!(second.call(9, 1.0).unwrap(), 2.0));
        let host = second.account.clone();
        drop(second);
        assert_eq!((reserved_bytes(ordinal), host.live()), (with_one, 0));
    }
    assert!(has_context(ordinal));
    drop(first);
    assert_eq!((reserved_bytes(ordinal), device.live()), (0, 0));
    assert!(!has_context(ordinal));
}

#[test]
fn alternating_two_models_reaches_a_plateau_on_the_device_and_the_host() {
    let (ordinal, options) = new_device(1 << 30);
    let models = [1.0, 2.0].map(|factor| Model::dense(factor).on(options));
    let most_in_ten_rounds = || {
        let mut most = [0; 2];
        for rows in [1, 64, 7, 200].repeat(10) {
            assert_eq!(models.each_ref().map(|model| model.call(rows, 1.0).unwrap()), [1.0, 2.0]);
            let on_host = models.iter().map(|model| model.account.live()).sum();
            most = [most[0].max(reserved_bytes(ordinal)), most[1].max(on_host)];
        }
        most
    };
    let plateau = most_in_ten_rounds();
    for _ in 0..3 {
        let later = most_in_ten_rounds();
        assert!(later[0] <= plateau[0] && later[1] <= plateau[1], "{later:?} after {plateau:?}");
    }
}

#[test]
fn a_graph_that_outlives_its_session_gets_its_constants_back() {
    let (ordinal, options) = new_device(1 << 30);
    let model = Model::dense(3.0).on(options);
    model.call(1, 1.0).unwrap();
    let model = model.on_cpu();
    assert!(!has_context(ordinal));
    assert_eq!(model.weights_on_host(), 2 * WEIGHT_BYTES);
    assert_eq!(model.call(1, 2.0).unwrap(), 6.0);
}

#[test]
fn a_saved_models_variables_leave_the_host_and_a_copy_for_serving_stays_on_the_gpu() {
    let ((ordinal, gpu), account) = (new_device(1 << 30), Account::root("the test"));
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/models/keras3_dense");
    let load = |gpu| {
        SavedModel::load(Path::new(folder), &LoadOptions { gpu, ..Default::default() }, &account)
    };
    let on_cpu = load(GpuOptions::default()).map(|_model| account.live_of(Kind::Weights)).unwrap();
    let model = load(gpu).unwrap();
    let on_gpu =
        |model: &SavedModel| model.session().gpu().unwrap().account().live_of(Kind::Weights);
    assert!(on_gpu(&model) > 0 && account.live_of(Kind::Weights) < on_cpu);
    assert_eq!(on_gpu(&model.for_serving(&[], &account).unwrap()), on_gpu(&model));
    drop(model);
    assert_eq!((account.live(), has_context(ordinal)), (0, false));
}

#[test]
fn running_out_fails_one_run_and_names_the_node() {
    let limited = GpuOptions { limit: Some(1 << 20), ..new_device(1 << 30).1 };
    let shared = GpuOptions { share: Some(1.0 / 1024.0), ..new_device(1 << 30).1 };
    let small = new_device(WORKSPACE + (1 << 20)).1;
    for (options, cause) in
        [(limited, "may use 1.0 MiB"), (shared, "may use 1.0 MiB"), (small, "free of 5.0 MiB")]
    {
        let model = Model::dense(2.0).on(options);
        let error = model.call(1024, 1.0).unwrap_err();
        assert_eq!(error.code(), Code::ResourceExhausted);
        for words in ["node 'first' (MatMul): needs 512 KiB for float[1024,128]", "cuda:", cause] {
            assert!(error.message().contains(words), "{error}");
        }
        assert_eq!(model.gpu().account().live(), 2 * WEIGHT_BYTES);
        assert_eq!(model.call(2, 1.0).unwrap(), 2.0);
    }
}

#[test]
fn idle_blocks_of_any_model_give_way_before_a_refusal() {
    let (_, options) = new_device(1 << 30);
    let [first, second] = [1.0, 2.0].map(|factor| Model::dense(factor).on(options));
    first.gpu().account().parent().unwrap().set_limit(Some(WORKSPACE + (2 << 20)));
    for rows in [640, 768, 512, 640] {
        assert_eq!([&first, &second].map(|model| model.call(rows, 1.0).unwrap()), [1.0, 2.0]);
    }
    assert_eq!(first.gpu().account().live_of(Kind::Cached), 0);
}

#[test]
fn weights_that_dont_fit_fail_the_plan_and_lose_nothing() {
    let options = GpuOptions { limit: Some(WEIGHT_BYTES), ..new_device(1 << 30).1 };
    let model = Model::dense(3.0).on(options);
    let error = model.call(1, 1.0).unwrap_err();
    assert!(error.message().starts_with("node 'second' (MatMul): needs 64.0 KiB"), "{error}");
    assert_eq!(model.on_cpu().call(1, 1.0).unwrap(), 3.0);
}

#[test]
fn the_blocks_of_one_large_run_are_not_kept_for_ever() {
    let model = Model::dense(1.0).on(new_device(1 << 30).1);
    model.call(1024, 1.0).unwrap();
    assert!(model.gpu().account().live_of(Kind::Cached) > 1 << 20);
    (0..64).for_each(|_| _ = model.call(1, 1.0).unwrap());
    assert!(model.gpu().account().live_of(Kind::Cached) < 4096);
}

#[test]
fn the_blocks_of_concurrent_runs_are_not_kept_for_ever() {
    let model = Model::dense(1.0).on(new_device(1 << 30).1);
    let slower_run = Queue::open(model.gpu());
    model.call(1024, 1.0).unwrap();
    drop(slower_run);
    assert!(model.gpu().account().live_of(Kind::Cached) > 1 << 20);
    (0..64).for_each(|_| _ = model.call(1, 1.0).unwrap());
    assert!(model.gpu().account().live_of(Kind::Cached) < 4096);
}
