//! The declaration of an op.

use tare_core::Result;

use super::{Attr, JavaDef};
use crate::{Ctx, Inference, Kernel, Node};

/// What the planner may assume about an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The same inputs give the same outputs, so it may be folded, or dropped if they go unused.
    Pure,
    /// It gives one of its session's resources, the same each time, so it runs once, for the plan.
    Handle,
    /// It only reads the variable that is its first input, so it is pure while that goes unwritten.
    ReadsVariable,
    /// It has to run whenever a run reaches it.
    Stateful,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Body {
    /// The planner gives the op its meaning.
    Planned,
    Run(fn(&mut Ctx<'_>) -> Result<()>),
    Build(fn(&Node) -> Result<Box<dyn Kernel>>),
}

#[derive(Clone, Copy, Debug)]
pub struct OpDef {
    pub(super) signature: &'static str,
    pub attrs: &'static [Attr],
    pub effect: Effect,
    /// Whether it changes a table or a file. What writes a variable is found from a plan's edges.
    pub writes: bool,
    /// One sentence, in Markdown.
    pub doc: &'static str,
    pub java: JavaDef,
    pub(crate) shape: fn(&mut Inference<'_>) -> Result<()>,
    pub(super) body: Body,
}

impl OpDef {
    /// Starts a declaration from a signature such as `AddN(inputs: N * T) -> (sum: T)`.
    ///
    /// A type is a dtype (`int32`), a type attribute, or an attribute that lists types. `N * T` is
    /// a list whose length is the attribute `N`, and `Ref(T)` is a reference variable.
    pub const fn new(signature: &'static str) -> Self {
        let (effect, java, body) = (Effect::Pure, JavaDef::NONE, Body::Planned);
        Self {
            signature,
            attrs: &[],
            effect,
            writes: false,
            doc: "",
            java,
            shape: |_| Ok(()),
            body,
        }
    }

    /// The attributes, in TensorFlow's order, which Java's parameters follow.
    pub const fn attrs(self, attrs: &'static [Attr]) -> Self {
        Self { attrs, ..self }
    }

    pub const fn effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    pub const fn stateful(self) -> Self {
        self.effect(Effect::Stateful)
    }

    /// Stateful, and a run that fails after it is not tried again.
    pub const fn writes(self) -> Self {
        Self { writes: true, ..self.stateful() }
    }

    pub const fn doc(self, doc: &'static str) -> Self {
        Self { doc, ..self }
    }

    /// Names the op's Java classes: `"math.Add"`, or `"core.Max core.ReduceMax"`.
    pub const fn java(self, classes: &'static str) -> Self {
        Self { java: JavaDef { classes, ..self.java }, ..self }
    }

    /// Gives inputs, outputs or attributes other names in Java: `&[("squeeze_dims", "axis")]`.
    pub const fn java_renames(self, renames: &'static [(&'static str, &'static str)]) -> Self {
        Self { java: JavaDef { renames, ..self.java }, ..self }
    }

    /// Says what is known of the outputs before a run. Those it leaves out are unknown.
    pub const fn shape(self, shape: fn(&mut Inference<'_>) -> Result<()>) -> Self {
        Self { shape, ..self }
    }

    /// Builds the kernel from the node's attributes, which are valid by then.
    pub const fn kernel(self, build: fn(&Node) -> Result<Box<dyn Kernel>>) -> Self {
        Self { body: Body::Build(build), ..self }
    }

    /// The kernel of an op that reads no attribute.
    pub const fn run(self, run: fn(&mut Ctx<'_>) -> Result<()>) -> Self {
        Self { body: Body::Run(run), ..self }
    }

    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or(self.signature)
    }
}
