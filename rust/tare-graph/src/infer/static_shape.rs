//! A shape whose rank or dimensions may be unknown.

use std::fmt;

use tare_core::{MAX_RANK, Result, Shape, bail, ensure};

/// The size of one dimension, if it is known.
pub type Dim = Option<usize>;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct StaticShape(Option<Box<[Dim]>>);

impl StaticShape {
    /// Not even the rank is known.
    pub const UNKNOWN: Self = Self(None);

    pub fn scalar() -> Self {
        Self::of([])
    }

    pub fn of(dims: impl IntoIterator<Item = Dim>) -> Self {
        Self(Some(dims.into_iter().collect()))
    }

    /// Only the rank is known. A rank that no tensor can have counts as unknown.
    pub fn of_rank(rank: usize) -> Self {
        if rank <= MAX_RANK { Self::of(vec![None; rank]) } else { Self::UNKNOWN }
    }

    /// Reads dimensions as files and shape tensors give them, with -1 for an unknown one.
    pub fn from_ints(dims: &[i64]) -> Result<Self> {
        ensure!(dims.len() <= MAX_RANK, "a shape has {} dimensions", dims.len());
        ensure!(dims.iter().all(|&dim| dim >= -1), "shape {dims:?} has a dimension below -1");
        Ok(Self::of(dims.iter().map(|&dim| usize::try_from(dim).ok())))
    }

    pub fn dims(&self) -> Option<&[Dim]> {
        self.0.as_deref()
    }

    pub fn rank(&self) -> Option<usize> {
        self.dims().map(<[Dim]>::len)
    }

    /// One dimension, counted from the end if `axis` is negative. Unknown if there is none such.
    pub fn dim(&self, axis: isize) -> Dim {
        let dims = self.dims()?;
        let axis = if axis < 0 { dims.len().checked_add_signed(axis)? } else { axis as usize };
        *dims.get(axis)?
    }

    /// The shape, if all of it is known.
    pub fn known(&self) -> Option<Shape> {
        self.dims()?.iter().copied().collect()
    }

    /// The number of elements, if it is known.
    pub fn size(&self) -> Option<usize> {
        self.known()?.checked_size().ok()
    }

    /// The dimensions, of which there must be `N`.
    pub fn with_rank<const N: usize>(&self) -> Result<[Dim; N]> {
        match self.dims().map(<[Dim; N]>::try_from) {
            None => Ok([None; N]),
            Some(Ok(dims)) => Ok(dims),
            Some(Err(_)) => bail!("shape {self} must have rank {N}"),
        }
    }

    /// The dimensions, if the rank is known. It must be at least `least`.
    pub fn with_rank_at_least(&self, least: usize) -> Result<Option<&[Dim]>> {
        let fits = self.rank().is_none_or(|rank| rank >= least);
        ensure!(fits, "shape {self} must have rank {least} or more");
        Ok(self.dims())
    }

    /// Whether a tensor of that shape fits this one.
    pub fn admits(&self, shape: &[usize]) -> bool {
        self.dims().is_none_or(|dims| {
            let fits = |(dim, &size): (&Dim, &usize)| dim.is_none_or(|dim| dim == size);
            dims.len() == shape.len() && dims.iter().zip(shape).all(fits)
        })
    }

    /// All that two descriptions of one shape say, or an error if they disagree.
    pub fn merge(&self, other: &Self) -> Result<Self> {
        let (Some(mine), Some(theirs)) = (self.dims(), other.dims()) else {
            return Ok(if self.0.is_some() { self } else { other }.clone());
        };
        let agree = mine.iter().zip(theirs).all(|(&a, &b)| Self::merge_dims(a, b).is_ok());
        ensure!(agree && mine.len() == theirs.len(), "shapes {self} and {other} must be equal");
        Ok(Self::of(mine.iter().zip(theirs).map(|(a, b)| a.or(*b))))
    }

    /// All that two descriptions of one dimension say, or an error if they disagree.
    pub fn merge_dims(a: Dim, b: Dim) -> Result<Dim> {
        match (a, b) {
            (Some(a), Some(b)) if a != b => bail!("dimensions {a} and {b} must be equal"),
            _ => Ok(a.or(b)),
        }
    }

    /// What is true of a tensor that has either shape.
    pub fn relax(&self, other: &Self) -> Self {
        match (self.dims(), other.dims()) {
            (Some(mine), Some(theirs)) if mine.len() == theirs.len() => {
                Self::of(mine.iter().zip(theirs).map(|(a, b)| a.filter(|_| a == b)))
            }
            _ => Self::UNKNOWN,
        }
    }

    /// These dimensions, and then the other's.
    pub fn concat(&self, other: &Self) -> Self {
        Self(self.dims().zip(other.dims()).map(|(mine, theirs)| [mine, theirs].concat().into()))
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.dims().map_or(0, size_of_val)
    }
}

impl From<&Shape> for StaticShape {
    fn from(shape: &Shape) -> Self {
        Self::of(shape.iter().copied().map(Some))
    }
}

impl From<&StaticShape> for StaticShape {
    fn from(shape: &StaticShape) -> Self {
        shape.clone()
    }
}

impl<const N: usize> From<[Dim; N]> for StaticShape {
    fn from(dims: [Dim; N]) -> Self {
        Self::of(dims)
    }
}

impl From<Vec<Dim>> for StaticShape {
    fn from(dims: Vec<Dim>) -> Self {
        Self::of(dims)
    }
}

impl fmt::Display for StaticShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(dims) = self.dims() else { return f.write_str("<unknown>") };
        let show = |dim: &Dim| dim.map_or_else(|| "?".to_owned(), |size| size.to_string());
        write!(f, "[{}]", dims.iter().map(show).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for StaticShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
