//! TensorFlow 1's control flow: branches whose untaken side is dead, and loops as frames.

use tare_ops_kit::*;

const T: Attr = Attr::dtype("T", ANY);
const MERGE_ATTRS: &[Attr] = &[T, Attr::int("N").min(1)];
const ENTER_ATTRS: &[Attr] = &[
    T,
    Attr::string("frame_name"),
    Attr::bool("is_constant").or_bool(false),
    Attr::int("parallel_iterations").or_int(10),
];

pub const OPS: &[OpDef] = &[
    switch("Switch(data: T, pred: bool) -> (output_false: T, output_true: T)")
        .java("core.SwitchCond"),
    switch("RefSwitch(data: Ref(T), pred: bool) -> (output_false: Ref(T), output_true: Ref(T))"),
    OpDef::new("Merge(inputs: N * T) -> (output: T, value_index: int32)")
        .attrs(MERGE_ATTRS)
        .java("core.Merge")
        .doc("Gives whichever input is on a branch that was taken, and its position.")
        .shape(merge_shape),
    enter("Enter(data: T) -> (output: T)").java("core.Enter"),
    enter("RefEnter(data: Ref(T)) -> (output: Ref(T))"),
    OpDef::new("Exit(data: T) -> (output: T)")
        .attrs(&[T])
        .java("core.Exit")
        .doc("Takes a value out of a loop when the loop ends.")
        .shape(same_shape),
    OpDef::new("NextIteration(data: T) -> (output: T)")
        .attrs(&[T])
        .java("core.NextIteration")
        .doc("Hands a value to a loop's next iteration.")
        .shape(same_shape),
    OpDef::new("LoopCond(input: bool) -> (output: bool)")
        .java("core.LoopCond")
        .doc("Says whether a loop goes on.")
        .shape(|op| op.input(0).with_rank::<0>().and_then(|scalar| op.output(scalar))),
    OpDef::new("ControlTrigger() -> ()")
        .doc("Does nothing, even if its control inputs are on a branch not taken."),
];

const fn switch(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(&[T])
        .doc("Sends `data` to the output that `pred` picks. What needs the other doesn't run.")
        .shape(|op| {
            op.input(1).with_rank::<0>()?;
            same_shape(op).and_then(|()| same_shape(op))
        })
}

const fn enter(signature: &'static str) -> OpDef {
    OpDef::new(signature).attrs(ENTER_ATTRS).doc("Takes a value into a loop.").shape(|op| {
        // A loop variable may change its shape from one iteration to the next.
        if op.node.attr("is_constant")? { same_shape(op) } else { Ok(()) }
    })
}

fn same_shape(op: &mut Inference<'_>) -> Result<()> {
    let Fact { shape, held, .. } = op.fact(0).clone();
    op.output_fact(Fact { shape, held, ..Fact::default() })
}

fn merge_shape(op: &mut Inference<'_>) -> Result<()> {
    let relax = |shape: StaticShape, input| shape.relax(op.input(input));
    op.output((1..op.input_count()).fold(op.input(0).clone(), relax))?;
    op.output([])
}
