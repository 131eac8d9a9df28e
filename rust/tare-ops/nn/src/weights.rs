//! The layouts in which constant `f32` weights are kept for the matrix product.
//!
//! A weight counts as a matrix whose rows run along its last axis, which suits an HWIO filter too.

use cpu::{Matrix, Right};
use tare_ops_kit::*;

static PANELS: Layout = Layout {
    name: "product panels",
    pack: |plain, purse| pack(plain, false, purse),
    unpack: |packed, plain| unpack(packed, false, plain),
};

static TRANSPOSED_PANELS: Layout = Layout {
    name: "transposed product panels",
    pack: |plain, purse| pack(plain, true, purse),
    unpack: |packed, plain| unpack(packed, true, plain),
};

/// The layout for a right-hand side of that dtype and shape, if there is one.
pub fn layout(dtype: DType, shape: &Shape, transposed: bool) -> Option<&'static Layout> {
    let fits = dtype == DType::F32 && shape.rank() >= 2 && !shape.contains(&0);
    fits.then_some(if transposed { &TRANSPOSED_PANELS } else { &PANELS })
}

/// A right-hand side that is plain, or in the [`layout`] for it.
#[inline]
pub fn right(weight: &Tensor, transposed: bool) -> Result<Right<'_>> {
    let sizes = sizes(weight.shape(), transposed);
    Ok(match weight.object::<Packed>() {
        Some(packed) => Right::Packed(cpu::Packed::new(packed.data.values()?, sizes[0], sizes[1])),
        None => Right::Plain(matrix(weight.values()?, sizes, transposed)),
    })
}

/// A weight in its plain form, for a kernel that turns out to need that.
pub fn plain(weight: &Tensor, purse: &Purse) -> Result<Tensor> {
    let Some(packed) = weight.object::<Packed>() else { return Ok(weight.clone()) };
    let mut plain = Tensor::unfilled(weight.dtype(), weight.shape(), purse)?;
    (packed.layout.unpack)(&packed.data, &mut plain)?;
    Ok(plain)
}

/// A matrix of these sizes, whose values are stored column after column if it is `transposed`.
#[inline]
pub fn matrix(values: &[f32], [rows, columns]: [usize; 2], transposed: bool) -> Matrix<'_> {
    if transposed {
        Matrix::new(values, columns, rows).transposed()
    } else {
        Matrix::new(values, rows, columns)
    }
}

#[inline]
fn sizes(shape: &[usize], transposed: bool) -> [usize; 2] {
    let (&last, others) = shape.split_last().unwrap_or((&1, &[]));
    let others = others.iter().product();
    if transposed { [last, others] } else { [others, last] }
}

fn pack(plain: &Tensor, transposed: bool, purse: &Purse) -> Result<Tensor> {
    let sizes = sizes(plain.shape(), transposed);
    let mut packed = Tensor::unfilled(DType::F32, [cpu::Packed::len(sizes[0], sizes[1])], purse)?;
    cpu::Packed::pack(matrix(plain.values()?, sizes, transposed), packed.values_mut()?);
    Ok(packed)
}

fn unpack(packed: &Tensor, transposed: bool, plain: &mut Tensor) -> Result<()> {
    let [rows, columns] = sizes(plain.shape(), transposed);
    let (packed, plain) = (cpu::Packed::new(packed.values()?, rows, columns), plain.values_mut()?);
    if transposed {
        packed.unpack_transposed(plain)
    } else {
        packed.unpack(plain)
    }
    Ok(())
}
