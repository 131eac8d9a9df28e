#[test]
fn every_op_gives_tensorflows_answers() {
    tare_cases::replay_ops(
        &[tare_ops_array::OPS, tare_ops_flow::OPS, tare_ops_math::OPS],
        tare_ops_text::OPS,
    );
}
