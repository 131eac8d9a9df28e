//! Function libraries. In a function an input is `argument`, `node:output` for a whole list,
//! `node:output:index` or `^node`; in the graph that it becomes, outputs are numbered.

use std::ops::Range;

use bytes::Bytes;
use hashbrown::HashMap;
use prost::Message;
use tare_core::{Account, ChargedVec, DType, Kind, Result, bail, ensure, error};
use tare_graph::{
    AttrValue, Attrs, Function, Graph, MAX_LIST, Node, NodeId, NodeOp, Parameter, Port, Registry,
};

use super::edges::{Edges, check_batch, for_each_input, trimmed};
use super::node::{Batch, modernize};
use super::{ImportOptions, Reader};
use crate::decode::decode;
use crate::ports::{OUTPUT_NAMES, SIGNATURE, list_len, spans};
use crate::proto::op_def::ArgDef;
use crate::proto::{FunctionDef, OpDef};
use crate::{Constants, wire, write_function};

const FUNCTION_SIGNATURE: u32 = 1;
const FUNCTION_NODE: u32 = 3;
const OP_INPUT: u32 = 2;

/// The functions that `graph` doesn't have yet. One that it has must be the same.
pub(super) fn read_library(
    encoded: &[Bytes],
    graph: &Graph,
    registry: &'static Registry,
    options: ImportOptions<'_>,
    producer: i32,
) -> Result<Vec<Function>> {
    let ImportOptions { op_signatures, constants, .. } = options;
    let purse = graph.account().purse(Kind::Graph);
    let bookkeeping = size_of::<(Function, [(String, &OpDef); 6])>();
    let count = encoded.len() + op_signatures.len();
    let _tables = purse.charge(count.saturating_mul(bookkeeping), &"the list of functions")?;

    // Old graphs call a function by using its name as an op.
    let mut called = ChargedVec::new(&purse, "the functions' signatures");
    for signature in encoded.iter().flat_map(|found| wire::payloads(found, FUNCTION_SIGNATURE)) {
        let outputs = wire::without(&signature?, OP_INPUT, &purse)?;
        called.push(decode::<OpDef>(outputs, &purse)?)?;
    }
    let signatures = op_signatures.iter().chain(called.iter().map(|signature| &**signature));
    let signatures = signatures.map(|op| (op.name.as_str(), op)).collect();
    let library = Library { registry, signatures, producer: Some(producer), constants };

    let existing = graph.functions().into_iter().map(|function| (&*function.name, &**function));
    let existing: HashMap<_, _> = existing.collect();
    let mut functions: Vec<Function> = Vec::with_capacity(encoded.len());
    let mut positions = HashMap::with_capacity(encoded.len());
    for function_def in encoded {
        let function = library.function(function_def, graph.account())?;
        let name = &function.name;
        let namesake = match positions.get(name) {
            Some(&position) => Some(&functions[position]),
            None => existing.get(name.as_str()).copied(),
        };
        match namesake {
            Some(namesake) => ensure!(
                write_function(namesake, &purse)? == write_function(&function, &purse)?,
                "the graph already has a different function named '{name}'"
            ),
            None => {
                positions.insert(name.clone(), functions.len());
                functions.push(function);
            }
        }
    }
    Ok(functions)
}

pub(super) struct Library<'a> {
    pub registry: &'static Registry,
    /// The outputs of the ops that the registry lacks, where they are known.
    pub signatures: HashMap<&'a str, &'a OpDef>,
    pub producer: Option<i32>,
    pub constants: Constants,
}

