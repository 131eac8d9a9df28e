//! Running totals along an axis.

use tare_ops_kit::*;

use super::{AXIS_TYPE, Along, single_axis};
use crate::Number;
use crate::declare::unary;
use crate::elementwise::{for_types, task_len};

const EXCLUSIVE: Attr = Attr::bool("exclusive").or_bool(false);
const REVERSE: Attr = Attr::bool("reverse").or_bool(false);
const OF_NUMBERS: &[Attr] = &[EXCLUSIVE, REVERSE, Attr::dtype("T", NUMBERS), AXIS_TYPE];
const OF_FLOATS: &[Attr] = &[EXCLUSIVE, REVERSE, Attr::dtype("T", FLOATS), AXIS_TYPE];

pub const OPS: &[OpDef] = &[
    unary("Cumsum(x: T, axis: Tidx) -> (out: T)", OF_NUMBERS)
        .java("math.Cumsum")
        .doc("Gives the running sum along an axis.")
        .kernel(|node| cumulative(node, sums)),
    unary("Cumprod(x: T, axis: Tidx) -> (out: T)", OF_NUMBERS)
        .java("math.Cumprod")
        .doc("Gives the running product along an axis.")
        .kernel(|node| cumulative(node, products)),
    unary("CumulativeLogsumexp(x: T, axis: Tidx) -> (out: T)", OF_FLOATS)
        .java("math.CumulativeLogsumexp")
        .doc("Gives the logarithm of the running sum of exponentials along an axis.")
        .kernel(|node| cumulative(node, log_sums)),
];

struct Scan<'a> {
    along: Along,
    is_exclusive: bool,
    is_reversed: bool,
    threads: cpu::Threads<'a>,
}

fn cumulative(
    node: &Node,
    run: fn(&Scan<'_>, &mut Tensor) -> Result<()>,
) -> Result<Box<dyn Kernel>> {
    let (is_exclusive, is_reversed) = (node.attr("exclusive")?, node.attr("reverse")?);
    kernel(move |ctx| {
        let (axis, dtype, purse) = (single_axis(ctx)?, ctx.input(0).dtype(), ctx.purse());
        let mut x = widened(ctx.take_input(0), purse)?.into_unique(purse)?;
        if !x.is_empty() {
            let along = Along::new(x.shape(), axis);
            run(&Scan { along, is_exclusive, is_reversed, threads: ctx.threads() }, &mut x)?;
        }
        ctx.output(narrowed(x, dtype, purse)?)
    })
}

fn sums(scan: &Scan<'_>, x: &mut Tensor) -> Result<()> {
    for_types!(x.dtype(), floats integers complex => scan.run(x, T::ZERO, T::plus))
}

fn products(scan: &Scan<'_>, x: &mut Tensor) -> Result<()> {
    for_types!(x.dtype(), floats integers complex => scan.run(x, T::ONE, T::times))
}

fn log_sums(scan: &Scan<'_>, x: &mut Tensor) -> Result<()> {
    for_types!(x.dtype(), floats => scan.run(x, T::NEG_INFINITY, |a, b| {
        let (high, low) = (a.greater(b), a.lesser(b));
        if high.is_infinite() { high } else { high + (low - high).exp().ln_1p() }
    }))
}

impl Scan<'_> {
    fn run<T: Element>(
        &self,
        x: &mut Tensor,
        identity: T,
        step: impl Fn(T, T) -> T + Sync,
    ) -> Result<()> {
        let Along { len, inner, .. } = self.along;
        self.each_matrix(x, &|matrix| {
            let matrix: &mut [T] = bytemuck::cast_slice_mut(matrix);
            let start = |row| inner * if self.is_reversed { len - 1 - row } else { row };
            // An exclusive scan is the inclusive one of the rows moved on by one.
            if self.is_exclusive {
                let (from, to) = if self.is_reversed { (inner, 0) } else { (0, inner) };
                matrix.copy_within(from..from + (len - 1) * inner, to);
                matrix[start(0)..][..inner].fill(identity);
            }
            for row in 1..len {
                let (previous, current) = (start(row - 1), start(row));
                for at in 0..inner {
                    matrix[current + at] = step(matrix[previous + at], matrix[current + at]);
                }
            }
        })
    }

    fn each_matrix(&self, x: &mut Tensor, scan: &(dyn Fn(&mut [u8]) + Sync)) -> Result<()> {
        let per_task = task_len(x.len()).div_ceil(self.along.len * self.along.inner);
        let bytes = x.bytes_mut()?;
        let matrix = bytes.len() / self.along.outer;
        self.threads.for_each_chunk(bytes, per_task * matrix, |_, matrices| {
            matrices.chunks_mut(matrix).for_each(scan);
        });
        Ok(())
    }
}
