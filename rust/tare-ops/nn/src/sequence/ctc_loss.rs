//! The loss of connectionist temporal classification, by the forward-backward algorithm.
//!
//! A sequence's states are its labels with a blank before, between and after them. The last class
//! is the blank. Probabilities are kept as `f64` logarithms.

use cpu::Softmax;
use tare_ops_kit::*;

use super::ctc_decoder::{T, sequences};
use crate::normalization::softmax::along_rows;
use crate::number::Real;

const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

pub const OPS: &[OpDef] = &[OpDef::new(
    "CTCLoss(inputs: T, labels_indices: int64, labels_values: int32, sequence_length: int32) \
     -> (loss: T, gradient: T)",
)
.attrs(&[
    Attr::bool("preprocess_collapse_repeated").or_bool(false),
    Attr::bool("ctc_merge_repeated").or_bool(true),
    Attr::bool("ignore_longer_outputs_than_inputs").or_bool(false),
    T,
])
.java("nn.CtcLoss")
.doc("Gives each sequence's negative log-likelihood over all alignments of its labels, and the gradient.")
.shape(shape)
.kernel(|node| {
    Ok(Box::new(Loss {
        collapses: node.attr("preprocess_collapse_repeated")?,
        merges: node.attr("ctc_merge_repeated")?,
        skips_longer: node.attr("ignore_longer_outputs_than_inputs")?,
    }))
})];

fn shape(op: &mut Inference<'_>) -> Result<()> {
    let ([steps, batch, classes], [lengths]) = (op.input(0).with_rank()?, op.input(3).with_rank()?);
    let ([places, _], [labels]) = (op.input(1).with_rank()?, op.input(2).with_rank()?);
    StaticShape::merge_dims(places, labels)?;
    let batch = StaticShape::merge_dims(batch, lengths)?;
    op.output([batch])?;
    op.output([steps, batch, classes])
}

struct Loss {
    /// Whether a run of equal labels counts as one.
    collapses: bool,
    /// Whether a label may last for several steps.
    merges: bool,
    /// Whether a sequence with more labels than steps gets no loss, rather than failing.
    skips_longer: bool,
}

impl Kernel for Loss {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let ([steps, batch, classes], lengths) =
            sequences(ctx, ctx.input(3), Code::InvalidArgument)?;
        let (places, labels) = sparse_labels(ctx, batch)?;
        let (mut places, mut labels) = (places.as_chunks::<2>().0, &*labels);
        let logits = ctx.take_input(0);
        let mut x = along_rows(ctx, logits, Softmax::Log)?;
        let mut losses = ctx.zeros(x.dtype(), [batch])?;
        for (sequence, &length) in lengths.iter().enumerate() {
            let own;
            (own, labels) =
                labels.split_at(places.partition_point(|place| place[0] == sequence as i64));
            places = &places[own.len()..];
            let within = |error: Error| error.within(format_args!("sequence {sequence}"));
            let states = self.states(ctx, own, classes - 1).map_err(within)?;
            let length = self.steps_taken(length, own.len()).map_err(within)?;
            let lattice =
                Lattice { states: &states, merges: self.merges, length, stride: batch * classes };
            by_type!(x.dtype(), [f32, f64], N => {
                let x = &mut x.values_mut::<N>()?[sequence * classes..];
                if length > 0 {
                    losses.values_mut()?[sequence] = N::rounded(lattice.solve(ctx, x)?);
                }
                (length..steps).for_each(|step| x[step * lattice.stride..][..classes].fill(0.0));
                Ok(())
            })?;
        }
        ctx.output(losses)?;
        ctx.output(x)
    }
}

/// The labels' places, which are pairs in order and within the batch, and their values.
fn sparse_labels(ctx: &Ctx<'_>, batch: usize) -> Result<(Buffer<i64>, Buffer<i64>)> {
    let (places, labels) = (ctx.input(1), ctx.input(2));
    ensure!(
        labels.rank() == 1 && **places.shape() == [labels.len(), 2],
        "labels_indices must have a pair for each of labels_values, but they are {places} and {labels}"
    );
    let places = indices(places, ctx.purse())?;
    let mut previous = None;
    for &place @ [sequence, position] in places.as_chunks().0 {
        let fits = (0..batch as i64).contains(&sequence) && position >= 0;
        ensure!(fits, "the label at {place:?} lies outside a batch of {batch}");
        ensure!(previous < Some(place), "the label at {place:?} is repeated or out of order");
        previous = Some(place);
    }
    Ok((places, indices(labels, ctx.purse())?))
}

