#[test]
fn every_op_gives_tensorflows_answers() {
    let available = [tare_ops_array::OPS, tare_ops_math::OPS, tare_ops_state::OPS];
    tare_cases::replay_ops(&available, tare_ops_flow::OPS);
}
