//! TensorFlow 1's array of tensors, which changes behind its handle. Each element is written at most
//! once, and never after it was read; but an array of gradients adds up what it is given.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tare_ops_array::movement::{Combine, Rows, scatter_rows};
use tare_ops_kit::*;

use super::rows::narrow;
use super::shape_charge::ShapeCharge;
use super::{position, size_for};

/// How long a chain of gradients of gradients may be. Dropping one recurses this far.
const MAX_ORDER: usize = 64;

/// The attributes of the node that makes an array.
#[derive(Clone)]
pub struct Rules {
    pub dtype: DType,
    pub element_shape: StaticShape,
    pub dynamic_size: bool,
    pub clear_after_read: bool,
    pub identical_element_shapes: bool,
}

#[derive(Clone)]
enum Cell {
    Unwritten,
    /// The gradient of an element of this shape, until one is written.
    Zeros(Shape),
    Written(Tensor),
    Cleared(Shape),
}

pub struct TensorArray {
    rules: Rules,
    cells: ChargedVec<Cell>,
    shapes: ShapeCharge,
    /// The handle of an array of gradients for each source that asked for one.
    gradients: ChargedVec<(Arc<[u8]>, Tensor)>,
    /// How many times over this is a gradient.
    order: usize,
    has_sums: bool,
    is_closed: bool,
}

impl TensorArray {
    /// The handle of a new array.
    pub fn create(rules: Rules, size: usize, purse: &Purse) -> Result<Tensor> {
        let mut cells = ChargedVec::new(purse, "a tensor array");
        cells.resize(size, Cell::Unwritten)?;
        Ok(Self::handle(rules, cells, ShapeCharge::new(purse), 0, purse))
    }

    fn handle(
        rules: Rules,
        cells: ChargedVec<Cell>,
        shapes: ShapeCharge,
        order: usize,
        purse: &Purse,
    ) -> Tensor {
        let gradients = ChargedVec::new(purse, "a tensor array's gradients");
        let array =
            Self { rules, cells, shapes, gradients, order, has_sums: false, is_closed: false };
        Tensor::resource(Arc::new(Mutex::new(array)))
    }

    /// The handle of the array that collects this one's gradients for `source`. From now on this
    /// one keeps its size.
    pub fn gradient(&mut self, source: &Arc<[u8]>, purse: &Purse) -> Result<Tensor> {
        ensure!(!self.has_sums, "the tensor array has added up writes, so it has no gradient");
        ensure!(self.order < MAX_ORDER, "gradients can't be nested more than {MAX_ORDER} deep");
        self.rules.dynamic_size = false;
        if let Some((_, handle)) = self.gradients.iter().find(|(name, _)| name == source) {
            return Ok(handle.clone());
        }
        let mut cells = ChargedVec::with_capacity(self.size(), purse, "a tensor array")?;
        let mut shapes = ShapeCharge::new(purse);
        for cell in self.cells.iter() {
            let shape = match cell {
                Cell::Unwritten => None,
                Cell::Written(value) => Some(value.shape()),
                Cell::Zeros(shape) | Cell::Cleared(shape) => Some(shape),
            };
            shape.map_or(Ok(()), |shape| shapes.cover(shape, self.size()))?;
            cells.push(shape.cloned().map_or(Cell::Unwritten, Cell::Zeros))?;
        }
        let rules = Rules { clear_after_read: true, ..self.rules.clone() };
        let handle = Self::handle(rules, cells, shapes, self.order + 1, purse);
        self.gradients.push((source.clone(), handle.clone()))?;
        Ok(handle)
    }

