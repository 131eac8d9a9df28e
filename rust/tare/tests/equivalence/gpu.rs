//! Random graphs give the same values on the mock GPU as on the CPU, launched or replayed.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tare::Passes;
use tare::cuda::{Device, Gpu, GpuOptions};

use crate::random::{assert_close, random_net};

/// Gives how many graphs were replayed.
fn check(seed: u64, options: GpuOptions) -> u64 {
    let (net, fetches) = random_net(seed);
    let fetches = fetches.each_ref().map(String::as_str);
    let graph = || format!("seed {seed}, fetching {fetches:?} of\n{}", net.listing.join("\n"));
    let options = GpuOptions { takes_everything: seed.is_multiple_of(2), ..options };
    let gpu = Gpu::open(options, &net.model.account).unwrap().unwrap();
    let session = net.session(Passes::ALL).with_gpu(Some(Arc::clone(&gpu)));
    let run =
        |session| net.run(session, &fetches, 1).unwrap_or_else(|e| panic!("{e}; {}", graph()));
    let got = [(); 3].map(|()| run(&session));
    // It comes second, and so reads constants that are only on the device.
    let plain = net.session(Passes::NONE);
    let want = run(&plain);
    got.iter().for_each(|got| assert_close(got, &want, &graph));
    gpu.traffic().replays.load(Relaxed)
}

fn check_all(seeds: std::ops::Range<u64>) {
    let ordinal = tare_cuda_mock::new_device(1 << 30);
    let options = GpuOptions { device: Device::Cuda(ordinal), ..GpuOptions::default() };
    let keeper = Gpu::open(options, tare::core::Account::process()).unwrap();
    let (count, replayed) = (seeds.clone().count(), seeds.filter(|&seed| check(seed, options) > 0));
    assert!(replayed.count() > count / 3, "too few graphs were replayed");
    drop(keeper);
    assert_eq!(tare_cuda_mock::reserved_bytes(ordinal), 0);
}

#[test]
fn random_graphs_give_the_same_values_on_a_gpu() {
    check_all(0..150);
}

#[test]
#[ignore = "takes minutes"]
fn many_more_random_graphs_do_on_a_gpu() {
    check_all(150..2500);
}
