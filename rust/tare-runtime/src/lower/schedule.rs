//! The order in which nodes run: depth first from what is wanted, so that a tensor is made shortly
//! before its use. A loop frame counts as one unit of the frame around it.

use std::hash::Hash;

use hashbrown::HashSet;
use tare_graph::NodeId;

use super::Scope;
use super::frames::{FrameId, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Node(NodeId),
    Frame(FrameId),
}

/// The units of one frame, each after those that it needs.
#[derive(Default)]
pub struct Schedule {
    /// What runs before a loop's test; outside a loop, everything.
    pub head: Vec<Unit>,
    /// What runs only if the loop goes on.
    pub body: Vec<Unit>,
}

impl Schedule {
    pub fn of(scope: &Scope<'_>, frame: Option<FrameId>, roots: &[NodeId]) -> Self {
        let needs = |unit| needs(scope, frame, unit);
        let (mut schedule, mut in_body) = (Self::default(), HashSet::new());
        for unit in postorder(roots.iter().copied().map(Unit::Node).collect(), needs) {
            if matches!(unit, Unit::Node(id) if scope.frames.role(id) == Role::LoopSwitch) {
                in_body.insert(unit);
            } else if frame.is_some() && needs(unit).iter().any(|need| in_body.contains(need)) {
                in_body.insert(unit);
                schedule.body.push(unit);
            } else {
                schedule.head.push(unit);
            }
        }
        // The loop's own instructions stand for its merges, as they do for its switches.
        let is_merge = |unit: &Unit| matches!(*unit, Unit::Node(id) if scope.frames.role(id) == Role::LoopMerge);
        schedule.head.retain(|unit| !is_merge(unit));
        schedule
    }
}

fn needs(scope: &Scope<'_>, frame: Option<FrameId>, unit: Unit) -> Vec<Unit> {
    let frames = &scope.frames;
    match unit {
        Unit::Frame(inner) => frames[inner].enters.iter().copied().map(Unit::Node).collect(),
        Unit::Node(id) => match frames.role(id) {
            Role::Exit(inner) => vec![Unit::Frame(inner)],
            Role::LoopMerge => Vec::new(),
            _ => scope.sources(id).filter(|&id| frames.home(id) == frame).map(Unit::Node).collect(),
        },
    }
}

/// The nodes that `roots` need, each after its inputs, apart from the back edges of loops.
pub fn reach(scope: &Scope<'_>, roots: &[NodeId]) -> Vec<NodeId> {
    let is_back_edge = |id| scope.node(id).op_name() == "NextIteration";
    let (mut reached, mut seen, mut roots) = (Vec::new(), HashSet::new(), roots.to_vec());
    while !roots.is_empty() {
        let mut back_edges = Vec::new();
        let forward = |id| {
            back_edges.extend(scope.sources(id).filter(|&source| is_back_edge(source)));
            scope.sources(id).filter(|&source| !is_back_edge(source)).collect()
        };
        visit(roots, forward, &mut seen, &mut reached);
        roots = back_edges;
    }
    reached
}

fn postorder<T: Copy + Eq + Hash>(roots: Vec<T>, needs: impl FnMut(T) -> Vec<T>) -> Vec<T> {
    let mut order = Vec::new();
    visit(roots, needs, &mut HashSet::new(), &mut order);
    order
}

/// Appends to `order` what is reachable and not yet `seen`, without recursion.
fn visit<T: Copy + Eq + Hash>(
    roots: Vec<T>,
    mut needs: impl FnMut(T) -> Vec<T>,
    seen: &mut HashSet<T>,
    order: &mut Vec<T>,
) {
    let mut pending: Vec<_> = roots.into_iter().rev().map(|item| (item, false)).collect();
    while let Some((item, is_ready)) = pending.pop() {
        if is_ready {
            order.push(item);
        } else if seen.insert(item) {
            pending.push((item, true));
            pending.extend(needs(item).into_iter().rev().map(|need| (need, false)));
        }
    }
}