impl Library<'_> {
    pub fn function(&self, encoded: &Bytes, account: &Account) -> Result<Function> {
        let purse = account.purse(Kind::Graph);
        let head = decode::<FunctionDef>(wire::without(encoded, FUNCTION_NODE, &purse)?, &purse)?;
        let signature = head.signature.as_ref().filter(|signature| !signature.name.is_empty());
        let signature = signature.ok_or_else(|| error!("a function has no name"))?;
        self.convert(encoded, &head, signature, account)
            .map_err(|error| error.within(format_args!("function '{}'", signature.name)))
    }

    fn convert(
        &self,
        encoded: &Bytes,
        head: &FunctionDef,
        signature: &OpDef,
        account: &Account,
    ) -> Result<Function> {
        let mut body = self.body(encoded, head, signature, account)?;
        let results = signature.output_arg.iter().map(|arg| {
            let source =
                head.ret.get(&arg.name).ok_or_else(|| error!("nothing is returned for it"));
            let port = source.and_then(|source| body.single_port(source));
            Ok((parameter(arg), port.map_err(|e| e.within(format_args!("result '{}'", arg.name)))?))
        });
        let results = results.collect::<Result<_>>()?;
        let effects = head.control_ret.iter();
        let effects = effects.map(|(name, node)| Ok((name.clone(), body.batch.named(node)?)));
        let effects = effects.collect::<Result<_>>()?;
        let mut attrs = body.reader.attrs(&head.attr, &[])?;
        let mut args = signature.input_arg.iter().chain(&signature.output_arg);
        if !signature.attr.is_empty() || args.any(|arg| parameter(arg).dtype.is_none()) {
            body.reader.reserve::<u8>(signature.encoded_len())?;
            attrs.set(SIGNATURE, AttrValue::Bytes(signature.encode_to_vec()));
        }
        Ok(Function {
            name: signature.name.clone(),
            body: body.finish(account)?,
            arguments: signature.input_arg.iter().map(parameter).collect(),
            results,
            effects,
            is_stateful: signature.is_stateful,
            attrs,
        })
    }

    fn body(
        &self,
        encoded: &Bytes,
        head: &FunctionDef,
        signature: &OpDef,
        account: &Account,
    ) -> Result<Body<'_>> {
        let node_defs = || wire::payloads(encoded, FUNCTION_NODE);
        let mut reader = Reader { constants: self.constants, ..Reader::new(account) };
        let mut batch =
            Batch::new(0, signature.input_arg.len() + node_defs().count(), &mut reader)?;
        for (position, arg) in (0..).zip(&signature.input_arg) {
            let attrs = head.arg_attr.get(&position).map(|attrs| reader.attrs(&attrs.attr, &[]));
            let attrs = attrs.transpose()?.unwrap_or_else(Attrs::default);
            batch.push(Node::new(reader.text(&arg.name)?, NodeOp::Argument(position), attrs))?;
        }
        for node_def in node_defs() {
            let mut node = reader.node(&node_def?, self.registry)?;
            self.producer.inspect(|&producer| modernize(&mut node, producer));
            batch.push(node)?;
        }
        let mut body =
            Body { reader, batch, signatures: &self.signatures, unknown: HashMap::new() };
        for (position, node_def) in (signature.input_arg.len()..).zip(node_defs()) {
            let edges = body.edges(&node_def?);
            let node = &mut body.batch.nodes[position];
            (node.inputs, node.control) = edges.map_err(|error| node.blame(error))?;
        }
        Ok(body)
    }
}

/// A list, or a type that the caller picks, counts as a type that Tare lacks.
fn parameter(arg: &ArgDef) -> Parameter {
    let dtype = DType::from_code(arg.r#type).filter(|_| arg.number_attr.is_empty());
    Parameter { name: arg.name.clone(), dtype }
}

/// A function's nodes while their edges are read.
struct Body<'a> {
    reader: Reader,
    batch: Batch,
    signatures: &'a HashMap<&'a str, &'a OpDef>,
    unknown: HashMap<NodeId, UnknownOutputs>,
}

/// The outputs of a node whose op Tare lacks: their numbers by name, and their names by number.
#[derive(Default)]
struct UnknownOutputs {
    numbers: HashMap<String, usize>,
    names: Vec<AttrValue>,
}

