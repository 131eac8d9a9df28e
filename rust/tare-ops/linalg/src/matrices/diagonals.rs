//! Reading and writing a range of diagonals. They are packed as rows of one length, the highest
//! diagonal first; a lone diagonal has no axis for that.

use tare_ops_array::movement::{View, filled, write};
use tare_ops_kit::*;

use super::{PLAIN, joined, matrices, static_matrices};

const ALIGNED: &[Attr] = &[
    PLAIN,
    Attr::string("align")
        .one_of(&["LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"])
        .or_str("RIGHT_LEFT"),
];

pub const OPS: &[OpDef] = &[
    maker("MatrixDiag(diagonal: T) -> (output: T)")
        .doc("Makes square matrices with the given diagonals, and zeros elsewhere."),
    maker(
        "MatrixDiagV2(diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T) -> (output: T)",
    )
    .java("linalg.MatrixDiag"),
    maker(
        "MatrixDiagV3(diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T) -> (output: T)",
    )
    .attrs(ALIGNED)
    .java("linalg.MatrixDiagV3"),
    reader("MatrixDiagPart(input: T) -> (diagonal: T)").doc("Gives each matrix's main diagonal."),
    reader("MatrixDiagPartV2(input: T, k: int32, padding_value: T) -> (diagonal: T)")
        .java("linalg.MatrixDiagPart"),
    reader("MatrixDiagPartV3(input: T, k: int32, padding_value: T) -> (diagonal: T)")
        .attrs(ALIGNED)
        .java("linalg.MatrixDiagPartV3"),
    OpDef::new("MatrixSetDiagV3(input: T, diagonal: T, k: int32) -> (output: T)")
        .attrs(ALIGNED)
        .java("linalg.MatrixSetDiag")
        .doc("Replaces diagonals `k[0]` to `k[1]` of each matrix.")
        .shape(set_shape)
        .kernel(|node| build(node, set)),
];

const fn maker(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(&[PLAIN])
        .doc("Makes matrices with the given diagonals `k[0]` to `k[1]`, and padding elsewhere.")
        .shape(make_shape)
        .kernel(|node| build(node, make))
}

const fn reader(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(&[PLAIN])
        .doc("Gives diagonals `k[0]` to `k[1]` of each matrix, padded to one length.")
        .shape(part_shape)
        .kernel(|node| build(node, part))
}

/// Whether a short diagonal sits at the end of its row, on each side of the main one.
#[derive(Clone, Copy)]
struct Alignment {
    above: bool,
    below: bool,
}