impl Loss {
    /// The class of each state. Labels from the blank up end the sequence.
    fn states(&self, ctx: &Ctx<'_>, labels: &[i64], blank: usize) -> Result<ChargedVec<usize>> {
        ensure!(!labels.is_empty(), "it has no labels");
        let mut states =
            ChargedVec::with_capacity(2 * labels.len() + 1, ctx.purse(), "label states")?;
        let (mut previous, mut has_ended) = (None, false);
        states.push(blank)?;
        for &label in labels {
            ensure!(label >= 0, "label {label} is negative");
            if label as usize >= blank {
                has_ended = true;
            } else if !(self.collapses && previous == Some(label)) {
                ensure!(
                    !has_ended,
                    "label {label} follows one of {blank} or more, which ends the labels"
                );
                states.extend_from_slice(&[label as usize, blank])?;
            }
            previous = Some(label);
        }
        Ok(states)
    }

    fn steps_taken(&self, length: i64, labels: usize) -> Result<usize> {
        let Ok(length) = usize::try_from(length) else {
            bail!("its length of {length} is negative")
        };
        ensure!(
            labels <= length || self.skips_longer,
            "its {labels} labels don't fit in {length} steps; ignore_longer_outputs_than_inputs skips such sequences"
        );
        Ok(if labels <= length { length } else { 0 })
    }
}

/// The ways through one sequence's states.
struct Lattice<'a> {
    states: &'a [usize],
    merges: bool,
    length: usize,
    /// From one step's values to the next's.
    stride: usize,
}

impl Lattice<'_> {
    fn blank(&self) -> usize {
        self.states[0]
    }

    /// Whether one step can lead from a state to one that is at most two further on.
    fn leads(&self, from: usize, to: usize) -> bool {
        let is_blank = self.states[to] == self.blank();
        match to - from {
            0 => self.merges || is_blank,
            1 => true,
            _ => !(is_blank || self.merges && self.states[from] == self.states[to]),
        }
    }

    /// For each step and state, the probability of getting there and emitting its class.
    fn forward<N: Real>(&self, ctx: &Ctx<'_>, logs: &[N]) -> Result<Buffer<f64>> {
        let count = self.states.len();
        let mut table = ctx.scratch::<f64>(self.length.saturating_mul(count))?;
        let mut before: Option<&[f64]> = None;
        for (row, logs) in table.chunks_exact_mut(count).zip(logs.chunks(self.stride)) {
            ctx.cancel().check()?;
            for (to, (slot, &class)) in row.iter_mut().zip(self.states).enumerate() {
                let sources = (to.saturating_sub(2)..=to).filter(|&from| self.leads(from, to));
                let arrival = match before {
                    Some(before) => log_sum(sources.map(|from| before[from])),
                    None if to < 2 => 0.0,
                    None => IMPOSSIBLE,
                };
                *slot = arrival + logs[class].into();
            }
            before = Some(row);
        }
        Ok(table)
    }

    /// Returns the loss, and turns each step's log-probabilities into its gradient.
    fn solve<N: Real>(&self, ctx: &Ctx<'_>, x: &mut [N]) -> Result<f64> {
        let (forward, count) = (self.forward(ctx, x)?, self.states.len());
        let total = log_sum(forward.iter().rev().take(count.min(2)).copied());
        // The probability of finishing from each state, and that with the state's own emission.
        let (mut backward, mut emitted) = (ctx.scratch::<f64>(count)?, ctx.scratch::<f64>(count)?);
        backward.fill(IMPOSSIBLE);
        backward[count.saturating_sub(2)..].fill(0.0);
        for (step, forward) in forward.chunks_exact(count).enumerate().rev() {
            ctx.cancel().check()?;
            let x = &mut x[step * self.stride..][..=self.blank()];
            for (state, &class) in self.states.iter().enumerate() {
                emitted[state] = backward[state] + x[class].into();
            }
            x.iter_mut().for_each(|x| *x = x.exp());
            for (from, &class) in self.states.iter().enumerate().filter(|_| total != IMPOSSIBLE) {
                x[class] = x[class] - N::rounded((forward[from] + backward[from] - total).exp());
                let targets = (from..count.min(from + 3)).filter(|&to| self.leads(from, to));
                backward[from] = log_sum(targets.map(|to| emitted[to]));
            }
        }
        Ok(-total)
    }
}

/// The logarithm of a sum, from those of its terms.
fn log_sum(logs: impl Iterator<Item = f64>) -> f64 {
    logs.fold(IMPOSSIBLE, |sum, log| {
        let (high, low) = if sum > log { (sum, log) } else { (log, sum) };
        if low == IMPOSSIBLE { high } else { high + (low - high).exp().ln_1p() }
    })
}
