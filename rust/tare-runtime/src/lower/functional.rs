//! Lowers calls, and the control flow that is made of them. Every function is inlined.

use hashbrown::HashMap;
use tare_core::{DType, Result, ensure};
use tare_graph::{Effect, Function, FunctionRef, Node, NodeId, Port};

use super::node::Site;
use super::{Lowered, Lowering, Scope};
use crate::draft::{Action, Instruction, Value, ValueInfo};
use crate::plan::not_taken;
use crate::predicate::Selector;

/// The functions that a node picks from, and what each is given and has to give.
struct Call<'c> {
    functions: Vec<&'c str>,
    arguments: &'c [Value],
    results: Vec<Option<DType>>,
}

impl<'c> Call<'c> {
    fn of(node: &Node, functions: &[&'c FunctionRef], arguments: &'c [Value]) -> Result<Self> {
        let functions = functions.iter().map(|function| function.name.as_str()).collect();
        let results = node.output_types()?.iter().map(|port| Some(port.dtype)).collect();
        Ok(Self { functions, arguments, results })
    }
}

impl Lowering<'_, '_> {
    pub(super) fn call(&mut self, site: &Site<'_>) -> Result<Lowered> {
        let call = Call::of(site.node, &[site.node.attr("f")?], &site.inputs)?;
        let only = self.draft.new_int(0);
        self.choose(site, Selector::Index, only, &call)
    }

    /// Old graphs call a function by using its name as an op.
    pub(super) fn call_by_name(&mut self, site: &mut Site<'_>) -> Result<Lowered> {
        for input in &mut site.inputs {
            *input = self.read(site.node, *input, &site.guards);
        }
        let function = self.library.function(site.node.op_name())?;
        let results = function.results.iter().map(|(result, _)| result.dtype).collect();
        let call = Call { functions: vec![&function.name], arguments: &site.inputs, results };
        let only = self.draft.new_int(0);
        self.choose(site, Selector::Index, only, &call)
    }

    pub(super) fn choice(&mut self, site: &Site<'_>) -> Result<Lowered> {
        let node = site.node;
        let (selector, arms) = if node.op_name().ends_with("If") {
            (Selector::Truth, vec![node.attr("then_branch")?, node.attr("else_branch")?])
        } else {
            (Selector::Index, node.attr("branches")?)
        };
        self.choose(site, selector, site.inputs[0], &Call::of(node, &arms, &site.inputs[1..])?)
    }

    /// A choice that is known now is no choice, unless a dead input may skip all of it.
    fn choose(
        &mut self,
        site: &Site<'_>,
        selector: Selector,
        input: Value,
        call: &Call<'_>,
    ) -> Result<Lowered> {
        let (node, guards) = (site.node, self.may_be_dead(site.uses()));
        let may_be_dead = !guards.is_empty();
        let known = self.draft.scalar(input).filter(|_| !may_be_dead);
        if let Some(arm) = known.and_then(|known| selector.pick(&known, call.functions.len()).ok())
        {
            return self.inline(site, call, arm).map(Lowered::of);
        }
        let result = |&dtype| ValueInfo { dtype, may_be_dead, ..ValueInfo::default() };
        let results: Vec<_> =
            call.results.iter().map(result).map(|info| self.draft.new_value(info)).collect();
        let choose = Site { node, inputs: vec![input], guards: guards.clone() };
        let start = self.emit(choose.instruction(Action::Choose(selector), Vec::new()));
        for arm in 0..call.functions.len() {
            self.bracket(site, Action::ArmStart);
            let values = self.inline(site, call, arm)?;
            self.emit(Instruction::new(Action::ArmEnd, node, values, results.clone()));
        }
        self.bracket(site, Action::Join);
        Ok(Lowered { guards, instructions: vec![start], ..Lowered::of(results) })
    }

    pub(super) fn while_loop(&mut self, site: &Site<'_>) -> Result<Lowered> {
        let (node, guards) = (site.node, self.may_be_dead(site.uses()));
        let site = &Site { node, inputs: site.inputs.clone(), guards: guards.clone() };
        let open = self.start_loop(site);
        let condition = Call::of(node, &[node.attr("cond")?], &open.carried)?;
        let goes_on = self.inline(site, &Call { results: vec![None], ..condition }, 0)?[0];
        let results = self.test_loop(site, goes_on, &open.carried);
        let next = self.inline(site, &Call::of(node, &[node.attr("body")?], &open.carried)?, 0)?;
        let instructions = vec![open.start];
        self.end_loop(site, open, next)?;
        Ok(Lowered { guards, instructions, ..Lowered::of(results) })
    }

    fn inline(&mut self, site: &Site<'_>, call: &Call<'_>, which: usize) -> Result<Vec<Value>> {
        let (node, name, library) = (site.node, call.functions[which], self.library);
        let function = library.function(name).map_err(|error| node.blame(error))?;
        let wanted: Vec<_> = function.arguments.iter().map(|argument| argument.dtype).collect();
        self.check_types(call.arguments, &wanted)
            .map_err(|error| error.within(format_args!("{node}: the arguments of '{name}'")))?;
        let results = self.nested(|this| this.body(site, function, call.arguments))?;
        self.check_types(&results, &call.results)
            .map_err(|error| error.within(format_args!("{node}: the results of '{name}'")))?;
        let typed = |(result, wanted): (Value, &Option<DType>)| match *wanted {
            Some(dtype) => self.typed(node, result, dtype),
            None => Ok(result),
        };
        results.into_iter().zip(&call.results).map(typed).collect()
    }

    fn body(
        &mut self,
        site: &Site<'_>,
        function: &Function,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let mut scope = Scope::new(&function.body, arguments, HashMap::new());
        let ports: Vec<_> = function.results.iter().map(|(_, port)| *port).collect();
        let effects = effects(function);
        self.scope(&mut scope, &ports, &effects)?;
        let result = |&port: &Port| {
            let value = scope.value(port)?.ok_or_else(|| not_taken(scope.node(port.node)))?;
            Ok(self.read(site.node, value, &[]))
        };
        ports.iter().map(result).collect()
    }

    fn check_types(&self, values: &[Value], wanted: &[Option<DType>]) -> Result<()> {
        ensure!(values.len() == wanted.len(), "there are {}, not {}", values.len(), wanted.len());
        for (index, (&value, &wanted)) in values.iter().zip(wanted).enumerate() {
            if let (Some(given), Some(wanted)) = (self.draft[value].dtype, wanted) {
                ensure!(given == wanted, "number {index} must be {wanted}, but is {given}");
            }
        }
        Ok(())
    }
}

/// The nodes that run on every call. Old functions list none, and mean all that have state.
fn effects(function: &Function) -> Vec<NodeId> {
    let nodes = || function.body.nodes();
    // A node inside a loop frame can't be asked for by itself.
    if !function.effects.is_empty() || nodes().any(|(_, node)| node.op_name() == "Enter") {
        return function.effects.iter().map(|(_, id)| *id).collect();
    }
    let is_stateful =
        |node: &Node| node.known_op().is_ok_and(|op| op.def().effect == Effect::Stateful);
    nodes().filter(|(_, node)| is_stateful(node)).map(|(id, _)| id).collect()
}
