//! What a shape function reads and writes.

use tare_core::{DType, MAX_RANK, Result, Tensor};

use super::{Dim, StaticShape};
use crate::Node;

/// What is known of one tensor before a run.
#[derive(Clone, Debug, Default)]
pub struct Fact {
    pub shape: StaticShape,
    /// The tensor itself, if it is small and follows from constants.
    pub value: Option<Tensor>,
    /// The elements of a small integer tensor, as far as they are known. This is how a partly known
    /// shape gets through `Shape`, `StridedSlice` and `Pack` to a `Reshape`.
    pub ints: Option<Vec<Option<i64>>>,
    /// For a variable's handle or a list, the shape of what it holds.
    pub held: StaticShape,
}

impl Fact {
    /// The most elements of a tensor whose values are tracked.
    pub const SMALL: usize = 256;

    pub fn of_value(value: Tensor) -> Self {
        let ints = match value.dtype() {
            DType::I32 => value.values::<i32>().ok().map(widen),
            DType::I64 => value.values::<i64>().ok().map(widen),
            _ => None,
        };
        Self { shape: value.shape().into(), value: Some(value), ints, ..Self::default() }
    }

    /// Keeps from later shape functions what no tensor can be like. Ranks would otherwise double
    /// from node to node, and a recorded shape could contradict the elements.
    pub(super) fn forget_the_impossible(&mut self) {
        let is_too_long = |&dim: &usize| isize::try_from(dim).is_err();
        let is_impossible =
            |dims: &[Dim]| dims.len() > MAX_RANK || dims.iter().flatten().any(is_too_long);
        for shape in [&mut self.shape, &mut self.held] {
            if shape.dims().is_some_and(is_impossible) {
                *shape = StaticShape::UNKNOWN;
            }
        }
        if self.value.as_ref().is_some_and(|value| !self.shape.admits(value.shape())) {
            self.value = None;
        }
        self.ints.take_if(|ints| self.shape.size() != Some(ints.len()));
    }

    pub(super) fn held_bytes(&self) -> usize {
        let ints = self.ints.as_deref().map_or(0, size_of_val);
        size_of::<Self>() + self.shape.heap_bytes() + self.held.heap_bytes() + ints
    }
}

fn widen<T: Copy + Into<i64>>(values: &[T]) -> Vec<Option<i64>> {
    values.iter().map(|&value| Some(value.into())).collect()
}

impl From<StaticShape> for Fact {
    fn from(shape: StaticShape) -> Self {
        Self { shape, ..Self::default() }
    }
}

/// A node that passed [`Node::check`], and what is known of its inputs.
pub struct Inference<'a> {
    pub node: &'a Node,
    pub(super) inputs: &'a [&'a Fact],
    pub(super) outputs: Vec<Fact>,
    pub(super) output_count: usize,
}

impl<'a> Inference<'a> {
    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }

    pub fn output_count(&self) -> usize {
        self.output_count
    }

    pub fn fact(&self, input: usize) -> &'a Fact {
        self.inputs[input]
    }

    /// An input's shape.
    pub fn input(&self, input: usize) -> &'a StaticShape {
        &self.fact(input).shape
    }

    /// The elements of an integer input, if all are known.
    pub fn ints(&self, input: usize) -> Option<Vec<i64>> {
        self.fact(input).ints.as_ref()?.iter().copied().collect()
    }

    /// The one element of an integer input, if it is known.
    pub fn int(&self, input: usize) -> Option<i64> {
        match self.fact(input).ints.as_deref()? {
            [only] => *only,
            _ => None,
        }
    }

    /// The shape that an input's values spell, as far as they are known. An element of -1 is an
    /// unknown dimension, and a scalar -1 is an unknown rank.
    pub fn value_as_shape(&self, input: usize) -> Result<StaticShape> {
        let Fact { shape, ints, .. } = self.fact(input);
        match (shape.dims(), ints.as_deref()) {
            (Some([]), None | Some([None | Some(-1)])) => Ok(StaticShape::UNKNOWN),
            (_, Some(ints)) => {
                StaticShape::from_ints(&ints.iter().map(|i| i.unwrap_or(-1)).collect::<Vec<_>>())
            }
            _ => Ok(shape.with_rank::<1>()?[0].map_or(StaticShape::UNKNOWN, StaticShape::of_rank)),
        }
    }

    /// Gives the next output's shape. Always `Ok`, so that it can end a shape function.
    pub fn output(&mut self, shape: impl Into<StaticShape>) -> Result<()> {
        self.output_fact(shape.into().into())
    }

    /// Gives all that is known of the next output.
    pub fn output_fact(&mut self, fact: Fact) -> Result<()> {
        self.outputs.push(fact);
        Ok(())
    }
}
