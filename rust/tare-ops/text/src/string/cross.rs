//! Crosses of features: for each row, every way to pick one value from each column.

use std::io::{Cursor, Write};

use tare_ops_kit::*;

use crate::elements::{Elements, ElementsBuilder, scalar_string};
use crate::hashes::{chain_fingerprints, fingerprint64, keyed_hash};
use crate::rows::{Rows, sparse_matrix_shapes};

const FEATURES: Types = Types::of(&[DType::I64, DType::String]);
const N: Attr = Attr::int("N").min(0);
const SPARSE_TYPES: Attr = Attr::dtype("sparse_types", FEATURES).list();
const DENSE_TYPES: Attr = Attr::dtype("dense_types", FEATURES).list();

pub const OPS: &[OpDef] = &[
    OpDef::new(
        "SparseCross(indices: N * int64, values: sparse_types, shapes: N * int64, dense_inputs: dense_types) \
         -> (output_indices: int64, output_values: out_type, output_shape: int64)",
    )
    .attrs(&[
        N,
        Attr::bool("hashed_output"),
        Attr::int("num_buckets").min(0),
        Attr::int("hash_key"),
        SPARSE_TYPES,
        DENSE_TYPES,
        Attr::dtype("out_type", FEATURES),
        Attr::dtype("internal_type", FEATURES),
    ])
    .doc("Crosses sparse and dense features, as strings joined by `_X_` or as hashes.")
    .shape(sparse_matrix_shapes)
    .kernel(joined_or_hashed),
    OpDef::new(
        "SparseCrossV2(indices: N * int64, values: sparse_types, shapes: N * int64, dense_inputs: dense_types, \
         sep: string) -> (output_indices: int64, output_values: string, output_shape: int64)",
    )
    .attrs(&[N, SPARSE_TYPES, DENSE_TYPES])
    .java("sparse.SparseCross")
    .doc("Crosses sparse and dense features, as strings joined by a separator.")
    .shape(sparse_matrix_shapes)
    .kernel(|node| {
        let counts = Counts::of(node)?;
        kernel(move |ctx| {
            let separator = scalar_string(ctx.input(counts.inputs()), "the separator")?;
            let (rows, values) = joined(ctx, counts, separator)?;
            rows.output_sparse(ctx, values)
        })
    }),
    OpDef::new(
        "SparseCrossHashed(indices: N * int64, values: sparse_types, shapes: N * int64, \
         dense_inputs: dense_types, num_buckets: int64, strong_hash: bool, salt: int64) \
         -> (output_indices: int64, output_values: int64, output_shape: int64)",
    )
    .attrs(&[N, SPARSE_TYPES, DENSE_TYPES])
    .java("sparse.SparseCrossHashed")
    .doc("Crosses sparse and dense features, as hashes that may be salted.")
    .shape(sparse_matrix_shapes)
    .kernel(salted),
];

#[derive(Clone, Copy)]
struct Counts {
    sparse: usize,
    dense: usize,
}

impl Counts {
    fn of(node: &Node) -> Result<Self> {
        let listed = |name| node.attr::<Vec<DType>>(name).map(|types| types.len());
        let (sparse, values) = (node.attr("N")?, listed("sparse_types")?);
        ensure!(sparse == values, "there are {sparse} sparse indices, but {values} sparse values");
        Ok(Self { sparse, dense: listed("dense_types")? })
    }

    fn inputs(self) -> usize {
        3 * self.sparse + self.dense
    }
}

/// One value of a column.
#[derive(Clone, Copy)]
enum Feature<'a> {
    Text(&'a [u8]),
    SparseId(i64),
    DenseId(i64),
}

struct Column<'a> {
    values: Elements<'a>,
    rows: Rows,
    id: fn(i64) -> Feature<'a>,
}

impl<'a> Column<'a> {
    fn sparse([indices, values, shape]: [&'a Tensor; 3], purse: &Purse) -> Result<Self> {
        ensure!(
            values.rank() == 1 && **indices.shape() == [values.len(), 2] && **shape.shape() == [2],
            "indices {indices}, values {values} and shape {shape} don't make a sparse matrix"
        );
        let count = Shape::from_ints(&ints(shape)?[..1])?[0];
        let (places, mut rows) = (indices.values::<i64>()?, Rows::new(count, purse)?);
        for row in 0..count as i64 {
            let later = places[2 * rows.total()..].iter().step_by(2);
            rows.end_at(rows.total() + later.take_while(|&&own| own == row).count())?;
        }
        Ok(Self { values: Elements::of(values)?, rows, id: Feature::SparseId })
    }

    fn dense(values: &'a Tensor, purse: &Purse) -> Result<Self> {
        let [count, len] = **values.shape() else {
            bail!("a dense input must be a matrix, but is {values}")
        };
        let mut rows = Rows::new(count, purse)?;
        (1..=count).try_for_each(|row| rows.end_at(row * len))?;
        Ok(Self { values: Elements::of(values)?, rows, id: Feature::DenseId })
    }

    fn feature(&self, index: usize) -> Feature<'a> {
        match self.values {
            Elements::Strings(strings) => Feature::Text(strings.get(index)),
            ids => (self.id)(bytemuck::pod_read_unaligned(ids.get(index))),
        }
    }
}

