//! Writes the part of a graph that a request needs as a [`Draft`].
//!
//! Calls are inlined, identities vanish, and both of TensorFlow's kinds of control flow become the
//! draft's loops and choices. Recursion here follows only the nesting of functions and frames, which
//! is limited; never the depth of a graph.

mod custom;
mod dataflow;
mod frames;
mod functional;
mod loops;
mod node;
mod references;
mod schedule;

use std::cell::Cell;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use tare_core::{Error, Result, ensure, error, on_deep_stack};
use tare_graph::{Cancel, Graph, Node, NodeId, Port, Resources};

use self::frames::Frames;
use self::node::Site;
use self::schedule::{Schedule, Unit};
use crate::Request;
use crate::draft::{Action, Draft, Endpoint, Instruction, Value, ValueInfo};

/// How deep functions, loops and choices may nest.
const MAX_NESTING: usize = 64;
/// How much of that fits on any caller's stack. Few models nest deeper.
const SHALLOW_NESTING: usize = 12;
/// The most nodes in one plan, after inlining.
const MAX_NODES: usize = 1 << 22;

pub fn lower<'a>(
    graph: &Graph,
    request: Request<'_>,
    resources: &'a Resources,
    cancel: &'a Cancel,
) -> Result<Draft<'a>> {
    let attempt = |most| {
        let limit = NestingLimit { most, was_hit: Cell::new(false) };
        (lower_within(&limit, graph, request, Draft::new(resources, cancel)), limit.was_hit.get())
    };
    if let (outcome, false) = attempt(SHALLOW_NESTING) {
        return outcome;
    }
    on_deep_stack(|| attempt(MAX_NESTING).0)
}

struct NestingLimit {
    most: usize,
    was_hit: Cell<bool>,
}

fn lower_within<'a>(
    limit: &NestingLimit,
    graph: &Graph,
    request: Request<'_>,
    mut draft: Draft<'a>,
) -> Result<Draft<'a>> {
    let fed = add_feeds(&mut draft, graph, request.feeds)?;
    for &id in request.fetches.iter().map(|port| &port.node).chain(request.targets) {
        graph.get(id)?;
    }
    let has_untyped_source = fed.values().any(|&value| draft[value].dtype.is_none());
    let mut lowering = Lowering {
        draft,
        library: graph,
        definers: HashMap::new(),
        views: HashMap::new(),
        nesting: 0,
        limit,
        nodes: 0,
        is_confined: false,
        has_untyped_source,
    };
    let mut scope = Scope::new(graph, &[], fed);
    lowering.scope(&mut scope, request.fetches, request.targets)?;
    let mut draft = lowering.draft;
    for &port in request.fetches {
        let node = graph.node(port.node).clone();
        let value = scope.value(port)?.ok_or_else(|| crate::plan::not_taken(&node))?;
        draft.fetches.push(Endpoint { value, node, output: port.index });
    }
    Ok(draft)
}

fn add_feeds(draft: &mut Draft<'_>, graph: &Graph, ports: &[Port]) -> Result<HashMap<Port, Value>> {
    draft.make_room(ports.len())?;
    let mut fed = HashMap::new();
    for &port in ports {
        let node = graph.get(port.node)?;
        let types = node.output_types().ok();
        let dtype = types.map(|types| match types.get(port.index as usize) {
            Some(output) => Ok(output.dtype),
            None => Err(no_such_output(node, port, types.len())),
        });
        let value = draft.new_value(ValueInfo { dtype: dtype.transpose()?, ..Default::default() });
        let is_first = fed.insert(port, value).is_none();
        ensure!(is_first, "'{}:{}' is fed more than once", node.name, port.index);
        draft.feeds.push(Endpoint { value, node: node.clone(), output: port.index });
    }
    Ok(fed)
}

fn no_such_output(node: &Node, port: Port, outputs: usize) -> Error {
    error!("{node} has no output {}; it has {outputs}", port.index)
}

struct Lowering<'a, 'g> {
    draft: Draft<'a>,
    library: &'g Graph,
    /// The instruction that has to run for a value to be there.
    definers: HashMap<Value, usize>,
    /// For each value that an `Identity` read from a reference variable, that variable.
    views: HashMap<Value, Value>,
    nesting: usize,
    limit: &'g NestingLimit,
    nodes: usize,
    /// Whether the outermost graph's node that is being lowered, or inlined, was imported.
    is_confined: bool,
    /// Whether a value may have any type: it comes from a custom op, or is fed to a node that
    /// declares none.
    has_untyped_source: bool,
}

/// The outermost graph, or one call of a function.
struct Scope<'s> {
    graph: &'s Graph,
    arguments: &'s [Value],
    fed: HashMap<Port, Value>,
    frames: Frames,
    lowered: HashMap<NodeId, Lowered>,
    /// The nodes that write a reference variable, or need one that does.
    after_write: HashSet<NodeId>,
    /// How many outputs are read of each node whose op Tare lacks.
    outputs_read: HashMap<NodeId, usize>,
}

/// What became of one node.
#[derive(Clone, Default)]
struct Lowered {
    /// An output is absent if it is dead in every run.
    outputs: Vec<Option<Value>>,
    /// Whether the one entry of `outputs` stands for any number, since the node can't say.
    is_opaque: bool,
    is_dead: bool,
    /// The node is skipped if any of these is dead, and so are the nodes that it controls.
    guards: Vec<Value>,
    /// What a control edge from the node makes run.
    instructions: Vec<usize>,
}

