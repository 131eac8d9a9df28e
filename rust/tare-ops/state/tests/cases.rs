#[test]
fn every_op_gives_tensorflows_answers() {
    let others = [tare_ops_array::OPS, tare_ops_flow::OPS, tare_ops_math::OPS];
    tare_cases::replay_ops(&others, tare_ops_state::OPS);
}
