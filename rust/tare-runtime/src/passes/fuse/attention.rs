//! `softmax(q kᵀ * scale + mask) v` for each head. The transposes that split and merge the heads become
//! strides, and the scores exist only for a block of queries at a time.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use tare_core::{DType, Result, Tensor};
use tare_cpu::Operand::{Output, Row, Scalar};
use tare_cpu::{Binary, Epilogue, Matrix, Right, Softmax, Threads, gemm, gemm_strided};
use tare_graph::Ctx;

use super::Group;
use super::fused::{Part, Shortcut};
use crate::draft::Value;
use crate::passes::flow::Flow;

const PRODUCTS: &[&str] = &["BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"];
const BLOCK_ROWS: Range<usize> = 16..128;
const MERGE_HEADS: [i64; 4] = [0, 2, 1, 3];

struct Attention {
    /// For `q`, `k` and `v`, the input's axis behind each of batch, head, row and column.
    axes: [[usize; 4]; 3],
    scaling: Option<(Binary, f32)>,
    has_mask: bool,
    /// Whether the output has the queries' axis before the heads'.
    merges_heads: bool,
}

pub fn find(flow: &Flow<'_>, last_product: usize) -> Option<Group> {
    let inputs = PRODUCTS.contains(&flow.op(last_product)).then(|| flow.inputs(last_product))?;
    let softmax =
        flow.feeder(inputs[0], &["Softmax"]).filter(|_| !is_adjoint(flow, last_product, 0))?;
    let logits = flow.inputs(softmax)[0];
    // Some libraries add a tiny constant, which a softmax ignores.
    let is_tiny = |&at: &usize| flow.scalar(flow.inputs(at)[1]).is_some_and(|by| by.abs() < 1e-6);
    let nudge = flow.feeder(logits, &["Add", "AddV2"]).filter(is_tiny);
    let logits = nudge.map_or(logits, |nudge| flow.inputs(nudge)[0]);
    let add = flow.feeder(logits, &["Add", "AddV2"]);
    let terms = add.map(|add| flow.inputs(add));
    let ways = terms.map_or(vec![(logits, None)], |terms| {
        vec![(terms[0], Some(terms[1])), (terms[1], Some(terms[0]))]
    });
    let (scores, mask) =
        ways.into_iter().find_map(|(scores, mask)| Some((Scores::behind(flow, scores)?, mask)))?;
    let merge = flow.follower(last_product).filter(|&next| {
        flow.op(next) == "Transpose"
            && flow.ints(flow.inputs(next)[1]).is_some_and(|order| order == MERGE_HEADS)
    });
    let mut members = vec![scores.product, softmax, last_product];
    members.extend([nudge, add, scores.scaling.map(|(at, ..)| at), merge].into_iter().flatten());
    let sides = [(scores.product, 0), (scores.product, 1), (last_product, 1)];
    let [q, k, v] = sides.map(|(product, side)| operand(flow, product, side, &mut members));
    let operands: Vec<_> = [q.0, k.0, v.0].into_iter().chain(mask).collect();
    let is_float = |&operand: &Value| flow.draft[operand].dtype == Some(DType::F32);
    let scaling = scores.scaling.map(|(_, op, by)| (op, by));
    let attention = Attention {
        axes: [q.1, k.1, v.1],
        scaling,
        has_mask: mask.is_some(),
        merges_heads: merge.is_some(),
    };
    operands.iter().all(is_float).then(|| Group {
        name: "Attention",
        members,
        operands,
        shortcut: Box::new(attention),
    })
}

struct Scores {
    product: usize,
    scaling: Option<(usize, Binary, f32)>,
}

impl Scores {
    fn behind(flow: &Flow<'_>, scores: Value) -> Option<Self> {
        let Some(at) = flow.feeder(scores, &["Mul", "RealDiv"]) else {
            return Some(Self { product: flow.feeder(scores, PRODUCTS)?, scaling: None });
        };
        let (op, unscaled, by) = match (flow.op(at), flow.inputs(at)) {
            ("Mul", &[by, unscaled]) if flow.scalar(by).is_some() => (Binary::Mul, unscaled, by),
            ("Mul", &[unscaled, by]) => (Binary::Mul, unscaled, by),
            (_, inputs) => (Binary::Div, inputs[0], inputs[1]),
        };
        Some(Self {
            product: flow.feeder(unscaled, PRODUCTS)?,
            scaling: Some((at, op, flow.scalar(by)?)),
        })
    }
}

fn is_adjoint(flow: &Flow<'_>, product: usize, side: usize) -> bool {
    flow.node(product).attr(["adj_x", "adj_y"][side]).unwrap_or_default()
}

/// One side of a product as it was before any transpose, and the order of axes that it is read in.
fn operand(
    flow: &Flow<'_>,
    product: usize,
    side: usize,
    members: &mut Vec<usize>,
) -> (Value, [usize; 4]) {
    let input = flow.inputs(product)[side];
    let transposed = flow.feeder(input, &["Transpose"]).and_then(|at| {
        let order: [i64; 4] = flow.ints(flow.inputs(at)[1])?.try_into().ok()?;
        (0..4).all(|axis| order.contains(&axis)).then(|| members.push(at))?;
        Some((flow.inputs(at)[0], order.map(|axis| axis as usize)))
    });
    let (value, mut axes) = transposed.unwrap_or((input, [0, 1, 2, 3]));
    if is_adjoint(flow, product, side) {
        axes.swap(2, 3);
    }
    (value, axes)
}

/// A matrix for each batch and head, somewhere in a tensor.
#[derive(Clone, Copy)]
struct View<'t> {
    values: &'t [f32],
    dims: [usize; 4],
    strides: [usize; 4],
}

