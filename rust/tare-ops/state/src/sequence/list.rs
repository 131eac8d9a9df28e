//! TensorFlow 2's list of tensors: a value, held by a scalar variant. An op that gives a changed list
//! changes its input in place if nothing else holds that, so a loop of n steps takes O(n).

use tare_ops_kit::*;

use super::shape_charge::ShapeCharge;
use super::{ELEMENTS, position};

pub(super) const ELEMENT_DTYPE: Attr = Attr::dtype("element_dtype", ELEMENTS);
pub(super) const SHAPE_TYPE: Attr = Attr::dtype("shape_type", INDICES);

#[derive(Debug)]
pub struct TensorList {
    dtype: DType,
    element_shape: StaticShape,
    max_len: usize,
    /// An element that was never set reads as zeros.
    items: ChargedVec<Option<Tensor>>,
    shapes: ShapeCharge,
    depth: usize,
    /// For the list itself, since a list of lists can have any number of them.
    _charge: Charge,
}

impl TensorList {
    /// A list of `len` elements that aren't set.
    pub fn new(
        dtype: DType,
        element_shape: StaticShape,
        len: usize,
        purse: &Purse,
    ) -> Result<Self> {
        const WHAT: &str = "a tensor list";
        let bytes = size_of::<Self>() + element_shape.dims().map_or(0, size_of_val);
        let _charge = purse.charge(bytes, &WHAT)?;
        let mut items = ChargedVec::with_capacity(len, purse, WHAT)?;
        items.resize(len, None)?;
        let shapes = ShapeCharge::new(purse);
        Ok(Self { dtype, element_shape, max_len: usize::MAX, items, shapes, depth: 1, _charge })
    }

    /// Limits how long pushes can make the list.
    pub fn with_max_len(self, max_len: usize) -> Self {
        Self { max_len, ..self }
    }

    /// The list that a variant holds.
    #[inline]
    pub fn of(variant: &Tensor) -> Result<&Self> {
        composite(variant).ok_or_else(|| error!("expected a tensor list, but got {variant}"))
    }

    /// The list that a variant holds, which is first replaced by a copy if it is shared.
    #[inline]
    pub fn make_mut<'a>(variant: &'a mut Tensor, purse: &Purse) -> Result<&'a mut Self> {
        if !variant.is_unique() {
            *variant = Self::of(variant)?.map(purse, &|item| Ok(item.clone()))?;
        }
        composite_mut(variant)
            .ok_or_else(|| error!("expected a tensor list, but got another variant"))
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn element_shape(&self) -> &StaticShape {
        &self.element_shape
    }

    pub fn items(&self) -> &[Option<Tensor>] {
        &self.items
    }

    #[inline]
    pub fn get(&self, index: i64) -> Result<Option<&Tensor>> {
        Ok(self.items[position(index, self.items.len())?].as_ref())
    }

    pub fn set(&mut self, index: i64, item: Tensor) -> Result<()> {
        let at = position(index, self.items.len())?;
        self.admit(&item)?;
        self.items[at] = Some(item);
        Ok(())
    }

    pub fn push(&mut self, item: Tensor) -> Result<()> {
        let max_len = self.max_len;
        ensure!(self.items.len() < max_len, "the list is full: it may have {max_len} elements");
        self.admit(&item)?;
        self.items.push(Some(item))
    }

    pub fn pop(&mut self) -> Result<Option<Tensor>> {
        self.items.pop().ok_or_else(|| error!("the list is empty"))
    }

    pub fn resize(&mut self, len: usize) -> Result<()> {
        self.items.resize(len, None)
    }

    pub fn grow_to(&mut self, len: usize) -> Result<()> {
        self.resize(len.max(self.items.len()))
    }

    #[inline]
    fn admit(&mut self, item: &Tensor) -> Result<()> {
        self.check_dtype(item.dtype())?;
        self.shapes.cover(item.shape(), self.items.len() + 1)?;
        self.depth = self.depth.max(depth_above(item)?);
        Ok(())
    }

    #[inline]
    pub(super) fn check_dtype(&self, wanted: DType) -> Result<()> {
        ensure!(self.dtype == wanted, "the list holds {}, not {wanted}", self.dtype);
        Ok(())
    }

    #[inline]
    pub(super) fn check_shape(&self, shape: &[usize]) -> Result<()> {
        let wanted = &self.element_shape;
        let fits = wanted.admits(shape);
        ensure!(fits, "shape {} doesn't fit the element shape {wanted}", Shape::from(shape));
        Ok(())
    }

    /// What the list and an op's `element_shape` input together say of the elements.
    pub(super) fn shape_given(&self, element_shape: &Tensor) -> Result<StaticShape> {
        self.element_shape.merge(&partial_shape(element_shape)?)
    }
}

impl Composite for TensorList {
    fn depth(&self) -> usize {
        self.depth
    }

    fn map(&self, purse: &Purse, change: PartMap<'_>) -> Result<Tensor> {
        let mut list = Self::new(self.dtype, self.element_shape.clone(), self.items.len(), purse)?;
        for (index, item) in (0..).zip(self.items.iter()) {
            item.as_ref().map_or(Ok(()), |item| list.set(index, change(item)?))?;
        }
        Ok(list.with_max_len(self.max_len).into_variant())
    }

    fn zip(&self, other: &Tensor, purse: &Purse, merge: PartMerge<'_>) -> Result<Tensor> {
        let other = Self::of(other)?;
        self.check_dtype(other.dtype)?;
        let (len, other_len) = (self.items.len(), other.items.len());
        ensure!(len == other_len, "the lists must be equally long, not {len} and {other_len}");
        let element_shape = self.element_shape.merge(&other.element_shape)?;
        let mut list = Self::new(self.dtype, element_shape, len, purse)?;
        for (index, pair) in (0..).zip(self.items.iter().zip(other.items.iter())) {
            match pair {
                (Some(own), Some(other)) => list.set(index, merge(own, other)?)?,
                (Some(only), None) | (None, Some(only)) => list.set(index, only.clone())?,
                (None, None) => {}
            }
        }
        Ok(list.into_variant())
    }
}

/// Reads an `element_shape` input: a vector with -1 for an unknown size, or -1 for an unknown rank.
pub(super) fn partial_shape(dims: &Tensor) -> Result<StaticShape> {
    match (dims.rank(), &*ints(dims)?) {
        (0, [-1]) => Ok(StaticShape::UNKNOWN),
        (1, dims) => StaticShape::from_ints(dims),
        _ => bail!("element_shape must be a vector or the scalar -1, but is another {dims}"),
    }
}

/// The shape of the zeros that stand for elements which aren't set.
pub(super) fn full_shape(shape: &StaticShape) -> Result<Shape> {
    let open = || error!("the element shape {shape} is open, and no element that is set tells it");
    shape.known().ok_or_else(open)
}

/// Ends the shape function of an op that gives a list.
pub(super) fn output_list(op: &mut Inference<'_>, element: StaticShape) -> Result<()> {
    op.output_fact(Fact { shape: StaticShape::scalar(), held: element, ..Fact::default() })
}

/// What is known of the elements of the first input, given the `element_shape` input at `input`.
pub(super) fn static_element(op: &Inference<'_>, input: usize) -> Result<StaticShape> {
    op.fact(0).held.merge(&op.value_as_shape(input)?)
}
