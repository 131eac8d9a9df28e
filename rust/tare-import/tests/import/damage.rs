use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use tare_core::{Account, Code};
use tare_graph::Graph;
use tare_import::{Bytes, import_graph_def, proto};

use crate::functions::LIBRARY;
use crate::graphs::{EXOTIC, LOOP};
use crate::{REGISTRY, X, binary, export};

fn sample() -> Bytes {
    binary::<proto::GraphDef>(&[X, LOOP, EXOTIC, LIBRARY].concat())
}

/// Whatever happens, it is all or nothing, and no byte stays charged.
fn try_import(encoded: &Bytes, limit: usize) -> Option<Code> {
    let account = Account::root("the test");
    account.set_limit(Some(limit));
    let mut graph = Graph::new(&account);
    let outcome = import_graph_def(&mut graph, &REGISTRY, encoded, Default::default());
    match &outcome {
        Ok(ids) => assert_eq!(export(&graph).node.len(), ids.len()),
        Err(_) => assert_eq!((graph.len(), account.live()), (0, 0)),
    }
    drop(graph);
    assert_eq!(account.live(), 0);
    outcome.err().map(|error| error.code())
}

#[test]
fn any_limit_gives_a_whole_graph_or_a_refusal() {
    let encoded = sample();
    let outcomes: Vec<_> = (0..200).map(|step| try_import(&encoded, step * 250)).collect();
    assert!(outcomes.iter().flatten().all(|&code| code == Code::ResourceExhausted));
    assert!(outcomes[0].is_some() && outcomes[199].is_none());
}

#[test]
fn damaged_bytes_give_a_whole_graph_or_an_error() {
    let encoded = sample();
    let config = Config { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Config::default() };
    proptest!(config, |(changes in prop::collection::vec(any::<(Index, u8)>(), 1..3))| {
        let mut damaged = encoded.to_vec();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut damaged) = *byte);
        prop_assert_ne!(try_import(&damaged.into(), 1 << 20), Some(Code::Internal));
    });
}
