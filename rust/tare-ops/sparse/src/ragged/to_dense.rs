//! Padding and cutting a ragged tensor into a dense one.

use tare_ops_array::movement::{Combine, Rows, broadcast, scatter_rows};
use tare_ops_kit::*;

use super::Splits;
use crate::declare::*;

pub const OPS: &[OpDef] = &[OpDef::new(
    "RaggedTensorToTensor(shape: Tshape, values: T, default_value: T, \
     row_partition_tensors: num_row_partition_tensors * Tindex) -> (result: T)",
)
.attrs(&[
    T,
    Attr::dtype("Tindex", INDICES),
    Attr::dtype("Tshape", INDICES),
    Attr::int("num_row_partition_tensors").min(1),
    Attr::string("row_partition_types").list(),
])
.java("ragged.RaggedTensorToTensor")
.doc("Pads or cuts a ragged tensor to `shape`, where -1 stands for the longest row.")
.shape(|op| {
    let ragged_rank = Forms::of(op.node)?.axes.len();
    op.output(dense_shape(op.value_as_shape(0)?, op.input(1), op.input(2), ragged_rank)?)
})
.kernel(|node| {
    let forms = Forms::of(node)?;
    kernel(move |ctx| to_dense(ctx, &forms))
})];

const FIRST_PARTITION: usize = 3;

#[derive(Clone, Copy)]
enum Form {
    Splits,
    RowIds,
}

/// What the partition inputs hold.
struct Forms {
    /// Whether the first is the number of outermost rows.
    has_row_count: bool,
    axes: Vec<Form>,
}

impl Forms {
    fn of(node: &Node) -> Result<Self> {
        let names: Vec<&str> = node.attr("row_partition_types")?;
        let count: usize = node.attr("num_row_partition_tensors")?;
        ensure!(names.len() == count, "{count} partitions have {} types", names.len());
        let axes = names.strip_prefix(&["FIRST_DIM_SIZE"]).unwrap_or(&names);
        let has_row_count = axes.len() < count;
        ensure!(
            (1..MAX_RANK).contains(&axes.len()),
            "a tensor can't have {} ragged axes",
            axes.len()
        );
        let form = |&name| match name {
            "ROW_SPLITS" => Ok(Form::Splits),
            "VALUE_ROWIDS" => Ok(Form::RowIds),
            _ => bail!("a ragged axis must be ROW_SPLITS or VALUE_ROWIDS, not {name:?}"),
        };
        Ok(Self { has_row_count, axes: axes.iter().map(form).collect::<Result<_>>()? })
    }
}

/// How the items of one ragged axis fall into rows.
enum Partition {
    Splits(Splits),
    RowIds(Buffer<i64>),
}

impl Partition {
    fn longest(&self) -> usize {
        match self {
            Self::Splits(splits) => splits.longest(),
            Self::RowIds(ids) => ids.chunk_by(i64::eq).map(<[i64]>::len).max().unwrap_or(0),
        }
    }

    /// Where each item lands, from where its row does. Each row has `width` places.
    fn place(&self, ctx: &Ctx<'_>, rows: &Places, width: usize) -> Result<Places> {
        let mut runs: Box<dyn Iterator<Item = (usize, usize)>> = match self {
            Self::Splits(splits) => {
                splits.check_covers(splits.span().end)?;
                Box::new(splits.rows().map(|row| row.len()).enumerate())
            }
            Self::RowIds(ids) => {
                Box::new(ids.chunk_by(i64::eq).map(|run| (run[0] as usize, run.len())))
            }
        };
        let count = match self {
            Self::Splits(splits) => splits.span().end,
            Self::RowIds(ids) => ids.len(),
        };
        let (mut start, mut column, mut len) = (None, 0, 0);
        let items = Rows::from_fn(ctx, count, rows.limit() * width, |_| {
            while column == len {
                let row;
                ((row, len), column) = (runs.next().unwrap_or((usize::MAX, 1)), 0);
                start = rows.get(row)?.map(|place| place * width);
            }
            column += 1;
            Ok(start.filter(|_| column <= width).map(|start| start + column - 1))
        })?;
        Ok(Places::Listed(items))
    }
}

