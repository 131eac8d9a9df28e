//! Who defines and who reads each value, for passes that look for patterns. It shows only *plain*
//! instructions: pure kernels that always run and give floats.

use smallvec::SmallVec;
use tare_core::{DType, Tensor};
use tare_graph::{Effect, Node};

use crate::draft::{Action, Draft, Instruction, Value};

/// Stands among a value's readers for a fetch.
const FETCH: usize = usize::MAX;
/// The most elements of a constant that a pattern looks into.
const MAX_CONSTANT: usize = 64 << 10;

pub struct Flow<'d> {
    pub draft: &'d Draft<'d>,
    definers: Vec<Option<usize>>,
    readers: Vec<SmallVec<[usize; 2]>>,
    /// Instructions with no bracket between them have the same number, and always run together.
    stretches: Vec<usize>,
    is_plain: Vec<bool>,
}

impl<'d> Flow<'d> {
    pub fn of(draft: &'d Draft<'d>) -> Self {
        let mut definers = vec![None; draft.value_count()];
        let mut readers = vec![SmallVec::new(); draft.value_count()];
        let (mut stretches, mut stretch) = (Vec::new(), 0);
        for (at, instruction) in draft.instructions.iter().enumerate() {
            instruction.uses().for_each(|used| readers[used.index()].push(at));
            instruction.outputs.iter().for_each(|output| definers[output.index()] = Some(at));
            stretch += usize::from(instruction.is_bracket());
            stretches.push(stretch);
        }
        draft.fetches.iter().for_each(|fetch| readers[fetch.value.index()].push(FETCH));
        let is_plain = |instruction: &Instruction| {
            let Some((&first, others)) = instruction.outputs.split_first() else { return false };
            matches!(instruction.action, Action::Kernel(_, Effect::Pure))
                && !draft[first].may_be_dead
                && draft[first].dtype == Some(DType::F32)
                && others.iter().all(|other| readers[other.index()].is_empty())
        };
        let is_plain = draft.instructions.iter().map(is_plain).collect();
        Self { draft, definers, readers, stretches, is_plain }
    }

    /// Hides an instruction from further patterns.
    pub fn claim(&mut self, at: usize) {
        self.is_plain[at] = false;
    }

    /// The op of a plain instruction, or the name of its fusion. For any other it is empty.
    pub fn op(&self, at: usize) -> &'d str {
        let instruction = self.draft.instructions.get(at).filter(|_| self.is_plain[at]);
        instruction.map_or("", |plain| plain.fusion.unwrap_or(plain.node.op_name()))
    }

    pub fn node(&self, at: usize) -> &'d Node {
        &self.draft.instructions[at].node
    }

    pub fn inputs(&self, at: usize) -> &'d [Value] {
        &self.draft.instructions[at].inputs
    }

    pub fn output(&self, at: usize) -> Value {
        self.draft.instructions[at].outputs[0]
    }

    /// Once for each use, in order. A fetch is a position that no instruction has.
    pub fn readers(&self, value: Value) -> &[usize] {
        &self.readers[value.index()]
    }

    pub fn run_together(&self, a: usize, b: usize) -> bool {
        self.stretches.get(a) == self.stretches.get(b)
    }

    /// The plain instruction that alone reads the output of the one at `at`, and only once.
    pub fn follower(&self, at: usize) -> Option<usize> {
        let &[reader] = self.readers(self.output(at)) else { return None };
        (self.run_together(at, reader) && !self.op(reader).is_empty()).then_some(reader)
    }

    /// The instruction of one of these ops that makes `value` for its [`follower`](Self::follower).
    pub fn feeder(&self, value: Value, ops: &[&str]) -> Option<usize> {
        self.definers[value.index()]
            .filter(|&at| ops.contains(&self.op(at)) && self.follower(at).is_some())
    }

    pub fn is_small_constant(&self, value: Value) -> bool {
        self.draft[value].constant.as_ref().is_some_and(|weight| weight.size() <= MAX_CONSTANT)
    }

    pub fn constant(&self, value: Value) -> Option<Tensor> {
        let weight =
            self.draft[value].constant.as_ref().filter(|_| self.is_small_constant(value))?;
        weight.read(&self.draft.purse()).ok()
    }

    /// A constant of rank zero, which broadcasting can't change a shape for.
    pub fn scalar(&self, value: Value) -> Option<f32> {
        self.constant(value).filter(|constant| constant.rank() == 0)?.value().ok()
    }

    /// A constant of floats that varies along its last axis alone.
    pub fn row(&self, value: Value) -> Option<Tensor> {
        let is_row = |row: &Tensor| row.shape().last().is_none_or(|&last| last == row.len());
        self.constant(value)
            .filter(|row| row.dtype() == DType::F32 && !row.is_empty() && is_row(row))
    }

    pub fn ints(&self, value: Value) -> Option<Vec<i64>> {
        let constant = self.constant(value)?;
        match constant.values::<i32>() {
            Ok(ints) => Some(ints.iter().copied().map(i64::from).collect()),
            Err(_) => Some(constant.values().ok()?.to_vec()),
        }
    }
}
