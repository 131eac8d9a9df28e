//! Lowers calls, and the control flow that is made of them. Every function is inlined.

use hashbrown::HashMap;
use tare_core::{Result, ensure, error};
use tare_graph::{Function, FunctionRef};

use super::node::Site;
use super::{Lowered, Lowering, Scope};
use crate::draft::{Action, Instruction, Value, ValueInfo};
use crate::predicate::Selector;

/// A loop whose start is written.
pub struct OpenLoop {
    pub start: usize,
    pub carried: Vec<Value>,
}

impl Lowering<'_, '_> {
    pub(super) fn call(&mut self, site: &Site<'_>) -> Result<Lowered> {
        let function: &FunctionRef = site.node.attr("f")?;
        if self.may_be_dead(site.uses()).is_empty() {
            return Ok(Lowered::of(self.inline_for_outputs(site, function, &site.inputs)?));
        }
        // The whole body is skipped if the call is, which a choice of one arm does.
        let first = self.draft.new_int(0);
        self.arms(site, Selector::Index, first, &[function], &site.inputs)
    }

    pub(super) fn choice(&mut self, site: &Site<'_>) -> Result<Lowered> {
        let node = site.node;
        let (selector, arms) = if node.op_name().ends_with("If") {
            (Selector::Truth, vec![node.attr("then_branch")?, node.attr("else_branch")?])
        } else {
            (Selector::Index, node.attr("branches")?)
        };
        let (input, arguments) = (site.inputs[0], &site.inputs[1..]);
        let known =
            self.draft.scalar(input).and_then(|input| selector.pick(&input, arms.len()).ok());
        match known.filter(|_| self.may_be_dead(site.uses()).is_empty()) {
            Some(arm) => Ok(Lowered::of(self.inline_for_outputs(site, arms[arm], arguments)?)),
            None => self.arms(site, selector, input, &arms, arguments),
        }
    }

    fn arms(
        &mut self,
        site: &Site<'_>,
        selector: Selector,
        input: Value,
        arms: &[&FunctionRef],
        arguments: &[Value],
    ) -> Result<Lowered> {
        let (node, guards) = (site.node, self.may_be_dead(site.uses()));
        let may_be_dead = !guards.is_empty();
        let result = |dtype| ValueInfo { dtype: Some(dtype), may_be_dead, ..ValueInfo::default() };
        let types = node.output_types()?;
        let results: Vec<_> =
            types.iter().map(|port| self.draft.new_value(result(port.dtype))).collect();
        let choose = Site { node, inputs: vec![input], guards: guards.clone() };
        let start = self.emit(choose.instruction(Action::Choose(selector), Vec::new()));
        for arm in arms {
            self.bracket(site, Action::ArmStart);
            let values = self.inline_for_outputs(site, arm, arguments)?;
            self.emit(Instruction::new(Action::ArmEnd, node, values, results.clone()));
        }
        self.bracket(site, Action::Join);
        self.definers.extend(results.iter().map(|&result| (result, start)));
        Ok(Lowered { guards, instructions: vec![start], ..Lowered::of(results) })
    }

    pub(super) fn while_loop(&mut self, site: &Site<'_>) -> Result<Lowered> {
        let guards = self.may_be_dead(site.uses());
        let site = &Site { node: site.node, inputs: site.inputs.clone(), guards: guards.clone() };
        let open = self.start_loop(site);
        let [goes_on] = self.inline(site, site.node.attr("cond")?, &open.carried)?[..] else {
            return Err(site.node.blame(error!("its condition must give one tensor")));
        };
        let results = self.test_loop(site, goes_on, &open.carried);
        let next = self.inline_for_outputs(site, site.node.attr("body")?, &open.carried)?;
        let instructions = vec![open.start];
        self.end_loop(site, open, next)?;
        Ok(Lowered { guards, instructions, ..Lowered::of(results) })
    }

    /// The site's inputs are the loop's initial values, and its guards all that may skip the loop.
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
        for (&carried, &next) in open.carried.iter().zip(&next) {
            if let (Some(before), Some(after)) = (self.draft[carried].dtype, self.draft[next].dtype)
            {
                ensure!(
                    before == after,
                    "{}: a loop variable goes from {before} to {after}",
                    site.node
                );
            }
        }
        self.emit(Instruction::new(Action::LoopEnd, site.node, next, open.carried));
        self.bracket(site, Action::LoopExit);
        Ok(())
    }

    fn bracket(&mut self, site: &Site<'_>, action: Action) {
        self.emit(Instruction::new(action, site.node, Vec::new(), Vec::new()));
    }

    /// Inlines a function whose results must be of the node's output types.
    fn inline_for_outputs(
        &mut self,
        site: &Site<'_>,
        function: &FunctionRef,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let results = self.inline(site, function, arguments)?;
        let wanted = site.node.output_types()?.into_iter().map(|port| Some(port.dtype));
        let what = format_args!("{}: the results of '{}'", site.node, function.name);
        self.check_types(&results, wanted).map_err(|error| error.within(what))?;
        Ok(results)
    }

    fn inline(
        &mut self,
        site: &Site<'_>,
        function: &FunctionRef,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let library = self.library;
        let function = library.function(&function.name).map_err(|error| site.node.blame(error))?;
        let wanted = function.arguments.iter().map(|argument| argument.dtype);
        let what = format_args!("{}: the arguments of '{}'", site.node, function.name);
        self.check_types(arguments, wanted).map_err(|error| error.within(what))?;
        self.nested(|this| this.body(site, function, arguments))
    }

    fn body(
        &mut self,
        site: &Site<'_>,
        function: &Function,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let mut scope = Scope::new(&function.body, arguments, HashMap::new());
        let ports: Vec<_> = function.results.iter().map(|(_, port)| *port).collect();
        let effects: Vec<_> = function.effects.iter().map(|(_, id)| *id).collect();
        self.nodes += 1;
        self.scope(&mut scope, &ports, &effects)?;
        let result = |&port: &tare_graph::Port| {
            let value =
                scope.value(port)?.ok_or_else(|| crate::plan::not_taken(scope.node(port.node)))?;
            Ok(self.read(site.node, value, &[]))
        };
        ports.iter().map(result).collect()
    }

    fn check_types(
        &self,
        values: &[Value],
        wanted: impl ExactSizeIterator<Item = Option<tare_core::DType>>,
    ) -> Result<()> {
        ensure!(values.len() == wanted.len(), "there are {}, not {}", values.len(), wanted.len());
        for (index, (&value, wanted)) in values.iter().zip(wanted).enumerate() {
            if let (Some(given), Some(wanted)) = (self.draft[value].dtype, wanted) {
                ensure!(given == wanted, "number {index} must be {wanted}, but is {given}");
            }
        }
        Ok(())
    }
}