impl Body<'_> {
    fn edges(&mut self, encoded: &Bytes) -> Result<Edges> {
        let mut edges = Edges::default();
        for_each_input(encoded, &mut |input| {
            if let Some(name) = input.strip_prefix('^') {
                self.reader.reserve::<[NodeId; 2]>(1)?;
                edges.1.push(self.batch.named(name)?);
            } else {
                let (id, outputs) = self.ports(input)?;
                self.reader.reserve::<[Port; 2]>(outputs.len())?;
                edges.0.extend(outputs.map(|index| id.output(index as u32)));
            }
            Ok(())
        })?;
        Ok(trimmed(edges))
    }

    fn single_port(&mut self, source: &str) -> Result<Port> {
        let (id, outputs) = self.ports(source)?;
        ensure!(outputs.len() == 1, "'{source}' is {} tensors, not one", outputs.len());
        Ok(id.output(outputs.start as u32))
    }

    fn ports(&mut self, source: &str) -> Result<(NodeId, Range<usize>)> {
        let (name, output) = source.split_once(':').unwrap_or((source, ""));
        let id = self.batch.named(name)?;
        let node = self.batch.node(id);
        if let NodeOp::Argument(_) = node.op {
            return Ok((id, 0..1));
        }
        let (list, place) = output.split_once(':').map_or((output, None), |(l, p)| (l, Some(p)));
        let place = place.map(str::parse::<u32>).transpose();
        let (Ok(place), false) = (place, list.is_empty()) else {
            bail!("an output of {node} must be written as 'node:output:index'")
        };
        let place = place.map(|place| place as usize);
        let fits = place.is_none_or(|place| place < MAX_LIST);
        ensure!(fits, "a list has at most {MAX_LIST} tensors");
        let declared = self.declared(node, list)?;
        let ports = match (declared.clone(), place) {
            (Some(ports), Some(place)) => {
                ensure!(place < ports.len(), "'{list}' of {node} is {} tensors", ports.len());
                Some(ports.start + place..ports.start + place + 1)
            }
            (ports, _) => ports,
        };
        match ports {
            Some(ports) if matches!(node.op, NodeOp::Known(_)) => Ok((id, ports)),
            Some(ports) => {
                let first = declared.map_or(0, |declared| declared.start);
                for port in ports.clone() {
                    self.name_output(id, format!("{list}:{}", port - first), port)?;
                }
                Ok((id, ports))
            }
            None => {
                let port = self.name_output(id, output.to_owned(), place.unwrap_or(0))?;
                Ok((id, port..port + 1))
            }
        }
    }

    /// The ports of a named output, unless the op or the length of one of its lists is unknown.
    fn declared(&self, node: &Node, list: &str) -> Result<Option<Range<usize>>> {
        let absent = || error!("{node} has no output named '{list}'");
        if let NodeOp::Known(op) = node.op {
            let Some(spans) = spans(node, op.outputs()) else { return Ok(None) };
            let found = spans.into_iter().find(|(arg, _)| arg.name == list).ok_or_else(absent)?;
            return Ok(Some(found.1));
        }
        let Some(signature) = self.signatures.get(node.op_name()) else { return Ok(None) };
        let mut start = 0;
        for arg in &signature.output_arg {
            let length =
                [&arg.number_attr, &arg.type_list_attr].into_iter().find(|a| !a.is_empty());
            let Some(len) = length.map_or(Some(1), |attr| list_len(node, attr)) else {
                return Ok(None);
            };
            if arg.name == list {
                return Ok(Some(start..start + len));
            }
            start += len;
        }
        Err(absent())
    }

    /// Remembers an output's name, and gives its number: `wanted`, unless another name has that.
    fn name_output(&mut self, id: NodeId, name: String, wanted: usize) -> Result<usize> {
        let UnknownOutputs { numbers, names } = self.unknown.entry(id).or_default();
        if let Some(&number) = numbers.get(&name) {
            return Ok(number);
        }
        let is_taken =
            matches!(names.get(wanted), Some(AttrValue::Bytes(name)) if !name.is_empty());
        let number = if is_taken { names.len() } else { wanted };
        let added = (number + 1).saturating_sub(names.len());
        self.reader.reserve::<[AttrValue; 2]>(added)?;
        self.reader.reserve::<u8>(4 * size_of::<UnknownOutputs>() + name.len())?;
        names.resize(names.len() + added, AttrValue::Bytes(Vec::new()));
        names[number] = self.reader.bytes(name.as_bytes())?;
        numbers.insert(name, number);
        Ok(number)
    }

    fn finish(mut self, account: &Account) -> Result<Graph> {
        check_batch(&self.batch, &self.reader.scratch)?;
        for (id, outputs) in self.unknown {
            self.batch.nodes[id.index()].attrs.set(OUTPUT_NAMES, AttrValue::List(outputs.names));
        }
        drop(self.reader);
        let mut graph = Graph::new(account);
        graph.extend(self.batch.nodes, Vec::new())?;
        Ok(graph)
    }
}
