//! A tensor with a label for each axis, and the steps that an Einstein sum is made of.
//!
//! Axes of size one are left out. So one that is broadcast simply belongs to the other operand, and
//! none of them ever makes a transposition necessary.

use tare_ops_array::movement::{View, read, write};
use tare_ops_kit::*;
use tare_ops_math::elementwise::{self, combine};
use tare_ops_math::{Reducer, reduce};
use tare_ops_nn::Product;

use super::equation::{Label, Labels};

pub struct Operand {
    /// Never empty.
    tensor: Tensor,
    pub labels: Labels,
}

/// The labels and the sizes of those axes whose size isn't one.
pub fn squeezed(labels: &[Label], dims: &[usize]) -> (Labels, Shape) {
    labels.iter().copied().zip(dims.iter().copied()).filter(|&(_, dim)| dim != 1).unzip()
}

/// The elements at which axes of one label have one index, and the labels that are left.
fn diagonal(mut labels: Labels, dims: &[usize]) -> (Labels, View) {
    let mut view = View::whole(dims);
    for axis in (0..labels.len()).rev() {
        if let Some(first) = labels[..axis].iter().position(|&label| label == labels[axis]) {
            view = view.diagonal(first, axis);
            labels.remove(axis);
        }
    }
    (labels, view)
}

fn picked(labels: &[Label], keeps: impl Fn(&Label) -> bool) -> Labels {
    labels.iter().copied().filter(keeps).collect()
}

impl Operand {
    /// Half types are widened, and a label that is repeated takes the diagonal.
    pub fn new(ctx: &Ctx<'_>, tensor: &Tensor, labels: &[Label]) -> Result<Self> {
        let (all, dims) = squeezed(labels, tensor.shape());
        let (labels, view) = diagonal(all, &dims);
        let tensor = match labels.len() == dims.rank() {
            true => tensor.clone().reshaped(dims)?,
            false => read(ctx, tensor, &view, view.dims())?,
        };
        Ok(Self { tensor: widened(tensor, ctx.purse())?, labels })
    }

    fn axis(&self, label: &Label) -> Option<usize> {
        self.labels.iter().position(|own| own == label)
    }

    fn dims(&self, labels: &[Label]) -> Shape {
        labels.iter().filter_map(|label| Some(self.tensor.shape()[self.axis(label)?])).collect()
    }

    /// Sums over the axes whose labels are in none of those lists.
    pub fn summed(self, ctx: &Ctx<'_>, needed: [&[Label]; 2]) -> Result<Self> {
        let is_needed = |label: &Label| needed.iter().any(|labels| labels.contains(label));
        if self.labels.iter().all(is_needed) {
            return Ok(self);
        }
        let is_summed: SmallVec<[_; 8]> = self.labels.iter().map(|at| !is_needed(at)).collect();
        let tensor = reduce(ctx, &self.tensor, &is_summed, Reducer::Sum)?;
        Ok(Self { tensor, labels: picked(&self.labels, is_needed) })
    }

    /// The axes in the order of `labels`.
    fn view(&self, labels: &[Label]) -> View {
        let order: Shape = labels.iter().filter_map(|label| self.axis(label)).collect();
        View::whole(self.tensor.shape()).permuted(&order)
    }

    /// A batch of matrices, and whether the axes that are summed over come last. They do if they
    /// hold the innermost axis, so that the elements stay where they are, or else move in runs.
    fn matrices(
        &self,
        ctx: &Ctx<'_>,
        [batch, free, inner]: [&[Label]; 3],
    ) -> Result<(Tensor, bool)> {
        let is_inner_last = self.labels.last().is_some_and(|last| inner.contains(last));
        let groups = if is_inner_last { [batch, free, inner] } else { [batch, inner, free] };
        let shape = Shape::from(groups.map(|group| self.dims(group).iter().product()));
        let order: Labels = groups.into_iter().flatten().copied().collect();
        let tensor = match order == self.labels {
            true => self.tensor.clone().reshaped(shape)?,
            false => read(ctx, &self.tensor, &self.view(&order), shape)?,
        };
        Ok((tensor, is_inner_last))
    }

    fn is_packed(&self) -> bool {
        self.tensor.object::<Packed>().is_some()
    }

    /// Multiplies by `other`, and sums over the labels that both have and `result` lacks. If `other`
    /// is packed, `is_packed_transposed` says how.
    pub fn times(
        &self,
        ctx: &Ctx<'_>,
        other: &Self,
        result: &[Label],
        is_packed_transposed: bool,
    ) -> Result<Self> {
        let is_shared = |label: &Label| self.axis(label).and(other.axis(label)).is_some();
        let batch = picked(&self.labels, |label| is_shared(label) && result.contains(label));
        let inner = picked(&other.labels, |label| is_shared(label) && !result.contains(label));
        // The right operand's axes come last, so the one that has the result's last axis goes there.
        let ends_with_own = result.last().is_some_and(|last| other.axis(last).is_none());
        let [left, right] =
            if ends_with_own && !other.is_packed() { [other, self] } else { [self, other] };
        let [down, across] = [left, right].map(|side| picked(&side.labels, |at| !is_shared(at)));

        let dims = [left.dims(&batch), left.dims(&down), right.dims(&across)];
        let [count, rows, columns] = dims.each_ref().map(|dims| dims.iter().product());
        let depth = left.dims(&inner).iter().product();
        let (a, is_a_plain) = left.matrices(ctx, [&batch, &down, &inner])?;
        let (b, is_b_transposed) = match (right.is_packed(), is_packed_transposed) {
            (true, true) => (right.tensor.clone().reshaped([columns, depth])?, true),
            (true, false) => (right.tensor.clone().reshaped([depth, columns])?, false),
            (false, _) => right.matrices(ctx, [&batch, &across, &inner])?,
        };
        let shape = Shape::from([count, rows, columns]);
        let out = if depth == 1 && !right.is_packed() {
            let factors = [a.reshaped([count, rows, 1])?, b.reshaped([count, 1, columns])?];
            let factors = factors.each_ref().map(elementwise::Operand::Tensor);
            let mut out = ctx.unfilled(left.tensor.dtype(), shape)?;
            combine(cpu::Binary::Mul, factors, &mut out, ctx.threads())?;
            out
        } else {
            let transposed = [!is_a_plain, is_b_transposed];
            Product { rows, depth, columns, transposed, batches: [&[count]; 2] }
                .compute(ctx, &a, &b, shape)?
        };
        let shape: Shape = dims.iter().flat_map(|dims| dims.iter().copied()).collect();
        let labels = [batch, down, across].into_iter().flatten().collect();
        Ok(Self { tensor: out.reshaped(shape)?, labels })
    }

    /// A tensor of `dims` with those labels. One that is repeated gives a diagonal among zeros.
    pub fn arranged(self, ctx: &Ctx<'_>, labels: Labels, dims: Shape) -> Result<Tensor> {
        if labels == self.labels {
            return Ok(self.tensor);
        }
        let (order, place) = diagonal(labels, &dims);
        if order.len() == dims.rank() {
            return read(ctx, &self.tensor, &self.view(&order), dims);
        }
        let mut out = ctx.zeros(self.tensor.dtype(), dims)?;
        write(ctx, &self.tensor, &self.view(&order), &mut out, &place)?;
        Ok(out)
    }
}