    /// The array behind a handle, unless it is closed.
    #[inline]
    pub fn open(handle: &Tensor) -> Result<MutexGuard<'_, Self>> {
        let array = Self::lock(handle)?;
        ensure!(!array.is_closed, "the tensor array is closed");
        Ok(array)
    }

    /// Frees the elements. Closing twice is harmless.
    pub fn close(handle: &Tensor) -> Result<()> {
        let mut array = Self::lock(handle)?;
        array.is_closed = true;
        array.cells.truncate(0);
        array.cells.shrink_to_fit();
        Ok(())
    }

    #[inline]
    fn lock(handle: &Tensor) -> Result<MutexGuard<'_, Self>> {
        let array = handle.object::<Mutex<Self>>();
        let array = array.ok_or_else(|| error!("the handle is not that of a tensor array"))?;
        Ok(array.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn size(&self) -> usize {
        self.cells.len()
    }

    #[inline]
    pub fn check_dtype(&self, wanted: DType) -> Result<()> {
        let dtype = self.rules.dtype;
        ensure!(dtype == wanted, "the tensor array holds {dtype}, not {wanted}");
        Ok(())
    }

    /// Adds to what is known of the elements' shape.
    pub fn learn_shape(&mut self, shape: &StaticShape) -> Result<()> {
        self.rules.element_shape = self.rules.element_shape.merge(shape)?;
        Ok(())
    }

    /// Grows to at least `size` elements, if the array may grow.
    #[inline]
    pub fn make_room(&mut self, size: usize) -> Result<()> {
        if self.rules.dynamic_size && size > self.size() {
            self.cells.resize(size, Cell::Unwritten)?;
        }
        Ok(())
    }

    pub fn write(&mut self, ctx: &Ctx<'_>, index: i64, value: Tensor) -> Result<()> {
        self.check_dtype(value.dtype())?;
        self.make_room(size_for(index))?;
        let at = position(index, self.size())?;
        self.shapes.cover(value.shape(), self.cells.len())?;
        let shape = &mut self.rules.element_shape;
        ensure!(shape.admits(value.shape()), "{value} doesn't fit the element shape {shape}");
        if self.rules.identical_element_shapes {
            narrow(shape, value.shape())?;
        }
        let check_fit = |shape: &Shape| {
            ensure!(shape == value.shape(), "element {index} has shape {shape}, unlike {value}");
            Ok(())
        };
        match &mut self.cells[at] {
            Cell::Unwritten => {}
            Cell::Zeros(shape) => {
                check_fit(shape)?;
                self.has_sums = true;
            }
            Cell::Written(sum) if self.order > 0 && NUMBERS.contains(sum.dtype()) => {
                check_fit(sum.shape())?;
                self.has_sums = true;
                let whole = Rows::of(ctx, &Tensor::scalar(0_i32), 1)?;
                return scatter_rows(ctx, sum, &whole, &value, Combine::Add);
            }
            _ => bail!("element {index} was already written or read"),
        }
        self.cells[at] = Cell::Written(value);
        Ok(())
    }

    /// An element that was never written reads as zeros, if its shape is known.
    pub fn read(&mut self, index: i64, purse: &Purse) -> Result<Tensor> {
        let at = position(index, self.size())?;
        let Rules { dtype, element_shape, clear_after_read, .. } = &self.rules;
        let value = match &self.cells[at] {
            Cell::Written(value) => value.clone(),
            Cell::Zeros(shape) => Tensor::zeros(*dtype, shape, purse)?,
            Cell::Unwritten => match element_shape.known() {
                Some(shape) => Tensor::zeros(*dtype, shape, purse)?,
                None => bail!(
                    "element {index} was never written, and its shape {element_shape} is open"
                ),
            },
            Cell::Cleared(_) => {
                bail!("element {index} was freed when first read; set clear_after_read to false")
            }
        };
        self.shapes.cover(value.shape(), self.cells.len())?;
        self.cells[at] = match clear_after_read {
            true => Cell::Cleared(value.shape().clone()),
            false => Cell::Written(value.clone()),
        };
        Ok(value)
    }

    pub fn read_many(
        &mut self,
        indices: impl ExactSizeIterator<Item = i64>,
        purse: &Purse,
    ) -> Result<(ChargedVec<Tensor>, ShapeCharge)> {
        let mut values = ChargedVec::with_capacity(indices.len(), purse, "an array's elements")?;
        let (mut shapes, count) = (ShapeCharge::new(purse), indices.len());
        for index in indices {
            let value = self.read(index, purse)?;
            shapes.cover(value.shape(), count)?;
            values.push(value)?;
        }
        Ok((values, shapes))
    }
}
