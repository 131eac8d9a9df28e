use tare::Passes;
use tare::core::Kind;

use crate::random::{assert_close, random_net};
use crate::{for_each_charge, turn};

fn check(seed: u64) {
    let _turn = turn();
    let (net, fetches) = random_net(seed);
    let fetches = fetches.each_ref().map(String::as_str);
    let want = net.run(&net.session(Passes::NONE), &fetches, 1).unwrap();
    let graph = || format!("seed {seed}, fetching {fetches:?} of\n{}", net.listing.join("\n"));
    for_each_charge(|trial| {
        // Packing changes a graph's weights for good, so each trial has a graph of its own.
        let (net, _) = random_net(seed);
        let (account, session) = (net.model.account.clone(), net.session(Passes::ALL));
        let fed = account.live_of(Kind::Tensors);
        if let Some(got) = trial.attempt(|| net.run(&session, &fetches, 1)) {
            assert_close(&got, &want, &graph);
        }
        assert_eq!([Kind::Activations, Kind::Tensors].map(|kind| account.live_of(kind)), [0, fed]);
        assert_close(&net.run(&session, &fetches, 1).unwrap(), &want, &graph);
        drop((net, session));
        assert_eq!(account.live(), 0);
    });
}

#[test]
fn a_refusal_while_fusing_packing_or_running_leaves_the_session_right() {
    (0..if cfg!(debug_assertions) { 3 } else { 100 }).for_each(check);
}
