//! Turns the part of a graph between some of its tensors into a function.

use hashbrown::{HashMap, HashSet};
use tare_core::{Account, DType, Kind, Result, ensure, error};
use tare_graph::{Attrs, Effect, Function, Graph, Node, NodeId, NodeOp, Parameter, Port};

/// The function that computes `outputs` from `inputs`. It shares its constants with `graph`, whose
/// library has the functions that it calls. `account` pays for its nodes.
pub fn extract_function(
    graph: &Graph,
    name: &str,
    inputs: &[Port],
    outputs: &[Port],
    account: &Account,
) -> Result<Function> {
    let bookkeeping = size_of::<(Node, [(String, u32); 4])>();
    let count = graph.len() + inputs.len() + outputs.len();
    let _tables = account.purse(Kind::Graph).charge(count * bookkeeping, &"a new function")?;

    let mut arguments = HashMap::new();
    for (position, &port) in (0..).zip(inputs) {
        let is_new = arguments.insert(port, NodeId(position)).is_none();
        ensure!(is_new, "output {} of {} is an input twice", port.index, graph.get(port.node)?);
    }
    // A control edge from an input's node becomes one from the argument.
    let fed: HashMap<_, _> = inputs.iter().map(|port| (port.node, arguments[port])).collect();
    let members = members(graph, &arguments, &fed, outputs)?;
    let ids: HashMap<_, _> =
        members.iter().copied().zip((inputs.len() as u32..).map(NodeId)).collect();
    let moved = |port: &Port| match arguments.get(port) {
        Some(argument) => argument.output(0),
        None => ids[&port.node].output(port.index),
    };

    let mut names = Names::default();
    let mut parameters = |ports: &[Port]| {
        let parameter = |&port: &Port| {
            let node = graph.get(port.node)?;
            let dtype = dtype(node, port.index).map_err(|error| node.blame(error))?;
            Ok(Parameter { name: names.unique(parameter_name(&node.name)), dtype: Some(dtype) })
        };
        ports.iter().map(parameter).collect::<Result<Vec<_>>>()
    };
    // As in TensorFlow, the results have the first pick of names.
    let (given, taken) = (parameters(outputs)?, parameters(inputs)?);
    let argument = |(position, parameter): (u32, &Parameter)| {
        Node::new(&*parameter.name, NodeOp::Argument(position), Attrs::default())
    };
    let mut nodes: Vec<_> = (0..).zip(&taken).map(argument).collect();
    nodes.extend(members.iter().map(|&id| {
        let node = graph.node(id);
        Node {
            name: names.unique(node.name.to_string()).into(),
            inputs: node.inputs.iter().map(moved).collect(),
            control: node
                .control
                .iter()
                .map(|id| *fed.get(id).unwrap_or_else(|| &ids[id]))
                .collect(),
            ..Node::clone(node)
        }
    }));
    let is_stateful = nodes.iter().any(|node| match node.op {
        NodeOp::Known(op) => op.def().effect != Effect::Pure,
        _ => false,
    });
    let mut body = Graph::new(account);
    body.extend(nodes, Vec::new())?;
    Ok(Function {
        name: name.to_owned(),
        body,
        arguments: taken,
        results: given.into_iter().zip(outputs.iter().map(moved)).collect(),
        effects: Vec::new(),
        is_stateful,
        attrs: Attrs::default(),
    })
}

/// The nodes that the outputs need once the arguments are given, in the graph's order.
fn members(
    graph: &Graph,
    arguments: &HashMap<Port, NodeId>,
    fed: &HashMap<NodeId, NodeId>,
    outputs: &[Port],
) -> Result<Vec<NodeId>> {
    let source = |port: &Port| (!arguments.contains_key(port)).then_some(port.node);
    let mut pending: Vec<_> = outputs.iter().filter_map(source).collect();
    let mut seen: HashSet<_> = pending.iter().copied().collect();
    while let Some(id) = pending.pop() {
        let node = graph.get(id)?;
        let is_placeholder = node.op_name().starts_with("Placeholder");
        ensure!(!is_placeholder, "the outputs depend on {node}, which is not one of the inputs");
        let control = node.control.iter().copied().filter(|id| !fed.contains_key(id));
        let sources = node.inputs.iter().filter_map(source).chain(control);
        pending.extend(sources.filter(|&id| seen.insert(id)));
    }
    let mut members: Vec<_> = seen.into_iter().collect();
    members.sort_unstable();
    Ok(members)
}

fn dtype(node: &Node, index: u32) -> Result<DType> {
    let types = node.output_types()?;
    let found = types.get(index as usize).ok_or_else(|| error!("it has no output {index}"))?;
    ensure!(
        !found.is_ref,
        "a function can't take or give a reference variable; use an Identity of it"
    );
    Ok(found.dtype)
}

/// TensorFlow wants a parameter's name to match `[a-z][a-z0-9_]*`.
fn parameter_name(node: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let name: String = node.chars().map(plain).skip_while(|c| !c.is_ascii_alphabetic()).collect();
    if name.is_empty() { "unknown".to_owned() } else { name }
}

/// For each name that was given out, the next suffix to try.
#[derive(Default)]
struct Names(HashMap<String, u32>);

impl Names {
    fn unique(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        while self.0.contains_key(&name) {
            let suffix = self.0.entry_ref(wanted.as_str()).or_default();
            name = format!("{wanted}_{suffix}");
            *suffix += 1;
        }
        self.0.insert(name.clone(), 0);
        name
    }
}