type Combine<'a> = &'a dyn Fn(&[Feature<'_>], &mut ElementsBuilder) -> Result<()>;

fn cross(
    ctx: &Ctx<'_>,
    counts: Counts,
    dtype: DType,
    combine: Combine<'_>,
) -> Result<(Rows, Tensor)> {
    let (purse, sparse) = (ctx.purse(), counts.sparse);
    let mut columns = ChargedVec::new(purse, "feature columns");
    for index in 0..sparse {
        columns
            .push(Column::sparse([0, 1, 2].map(|list| ctx.input(list * sparse + index)), purse)?)?;
    }
    for values in ctx.inputs(3 * sparse..counts.inputs()) {
        columns.push(Column::dense(values, purse)?)?;
    }
    let batch = columns.first().map_or(0, |column| column.rows.count());
    for count in columns.iter().map(|column| column.rows.count()) {
        ensure!(count == batch, "one input has {batch} rows, but another has {count}");
    }
    let mut rows = Rows::new(batch, purse)?;
    for row in 0..batch {
        let ways =
            columns.iter().map(|column| column.rows.get(row).len()).fold(1, usize::saturating_mul);
        rows.end_at(rows.total().saturating_add(ways))?;
    }
    let mut values = ElementsBuilder::new(dtype, rows.total(), purse)?;
    let mut picked = ChargedVec::new(purse, "a cross");
    picked.resize(columns.len(), Feature::DenseId(0))?;
    for (row, ways) in rows.iter().enumerate() {
        ctx.cancel().check()?;
        for mut way in 0..ways.len() {
            for (feature, column) in picked.iter_mut().zip(columns.iter()).rev() {
                let choices = column.rows.get(row);
                *feature = column.feature(choices.start + way % choices.len());
                way /= choices.len();
            }
            combine(&picked, &mut values)?;
        }
    }
    Ok((rows, values.into_vector()?))
}

fn joined(ctx: &Ctx<'_>, counts: Counts, separator: &[u8]) -> Result<(Rows, Tensor)> {
    cross(ctx, counts, DType::String, &|features, output| {
        let ElementsBuilder::Strings(output) = output else { bail!(Internal, "expected strings") };
        for (index, feature) in features.iter().enumerate() {
            output.append(if index > 0 { separator } else { &[] })?;
            match *feature {
                Feature::Text(text) => output.append(text)?,
                Feature::SparseId(id) | Feature::DenseId(id) => {
                    let mut digits = Cursor::new([0; 20]);
                    write!(digits, "{id}").map_err(|cause| error!(Internal, "{cause}"))?;
                    output.append(&digits.get_ref()[..digits.position() as usize])?;
                }
            }
        }
        output.push(&[])
    })
}

fn hashed(
    ctx: &Ctx<'_>,
    counts: Counts,
    (seed, buckets): (Option<u64>, i64),
    hash: &dyn Fn(Feature<'_>) -> u64,
) -> Result<(Rows, Tensor)> {
    let buckets = if buckets > 0 { buckets } else { i64::MAX } as u64;
    cross(ctx, counts, DType::I64, &|features, output| {
        let hashes = seed.into_iter().chain(features.iter().map(|&feature| hash(feature)));
        output.push(&(hashes.reduce(chain_fingerprints).unwrap_or(0) % buckets).to_ne_bytes())
    })
}

fn joined_or_hashed(node: &Node) -> Result<Box<dyn Kernel>> {
    let (counts, buckets) = (Counts::of(node)?, node.attr("num_buckets")?);
    let seed = node.attr::<i64>("hash_key")? as u64;
    if node.attr::<DType>("internal_type")? == DType::String {
        let has_ids = |list| node.attr::<Vec<DType>>(list).map(|types| types.contains(&DType::I64));
        let has_ids = has_ids("sparse_types")? || has_ids("dense_types")?;
        ensure!(!has_ids, "with int64 features, internal_type must be int64, not string");
    }
    let is_hashed = node.attr::<DType>("out_type")? == DType::I64;
    kernel(move |ctx| {
        let hash = |feature: Feature<'_>| match feature {
            Feature::Text(text) => fingerprint64(text),
            Feature::SparseId(id) | Feature::DenseId(id) => id as u64,
        };
        let (rows, values) = if is_hashed {
            hashed(ctx, counts, (Some(seed), buckets), &hash)?
        } else {
            joined(ctx, counts, b"_X_")?
        };
        rows.output_sparse(ctx, values)
    })
}

fn salted(node: &Node) -> Result<Box<dyn Kernel>> {
    let counts = Counts::of(node)?;
    kernel(move |ctx| {
        let [buckets, is_strong, salt] = [0, 1, 2].map(|index| ctx.input(counts.inputs() + index));
        let is_strong = is_strong.value::<Bool>()?.get();
        let [first, second] = *salt.values::<i64>()? else {
            bail!("the salt must be two numbers, but is {salt}")
        };
        let of_bytes = |bytes: &[u8]| match is_strong {
            true => keyed_hash([first, second], bytes),
            false => fingerprint64(bytes),
        };
        let (rows, values) =
            hashed(ctx, counts, (None, int(buckets)?), &|feature| match feature {
                Feature::Text(text) => of_bytes(text),
                Feature::DenseId(id) if !is_strong => id as u64,
                // TensorFlow hashes only the low four bytes of an id.
                Feature::SparseId(id) | Feature::DenseId(id) => {
                    of_bytes(&(id as u32).to_le_bytes())
                }
            })?;
        rows.output_sparse(ctx, values)
    })
}