impl<'t> View<'t> {
    fn of(tensor: &'t Tensor, axes: [usize; 4]) -> Option<Self> {
        let mut dims = [1; 4];
        dims[4_usize.checked_sub(tensor.rank())?..].copy_from_slice(tensor.shape());
        // An axis of one repeats, as a mask's do.
        let stride =
            |axis: usize| if dims[axis] == 1 { 0 } else { dims[axis + 1..].iter().product() };
        let values = tensor.values().ok().filter(|values| !values.is_empty())?;
        Some(Self { values, dims: axes.map(|axis| dims[axis]), strides: axes.map(stride) })
    }

    fn from(&self, [batch, head, row]: [usize; 3]) -> &'t [f32] {
        &self.values[batch * self.strides[0] + head * self.strides[1] + row * self.strides[2]..]
    }

    fn matrix(&self, [batch, head]: [usize; 2], rows: Range<usize>) -> Matrix<'t> {
        let values = self.from([batch, head, rows.start]);
        Matrix::strided(values, rows.len(), self.dims[3], self.strides[2], self.strides[3])
    }
}

/// Inputs whose shapes fit. `k` is read transposed, with a column for each key.
struct Inputs<'t> {
    q: View<'t>,
    k: View<'t>,
    v: View<'t>,
    mask: Option<View<'t>>,
}

impl Attention {
    fn inputs<'t>(&self, ctx: &'t Ctx<'_>) -> Option<Inputs<'t>> {
        let view = |at: usize| {
            View::of(Some(ctx.input(at)).filter(|input| input.rank() == 4)?, self.axes[at])
        };
        let (q, k, v) = (view(0)?, view(1)?, view(2)?);
        let mask = if self.has_mask { Some(View::of(ctx.input(3), [0, 1, 2, 3])?) } else { None };
        let ([batch, heads, _, depth], keys) = (q.dims, k.dims[3]);
        let repeats =
            |mask: View<'_>| (0..3).all(|axis| [1, q.dims[axis]].contains(&mask.dims[axis]));
        let fits = k.dims[..3] == [batch, heads, depth]
            && v.dims[..3] == [batch, heads, keys]
            && mask.is_none_or(|mask| mask.dims[3] == keys && repeats(mask));
        fits.then_some(Inputs { q, k, v, mask })
    }

    /// Writes some queries' results for one head, in rows that begin `stride` apart.
    fn attend(
        &self,
        inputs: &Inputs<'_>,
        at: [usize; 2],
        queries: Range<usize>,
        scores: &mut [f32],
        (out, stride): (&mut [f32], usize),
    ) {
        let (Inputs { q, k, v, mask }, alone) = (inputs, Threads::unstoppable().at_most(1));
        let [_, _, depth, keys] = k.dims;
        let scores = &mut scores[..queries.len() * keys];
        gemm(
            alone,
            q.matrix(at, queries.clone()),
            Right::Plain(k.matrix(at, 0..depth)),
            Epilogue::default(),
            scores,
        );
        if let Some((op, by)) = self.scaling {
            op.apply(Output, Scalar(by), scores, keys);
        }
        if let Some(mask) = mask {
            let alike = if mask.dims[2] == 1 { scores.len() } else { keys };
            for (query, scores) in queries.clone().zip(scores.chunks_mut(alike)) {
                Binary::Add.apply(
                    Output,
                    Row(&mask.from([at[0], at[1], query])[..keys]),
                    scores,
                    keys,
                );
            }
        }
        Softmax::Plain.apply_in_place(scores, keys);
        let weights = Matrix::new(scores, queries.len(), keys);
        gemm_strided(
            alone,
            weights,
            Right::Plain(v.matrix(at, 0..keys)),
            Epilogue::default(),
            out,
            stride,
        );
    }
}

impl Shortcut for Attention {
    fn run(&self, ctx: &mut Ctx<'_>, _: &[Part]) -> Result<Option<Tensor>> {
        let Some(inputs) = self.inputs(ctx) else { return Ok(None) };
        let ([batch, heads, queries, _], [_, _, keys, width]) = (inputs.q.dims, inputs.v.dims);
        let (shape, heads_in_row) = match self.merges_heads {
            true => ([batch, queries, heads, width], heads),
            false => ([batch, heads, queries, width], 1),
        };
        let (mut out, row_len, threads) =
            (ctx.unfilled(DType::F32, shape)?, heads_in_row * width, ctx.threads());
        let rows = out.len() / row_len;
        let block = rows.div_ceil(threads.count()).clamp(BLOCK_ROWS.start, BLOCK_ROWS.end);
        let scratch = (0..threads.count().min(rows.div_ceil(block)))
            .map(|_| ctx.scratch::<f32>(block.min(queries) * keys));
        let scratch = Mutex::new(scratch.collect::<Result<Vec<_>>>()?);
        let spare = || scratch.lock().unwrap_or_else(PoisonError::into_inner);
        threads.for_each_chunk(out.values_mut()?, block * row_len, |offset, mut out| {
            let mut scores = spare().pop().expect("there is scratch for each thread");
            let mut row = offset / row_len;
            // A block of the output's rows may run on into the next batch or head.
            while !out.is_empty() {
                let (first_head, first) = (row / queries * heads_in_row, row % queries);
                let count = (queries - first).min(out.len() / row_len);
                for index in 0..heads_in_row {
                    let at = [(first_head + index) / heads, (first_head + index) % heads];
                    self.attend(
                        &inputs,
                        at,
                        first..first + count,
                        &mut scores,
                        (&mut out[index * width..], row_len),
                    );
                }
                (row, out) = (row + count, &mut out[count * row_len..]);
            }
            spare().push(scores);
        });
        Ok(Some(out))
    }
}
