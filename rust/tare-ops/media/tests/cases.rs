#[test]
fn every_op_gives_tensorflows_answers() {
    let used = [tare_ops_array::OPS, tare_ops_flow::OPS, tare_ops_math::OPS];
    tare_cases::replay_ops(&used, tare_ops_media::OPS);
}
