//! Ops that pass their inputs on. A plan leaves them out.

use tare_ops_kit::*;

const T: Attr = Attr::dtype("T", ANY);

pub const OPS: &[OpDef] = &[
    identity("Identity(input: T) -> (output: T)").java("core.Identity").doc("Gives its input."),
    identity("Snapshot(input: T) -> (output: T)")
        .java("core.Snapshot")
        .doc("Gives its input as it is now, whatever later happens to a variable behind it."),
    identity("StopGradient(input: T) -> (output: T)")
        .java("core.StopGradient")
        .doc("Gives its input, and lets no gradient through."),
    identity("PreventGradient(input: T) -> (output: T)")
        .attrs(&[T, Attr::string("message").or_str("")])
        .java("train.PreventGradient")
        .doc("Gives its input, and makes asking for its gradient an error."),
    identity("IdentityN(input: T) -> (output: T)")
        .attrs(&[T.list().min(1)])
        .java("core.IdentityN")
        .doc("Gives each of its inputs."),
    OpDef::new("NoOp() -> ()")
        .java("core.NoOp")
        .doc("Does nothing, after its control inputs have run.")
        .run(pass_through),
];

const fn identity(signature: &'static str) -> OpDef {
    OpDef::new(signature).attrs(&[T]).shape(same_facts).run(pass_through)
}

pub fn pass_through(ctx: &mut Ctx<'_>) -> Result<()> {
    (0..ctx.input_count()).try_for_each(|index| {
        let input = ctx.take_input(index);
        ctx.output(input)
    })
}

fn same_facts(op: &mut Inference<'_>) -> Result<()> {
    (0..op.input_count()).try_for_each(|index| op.output_fact(op.fact(index).clone()))
}
