//! A constant tensor that plans share, in the form that their kernels read fastest.
//!
//! Packing replaces the plain form unless a plan still reads that, so a weight is held once.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tare_core::{DType, Kind, Purse, Result, Shape, Tensor, error};

/// A lossless rearrangement of a tensor's elements.
#[derive(Debug)]
pub struct Layout {
    /// Tells layouts apart.
    pub name: &'static str,
    pub pack: fn(plain: &Tensor, purse: &Purse) -> Result<Tensor>,
    /// Fills a tensor of the original dtype and shape.
    pub unpack: fn(packed: &Tensor, plain: &mut Tensor) -> Result<()>,
}

/// The [`object`](Tensor::object) of an input that comes in the layout which its kernel asked for.
/// The input itself keeps the original dtype and shape.
#[derive(Debug)]
pub struct Packed {
    pub layout: &'static Layout,
    pub data: Tensor,
}

type Loader = Box<dyn Fn(&Purse) -> Result<Tensor> + Send + Sync>;

pub struct Weight {
    dtype: DType,
    shape: Shape,
    purse: Purse,
    forms: Mutex<Forms>,
}

/// At least one of these is there.
#[derive(Default)]
struct Forms {
    plain: Option<Tensor>,
    packed: Vec<Arc<Packed>>,
    loader: Option<Loader>,
}

impl Weight {
    /// `purse` pays for `tensor` already, and will for its packed form.
    pub fn new(tensor: Tensor, purse: &Purse) -> Arc<Self> {
        let (dtype, shape) = (tensor.dtype(), tensor.shape().clone());
        Self::of(dtype, shape, purse, Forms { plain: Some(tensor), ..Forms::default() })
    }

    /// A weight that takes no memory until it is first read. If loading fails, the next read tries
    /// again.
    pub fn deferred(dtype: DType, shape: Shape, purse: &Purse, loader: Loader) -> Arc<Self> {
        Self::of(dtype, shape, purse, Forms { loader: Some(loader), ..Forms::default() })
    }

    fn of(dtype: DType, shape: Shape, purse: &Purse, forms: Forms) -> Arc<Self> {
        Arc::new(Self { dtype, shape, purse: purse.clone(), forms: Mutex::new(forms) })
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.shape.iter().fold(1, |size, &dim| dim.saturating_mul(size))
    }

    /// Reads a deferred weight now.
    pub fn load(&self) -> Result<()> {
        self.loaded().map(drop)
    }

    pub fn is_loaded(&self) -> bool {
        self.forms.lock().unwrap_or_else(PoisonError::into_inner).loader.is_none()
    }

    /// The plain tensor: shared if the weight holds it, or else unpacked at `purse`'s expense.
    pub fn read(&self, purse: &Purse) -> Result<Tensor> {
        self.plain(&*self.loaded()?, purse)
    }

    /// The plain tensor, for a plan to keep. If it has to be unpacked, it is once for all plans.
    pub fn unpacked(&self) -> Result<Tensor> {
        let mut forms = self.loaded()?;
        let plain = self.plain(&forms, &self.purse.account().purse(Kind::DerivedWeights))?;
        Ok(forms.plain.insert(plain).clone())
    }

    /// The weight as an opaque tensor whose object is a [`Packed`].
    pub fn packed(&self, layout: &'static Layout) -> Result<Tensor> {
        let mut forms = self.loaded()?;
        let found = forms.packed.iter().find(|packed| packed.layout.name == layout.name);
        let packed = match found {
            Some(packed) => packed.clone(),
            None => self.pack(&mut forms, layout)?,
        };
        Tensor::opaque(self.dtype, self.shape.clone(), packed)
    }

    fn pack(&self, forms: &mut Forms, layout: &'static Layout) -> Result<Arc<Packed>> {
        let replaces =
            forms.packed.is_empty() && forms.plain.as_ref().is_some_and(Tensor::is_unique);
        let derived = self.purse.account().purse(Kind::DerivedWeights);
        let purse = if replaces { &self.purse } else { &derived };
        let data = (layout.pack)(&self.plain(forms, purse)?, purse)?;
        let packed = Arc::new(Packed { layout, data });
        forms.packed.push(packed.clone());
        forms.plain.take_if(|_| replaces);
        Ok(packed)
    }

    fn plain(&self, forms: &Forms, purse: &Purse) -> Result<Tensor> {
        if let Some(plain) = &forms.plain {
            return Ok(plain.clone());
        }
        let packed =
            forms.packed.first().ok_or_else(|| error!(Internal, "a weight has no form"))?;
        let mut plain = Tensor::unfilled(self.dtype, &self.shape, purse)?;
        (packed.layout.unpack)(&packed.data, &mut plain)?;
        Ok(plain)
    }

    fn loaded(&self) -> Result<MutexGuard<'_, Forms>> {
        let mut forms = self.forms.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(loader) = &forms.loader {
            forms.plain = Some(loader(&self.purse)?);
            forms.loader = None;
        }
        Ok(forms)
    }
}

impl fmt::Debug for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.dtype, self.shape)
    }
}
