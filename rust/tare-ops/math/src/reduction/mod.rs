//! Ops that combine elements along axes.

pub mod arg;
pub mod bincount;
pub mod cumulative;
mod driver;
mod folds;
pub mod over_axes;

pub use driver::reduce;
pub use folds::Reducer;
use tare_ops_kit::*;

const AXIS_TYPE: Attr = Attr::dtype("Tidx", INDICES).or_type(DType::I32);

/// A tensor seen as `outer` matrices, whose `len` rows of `inner` elements lie along one axis.
#[derive(Clone, Copy)]
struct Along {
    outer: usize,
    len: usize,
    inner: usize,
}

impl Along {
    fn new(dims: &[usize], axis: usize) -> Self {
        let (outer, inner) = (dims[..axis].iter().product(), dims[axis + 1..].iter().product());
        Self { outer, len: dims[axis], inner }
    }

    /// The outputs in one task, if each takes `len` elements. Bands of columns are kept wide.
    fn outputs_per_task(self) -> usize {
        const NARROWEST_BAND: usize = 256;
        let elements = crate::elementwise::task_len(self.outer * self.len * self.inner);
        (elements / self.len).max(self.inner.min(NARROWEST_BAND))
    }

    /// Splits the outputs from `start` on by matrix: each band comes with its matrix and column.
    fn bands<T>(
        self,
        mut start: usize,
        mut out: &mut [T],
    ) -> impl Iterator<Item = (usize, usize, &mut [T])> {
        std::iter::from_fn(move || {
            let (matrix, column) = (start / self.inner, start % self.inner);
            let width = out.len().min(self.inner - column);
            start += width;
            out.split_off_mut(..width).filter(|_| width > 0).map(|band| (matrix, column, band))
        })
    }
}

/// The axis of the first input that the second one names.
fn single_axis(ctx: &Ctx<'_>) -> Result<usize> {
    let axis = ctx.input(1);
    ensure!(axis.rank() == 0, "the axis must be a scalar, but got {axis}");
    axis_index(int(axis)?, ctx.input(0).rank())
}
