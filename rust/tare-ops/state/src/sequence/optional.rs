//! Tensors that may be absent. A branch hands its intermediates to its gradient in these.

use tare_ops_kit::*;

use super::ELEMENTS;

pub const OPS: &[OpDef] = &[
    OpDef::new("OptionalFromValue(components: Toutput_types) -> (optional: variant)")
        .attrs(&[Attr::dtype("Toutput_types", ELEMENTS).list().min(1)])
        .java("data.OptionalFromValue")
        .doc("Makes an optional that holds some tensors.")
        .shape(scalar_outputs)
        .run(wrap),
    OpDef::new("OptionalNone() -> (optional: variant)")
        .java("data.OptionalNone")
        .doc("Makes an optional that holds nothing.")
        .shape(scalar_outputs)
        .run(wrap),
    OpDef::new("OptionalHasValue(optional: variant) -> (has_value: bool)")
        .java("data.OptionalHasValue")
        .doc("Tells whether an optional holds tensors.")
        .shape(scalar_outputs)
        .run(|ctx| ctx.output(Tensor::scalar(Bool::from(!parts(ctx.input(0))?.is_empty())))),
    OpDef::new("OptionalGetValue(optional: variant) -> (components: output_types)")
        .attrs(&[
            Attr::dtype("output_types", ELEMENTS).list().min(1),
            Attr::shape("output_shapes").list().min(1),
        ])
        .java("data.OptionalGetValue")
        .doc("Gives the tensors that an optional holds, and fails if it holds none.")
        .shape(|op| declared(op.node)?.into_iter().try_for_each(|(_, shape)| op.output(shape)))
        .kernel(unwrap),
];

struct Optional {
    /// Empty if there is no value.
    parts: ChargedVec<Tensor>,
    depth: usize,
    /// For the optional itself, since a list can have any number of them.
    _charge: Charge,
}

fn optional(parts: impl ExactSizeIterator<Item = Result<Tensor>>, purse: &Purse) -> Result<Tensor> {
    const WHAT: &str = "an optional";
    let mut optional = Optional {
        parts: ChargedVec::with_capacity(parts.len(), purse, WHAT)?,
        depth: 1,
        _charge: purse.charge(size_of::<Optional>(), &WHAT)?,
    };
    for part in parts {
        let part = part?;
        optional.depth = optional.depth.max(depth_above(&part)?);
        optional.parts.push(part)?;
    }
    Ok(optional.into_variant())
}

fn parts(variant: &Tensor) -> Result<&[Tensor]> {
    let parts = composite(variant).map(|optional: &Optional| &optional.parts[..]);
    parts.ok_or_else(|| error!("expected an optional, but got another variant"))
}

impl Composite for Optional {
    fn depth(&self) -> usize {
        self.depth
    }

    fn map(&self, purse: &Purse, change: PartMap<'_>) -> Result<Tensor> {
        optional(self.parts.iter().map(change), purse)
    }

    fn zip(&self, other: &Tensor, purse: &Purse, merge: PartMerge<'_>) -> Result<Tensor> {
        let (count, others) = (self.parts.len(), parts(other)?);
        ensure!(count == others.len(), "the optionals hold {count} and {} tensors", others.len());
        optional(self.parts.iter().zip(others).map(|(own, other)| merge(own, other)), purse)
    }
}

fn wrap(ctx: &mut Ctx<'_>) -> Result<()> {
    ctx.output(optional(ctx.inputs(0..ctx.input_count()).cloned().map(Ok), ctx.purse())?)
}

fn declared(node: &Node) -> Result<Vec<(DType, StaticShape)>> {
    let types: Vec<DType> = node.attr("output_types")?;
    let shapes: Vec<StaticShape> = node.attr("output_shapes")?;
    let (count, given) = (types.len(), shapes.len());
    ensure!(count == given, "there are {count} output_types, but {given} output_shapes");
    Ok(types.into_iter().zip(shapes).collect())
}

fn unwrap(node: &Node) -> Result<Box<dyn Kernel>> {
    let declared = declared(node)?;
    kernel(move |ctx| {
        let variant = ctx.take_input(0);
        let (parts, wanted) = (parts(&variant)?, declared.len());
        ensure!(parts.len() == wanted, "the optional holds {} tensors, not {wanted}", parts.len());
        for (part, (dtype, shape)) in parts.iter().zip(&declared) {
            let fits = part.dtype() == *dtype && shape.admits(part.shape());
            ensure!(fits, "the optional holds {part}, not {dtype}{shape}");
            ctx.output(part.clone())?;
        }
        Ok(())
    })
}
