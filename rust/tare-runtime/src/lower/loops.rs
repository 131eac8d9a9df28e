//! Writes a loop's brackets, for both kinds of loop. The site's inputs are the loop's initial values,
//! and its guards are all that may skip the loop.

use tare_core::{Result, ensure};

use super::Lowering;
use super::node::Site;
use crate::draft::{Action, Instruction, Value};

/// A loop whose start is written.
pub struct OpenLoop {
    pub start: usize,
    pub carried: Vec<Value>,
}

impl Lowering<'_, '_> {
    pub(super) fn start_loop(&mut self, site: &Site<'_>) -> OpenLoop {
        let carried: Vec<_> =
            site.inputs.iter().map(|&input| self.value_like(input, false)).collect();
        OpenLoop { start: self.emit(site.instruction(Action::LoopStart, carried.clone())), carried }
    }

    /// Gives the loop's results: the values of `leaving` when it ends.
    pub(super) fn test_loop(
        &mut self,
        site: &Site<'_>,
        goes_on: Value,
        leaving: &[Value],
    ) -> Vec<Value> {
        let may_be_dead = !site.guards.is_empty();
        let results: Vec<_> =
            leaving.iter().map(|&left| self.value_like(left, may_be_dead)).collect();
        let inputs = [&[goes_on], leaving].concat();
        self.emit(Instruction::new(Action::LoopTest, site.node, inputs, results.clone()));
        results
    }

    pub(super) fn end_loop(
        &mut self,
        site: &Site<'_>,
        open: OpenLoop,
        next: Vec<Value>,
    ) -> Result<()> {
        let node = site.node;
        for (&carried, &next) in open.carried.iter().zip(&next) {
            if let (Some(before), Some(after)) = (self.draft[carried].dtype, self.draft[next].dtype)
            {
                ensure!(before == after, "{node}: a loop variable goes from {before} to {after}");
            }
        }
        self.emit(Instruction::new(Action::LoopEnd, node, next, open.carried));
        self.bracket(site, Action::LoopExit);
        Ok(())
    }
}
