//! Ops that give a variable's handle, ask whether it has a value, or free that.

use std::sync::Arc;

use tare_ops_kit::*;

use super::{VALUES, existing};

/// The `shared_name` with which TensorFlow asks for a variable that no other node can name.
const ANONYMOUS: &str = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
const DEFAULT_CONTAINER: &str = "localhost";

const DTYPE: Attr = Attr::dtype("dtype", VALUES);
const SHAPE: Attr = Attr::shape("shape");
const CONTAINER: Attr = Attr::string("container").or_str("");
const SHARED_NAME: Attr = Attr::string("shared_name").or_str("");
const HAS_VALUE_DOC: &str = "Says whether a variable has a value.";

pub const OPS: &[OpDef] = &[
    OpDef::new("VarHandleOp() -> (resource: resource)")
        .attrs(&[
            CONTAINER,
            SHARED_NAME,
            Attr::string("debug_name").or_str(""),
            DTYPE,
            SHAPE,
            Attr::string("allowed_devices").list().or_empty(),
        ])
        .effect(Effect::Handle)
        .java("core.VarHandleOp")
        .doc("Gives the handle of a variable, which has no value until one is assigned.")
        .shape(|op| {
            let held = op.node.attr("shape")?;
            op.output_fact(Fact { shape: StaticShape::scalar(), held, ..Fact::default() })
        })
        .kernel(|node| handle(node, None)),
    reference("VariableV2() -> (ref: Ref(dtype))").java("core.Variable"),
    reference("Variable() -> (ref: Ref(dtype))"),
    OpDef::new("VarIsInitializedOp(resource: resource) -> (is_initialized: bool)")
        .stateful()
        .java("core.VarIsInitializedOp")
        .doc(HAS_VALUE_DOC)
        .shape(scalar_outputs)
        .run(has_value),
    OpDef::new("IsVariableInitialized(ref: Ref(dtype)) -> (is_initialized: bool)")
        .attrs(&[DTYPE])
        .stateful()
        .java("core.IsVariableInitialized")
        .doc(HAS_VALUE_DOC)
        .shape(scalar_outputs)
        .run(has_value),
    OpDef::new("DestroyResourceOp(resource: resource) -> ()")
        .attrs(&[Attr::bool("ignore_lookup_error").or_bool(true)])
        .stateful()
        .java("core.DestroyResourceOp")
        .doc("Frees a variable's value. Any other resource lives until its session is closed.")
        .kernel(destroy),
    OpDef::new("DisableCopyOnRead(resource: resource) -> ()")
        .stateful()
        .doc("Does nothing, since reading a variable never copies it.")
        .run(|ctx| Variable::of(ctx.input(0)).map(drop)),
];

const fn reference(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(&[SHAPE, DTYPE, CONTAINER, SHARED_NAME])
        .effect(Effect::Handle)
        .doc("Gives a reference to a variable, which has no value until one is assigned.")
        .shape(|op| op.output(reference_shape(op.node)?))
        .kernel(|node| handle(node, reference_shape(node)?.known()))
}

fn reference_shape(node: &Node) -> Result<StaticShape> {
    let shape: StaticShape = node.attr("shape")?;
    // The first version of the op wrote an unknown shape as that of a scalar.
    let is_ambiguous = node.op_name() == "Variable" && shape.rank() == Some(0);
    Ok(if is_ambiguous { StaticShape::UNKNOWN } else { shape })
}

/// The name under which the session keeps a node's variable, unless that is anonymous.
fn session_name(node: &Node) -> Result<Option<String>> {
    let name = match node.attr("shared_name")? {
        "" => &*node.name,
        shared => shared,
    };
    Ok(match (node.attr("container")?, name) {
        (_, "" | ANONYMOUS) => None,
        ("" | DEFAULT_CONTAINER, _) => Some(name.to_owned()),
        (container, _) => Some(format!("{container}:{name}")),
    })
}

/// What a reference variable's node says that its first value will be like.
struct DeclaredShape(Option<Shape>);

/// The shape that a reference variable was declared with, if all of it was given.
pub(super) fn declared_shape(variable: &Variable, resources: &Resources) -> Result<Option<Shape>> {
    Ok(resources.named(variable.name(), || Ok(DeclaredShape(None)))?.0.clone())
}

fn handle(node: &Node, declared: Option<Shape>) -> Result<Box<dyn Kernel>> {
    let dtype = node.attr("dtype")?;
    let Some(name) = session_name(node)? else {
        return kernel(move |ctx| {
            ctx.output(Tensor::resource(Arc::new(ctx.resources().new_variable("anonymous", dtype))))
        });
    };
    kernel(move |ctx| {
        let resources = ctx.resources();
        if declared.is_some() {
            resources.named(&name, || Ok(DeclaredShape(declared.clone())))?;
        }
        let variable = resources.named(&name, || Ok(resources.new_variable(&name, dtype)))?;
        ctx.output(Tensor::resource(variable))
    })
}

fn has_value(ctx: &mut Ctx<'_>) -> Result<()> {
    let shape = ctx.input(0).object().and_then(Variable::shape);
    ctx.output(Tensor::scalar(Bool::from(shape.is_some())))
}

fn destroy(node: &Node) -> Result<Box<dyn Kernel>> {
    let may_be_missing: bool = node.attr("ignore_lookup_error")?;
    kernel(move |ctx| {
        if let Some(variable) = ctx.input(0).object::<Variable>() {
            if !may_be_missing {
                existing(ctx.input(0))?;
            }
            variable.clear();
        }
        Ok(())
    })
}