fn build(node: &Node, run: fn(&mut Ctx<'_>, Alignment) -> Result<()>) -> Result<Box<dyn Kernel>> {
    let align = node.attr("align").unwrap_or("LEFT_LEFT");
    let alignment =
        Alignment { above: align.starts_with("RIGHT"), below: align.ends_with("RIGHT") };
    kernel(move |ctx| run(ctx, alignment))
}

/// The diagonals from `low` to `high`, both `int32`. Those above the main one are positive.
#[derive(Clone, Copy)]
struct Band {
    low: i64,
    high: i64,
}

impl Band {
    const MAIN: Self = Self { low: 0, high: 0 };

    fn new(k: &[i64]) -> Result<Self> {
        match *k {
            [only] => Ok(Self { low: only, high: only }),
            [low, high] if low <= high => Ok(Self { low, high }),
            _ => bail!("k must be one diagonal, or the lowest and then the highest, but is {k:?}"),
        }
    }

    /// The band that an input names, or the main diagonal for an op without that input.
    fn at(ctx: &Ctx<'_>, input: usize) -> Result<Self> {
        let Some(k) = ctx.inputs(0..ctx.input_count()).nth(input) else { return Ok(Self::MAIN) };
        ensure!(k.rank() <= 1, "k must be a scalar or a vector, but is {k}");
        Self::new(&ints(k)?)
    }

    fn known_at(op: &Inference<'_>, input: usize) -> Result<Option<Self>> {
        if input >= op.input_count() {
            return Ok(Some(Self::MAIN));
        }
        let k = op.input(input);
        ensure!(k.rank().is_none_or(|rank| rank <= 1), "k must be a scalar or a vector, not {k}");
        op.ints(input).map(|k| Self::new(&k)).transpose()
    }

    fn count(self) -> usize {
        (self.high - self.low) as usize + 1
    }

    /// The row and the column in which the longest diagonal starts.
    fn corner(self) -> [usize; 2] {
        [(-self.high).max(0) as usize, self.low.max(0) as usize]
    }

    /// The length of the longest diagonal in a matrix, which must have them all.
    fn longest(self, [rows, columns]: [usize; 2]) -> Result<usize> {
        for k in [self.low, self.high] {
            let is_inside = k == 0 || (-(rows as i64) < k && k < columns as i64);
            ensure!(is_inside, "a matrix of {rows} rows and {columns} columns has no diagonal {k}");
        }
        let [row, column] = self.corner();
        Ok((rows - row).min(columns - column))
    }

    /// The dimensions that one matrix's diagonals are packed in.
    fn packed<D: From<usize>>(self, longest: D) -> SmallVec<[D; 2]> {
        let count = (self.count() > 1).then(|| self.count().into());
        count.into_iter().chain([longest]).collect()
    }

    /// The batch dimensions of packed diagonals, and their length.
    fn unpacked<D: Copy + Into<Dim>>(self, dims: &[D]) -> Result<(&[D], D)> {
        let count = self.count();
        match *dims {
            [ref batch @ .., len] if count == 1 => Ok((batch, len)),
            [ref batch @ .., rows, len] if rows.into().is_none_or(|rows| rows == count) => {
                Ok((batch, len))
            }
            _ => {
                let shape = StaticShape::of(dims.iter().map(|&dim| dim.into()));
                bail!("shape {shape} doesn't hold the {count} diagonals that k names")
            }
        }
    }

    /// The sizes of a matrix whose longest diagonal has `len` elements. A size of -1 is left open.
    fn matrix(self, len: usize, wanted: [i64; 2]) -> Result<[usize; 2]> {
        let least = self.corner().map(|start| start + len);
        if wanted == [-1; 2] {
            return Ok([least[0].max(least[1]); 2]);
        }
        let size = |axis: usize| match wanted[axis] {
            -1 => Some(least[axis]),
            size => usize::try_from(size).ok().filter(|&size| size >= least[axis]),
        };
        match [size(0), size(1)] {
            [Some(rows), Some(columns)] if rows == least[0] || columns == least[1] => {
                Ok([rows, columns])
            }
            _ => bail!(
                "num_rows and num_cols are {wanted:?}, but these diagonals need {least:?}; only one may be larger"
            ),
        }
    }

    /// Where each diagonal lies in a batch of matrices, and where in its packed form.
    fn views(
        self,
        batch: &[usize],
        [rows, columns]: [usize; 2],
        longest: usize,
        alignment: Alignment,
    ) -> impl Iterator<Item = [View; 2]> + use<> {
        let batch: usize = batch.iter().product();
        let count = if batch == 0 || longest == 0 { 0 } else { self.count() };
        (0..count).map(move |index| {
            let k = self.high - index as i64;
            let [row, column] = Self { low: k, high: k }.corner();
            let len = rows.saturating_sub(row).min(columns.saturating_sub(column));
            let is_at_end = if k > 0 { alignment.above } else { alignment.below };
            let first = if is_at_end { longest - len } else { 0 };
            let square = View::whole(&[batch, rows, columns]).narrowed(1, row, len);
            let packed = View::whole(&[batch, count * longest]);
            [
                square.narrowed(2, column, len).diagonal(1, 2),
                packed.narrowed(1, index * longest + first, len),
            ]
        })
    }
}

/// A tensor full of the padding that is the last input, or of zeros for an op that takes none.
fn padded(ctx: &Ctx<'_>, shape: Shape) -> Result<Tensor> {
    match ctx.input_count() {
        1 => ctx.zeros(ctx.input(0).dtype(), shape),
        count => filled(ctx, ctx.input(count - 1), shape),
    }
}

fn make(ctx: &mut Ctx<'_>, alignment: Alignment) -> Result<()> {
    let (diagonals, band) = (ctx.input(0), Band::at(ctx, 1)?);
    let (batch, len) = band.unpacked(diagonals.shape())?;
    let mut wanted = [-1; 2];
    for (wanted, size) in wanted.iter_mut().zip(ctx.inputs(2..ctx.input_count())) {
        ensure!(size.rank() == 0, "num_rows and num_cols must be scalars, but one is {size}");
        *wanted = int(size)?;
    }
    let sizes = band.matrix(len, wanted)?;
    let mut out = padded(ctx, joined(batch, &sizes))?;
    for [spread, packed] in band.views(batch, sizes, len, alignment) {
        write(ctx, diagonals, &packed, &mut out, &spread)?;
    }
    ctx.output(out)
}

fn make_shape(op: &mut Inference<'_>) -> Result<()> {
    (2..op.input_count()).try_for_each(|input| op.input(input).with_rank::<0>().map(drop))?;
    let (dims, band) = (op.input(0).with_rank_at_least(1)?, Band::known_at(op, 1)?);
    let Some((dims, band)) = dims.zip(band) else { return Ok(()) };
    let (batch, len) = band.unpacked(dims)?;
    let wanted =
        [2, 3].map(|input| if input < op.input_count() { op.int(input) } else { Some(-1) });
    let sizes = match (len, wanted) {
        (Some(len), [Some(rows), Some(columns)]) => band.matrix(len, [rows, columns])?.map(Some),
        _ => wanted.map(|size| usize::try_from(size?).ok()),
    };
    op.output([batch, &sizes].concat())
}

fn part(ctx: &mut Ctx<'_>, alignment: Alignment) -> Result<()> {
    let (input, band) = (ctx.input(0), Band::at(ctx, 1)?);
    let (batch, sizes) = matrices(input)?;
    let len = band.longest(sizes)?;
    let mut out = padded(ctx, joined(batch, &band.packed(len)))?;
    for [spread, packed] in band.views(batch, sizes, len, alignment) {
        write(ctx, input, &spread, &mut out, &packed)?;
    }
    ctx.output(out)
}

fn static_packed(band: Band, sizes: [Dim; 2]) -> Result<StaticShape> {
    let len = match sizes {
        [Some(rows), Some(columns)] => Some(band.longest([rows, columns])?),
        _ => None,
    };
    Ok(StaticShape::of(band.packed(len)))
}

fn part_shape(op: &mut Inference<'_>) -> Result<()> {
    (2..op.input_count()).try_for_each(|input| op.input(input).with_rank::<0>().map(drop))?;
    let (batch, sizes) = static_matrices(op.input(0))?;
    let Some(band) = Band::known_at(op, 1)? else { return Ok(()) };
    op.output(batch.concat(&static_packed(band, sizes)?))
}

fn set(ctx: &mut Ctx<'_>, alignment: Alignment) -> Result<()> {
    let (input, diagonals, band) = (ctx.input(0), ctx.input(1).clone(), Band::at(ctx, 2)?);
    let (batch, sizes) = matrices(input)?;
    let len = band.longest(sizes)?;
    let wanted = joined(batch, &band.packed(len));
    ensure!(
        *diagonals.shape() == wanted,
        "those diagonals of {input} have shape {wanted}, but the new ones are {diagonals}"
    );
    let views = band.views(batch, sizes, len, alignment);
    let mut out = ctx.take_input(0);
    for [spread, packed] in views {
        write(ctx, &diagonals, &packed, &mut out, &spread)?;
    }
    ctx.output(out)
}

fn set_shape(op: &mut Inference<'_>) -> Result<()> {
    let (batch, sizes) = static_matrices(op.input(0))?;
    let given = op.input(1).with_rank_at_least(1)?;
    let batch = match (given, Band::known_at(op, 2)?, batch.rank()) {
        (Some(given), Some(band), _) => {
            op.input(1).merge(&batch.concat(&static_packed(band, sizes)?))?;
            batch.merge(&band.unpacked(given)?.0.to_vec().into())?
        }
        (Some(given), None, Some(rank)) => {
            batch.merge(&StaticShape::of(given.iter().copied().take(rank)))?
        }
        _ => batch,
    };
    op.output(batch.concat(&sizes.into()))
}
