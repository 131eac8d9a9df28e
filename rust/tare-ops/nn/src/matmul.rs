//! Matrix products, single and batched.

use tare_ops_kit::*;

use crate::product::Product;
use crate::weights;

const COMMON: Types = FLOATS.and(COMPLEX).and(INDICES);
const MIXED: Types = COMMON.and(SIGNED).with(DType::U8);

const fn flag(name: &'static str) -> Attr {
    Attr::bool(name).or_bool(false)
}

pub const OPS: &[OpDef] = &[
    OpDef::new("MatMul(a: T, b: T) -> (product: T)")
        .attrs(&[
            flag("transpose_a"),
            flag("transpose_b"),
            Attr::dtype("T", COMMON.and(UNSIGNED)),
            flag("grad_a"),
            flag("grad_b"),
        ])
        .java("linalg.MatMul")
        .doc("Multiplies two matrices, either of which may be transposed first.")
        .shape(|op| shape(op, Batching::None))
        .kernel(|node| build(node, Batching::None, "T")),
    OpDef::new("BatchMatMul(x: T, y: T) -> (output: T)")
        .attrs(&[
            Attr::dtype("T", COMMON),
            flag("adj_x"),
            flag("adj_y"),
            flag("grad_x"),
            flag("grad_y"),
        ])
        .doc("Multiplies the matrices of two batches of one shape, or their adjoints.")
        .shape(|op| shape(op, Batching::Equal))
        .kernel(|node| build(node, Batching::Equal, "T")),
    OpDef::new("BatchMatMulV2(x: T, y: T) -> (output: T)")
        .attrs(&[
            Attr::dtype("T", COMMON.and(UNSIGNED).with(DType::I16)),
            flag("adj_x"),
            flag("adj_y"),
            flag("grad_x"),
            flag("grad_y"),
        ])
        .doc("Multiplies the matrices of two broadcast batches, or their adjoints.")
        .shape(|op| shape(op, Batching::Broadcast))
        .kernel(|node| build(node, Batching::Broadcast, "T")),
    OpDef::new("BatchMatMulV3(x: Ta, y: Tb) -> (output: Tout)")
        .attrs(&[
            Attr::dtype("Ta", MIXED),
            Attr::dtype("Tb", MIXED),
            Attr::dtype("Tout", COMMON.with(DType::I16)),
            flag("adj_x"),
            flag("adj_y"),
            flag("grad_x"),
            flag("grad_y"),
        ])
        .java("train.BatchMatMul")
        .doc("Multiplies the matrices of two broadcast batches, or their adjoints, widening bytes.")
        .shape(|op| shape(op, Batching::Broadcast))
        .kernel(|node| build(node, Batching::Broadcast, "Tout")),
];

#[derive(Clone, Copy, PartialEq)]
enum Batching {
    None,
    Equal,
    Broadcast,
}

fn transposes(node: &Node, batching: Batching) -> Result<[bool; 2]> {
    let [a, b] = if batching == Batching::None {
        ["transpose_a", "transpose_b"]
    } else {
        ["adj_x", "adj_y"]
    };
    Ok([node.attr(a)?, node.attr(b)?])
}

/// The batch dimensions, and the rows and columns after any transposition, unless the rank is below two.
#[inline]
fn split<D: Copy>(dims: &[D], transposed: bool) -> Option<(&[D], [D; 2])> {
    let (batch, &[rows, columns]) = dims.split_last_chunk()?;
    Some((batch, if transposed { [columns, rows] } else { [rows, columns] }))
}

fn shape(op: &mut Inference<'_>, batching: Batching) -> Result<()> {
    let transposed = transposes(op.node, batching)?;
    let side = |index: usize| -> Result<_> {
        let shape = op.input(index);
        if batching == Batching::None {
            shape.with_rank::<2>()?;
        }
        Ok(match shape.with_rank_at_least(2)?.and_then(|dims| split(dims, transposed[index])) {
            Some((batch, sizes)) => (StaticShape::of(batch.iter().copied()), sizes),
            None => (StaticShape::UNKNOWN, [None; 2]),
        })
    };
    let ((a_batch, [rows, a_depth]), (b_batch, [b_depth, columns])) = (side(0)?, side(1)?);
    StaticShape::merge_dims(a_depth, b_depth).map_err(|error| {
        error.within(format_args!("multiplying {} by {}", op.input(0), op.input(1)))
    })?;
    let batch = match batching {
        Batching::None => StaticShape::scalar(),
        Batching::Equal => a_batch.merge(&b_batch)?,
        Batching::Broadcast => broadcast_static(&a_batch, &b_batch)?,
    };
    op.output(batch.concat(&[rows, columns].into()))
}

struct MatMul {
    batching: Batching,
    transposed: [bool; 2],
    dtype: DType,
    /// Whether the inputs can be multiplied as they come.
    is_direct: bool,
}

fn build(node: &Node, batching: Batching, result: &str) -> Result<Box<dyn Kernel>> {
    let (dtype, transposed) = (node.attr::<DType>(result)?, transposes(node, batching)?);
    let inputs = if result == "T" { [dtype; 2] } else { [node.attr("Ta")?, node.attr("Tb")?] };
    for input in inputs {
        let widens =
            matches!(input, DType::I8 | DType::U8) && matches!(dtype, DType::I32 | DType::BF16);
        ensure!(
            input == dtype || widens,
            "it can't make a product of {dtype} from {input}; cast the input first"
        );
    }
    let is_direct =
        inputs == [dtype; 2] && !dtype.is_complex() && !matches!(dtype, DType::F16 | DType::BF16);
    Ok(Box::new(MatMul { batching, transposed, dtype, is_direct }))
}

