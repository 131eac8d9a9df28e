//! The matrix product's layouts, for a weight whose matrix has rows that span several axes.

use std::mem;

use tare_ops_kit::*;
use tare_ops_nn::weights;

/// The layout of a weight that is stored as rows of its last `axes` axes, if there is one.
pub fn layout(
    dtype: DType,
    shape: &Shape,
    axes: usize,
    transposed: bool,
) -> Option<&'static Layout> {
    static LAYOUTS: [[Layout; 2]; 2] = [
        [
            spanning::<2, false>("panels of 2 axes"),
            spanning::<2, true>("transposed panels of 2 axes"),
        ],
        [
            spanning::<3, false>("panels of 3 axes"),
            spanning::<3, true>("transposed panels of 3 axes"),
        ],
    ];
    let of_last_axis = weights::layout(dtype, shape, transposed)?;
    match axes {
        1 => Some(of_last_axis),
        _ => LAYOUTS.get(axes.checked_sub(2)?).map(|pair| &pair[usize::from(transposed)]),
    }
}

const fn spanning<const AXES: usize, const TRANSPOSED: bool>(name: &'static str) -> Layout {
    Layout {
        name,
        pack: |plain, purse| {
            let (shape, layout) = as_matrix(plain, AXES, TRANSPOSED)?;
            (layout.pack)(&plain.clone().reshaped(shape)?, purse)
        },
        unpack: |packed, plain| {
            let ((shape, layout), own) =
                (as_matrix(plain, AXES, TRANSPOSED)?, plain.shape().clone());
            let mut matrix = mem::replace(plain, Tensor::scalar(0_f32)).reshaped(shape)?;
            (layout.unpack)(packed, &mut matrix)?;
            *plain = matrix.reshaped(own)?;
            Ok(())
        },
    }
}

fn as_matrix(weight: &Tensor, axes: usize, transposed: bool) -> Result<(Shape, &'static Layout)> {
    let (rows, columns) = weight.shape().split_at(weight.rank().saturating_sub(axes));
    let shape = Shape::from([rows, columns].map(|dims| dims.iter().product()));
    let layout = weights::layout(weight.dtype(), &shape, transposed);
    Ok((shape, layout.ok_or_else(|| error!(Internal, "{weight} can't be packed"))?))
}
