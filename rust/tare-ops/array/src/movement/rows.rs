//! Indices that were copied out of their tensor, and checked.

use std::ops::Deref;

use tare_ops_kit::*;

/// What to do with an index that is out of range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadIndices {
    Refuse,
    /// A gather gives zeros for it, and a scatter skips it.
    Ignore,
}

impl BadIndices {
    pub const ATTR: Attr = Attr::string("bad_indices_policy").or_str("");

    pub fn of(node: &Node) -> Result<Self> {
        match node.attr(Self::ATTR.name)? {
            "" | "DEFAULT" | "ERROR" => Ok(Self::Refuse),
            "IGNORE" => Ok(Self::Ignore),
            other => bail!("bad_indices_policy must be DEFAULT, ERROR or IGNORE, not {other:?}"),
        }
    }
}

/// Numbers of rows, each of which is below a limit or is [`Rows::NONE`].
pub struct Rows {
    list: List,
    limit: usize,
}

enum List {
    Few(Ints),
    Many(Buffer<i64>),
}

/// As many as [`Ints`] holds without allocating.
const FEW: usize = 8;

impl Rows {
    /// Stands for no row.
    pub const NONE: i64 = -1;

    /// The elements of `indices`, which must be in `[0, limit)`.
    pub fn of(ctx: &Ctx<'_>, indices: &Tensor, limit: usize) -> Result<Self> {
        let rows = Self { list: List::of(ctx, indices)?, limit };
        match rows.iter().position(|&row| !is_below(row, limit)) {
            None => Ok(rows),
            Some(at) => {
                let place = place(indices.shape(), at);
                bail!("indices{place} = {} is not in [0, {limit})", rows[at])
            }
        }
    }

    /// The rows of a tensor of `shape` that tuples of `depth` indices lead to. `indices` holds
    /// `count` of them, and a row spans the remaining axes.
    pub fn of_tuples(
        ctx: &Ctx<'_>,
        indices: &Tensor,
        (count, depth): (usize, usize),
        shape: &Shape,
        policy: BadIndices,
    ) -> Result<Self> {
        let fits = depth <= shape.rank() && count.checked_mul(depth) == Some(indices.len());
        ensure!(fits, "{indices} is not {count} indices of length {depth} into shape {shape}");
        let (tuples, dims) = (List::of(ctx, indices)?, &shape[..depth]);
        Self::from_fn(ctx, count, dims.iter().product(), |at| {
            let tuple = &tuples[at * depth..][..depth];
            let row = tuple.iter().zip(dims).try_fold(0, |row, (&index, &dim)| {
                is_below(index, dim).then(|| row * dim + index as usize)
            });
            if row.is_none() && policy == BadIndices::Refuse {
                let outer = indices.shape().get(..indices.rank().max(2) - 1);
                let place = place(outer.unwrap_or_default(), at);
                bail!("indices{place} = {tuple:?} does not index into shape {shape}");
            }
            Ok(row)
        })
    }

    /// `count` rows that `row` computes. One that isn't below `limit` counts as none.
    pub fn from_fn(
        ctx: &Ctx<'_>,
        count: usize,
        limit: usize,
        mut row: impl FnMut(usize) -> Result<Option<usize>>,
    ) -> Result<Self> {
        let mut list = match count {
            ..=FEW => List::Few(smallvec![0; count]),
            _ => List::Many(ctx.scratch(count)?),
        };
        let slots: &mut [i64] = match &mut list {
            List::Few(ints) => ints,
            List::Many(buffer) => buffer,
        };
        for (at, slot) in slots.iter_mut().enumerate() {
            *slot = row(at)?.filter(|&row| row < limit).map_or(Self::NONE, |row| row as i64);
        }
        Ok(Self { list, limit })
    }

    /// How many rows there are to choose from.
    pub fn limit(&self) -> usize {
        self.limit
    }
}

impl List {
    fn of(ctx: &Ctx<'_>, tensor: &Tensor) -> Result<Self> {
        match tensor.len() {
            ..=FEW => ints(tensor).map(Self::Few),
            _ => indices(tensor, ctx.purse()).map(Self::Many),
        }
    }
}

impl Deref for List {
    type Target = [i64];

    #[inline]
    fn deref(&self) -> &[i64] {
        match self {
            Self::Few(ints) => ints,
            Self::Many(buffer) => buffer,
        }
    }
}

impl Deref for Rows {
    type Target = [i64];

    #[inline]
    fn deref(&self) -> &[i64] {
        &self.list
    }
}

#[inline]
fn is_below(index: i64, limit: usize) -> bool {
    (index as u64) < limit as u64
}

/// The coordinates of a tensor's `at`th element, as a message shows them.
#[cold]
fn place(dims: &[usize], mut at: usize) -> String {
    let mut place = Shape::from(dims);
    for dim in place.iter_mut().rev() {
        (*dim, at) = (at % *dim, at / *dim);
    }
    if dims.is_empty() { String::new() } else { place.to_string() }
}
