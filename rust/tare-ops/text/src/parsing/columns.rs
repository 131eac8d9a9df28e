//! The features that a node asks for, and the values that a batch has for each.

use std::fmt::Display;
use std::iter;

use tare_ops_kit::*;

use super::wire::{Wanted, push_feature};
use crate::elements::{Elements, ElementsBuilder, Quoted};
use crate::rows::Rows;

pub const FEATURE_TYPES: Types = Types::of(&[DType::F32, DType::I64, DType::String]);

/// A dense feature: one block of values, or any number of them if its first dimension is unknown.
pub struct Dense {
    pub dtype: DType,
    pub block: Shape,
    pub is_padded: bool,
}

impl Dense {
    fn new(dtype: DType, shape: &StaticShape) -> Result<Self> {
        let (block, is_padded) = match shape.dims() {
            Some([None, rest @ ..]) => (rest.iter().copied().collect(), true),
            _ => (shape.known(), false),
        };
        let block: Shape = block.ok_or_else(|| {
            error!("only the first dimension of dense shape {shape} may be unknown")
        })?;
        block.checked_size()?;
        Ok(Self { dtype, block, is_padded })
    }

    pub fn block_len(&self) -> usize {
        self.block.iter().product()
    }

    fn check_default(&self, default: &Tensor) -> Result<()> {
        let block = &self.block;
        if self.is_padded {
            ensure!(
                default.len() == 1,
                "its default is the padding, so one value, but is {default}"
            );
        } else {
            let fits = default.is_empty() || default.shape() == block;
            ensure!(fits, "its default must be empty or have shape {block}, but is {default}");
        }
        Ok(())
    }

    fn push(
        &self,
        feature: Option<&[u8]>,
        default: &Tensor,
        column: &mut Column<'_>,
    ) -> Result<()> {
        let (before, len, block) = (column.values.len(), self.block_len(), &self.block);
        match feature.filter(|feature| !feature.is_empty()) {
            Some(feature) => push_feature(feature, self.dtype, &mut column.values)?,
            None if self.is_padded => {}
            None => {
                ensure!(!default.is_empty(), "it is missing, and has no default");
                column.values.extend(Elements::of(default)?.row(0, len))?;
            }
        }
        let count = column.values.len() - before;
        if self.is_padded {
            ensure!(
                count.is_multiple_of(len),
                "its {count} values don't make whole blocks of {block}"
            );
        } else {
            ensure!(count == len, "it has {count} values, but shape {block} needs {len}");
        }
        column.end_row()
    }

    /// The rows of `values`, each filled up to the longest, after the dimensions `batch`.
    pub fn padded(
        &self,
        values: &Tensor,
        rows: &Rows,
        padding: &[u8],
        batch: &[usize],
        purse: &Purse,
    ) -> Result<Tensor> {
        let longest = rows.longest();
        let blocks = longest.checked_div(self.block_len()).unwrap_or(0);
        let shape: Shape = batch.iter().chain([&blocks]).chain(&*self.block).copied().collect();
        let mut padded = ElementsBuilder::new(self.dtype, shape.checked_size()?, purse)?;
        let values = Elements::of(values)?;
        for row in rows.iter() {
            let missing = iter::repeat_n(padding, longest - row.len());
            padded.extend(row.map(|index| values.get(index)).chain(missing))?;
        }
        padded.finish(shape)
    }
}

/// The values of one feature, with a row for each example, or for each step of a sequence.
pub struct Column<'a> {
    pub key: &'a [u8],
    pub dtype: DType,
    pub values: ElementsBuilder,
    pub rows: Rows,
}

impl<'a> Column<'a> {
    pub fn end_row(&mut self) -> Result<()> {
        self.rows.end_at(self.values.len())
    }

    pub fn blame(&self, error: Error) -> Error {
        error.within(format_args!("feature {}", Quoted(self.key)))
    }
}

/// The features of a node, in the order in which it takes their keys: sparse, dense, ragged.
pub struct Features {
    pub sparse: Vec<DType>,
    pub dense: Vec<Dense>,
    /// The type of each one's values, and of its splits.
    pub ragged: Vec<(DType, DType)>,
}

