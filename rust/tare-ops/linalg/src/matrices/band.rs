//! Keeping a band around the diagonal.

use tare_ops_kit::*;

use super::{PLAIN, matrices};

pub const OPS: &[OpDef] = &[OpDef::new(
    "MatrixBandPart(input: T, num_lower: Tindex, num_upper: Tindex) -> (band: T)",
)
.attrs(&[PLAIN, Attr::dtype("Tindex", INDICES).or_type(DType::I64)])
.java("linalg.BandPart")
.doc("Zeroes all but some diagonals below and above the main one. A negative count keeps all.")
.shape(same_as_input)
.run(band_part)];

/// How many diagonals to keep on one side, of at most `limit`.
fn reach(count: &Tensor, name: &str, limit: usize) -> Result<usize> {
    ensure!(count.rank() == 0, "{name} must be a scalar, but is {count}");
    let count = usize::try_from(int(count)?).unwrap_or(limit);
    ensure!(count <= limit, "{name} is {count}, but must be negative or at most {limit}");
    Ok(count)
}

fn band_part(ctx: &mut Ctx<'_>) -> Result<()> {
    let (_, [rows, columns]) = matrices(ctx.input(0))?;
    let below = reach(ctx.input(1), "num_lower", rows)?;
    let above = reach(ctx.input(2), "num_upper", columns)?;
    let input = ctx.take_input(0);
    if input.is_empty() || (below + 1 >= rows && above + 1 >= columns) {
        return ctx.output(input);
    }
    let mut band = input.into_unique(ctx.purse())?;
    let width = band.bytes()?.len() / band.len();
    let row_bytes = columns * width;
    ctx.threads().for_each_chunk(
        band.bytes_mut()?,
        chunk_len(row_bytes, columns),
        |offset, out| {
            for (index, out) in (offset / row_bytes..).zip(out.chunks_exact_mut(row_bytes)) {
                let row = index % rows;
                out[..row.saturating_sub(below).min(columns) * width].fill(0);
                out[(row + above + 1).min(columns) * width..].fill(0);
            }
        },
    );
    ctx.output(band)
}
