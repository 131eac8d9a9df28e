#[test]
fn the_ops_that_print_give_tensorflows_answers() {
    let available = [tare_ops_array::OPS, tare_ops_flow::OPS, tare_ops_math::OPS];
    tare_cases::replay_ops(&available, &[tare_ops_files::PRINT_OPS]);
}
