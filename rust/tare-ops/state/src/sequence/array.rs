//! TensorFlow 1's array of tensors, which changes behind its handle. Each element is written at most
//! once, and never after it was read.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tare_ops_kit::*;

use super::rows::narrow;
use super::{position, size_for};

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
    Written(Tensor),
    Cleared,
}

pub struct TensorArray {
    rules: Rules,
    cells: ChargedVec<Cell>,
    is_closed: bool,
}

impl TensorArray {
    /// The handle of a new array.
    pub fn create(rules: Rules, size: usize, purse: &Purse) -> Result<Tensor> {
        let mut cells = ChargedVec::new(purse, "a tensor array");
        cells.resize(size, Cell::Unwritten)?;
        Ok(Tensor::resource(Arc::new(Mutex::new(Self { rules, cells, is_closed: false }))))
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

    pub fn write(&mut self, index: i64, value: Tensor) -> Result<()> {
        self.check_dtype(value.dtype())?;
        self.make_room(size_for(index))?;
        let at = position(index, self.size())?;
        let shape = &mut self.rules.element_shape;
        ensure!(shape.admits(value.shape()), "{value} doesn't fit the element shape {shape}");
        if self.rules.identical_element_shapes {
            narrow(shape, value.shape())?;
        }
        let cell = &mut self.cells[at];
        ensure!(matches!(cell, Cell::Unwritten), "element {index} was already written or read");
        *cell = Cell::Written(value);
        Ok(())
    }

    /// An element that was never written reads as zeros, if its shape is known.
    pub fn read(&mut self, index: i64, purse: &Purse) -> Result<Tensor> {
        let at = position(index, self.size())?;
        if matches!(self.cells[at], Cell::Unwritten) {
            let Rules { dtype, element_shape, .. } = &self.rules;
            let Some(shape) = element_shape.known() else {
                bail!("element {index} was never written, and its shape {element_shape} is open")
            };
            self.cells[at] = Cell::Written(Tensor::zeros(*dtype, shape, purse)?);
        }
        let cell = &mut self.cells[at];
        let clears = self.rules.clear_after_read;
        match if clears { mem::replace(cell, Cell::Cleared) } else { cell.clone() } {
            Cell::Written(value) => Ok(value),
            _ => bail!("element {index} was freed when first read; set clear_after_read to false"),
        }
    }

    pub fn read_many(
        &mut self,
        indices: impl ExactSizeIterator<Item = i64>,
        purse: &Purse,
    ) -> Result<ChargedVec<Tensor>> {
        let mut values = ChargedVec::with_capacity(indices.len(), purse, "an array's elements")?;
        indices.into_iter().try_for_each(|index| values.push(self.read(index, purse)?))?;
        Ok(values)
    }
}
