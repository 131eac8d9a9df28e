//! The product of a sparse and a dense matrix.

use tare_ops_array::movement::transpose;
use tare_ops_kit::*;
use tare_ops_math::Number;

use super::Sparse;
use crate::declare::*;

pub const OPS: &[OpDef] = &[OpDef::new(
    "SparseTensorDenseMatMul(a_indices: Tindices, a_values: T, a_shape: int64, b: T) -> (product: T)",
)
.attrs(&[
    T,
    Attr::dtype("Tindices", INDICES).or_type(DType::I64),
    Attr::bool("adjoint_a").or_bool(false),
    Attr::bool("adjoint_b").or_bool(false),
])
.java("sparse.SparseTensorDenseMatMul")
.doc("Multiplies a sparse matrix by a dense one.")
.shape(|op| {
    let ([_, _], [_]) = (op.input(0).with_rank()?, op.input(1).with_rank()?);
    let adjoints = Adjoints::of(op.node)?;
    let [rows, inner] = oriented(op.value_as_shape(2)?.with_rank()?, adjoints.a);
    let [depth, columns] = oriented(op.input(3).with_rank()?, adjoints.b);
    StaticShape::merge_dims(inner, depth)?;
    op.output([rows, columns])
})
.kernel(|node| {
    let adjoints = Adjoints::of(node)?;
    kernel(move |ctx| multiply(ctx, adjoints))
})];

#[derive(Clone, Copy)]
struct Adjoints {
    a: bool,
    b: bool,
}

impl Adjoints {
    fn of(node: &Node) -> Result<Self> {
        Ok(Self { a: node.attr("adjoint_a")?, b: node.attr("adjoint_b")? })
    }
}

fn oriented<D>([first, second]: [D; 2], is_adjoint: bool) -> [D; 2] {
    if is_adjoint { [second, first] } else { [first, second] }
}

fn multiply(ctx: &mut Ctx<'_>, adjoints: Adjoints) -> Result<()> {
    let (mut a, b) = (Sparse::read(ctx, [0, 1, 2])?, ctx.input(3));
    let [rows, inner] = match *a.shape {
        [rows, columns] => oriented([rows as usize, columns as usize], adjoints.a),
        _ => bail!("a must be a matrix, but has shape {:?}", a.shape),
    };
    let [depth, columns] = oriented(dims(b, "b")?, adjoints.b);
    ensure!(
        inner == depth,
        "can't multiply [{rows},{inner}] by [{depth},{columns}]; check the adjoints"
    );
    if rows == 0 || a.count() == 0 || b.is_empty() {
        return ctx.output(ctx.zeros(b.dtype(), [rows, columns])?);
    }
    a.check_bounds()?;
    let dtype = b.dtype();
    let b = widened(if adjoints.b { transpose(ctx, b, &[1, 0])? } else { b.clone() }, ctx.purse())?;
    a.values = widened(a.values, ctx.purse())?;
    let mut product = ctx.zeros(b.dtype(), [rows, columns])?;
    let tasks = (a.count() / rows_per_task(columns)).clamp(1, ctx.threads().count());
    by_type!(b.dtype(), [f32, f64, i32, complex], T => {
        let operands = Operands::<T> { a: &a, values: a.values.values()?, b: b.values()?, columns, adjoints };
        let share = rows.div_ceil(tasks) * columns;
        ctx.threads().for_each_chunk(product.values_mut()?, share, |start, product| {
            operands.add_rows(start / columns, product, ctx.threads());
        });
        Ok(())
    })?;
    ctx.output(narrowed(product, dtype, ctx.purse())?)
}

struct Operands<'a, T> {
    a: &'a Sparse,
    values: &'a [T],
    /// Already transposed, but not conjugated.
    b: &'a [T],
    columns: usize,
    adjoints: Adjoints,
}

impl<T: Number> Operands<'_, T> {
    /// Adds the entries that belong to the rows of `product`, which start at row `first`.
    fn add_rows(&self, first: usize, product: &mut [T], threads: cpu::Threads<'_>) {
        let Self { columns, adjoints, .. } = *self;
        let (own, check_every) =
            (first..first + product.len() / columns, rows_per_task(columns).next_power_of_two());
        let conjugated = |x: T, is_adjoint| if is_adjoint { x.conjugate() } else { x };
        for (at, (index, &value)) in self.a.entries().zip(self.values).enumerate() {
            if at & (check_every - 1) == 0 && threads.stopped() {
                return;
            }
            let [row, inner] = oriented([index[0] as usize, index[1] as usize], adjoints.a);
            if own.contains(&row) {
                let factor = conjugated(value, adjoints.a);
                let sums = &mut product[(row - first) * columns..][..columns];
                for (sum, &x) in sums.iter_mut().zip(&self.b[inner * columns..]) {
                    *sum = sum.plus(factor.times(conjugated(x, adjoints.b)));
                }
            }
        }
    }
}
