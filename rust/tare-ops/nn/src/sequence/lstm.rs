//! Long short-term memory, for one step or for a whole sequence.

use cpu::{Activation, Matrix, Unary};
use tare_ops_kit::*;

use super::cell::{Cell, operand, step_shape};
use crate::number::add_products;
use crate::weights;

const CELL_CLIP: Attr = Attr::float("cell_clip").or_float(3.0);
const USE_PEEPHOLE: Attr = Attr::bool("use_peephole").or_bool(false);
const T: Attr = Attr::dtype("T", Types::of(&[DType::F16, DType::F32]));
const ATTRS: &[Attr] = &[Attr::float("forget_bias").or_float(1.0), CELL_CLIP, USE_PEEPHOLE, T];

pub const OPS: &[OpDef] = &[
    OpDef::new(
        "LSTMBlockCell(x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T) \
         -> (i: T, cs: T, f: T, o: T, ci: T, co: T, h: T)",
    )
    .attrs(ATTRS)
    .java("nn.LSTMBlockCell")
    .doc("Runs one step of an LSTM whose gates are in the order input, cell, forget, output.")
    .shape(step_shape)
    .kernel(|node| build(node, false, CELL_FIRST, node.attr("forget_bias")?)),
    OpDef::new(
        "BlockLSTM(seq_len_max: int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, \
         b: T) -> (i: T, cs: T, f: T, o: T, ci: T, co: T, h: T)",
    )
    .attrs(ATTRS)
    .doc("Runs an LSTM over a sequence, with its gates in the order input, cell, forget, output.")
    .shape(sequence_shape)
    .kernel(|node| build(node, true, CELL_FIRST, node.attr("forget_bias")?)),
    OpDef::new(
        "BlockLSTMV2(seq_len_max: int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, \
         wco: T, b: T) -> (i: T, cs: T, f: T, o: T, ci: T, co: T, h: T)",
    )
    .attrs(&[CELL_CLIP.or_float(0.0), USE_PEEPHOLE, T])
    .java("nn.BlockLSTM")
    .doc("Runs an LSTM over a sequence, with its gates in the order input, forget, cell, output.")
    .shape(sequence_shape)
    .kernel(|node| build(node, true, FORGET_FIRST, 0.0)),
];

/// Where the input, cell, forget and output gates lie among the weights' columns.
type GateOrder = [usize; 4];
const CELL_FIRST: GateOrder = [0, 1, 2, 3];
const FORGET_FIRST: GateOrder = [0, 2, 1, 3];

fn sequence_shape(op: &mut Inference<'_>) -> Result<()> {
    let ([steps, batch, _], [width]) = (op.input(1).with_rank()?, op.input(8).with_rank()?);
    let fits = width.is_none_or(|width| width.is_multiple_of(4));
    ensure!(fits, "b must hold four gates of one size, but has shape {}", op.input(8));
    (0..op.output_count()).try_for_each(|_| op.output([steps, batch, width.map(|width| width / 4)]))
}

struct Lstm {
    is_sequence: bool,
    order: GateOrder,
    forget_bias: f32,
    /// The cell state's bound, if it is positive.
    clip: f32,
    has_peepholes: bool,
}

fn build(
    node: &Node,
    is_sequence: bool,
    order: GateOrder,
    forget_bias: f32,
) -> Result<Box<dyn Kernel>> {
    let (clip, has_peepholes) = (node.attr("cell_clip")?, node.attr("use_peephole")?);
    Ok(Box::new(Lstm { is_sequence, order, forget_bias, clip, has_peepholes }))
}

impl Kernel for Lstm {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let dtype = ctx.input(self.x()).dtype();
        let outputs = self.unroll(ctx)?;
        outputs.into_iter().try_for_each(|out| ctx.output(narrowed(out, dtype, ctx.purse())?))
    }

    fn layout(&self, input: usize, dtype: DType, shape: &Shape) -> Option<&'static Layout> {
        weights::layout(dtype, shape, false).filter(|_| input == self.x() + 3)
    }
}

impl Lstm {
    /// The index of the input `x`, which the others follow.
    fn x(&self) -> usize {
        self.is_sequence.into()
    }

