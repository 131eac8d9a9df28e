//! A matrix product together with the steps that follow it in a dense layer.

use tare_ops_kit::*;

use crate::fusion::{self, Fusion};
use crate::weights;

pub const OPS: &[OpDef] = &[OpDef::new("_FusedMatMul(a: T, b: T, args: num_args * T) -> (product: T)")
    .attrs(&[
        Attr::bool("transpose_a").or_bool(false),
        Attr::bool("transpose_b").or_bool(false),
        Attr::dtype("T", FLOATS.without(DType::F64)),
        fusion::NUM_ARGS,
        fusion::FUSED_OPS,
        fusion::EPSILON,
        fusion::LEAK,
    ])
    .doc("Multiplies two matrices, then applies a bias or a batch normalisation, an addend and an activation.")
    .shape(shape)
    .kernel(|node| Ok(Box::new(FusedMatMul { transposed: transposes(node)?, fusion: Fusion::new(node)? })))];

fn transposes(node: &Node) -> Result<[bool; 2]> {
    Ok([node.attr("transpose_a")?, node.attr("transpose_b")?])
}

fn oriented<D>([rows, columns]: [D; 2], transposed: bool) -> [D; 2] {
    if transposed { [columns, rows] } else { [rows, columns] }
}

fn shape(op: &mut Inference<'_>) -> Result<()> {
    let transposed = transposes(op.node)?;
    let [rows, a_depth] = oriented(op.input(0).with_rank()?, transposed[0]);
    let [b_depth, columns] = oriented(op.input(1).with_rank()?, transposed[1]);
    StaticShape::merge_dims(a_depth, b_depth)?;
    Fusion::shape(op, [rows, columns].into())
}

struct FusedMatMul {
    transposed: [bool; 2],
    fusion: Fusion,
}

impl Kernel for FusedMatMul {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let (a, b, transposed) = (ctx.input(0), ctx.input(1), self.transposed);
        let (Ok(a_sizes), Ok(b_sizes)) = ((**a.shape()).try_into(), (**b.shape()).try_into())
        else {
            bail!("both inputs must be matrices, but are {a} and {b}");
        };
        let [rows, depth] = oriented(a_sizes, transposed[0]);
        let [b_depth, columns] = oriented(b_sizes, transposed[1]);
        ensure!(
            depth == b_depth,
            "can't multiply {a} by {b}: the inner sizes are {depth} and {b_depth}"
        );
        let shape = Shape::from([rows, columns]);
        let out = self.fusion.finish(ctx, &shape, 1, &|a, epilogue| {
            let (b, mut out) =
                (widened(b.clone(), ctx.purse())?, ctx.unfilled(DType::F32, &shape)?);
            let a = weights::matrix(a.values()?, [rows, depth], transposed[0]);
            cpu::gemm(
                ctx.threads(),
                a,
                weights::right(&b, transposed[1])?,
                epilogue,
                out.values_mut()?,
            );
            Ok(out)
        })?;
        ctx.output(out)
    }

    fn layout(&self, input: usize, dtype: DType, shape: &Shape) -> Option<&'static Layout> {
        weights::layout(dtype, shape, self.transposed[1]).filter(|_| input == 1)
    }
}
