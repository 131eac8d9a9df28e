//! Parses serialized `tf.SequenceExample`s: a context like an example, and lists of features.

use tare_ops_kit::*;

use super::columns::{Batch, Column, FEATURE_TYPES, Features, Outputs, repeat_shapes, same_count};
use super::example::batch_shape;
use super::wire::{Wanted, each_message, push_feature};
use crate::rows::Rows;

// The inputs after the examples and their names.
const CONTEXT_KEYS: usize = 2;
const LIST_KEYS: usize = 5;
const MAY_BE_MISSING: usize = 8;

const fn count(name: &'static str) -> Attr {
    Attr::int(name).min(0).or_int(0)
}

const fn types(name: &'static str, types: Types) -> Attr {
    Attr::dtype(name, types).list().or_empty()
}

pub const OPS: &[OpDef] = &[OpDef::new(
    "ParseSequenceExampleV2(serialized: string, debug_name: string, context_sparse_keys: string, \
     context_dense_keys: string, context_ragged_keys: string, feature_list_sparse_keys: string, \
     feature_list_dense_keys: string, feature_list_ragged_keys: string, \
     feature_list_dense_missing_assumed_empty: bool, context_dense_defaults: Tcontext_dense) -> (\
     context_sparse_indices: Ncontext_sparse * int64, context_sparse_values: context_sparse_types, \
     context_sparse_shapes: Ncontext_sparse * int64, context_dense_values: Tcontext_dense, \
     context_ragged_values: context_ragged_value_types, \
     context_ragged_row_splits: context_ragged_split_types, \
     feature_list_sparse_indices: Nfeature_list_sparse * int64, \
     feature_list_sparse_values: feature_list_sparse_types, \
     feature_list_sparse_shapes: Nfeature_list_sparse * int64, \
     feature_list_dense_values: feature_list_dense_types, \
     feature_list_dense_lengths: Nfeature_list_dense * int64, \
     feature_list_ragged_values: feature_list_ragged_value_types, \
     feature_list_ragged_outer_splits: feature_list_ragged_split_types, \
     feature_list_ragged_inner_splits: feature_list_ragged_split_types)",
)
.attrs(&[
    count("Ncontext_sparse"),
    types("Tcontext_dense", FEATURE_TYPES),
    types("context_sparse_types", FEATURE_TYPES),
    types("context_ragged_value_types", FEATURE_TYPES),
    types("context_ragged_split_types", INDICES),
    Attr::shape("context_dense_shapes").list().or_empty(),
    count("Nfeature_list_sparse"),
    count("Nfeature_list_dense"),
    types("feature_list_dense_types", FEATURE_TYPES),
    types("feature_list_sparse_types", FEATURE_TYPES),
    types("feature_list_ragged_value_types", FEATURE_TYPES),
    types("feature_list_ragged_split_types", INDICES),
    Attr::shape("feature_list_dense_shapes").list().or_empty(),
])
.doc("Reads context features and lists of features from serialized sequence examples.")
.shape(|op| Parser::of(op.node)?.output_shapes(op))
.kernel(|node| Ok(Box::new(Parser::of(node)?)))];

struct Parser {
    context: Features,
    lists: Features,
}

impl Kernel for Parser {
    fn run(&self, ctx: &mut Ctx<'_>) -> Result<()> {
        let context = self.context.parse(ctx, &mut self.context.keys(ctx, CONTEXT_KEYS)?)?;
        let lists = self.parse_lists(ctx)?;
        context.give(ctx)?;
        lists.give(ctx)
    }
}

impl Parser {
    fn of(node: &Node) -> Result<Self> {
        let context = Features::of(node, "context_", "Ncontext_sparse", "Tcontext_dense")?;
        let lists = Features::of(
            node,
            "feature_list_",
            "Nfeature_list_sparse",
            "feature_list_dense_types",
        )?;
        same_count(node.attr("Nfeature_list_dense")?, "dense lists", lists.dense.len(), "types")?;
        let is_padded = context.dense.iter().chain(&lists.dense).any(|dense| dense.is_padded);
        ensure!(!is_padded, "the dense shapes of a sequence example must be known in full");
        Ok(Self { context, lists })
    }