    /// The cell, how many steps to take, and the shape of each output.
    fn extent(&self, ctx: &Ctx<'_>) -> Result<(Cell, usize, Shape)> {
        let (x, state) = (ctx.input(self.x()), ctx.input(self.x() + 1).shape());
        if !self.is_sequence {
            return Ok((Cell::new(x.shape(), state)?, 1, state.clone()));
        }
        let [length, batch, inputs] = **x.shape() else { bail!("x must have rank 3, but is {x}") };
        let (cell, steps) = (Cell::new(&[batch, inputs], state)?, ctx.input(0));
        ensure!(steps.rank() == 0, "seq_len_max must be a scalar, but is {steps}");
        let steps = int(steps)?;
        ensure!(
            (0..=length as i64).contains(&steps),
            "seq_len_max is {steps}, but x has {length} steps"
        );
        Ok((cell, steps as usize, [length, batch, cell.units].into()))
    }

    /// The weights of the input, forget and output gates' peepholes. They are zero-sized if unused.
    fn peepholes(&self, ctx: &Ctx<'_>, units: usize) -> Result<[Tensor; 3]> {
        let peephole = |place: usize, name| {
            let input = self.x() + 4 + place;
            if self.has_peepholes {
                return operand(ctx, input, name, &[units]);
            }
            let unused = ctx.input(input);
            ensure!(unused.rank() == 1, "{name} must be a vector, but is {unused}");
            ctx.zeros(DType::F32, [0])
        };
        Ok([peephole(0, "wci")?, peephole(1, "wcf")?, peephole(2, "wco")?])
    }

    /// Steps that are not taken give zeros.
    fn unroll(&self, ctx: &Ctx<'_>) -> Result<[Tensor; 7]> {
        let (first, (cell, steps, shape)) = (self.x(), self.extent(ctx)?);
        let cs = cell.state(ctx, first + 1, "cs_prev")?;
        let h = cell.state(ctx, first + 2, "h_prev")?;
        let gates = cell.gates(ctx, 4, [(first + 3, "w"), (first + 7, "b")])?;
        let [wci, wcf, wco] = self.peepholes(ctx, cell.units)?;
        let out = || ctx.zeros(DType::F32, &shape);
        let mut outputs = [out()?, out()?, out()?, out()?, out()?, out()?, out()?];
        if shape.contains(&0) {
            return Ok(outputs);
        }
        let x = widened(ctx.input(first).clone(), ctx.purse())?;
        let (len, peepholes) = (h.len(), [wci.values()?, wcf.values()?, wco.values()?]);
        let (mut joined, mut sums) = (cell.joined(ctx)?, ctx.scratch(4 * len)?);
        let (mut cs, mut h) = (cs.values()?, h.values()?);
        let mut rests: [&mut [f32]; 7] = Default::default();
        for (rest, output) in rests.iter_mut().zip(&mut outputs) {
            *rest = output.values_mut()?;
        }
        for step in 0..steps {
            ctx.cancel().check()?;
            let x = &x.values()?[step * cell.batch * cell.inputs..];
            gates.apply(ctx, [x, h], &mut joined, Activation::Identity, &mut sums)?;
            let now = rests.each_mut().map(|rest| rest.split_off_mut(..len).unwrap_or_default());
            (cs, h) = self.step(cell, &sums, peepholes, cs, now);
        }
        Ok(outputs)
    }

    /// Fills one step of each output from the gates' sums, and returns the new `cs` and `h`.
    fn step<'o>(
        &self,
        Cell { batch, units, .. }: Cell,
        sums: &[f32],
        [wci, wcf, wco]: [&[f32]; 3],
        before: &[f32],
        [i, cs, f, o, ci, co, h]: [&'o mut [f32]; 7],
    ) -> (&'o [f32], &'o [f32]) {
        for (gate, place) in [&mut *i, ci, f, o].into_iter().zip(self.order) {
            Matrix::strided(&sums[place * units..], batch, units, 4 * units, 1)
                .copy_to(gate, units);
        }
        let open = |gate: &mut [f32], state: &[f32], peephole| {
            let rows = gate.chunks_exact_mut(units).zip(state.chunks_exact(units));
            rows.for_each(|(gate, state)| add_products(gate, state, peephole));
            Unary::Sigmoid.apply_in_place(gate);
        };
        f.iter_mut().for_each(|f| *f += self.forget_bias);
        open(i, before, wci);
        open(f, before, wcf);
        Unary::Tanh.apply_in_place(ci);
        add_products(cs, i, ci);
        add_products(cs, f, before);
        if self.clip > 0.0 {
            cs.iter_mut().for_each(|cs| *cs = cs.clamp(-self.clip, self.clip));
        }
        Unary::Tanh.apply(cs, co);
        open(o, cs, wco);
        add_products(h, o, co);
        (cs, h)
    }
}
