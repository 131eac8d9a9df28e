//! Variants that are made of tensors, such as lists. An op can work on them part by part without
//! knowing their kinds.

use std::any::Any;

use tare_core::{Purse, Result, Tensor, ensure, error};

/// How deep composites may be nested. Dropping or mapping one recurses this far.
const MAX_DEPTH: usize = 64;

pub type PartMap<'a> = &'a dyn Fn(&Tensor) -> Result<Tensor>;
pub type PartMerge<'a> = &'a dyn Fn(&Tensor, &Tensor) -> Result<Tensor>;

/// What a scalar variant holds.
pub trait Composite: Any + Send + Sync {
    /// At least the number of composites on any path down from this one.
    fn depth(&self) -> usize;

    /// A variant like this one, with `change` of each part.
    fn map(&self, purse: &Purse, change: PartMap<'_>) -> Result<Tensor>;

    /// A variant like this one and `other`, which must be alike, with `merge` of each pair of
    /// parts. A part that only one of them has is kept.
    fn zip(&self, other: &Tensor, purse: &Purse, merge: PartMerge<'_>) -> Result<Tensor>;

    fn into_variant(self) -> Tensor
    where
        Self: Sized,
    {
        Tensor::variant(Box::new(self) as Box<dyn Composite>)
    }
}

impl dyn Composite {
    #[inline]
    pub fn of(variant: &Tensor) -> Result<&Self> {
        let held = variant.object::<Box<Self>>().map(Box::as_ref);
        held.ok_or_else(|| error!("expected a list or an optional, but got {variant}"))
    }
}

/// What a variant holds, if that is a `T`.
#[inline]
pub fn composite<T: Composite>(variant: &Tensor) -> Option<&T> {
    (variant.object::<Box<dyn Composite>>()?.as_ref() as &dyn Any).downcast_ref()
}

/// The [`composite`], if no other tensor shares it.
#[inline]
pub fn composite_mut<T: Composite>(variant: &mut Tensor) -> Option<&mut T> {
    (variant.object_mut::<Box<dyn Composite>>()?.as_mut() as &mut dyn Any).downcast_mut()
}

/// The least depth of a composite that has this part, or an error if that is too deep.
#[inline]
pub fn depth_above(part: &Tensor) -> Result<usize> {
    let depth = part.object::<Box<dyn Composite>>().map_or(0, |inner| inner.depth());
    ensure!(depth < MAX_DEPTH, "lists and optionals can't be nested more than {MAX_DEPTH} deep");
    Ok(depth + 1)
}