impl Lowered {
    fn dead() -> Self {
        Self { outputs: vec![None], is_opaque: true, is_dead: true, ..Self::default() }
    }

    fn of(outputs: impl IntoIterator<Item = Value>) -> Self {
        Self { outputs: outputs.into_iter().map(Some).collect(), ..Self::default() }
    }
}

impl<'s> Scope<'s> {
    fn new(graph: &'s Graph, arguments: &'s [Value], fed: HashMap<Port, Value>) -> Self {
        Self {
            graph,
            arguments,
            fed,
            frames: Frames::default(),
            lowered: HashMap::new(),
            after_write: HashSet::new(),
            outputs_read: HashMap::new(),
        }
    }

    fn node(&self, id: NodeId) -> &'s Arc<Node> {
        self.graph.node(id)
    }

    /// The nodes that have to run before this one. A fed tensor needs none.
    fn sources(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let node = self.node(id);
        let data = node.inputs.iter().filter(|port| !self.fed.contains_key(*port));
        let control = node.control.iter().copied().filter(|&id| !self.is_fed_placeholder(id));
        data.map(|port| port.node).chain(control)
    }

    fn is_fed_placeholder(&self, id: NodeId) -> bool {
        self.fed.contains_key(&id.output(0)) && self.node(id).op_name().starts_with("Placeholder")
    }

    /// The value at a port, or none if it is dead in every run.
    fn value(&self, port: Port) -> Result<Option<Value>> {
        if let Some(&value) = self.fed.get(&port) {
            return Ok(Some(value));
        }
        let node = self.node(port.node);
        let lowered = self.lowered.get(&port.node).ok_or_else(|| error!("{node} is in a cycle"))?;
        let index = if lowered.is_opaque { 0 } else { port.index as usize };
        let outputs = &lowered.outputs;
        outputs.get(index).copied().ok_or_else(|| no_such_output(node, port, outputs.len()))
    }
}

impl Lowering<'_, '_> {
    /// Lowers what the `wanted` ports need, and the `targets`, which are pinned.
    fn scope(&mut self, scope: &mut Scope<'_>, wanted: &[Port], targets: &[NodeId]) -> Result<()> {
        let unfed = wanted.iter().filter(|port| !scope.fed.contains_key(*port));
        let targets: Vec<_> =
            targets.iter().copied().filter(|&id| !scope.is_fed_placeholder(id)).collect();
        let roots: Vec<_> = unfed.map(|port| port.node).chain(targets.iter().copied()).collect();
        let reached = schedule::reach(scope, &roots);
        self.nodes += reached.len() + 1;
        ensure!(self.nodes <= MAX_NODES, "the run needs more than {MAX_NODES} nodes once inlined");
        self.draft.make_room(reached.len())?;
        scope.outputs_read = custom::outputs_read(scope, &reached, wanted);
        scope.frames = Frames::find(scope, &reached, &roots)?;
        let schedule = Schedule::of(scope, None, &roots);
        self.units(scope, &schedule.head)?;
        targets.iter().for_each(|target| self.pin(&scope.lowered[target]));
        Ok(())
    }

    fn units(&mut self, scope: &mut Scope<'_>, units: &[Unit]) -> Result<()> {
        units.iter().try_for_each(|&unit| match unit {
            Unit::Frame(frame) => self.nested(|this| this.frame(scope, frame)),
            Unit::Node(id) => {
                scope.note_writes(id);
                let lowered = self.node(scope, id)?;
                scope.lowered.insert(id, lowered);
                Ok(())
            }
        })
    }

    fn nested<R>(&mut self, lower: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let fits = self.nesting < self.limit.most;
        self.limit.was_hit.update(|was_hit| was_hit || !fits);
        ensure!(
            fits,
            Unimplemented,
            "functions and loops nest more than {MAX_NESTING} deep, or a function calls itself"
        );
        self.nesting += 1;
        let outcome = lower(self);
        self.nesting -= 1;
        outcome
    }

    fn emit(&mut self, instruction: Instruction) -> usize {
        let at = self.draft.instructions.len();
        self.definers.extend(instruction.outputs.iter().map(|&output| (output, at)));
        self.draft.instructions.push(instruction);
        at
    }

    fn bracket(&mut self, site: &Site<'_>, action: Action) {
        self.emit(Instruction::new(action, site.node, Vec::new(), Vec::new()));
    }

    fn pin(&mut self, lowered: &Lowered) {
        lowered.instructions.iter().for_each(|&at| self.draft.instructions[at].is_pinned = true);
    }

    fn may_be_dead(&self, values: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut values: Vec<_> =
            values.into_iter().filter(|&v| self.draft[v].may_be_dead).collect();
        values.sort_unstable();
        values.dedup();
        values
    }

    /// A new value of the same type as `model`.
    fn value_like(&mut self, model: Value, may_be_dead: bool) -> Value {
        let ValueInfo { dtype, is_ref, .. } = self.draft[model];
        self.draft.new_value(ValueInfo { dtype, is_ref, may_be_dead, ..ValueInfo::default() })
    }
}
