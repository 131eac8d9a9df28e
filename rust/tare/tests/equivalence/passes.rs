//! Random graphs give the same values with all the passes and with none.

use std::collections::BTreeMap;

use tare::Passes;

use crate::random::{assert_close, random_net};

/// Checks one graph, and gives the ops of its optimised plan.
fn check(seed: u64) -> Vec<String> {
    let (net, fetches) = random_net(seed);
    let fetches = fetches.each_ref().map(String::as_str);
    let graph = || format!("seed {seed}, fetching {fetches:?} of\n{}", net.listing.join("\n"));
    let [got, want] = [Passes::ALL, Passes::NONE].map(|passes| {
        let results = net.run(&net.session(passes), &fetches, 1);
        results.unwrap_or_else(|error| panic!("{error} with {passes:?}; {}", graph()))
    });
    assert_close(&got, &want, &graph);
    let steps = net.model.steps(&["x"], &fetches);
    steps.iter().filter_map(|step| Some(step.split_whitespace().next()?.into())).collect()
}

#[test]
fn random_graphs_give_the_same_values_with_all_passes_and_with_none() {
    let mut counts = BTreeMap::<_, usize>::new();
    (0..300).flat_map(check).for_each(|op| *counts.entry(op).or_default() += 1);
    for fusion in ["Attention", "BatchNorm", "Epilogue", "Gelu", "HardSwish", "LayerNorm"] {
        assert!(counts.get(fusion) >= Some(&10), "too few graphs have {fusion}: {counts:?}");
    }
}

#[test]
#[ignore = "takes a minute"]
fn many_more_random_graphs_do() {
    (300..20_000).for_each(|seed| drop(check(seed)));
}
