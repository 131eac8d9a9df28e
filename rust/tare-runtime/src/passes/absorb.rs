//! Drops a step whose work the next one's attributes can ask for.

use std::sync::Arc;

use tare_core::Result;
use tare_graph::{AttrValue, Effect, Node};

use super::flow::Flow;
use super::prune::prune;
use crate::draft::{Action, Draft, Value};

/// An instruction's node and inputs, with some of its feeders left out.
struct Absorbed {
    node: Node,
    inputs: Vec<Value>,
}

/// A product transposes its operands for nothing.
pub fn transposes(draft: &mut Draft<'_>) -> Result<()> {
    absorb(draft, |flow, at| {
        let flags = (flow.op(at) == "MatMul").then_some(["transpose_a", "transpose_b"])?;
        let mut absorbed = Absorbed { node: flow.node(at).clone(), inputs: flow.inputs(at).into() };
        for (input, flag) in absorbed.inputs.iter_mut().zip(flags) {
            let Some(transpose) = flow.feeder(*input, &["Transpose"]) else { continue };
            let order = flow.draft.int_vector(flow.inputs(transpose)[1]);
            if order.is_some_and(|order| order[..] == [1, 0]) {
                *input = flow.inputs(transpose)[0];
                let is_transposed: bool = absorbed.node.attr(flag).ok()?;
                absorbed.node.attrs.set(flag, AttrValue::Bool(!is_transposed));
            }
        }
        (absorbed.inputs != flow.inputs(at)).then_some(absorbed)
    })
}

/// A convolution pads with zeros as it reads. So does a max pool, in effect, if nothing is negative.
pub fn paddings(draft: &mut Draft<'_>) -> Result<()> {
    absorb(draft, |flow, at| {
        let is_pool = flow.op(at) == "MaxPool";
        let node = (is_pool || is_convolution(flow, at)).then(|| flow.node(at))?;
        let &[image, amounts] = flow.inputs(flow.feeder(flow.inputs(at)[0], &["Pad"])?) else {
            return None;
        };
        let is_table = **flow.constant(amounts)?.shape() == [4, 2];
        let amounts = flow.ints(amounts)?;
        let fits = is_table
            && matches!(amounts[..], [0, 0, _, _, _, _, 0, 0])
            && amounts.iter().all(|&amount| amount >= 0)
            && node.attr::<&str>("padding").ok()? == "VALID"
            && node.attr::<&str>("data_format").ok()? == "NHWC"
            && (!is_pool || pools_past_zeros(flow, node, image, &amounts));
        let mut node = fits.then(|| node.clone())?;
        node.attrs.set("padding", AttrValue::Bytes("EXPLICIT".into()));
        node.attrs.set(
            "explicit_paddings",
            AttrValue::List(amounts.into_iter().map(AttrValue::Int).collect()),
        );
        Some(Absorbed { node, inputs: [&[image], &flow.inputs(at)[1..]].concat() })
    })
}

fn is_convolution(flow: &Flow<'_>, at: usize) -> bool {
    matches!(flow.op(at), "Conv2D" | "DepthwiseConv2dNative")
}

/// Whether each window holds a value of the image that is no less than the zeros around it.
fn pools_past_zeros(flow: &Flow<'_>, pool: &Node, image: Value, amounts: &[i64]) -> bool {
    let sizes: Vec<i64> = pool.attr("ksize").unwrap_or_default();
    flow.feeder(image, &["Relu", "Relu6"]).is_some()
        && matches!(sizes[..], [1, _, _, 1])
        && amounts.iter().enumerate().all(|(at, &amount)| amount < sizes[at / 2])
}

fn absorb(draft: &mut Draft<'_>, find: fn(&Flow<'_>, usize) -> Option<Absorbed>) -> Result<()> {
    let flow = Flow::of(draft);
    let found: Vec<_> =
        (0..draft.instructions.len()).filter_map(|at| Some((at, find(&flow, at)?))).collect();
    if found.is_empty() {
        return Ok(());
    }
    for (at, Absorbed { node, inputs }) in found {
        let Ok(kernel) = node.known_op()?.build(&node) else { continue };
        let instruction = &mut draft.instructions[at];
        instruction.action = Action::Kernel(kernel, Effect::Pure);
        (instruction.node, instruction.inputs) = (Arc::new(node), inputs);
    }
    // A feeder left behind would be a second reader of its input, and hide patterns from later passes.
    prune(draft)
}