impl Kernel for MatMul {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let (a, b) = (ctx.input(0), ctx.input(1));
        let (product, shape) = self.check(a, b)?;
        let out = if a.is_empty() || b.is_empty() {
            ctx.zeros(self.dtype, shape)?
        } else if self.is_direct {
            product.compute(ctx, a, b, shape)?
        } else {
            let (a, b) = (self.operand(ctx, 0)?, self.operand(ctx, 1)?);
            narrowed(product.compute(ctx, &a, &b, shape)?, self.dtype, ctx.purse())?
        };
        ctx.output(out)
    }

    fn layout(&self, input: usize, dtype: DType, shape: &Shape) -> Option<&'static Layout> {
        let is_one_matrix = split(shape, false)?.0.iter().all(|&size| size == 1);
        weights::layout(dtype, shape, self.transposed[1]).filter(|_| input == 1 && is_one_matrix)
    }

    fn as_product(&self) -> Option<&dyn FusibleProduct> {
        (self.is_direct && self.dtype == DType::F32 && !self.transposed[0]).then_some(self)
    }
}

/// With one matrix on the right, a batch on the left is one tall matrix.
impl FusibleProduct for MatMul {
    fn output_shape(&self, a: &Tensor, b: &Tensor) -> Option<Shape> {
        let (product, shape) = self.check(a, b).ok()?;
        (!a.is_empty() && !b.is_empty() && b.len() == product.depth * product.columns)
            .then_some(shape)
    }

    fn compute(
        &self,
        ctx: &Ctx<'_>,
        a: &Tensor,
        b: &Tensor,
        epilogue: cpu::Epilogue<'_>,
    ) -> Result<Tensor> {
        let (Product { depth, .. }, shape) = self.check(a, b)?;
        let (a, mut out) = (
            cpu::Matrix::new(a.values()?, a.len() / depth, depth),
            ctx.unfilled(DType::F32, shape)?,
        );
        cpu::gemm(
            ctx.threads(),
            a,
            weights::right(b, self.transposed[1])?,
            epilogue,
            out.values_mut()?,
        );
        Ok(out)
    }
}

impl MatMul {
    #[inline]
    fn check<'t>(&self, a: &'t Tensor, b: &'t Tensor) -> Result<(Product<'t>, Shape)> {
        let (a_shape, b_shape, transposed) = (a.shape(), b.shape(), self.transposed);
        let sides = split(a_shape, transposed[0]).zip(split(b_shape, transposed[1]));
        let Some(((a_batch, [rows, depth]), (b_batch, [b_depth, columns]))) = sides else {
            bail!("both inputs need rank 2 at least, but their shapes are {a_shape} and {b_shape}");
        };
        ensure!(
            depth == b_depth,
            "can't multiply {a_shape} by {b_shape}: the inner sizes are {depth} and {b_depth}"
        );
        let shape = if a_batch.is_empty() && b_batch.is_empty() {
            [rows, columns].into()
        } else {
            ensure!(
                self.batching != Batching::None,
                "both inputs must be matrices, but their shapes are {a_shape} and {b_shape}; BatchMatMul takes batches"
            );
            ensure!(
                self.batching == Batching::Broadcast || a_batch == b_batch,
                "{a_shape} and {b_shape} must have the same batch dimensions"
            );
            let mut shape = broadcast_shapes(a_batch, b_batch)?;
            shape.extend([rows, columns]);
            shape
        };
        Ok((Product { rows, depth, columns, transposed, batches: [a_batch, b_batch] }, shape))
    }

    /// An input in the type that the product is computed in, and conjugated if its adjoint is wanted.
    fn operand(&self, ctx: &Ctx<'_>, index: usize) -> Result<Tensor> {
        let input = ctx.input(index);
        let is_adjoint = self.transposed[index] && self.batching != Batching::None;
        match (input.dtype(), self.dtype) {
            (DType::I8, DType::I32) => mapped::<i8, i32>(ctx, input, i32::from),
            (DType::U8, DType::I32) => mapped::<u8, i32>(ctx, input, i32::from),
            (DType::I8, DType::BF16) => mapped::<i8, f32>(ctx, input, f32::from),
            (DType::U8, DType::BF16) => mapped::<u8, f32>(ctx, input, f32::from),
            (DType::C64, _) if is_adjoint => mapped(ctx, input, |z: C64| z.conj()),
            (DType::C128, _) if is_adjoint => mapped(ctx, input, |z: C128| z.conj()),
            _ => widened(input.clone(), ctx.purse()),
        }
    }
}

fn mapped<A: Element, B: Element>(
    ctx: &Ctx<'_>,
    input: &Tensor,
    f: impl Fn(A) -> B,
) -> Result<Tensor> {
    let mut out = ctx.unfilled(B::DTYPE, input.shape())?;
    out.values_mut::<B>()?.iter_mut().zip(input.values::<A>()?).for_each(|(out, &x)| *out = f(x));
    Ok(out)
}