impl Features {
    /// Reads the attributes whose names start with `prefix`, and two whose names vary.
    pub fn of(node: &Node, prefix: &str, sparse_count: &str, dense_types: &str) -> Result<Self> {
        let types = |name| node.attr::<Vec<DType>>(&format!("{prefix}{name}"));
        let (sparse, dense) = (types("sparse_types")?, node.attr::<Vec<DType>>(dense_types)?);
        let shapes: Vec<StaticShape> = node.attr(&format!("{prefix}dense_shapes"))?;
        // The first version of the op has no ragged features.
        let [ragged, splits] = ["ragged_value_types", "ragged_split_types"]
            .map(|name| types(name).unwrap_or_default());
        same_count(node.attr(sparse_count)?, "sparse features", sparse.len(), "types")?;
        same_count(dense.len(), "dense features", shapes.len(), "shapes")?;
        same_count(ragged.len(), "ragged features", splits.len(), "split types")?;
        let dense = dense.into_iter().zip(&shapes).map(|(dtype, shape)| Dense::new(dtype, shape));
        Ok(Self {
            sparse,
            dense: dense.collect::<Result<_>>()?,
            ragged: ragged.into_iter().zip(splits).collect(),
        })
    }

    /// The keys in three inputs, from `first` on.
    pub fn keys<'a>(
        &self,
        ctx: &'a Ctx<'_>,
        first: usize,
    ) -> Result<impl Iterator<Item = &'a [u8]> + use<'a>> {
        let list = |index, count, kind| {
            let keys = ctx.input(first + index).strings()?;
            same_count(count, format_args!("{kind} features"), keys.len(), "keys")
                .map(|()| keys.iter())
        };
        let (sparse, dense) =
            (list(0, self.sparse.len(), "sparse")?, list(1, self.dense.len(), "dense")?);
        Ok(sparse.chain(dense).chain(list(2, self.ragged.len(), "ragged")?))
    }

    pub fn columns<'a>(
        &self,
        keys: &mut dyn Iterator<Item = &'a [u8]>,
        rows: usize,
        purse: &Purse,
    ) -> Result<ChargedVec<Column<'a>>> {
        let dense = self.dense.iter().map(|dense| dense.dtype);
        let dtypes =
            self.sparse.iter().copied().chain(dense).chain(self.ragged.iter().map(|types| types.0));
        let mut columns = ChargedVec::new(purse, "features");
        for (key, dtype) in keys.zip(dtypes) {
            let (values, rows) =
                (ElementsBuilder::new(dtype, rows, purse)?, Rows::new(rows, purse)?);
            columns.push(Column { key, dtype, values, rows })?;
        }
        Ok(columns)
    }

    /// The dense feature of the column at `index`, if it has one, and its place among them.
    pub fn dense_at(&self, index: usize) -> Option<(usize, &Dense)> {
        let place = index.checked_sub(self.sparse.len())?;
        Some((place, self.dense.get(place)?))
    }

    /// The type of the splits of the column at `index`, if it is ragged.
    pub fn splits_dtype_at(&self, index: usize) -> Option<DType> {
        Some(self.ragged[index.checked_sub(self.sparse.len() + self.dense.len())?].1)
    }

    /// Parses the features of the examples in the first input. The defaults are the last inputs.
    pub fn parse<'a>(
        &self,
        ctx: &'a Ctx<'_>,
        keys: &mut dyn Iterator<Item = &'a [u8]>,
    ) -> Result<Outputs> {
        let (batch, purse) = (Batch::of(ctx)?, ctx.purse());
        let default = |place| ctx.input(ctx.input_count() - self.dense.len() + place);
        let mut columns = self.columns(keys, batch.examples.len(), purse)?;
        for (place, (dense, column)) in
            self.dense.iter().zip(&columns[self.sparse.len()..]).enumerate()
        {
            dense.check_default(default(place)).map_err(|error| column.blame(error))?;
        }
        let mut wanted = Wanted::new(columns.iter().map(|column| column.key), purse)?;
        batch.each(ctx, &mut |example| {
            for (index, (column, &feature)) in
                columns.iter_mut().zip(wanted.find(example, 1)?).enumerate()
            {
                let pushed = match self.dense_at(index) {
                    Some((place, dense)) => dense.push(feature, default(place), column),
                    None => {
                        push_feature(feature.unwrap_or_default(), column.dtype, &mut column.values)
                            .and_then(|()| column.end_row())
                    }
                };
                pushed.map_err(|error| column.blame(error))?;
            }
            Ok(())
        })?;

        let mut outputs = Outputs::new(purse);
        while let Some(Column { values, rows, .. }) = columns.pop() {
            let (index, values) = (columns.len(), values.into_vector()?);
            if let Some((place, dense)) = self.dense_at(index) {
                let values = if dense.is_padded {
                    dense.padded(
                        &values,
                        &rows,
                        Elements::of(default(place))?.get(0),
                        batch.shape,
                        purse,
                    )?
                } else {
                    values.reshaped(
                        batch.shape.iter().chain(&*dense.block).copied().collect::<Shape>(),
                    )?
                };
                outputs.add(Outputs::DENSE, [values])?;
            } else if let Some(dtype) = self.splits_dtype_at(index) {
                // A single example's values are no row of anything, so they have no splits.
                let splits =
                    if batch.shape.is_empty() { ctx.zeros(dtype, [0]) } else { rows.splits(dtype) };
                outputs.add(Outputs::RAGGED, [values, splits?])?;
            } else if batch.shape.is_empty() {
                let len = values.len();
                let indices = rows.tensor(DType::I64, [len, 1], 0..len)?;
                outputs.add(
                    Outputs::SPARSE,
                    [indices, values, rows.tensor(DType::I64, [1], [len])?],
                )?;
            } else {
                outputs
                    .add(Outputs::SPARSE, [rows.sparse_indices()?, values, rows.sparse_shape()?])?;
            }
        }
        Ok(outputs)
    }

    /// Gives the shapes of what [`parse`](Self::parse) gives for examples of shape `batch`.
    pub fn output_shapes(&self, op: &mut Inference<'_>, batch: &StaticShape) -> Result<()> {
        self.sparse_shapes(op, batch.rank().map(|rank| rank + 1))?;
        for dense in &self.dense {
            let blocks = StaticShape::of_rank(dense.is_padded.into());
            op.output(batch.concat(&blocks).concat(&(&dense.block).into()))?;
        }
        repeat_shapes(op, self.ragged.len(), &[&[None], &[batch.dim(0).map(|count| count + 1)]])
    }

    pub fn sparse_shapes(&self, op: &mut Inference<'_>, rank: Dim) -> Result<()> {
        repeat_shapes(op, self.sparse.len(), &[&[None, rank], &[None], &[rank]])
    }
}