    fn output_shapes(&self, op: &mut Inference<'_>) -> Result<()> {
        let (batch, lists) = (batch_shape(op)?, &self.lists);
        self.context.output_shapes(op, batch)?;
        lists.sparse_shapes(op, batch.rank().map(|rank| rank + 2))?;
        let steps = batch.concat(&StaticShape::of_rank(1));
        lists.dense.iter().try_for_each(|dense| op.output(steps.concat(&(&dense.block).into())))?;
        lists.dense.iter().try_for_each(|_| op.output(batch))?;
        repeat_shapes(
            op,
            lists.ragged.len(),
            &[&[None], &[batch.dim(0).map(|count| count + 1)], &[None]],
        )
    }

    fn parse_lists(&self, ctx: &Ctx<'_>) -> Result<Outputs> {
        let (batch, purse, lists) = (Batch::of(ctx)?, ctx.purse(), &self.lists);
        let may_be_missing = ctx.input(MAY_BE_MISSING).values::<Bool>()?;
        same_count(
            lists.dense.len(),
            "dense lists",
            may_be_missing.len(),
            "missing_assumed_empty flags",
        )?;
        let mut columns = lists.columns(&mut lists.keys(ctx, LIST_KEYS)?, 0, purse)?;
        // For each column, which of its steps belong to each example.
        let mut sequences = ChargedVec::new(purse, "lists of features");
        columns.iter().try_for_each(|_| sequences.push(Rows::new(batch.examples.len(), purse)?))?;
        let mut wanted = Wanted::new(columns.iter().map(|column| column.key), purse)?;
        batch.each(ctx, &mut |example| {
            for (index, (column, &list)) in
                columns.iter_mut().zip(wanted.find(example, 2)?).enumerate()
            {
                let dense = lists.dense_at(index);
                if list.is_none() && dense.is_some_and(|(place, _)| !may_be_missing[place].get()) {
                    return Err(
                        column.blame(error!("it is missing; set allow_missing if it may be"))
                    );
                }
                let step_len = dense.map(|(_, dense)| dense.block_len());
                each_message(list.unwrap_or_default(), 1, |step| push_step(step, step_len, column))
                    .map_err(|error| column.blame(error))?;
                sequences[index].end_at(column.rows.count())?;
            }
            Ok(())
        })?;

        let mut outputs = Outputs::new(purse);
        while let Some((Column { values, rows: steps, dtype, .. }, sequences)) =
            columns.pop().zip(sequences.pop())
        {
            let (index, values) = (columns.len(), values.into_vector()?);
            if let Some((_, dense)) = lists.dense_at(index) {
                let mut rows = Rows::new(sequences.count(), purse)?;
                sequences.iter().try_for_each(|own| rows.end_at(own.end * dense.block_len()))?;
                let zero = &[0; 8][..dtype.width().unwrap_or(0)];
                let lengths = sequences.tensor(
                    DType::I64,
                    batch.shape,
                    sequences.iter().map(|own| own.len()),
                )?;
                outputs.add(
                    Outputs::DENSE,
                    [dense.padded(&values, &rows, zero, batch.shape, purse)?, lengths],
                )?;
            } else if let Some(dtype) = lists.splits_dtype_at(index) {
                outputs.add(
                    Outputs::RAGGED,
                    [values, sequences.splits(dtype)?, steps.splits(dtype)?],
                )?;
            } else {
                let [indices, shape] = sparse_layout(&sequences, &steps, batch.shape.len() + 2)?;
                outputs.add(Outputs::SPARSE, [indices, values, shape])?;
            }
        }
        Ok(outputs)
    }
}

fn push_step(feature: &[u8], wanted_len: Option<usize>, column: &mut Column<'_>) -> Result<()> {
    push_feature(feature, column.dtype, &mut column.values)?;
    let len = column.values.len() - column.rows.total();
    let wanted = wanted_len.unwrap_or(len);
    ensure!(len == wanted, "a step has {len} values, but its shape needs {wanted}");
    column.end_row()
}

/// The indices and the shape of a sparse list. A single example has no dimension of its own.
fn sparse_layout(sequences: &Rows, steps: &Rows, rank: usize) -> Result<[Tensor; 2]> {
    let shown = |place: [usize; 3]| place.into_iter().skip(3 - rank);
    let places = sequences.iter().enumerate().flat_map(|(example, own)| {
        let values =
            move |(step, row)| (0..steps.get(row).len()).map(move |at| [example, step, at]);
        own.enumerate().flat_map(values)
    });
    let shape = shown([sequences.count(), sequences.longest(), steps.longest()]);
    Ok([
        steps.tensor(DType::I64, [steps.total(), rank], places.flat_map(shown))?,
        steps.tensor(DType::I64, [rank], shape)?,
    ])
}