/// Where each row of one axis lands in the dense tensor, unless it is cut off.
enum Places {
    /// Of `count` outermost rows, the first `kept` stay where they are.
    Outermost {
        count: usize,
        kept: usize,
    },
    Listed(Rows),
}

impl Places {
    fn limit(&self) -> usize {
        match self {
            Self::Outermost { kept, .. } => *kept,
            Self::Listed(rows) => rows.limit(),
        }
    }

    fn get(&self, row: usize) -> Result<Option<usize>> {
        let count = match self {
            Self::Outermost { count, .. } => *count,
            Self::Listed(rows) => rows.len(),
        };
        ensure!(row < count, "a partition has row {}, which is not in [0, {count})", row as i64);
        Ok(match self {
            Self::Outermost { kept, .. } => (row < *kept).then_some(row),
            Self::Listed(rows) => rows[row].try_into().ok(),
        })
    }
}

fn to_dense(ctx: &mut Ctx<'_>, forms: &Forms) -> Result<()> {
    let (values, default) = (ctx.input(1), ctx.input(2));
    let inputs = FIRST_PARTITION + usize::from(forms.has_row_count)..;
    let read = |(form, input): (&Form, usize)| match form {
        Form::Splits => Splits::read(ctx, input).map(Partition::Splits),
        Form::RowIds => vector(ctx, input, "row ids").map(Partition::RowIds),
    };
    let partitions = forms.axes.iter().zip(inputs).map(read).collect::<Result<Vec<_>>>()?;
    let row_count = match &partitions[0] {
        _ if forms.has_row_count => size(int(ctx.input(FIRST_PARTITION))?, "the number of rows")?,
        Partition::Splits(splits) => splits.row_count(),
        Partition::RowIds(_) => {
            bail!("VALUE_ROWIDS can't be first: FIRST_DIM_SIZE must precede it")
        }
    };
    let wanted = wanted_shape(ctx.input(0))?;
    let known =
        dense_shape(wanted, &values.shape().into(), &default.shape().into(), partitions.len())?;
    let needed = |axis: usize| axis.checked_sub(1).map_or(row_count, |at| partitions[at].longest());
    let dims = known.dims().unwrap_or_default().iter().enumerate();
    let shape: Shape = dims.map(|(axis, dim)| dim.unwrap_or_else(|| needed(axis))).collect();
    if shape.checked_size()? == 0 {
        return ctx.output(ctx.zeros(values.dtype(), shape)?);
    }

    let mut places = Places::Outermost { count: row_count, kept: shape[0] };
    for (partition, &width) in partitions.iter().zip(&shape[1..]) {
        places = partition.place(ctx, &places, width)?;
    }
    let mut dense = broadcast(ctx, default, shape)?;
    if let Places::Listed(places) = places {
        let (count, row) = rows_of(values, "values")?;
        ensure!(places.len() <= count, "the partitions need {} values, not {values}", places.len());
        let values = values.part(0, stacked(places.len(), row), ctx.purse())?;
        scatter_rows(ctx, &mut dense, &places, &values, Combine::Assign)?;
    }
    ctx.output(dense)
}

fn wanted_shape(shape: &Tensor) -> Result<StaticShape> {
    match (shape.rank(), &ints(shape)?[..]) {
        (0, [-1]) => Ok(StaticShape::UNKNOWN),
        (1, dims) => StaticShape::from_ints(dims),
        _ => bail!("shape must be a vector, or -1 for any shape, but is {shape}"),
    }
}

/// What the wanted shape and that of the values say of the result.
fn dense_shape(
    wanted: StaticShape,
    values: &StaticShape,
    default: &StaticShape,
    ragged_rank: usize,
) -> Result<StaticShape> {
    let Some([_, row @ ..]) = values.with_rank_at_least(1)? else { return Ok(wanted) };
    let fits = default.dims().is_none_or(|dims| {
        let fits = |(&dim, &size)| dim == Some(1) || StaticShape::merge_dims(dim, size).is_ok();
        dims.len() <= row.len() && dims.iter().rev().zip(row.iter().rev()).all(fits)
    });
    ensure!(fits, "default_value {default} must broadcast to one row of the values {values}");
    StaticShape::of_rank(ragged_rank + 1).concat(&row.to_vec().into()).merge(&wanted)
}