/// Gives the shapes of several lists of `count` outputs.
pub fn repeat_shapes(op: &mut Inference<'_>, count: usize, lists: &[&[Dim]]) -> Result<()> {
    lists.iter().try_for_each(|dims| (0..count).try_for_each(|_| op.output(dims.to_vec())))
}

pub fn same_count(count: usize, what: impl Display, other_count: usize, other: &str) -> Result<()> {
    ensure!(count == other_count, "there are {count} {what}, but {other_count} {other} for them");
    Ok(())
}

/// A node's first two inputs: the examples, and maybe a name for each.
pub struct Batch<'a> {
    pub shape: &'a [usize],
    pub examples: &'a Strings,
    names: &'a Strings,
}

impl<'a> Batch<'a> {
    pub fn of(ctx: &'a Ctx<'_>) -> Result<Self> {
        let (examples, names) = (ctx.input(0), ctx.input(1));
        ensure!(
            examples.rank() <= 1,
            "the examples must be a scalar or a vector, but are {examples}"
        );
        let fits = names.rank() <= 1 && (names.is_empty() || names.shape() == examples.shape());
        ensure!(fits, "the names must be empty or match the examples {examples}, but are {names}");
        Ok(Self { shape: examples.shape(), examples: examples.strings()?, names: names.strings()? })
    }

    pub fn each(&self, ctx: &Ctx<'_>, parse: &mut dyn FnMut(&'a [u8]) -> Result<()>) -> Result<()> {
        self.examples.iter().enumerate().try_for_each(|(index, example)| {
            ctx.cancel().check()?;
            parse(example).map_err(|error| match self.names.is_empty() {
                true => error.within(format_args!("example {index}")),
                false => error.within(format_args!("example {}", Quoted(self.names.get(index)))),
            })
        })
    }
}

/// A node's lists of outputs. Features are added from the last to the first.
pub struct Outputs([ChargedVec<Tensor>; 8]);

impl Outputs {
    // Where the lists of each kind of feature start.
    pub const SPARSE: usize = 0;
    pub const DENSE: usize = 3;
    pub const RAGGED: usize = 5;

    pub fn new(purse: &Purse) -> Self {
        Self(std::array::from_fn(|_| ChargedVec::new(purse, "parsed features")))
    }

    pub fn add<const N: usize>(&mut self, first: usize, tensors: [Tensor; N]) -> Result<()> {
        self.0[first..].iter_mut().zip(tensors).try_for_each(|(list, tensor)| list.push(tensor))
    }

    pub fn give(self, ctx: &mut Ctx<'_>) -> Result<()> {
        for mut list in self.0 {
            iter::from_fn(|| list.pop()).try_for_each(|tensor| ctx.output(tensor))?;
        }
        Ok(())
    }
}
