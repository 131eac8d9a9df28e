//! Calls of the graph's functions, and control flow made of them.

use tare_ops_kit::*;

const INPUTS: Attr = Attr::dtype("Tin", ANY).list();
const OUTPUTS: Attr = Attr::dtype("Tout", ANY).list();
const OUTPUT_SHAPES: Attr = Attr::shape("output_shapes").list().or_empty();

const CALL: &[Attr] = &[
    INPUTS,
    OUTPUTS,
    Attr::function("f"),
    Attr::string("config").or_str(""),
    Attr::string("config_proto").or_str(""),
    Attr::string("executor_type").or_str(""),
];
const IF: &[Attr] = &[
    Attr::dtype("Tcond", ANY),
    INPUTS,
    OUTPUTS,
    Attr::function("then_branch"),
    Attr::function("else_branch"),
    OUTPUT_SHAPES,
];
const CASE: &[Attr] = &[INPUTS, OUTPUTS, Attr::function("branches").list().min(1), OUTPUT_SHAPES];
const WHILE: &[Attr] = &[
    Attr::dtype("T", ANY).list(),
    Attr::function("cond"),
    Attr::function("body"),
    OUTPUT_SHAPES,
    Attr::int("parallel_iterations").or_int(10),
];

pub const OPS: &[OpDef] = &[
    call("PartitionedCall(args: Tin) -> (output: Tout)").java("core.PartitionedCall"),
    call("StatefulPartitionedCall(args: Tin) -> (output: Tout)")
        .stateful()
        .java("core.StatefulPartitionedCall"),
    either("If(cond: Tcond, input: Tin) -> (output: Tout)").stateful().java("core.StatefulIf"),
    either("StatelessIf(cond: Tcond, input: Tin) -> (output: Tout)").java("core.StatelessIf"),
    case("Case(branch_index: int32, input: Tin) -> (output: Tout)")
        .stateful()
        .java("core.StatefulCase"),
    case("StatelessCase(branch_index: int32, input: Tin) -> (output: Tout)")
        .java("core.StatelessCase"),
    repeat("While(input: T) -> (output: T)").stateful().java("core.StatefulWhile"),
    repeat("StatelessWhile(input: T) -> (output: T)").java("core.StatelessWhile"),
];

const fn call(signature: &'static str) -> OpDef {
    OpDef::new(signature).attrs(CALL).doc("Calls a function.")
}

const fn either(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(IF)
        .doc("Calls `then_branch` if `cond` is true, not zero or not empty, or else `else_branch`.")
        .shape(declared_shapes)
}

const fn case(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(CASE)
        .doc("Calls the branch at an index, or the last one if there is none there.")
        .shape(declared_shapes)
}

const fn repeat(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(WHILE)
        .doc("Calls `body` on its own results for as long as `cond` holds of them.")
        .shape(|op| match op.node.attr::<Vec<StaticShape>>("output_shapes")?.len() {
            0 => (0..op.input_count()).try_for_each(|index| op.output(op.input(index))),
            _ => declared_shapes(op),
        })
}

fn declared_shapes(op: &mut Inference<'_>) -> Result<()> {
    let shapes: Vec<StaticShape> = op.node.attr("output_shapes")?;
    let (given, outputs) = (shapes.len(), op.output_count());
    ensure!(given == 0 || given == outputs, "it has {outputs} outputs, but {given} output_shapes");
    shapes.into_iter().try_for_each(|shape| op.output(shape))
}
