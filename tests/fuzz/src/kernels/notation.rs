//! Programs as text: lines of `name Op input... attribute=value...`, which `;` may also end.
//!
//! An input is a node's name, `name:1`, `^name`, or a constant: `3`, `0.5`, the `int32` vector `[1,2]`,
//! `float[2,0]`, or `string[3]{a,%ff}`, whose values repeat. `name Placeholder CONSTANT` feeds it. Lists
//! have commas, and a shape is `2x-1`, `scalar` or `unknown`. One step fetches the last line's outputs.

use std::fmt;

use tare::core::DType;
use tare::graph::{Arg, Attr, AttrKind, AttrValue, Node, NodeId, Port, StaticShape};
use tare::registry;

use super::literal::{Literal, Scalar};
use super::program::{Program, RECORDED_SHAPES, Step};

impl Program {
    /// Panics if the text is malformed.
    pub fn parse(text: &str) -> Self {
        let lines = text.split(['\n', ';']).map(|line| line.split_whitespace().collect());
        let lines: Vec<Vec<_>> = lines.filter(|words: &Vec<_>| !words.is_empty()).collect();
        let id = |name: &str| Some(NodeId(lines.iter().position(|line| line[0] == name)? as u32));
        let mut program = Self { steps: vec![Step::default()], ..Self::default() };
        for words in &lines {
            program.add(Node { name: words[0].into(), ..program.new_node(words[1]) });
        }
        for (at, words) in lines.iter().enumerate() {
            let (own, mut node) = (NodeId(at as u32), program.nodes[at].clone());
            node.control.extend(words.iter().filter_map(|word| id(word.strip_prefix('^')?)));
            for word in words[2..].iter().filter(|word| !word.starts_with('^')) {
                let (name, index) = word.split_once(':').unwrap_or((word, "0"));
                if let Some((key, value)) = word.split_once('=') {
                    let attrs = node.known_op().unwrap().def().attrs;
                    let recorded = [Attr::shape(RECORDED_SHAPES).list()];
                    let others = registry().ops().iter().flat_map(|op| op.def().attrs);
                    let mut known = attrs.iter().chain(others).chain(&recorded);
                    let attr = known.find(|attr| attr.name == key).expect(key);
                    node.attrs.set(attr.name, attribute(attr, value));
                } else if matches!(words[1], "Const" | "Placeholder") {
                    let value = literal(word);
                    node.attrs.set("dtype", AttrValue::Type(value.dtype));
                    program.constants.insert(own, value);
                } else if let Some(source) = id(name) {
                    node.inputs.push(source.output(index.parse().unwrap()));
                } else {
                    let constant = program.add_constant(literal(word));
                    // Which puts it in the node's loop.
                    program.nodes[constant.node.index()].control.clone_from(&node.control);
                    node.inputs.push(constant);
                }
            }
            program.infer_attrs(&mut node);
            program.nodes[at] = node;
            (words[1] == "Placeholder").then(|| program.feed(own));
        }
        let last = lines.len() - 1;
        program.steps[0].demand(NodeId(last as u32), &program.nodes[last]);
        program
    }

    fn infer_attrs(&self, node: &mut Node) {
        // Only a `Merge` reads a later line, and its first input has the same dtype.
        let dtype = |&port: &Port| self.dtype(port).or(self.dtype(node.inputs[0])).unwrap();
        let dtypes: Vec<_> = node.inputs.iter().map(dtype).collect();
        let args = node.known_op().unwrap().inputs();
        let spare = (dtypes.len() + 1).saturating_sub(args.len());
        let lengths: Vec<_> =
            args.iter().map(|arg: &Arg| node.arg_len(arg).unwrap_or(spare)).collect();
        node.infer_attrs(&lengths, &dtypes).unwrap();
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split_terminator(',')
}

fn dtype(name: &str) -> DType {
    *DType::ALL.iter().find(|dtype| dtype.name() == name).expect(name)
}

fn literal(word: &str) -> Literal {
    let Some((name, rest)) = word.split_once('[') else {
        let dtype = if word.parse::<i32>().is_ok() { "int32" } else { "float" };
        return literal(&format!("{dtype}[]{{{word}}}"));
    };
    let (dims, values) = rest.split_once(']').expect(word);
    if name.is_empty() {
        return literal(&format!("int32[{}]{{{dims}}}", items(dims).count()));
    }
    let dtype = dtype(name);
    let scalar = |item: &str| match dtype {
        DType::String => Scalar::Text(unescaped(item)),
        _ => item.parse().map_or_else(|_| Scalar::Float(item.parse().expect(word)), Scalar::Int),
    };
    let dims = items(dims).map(|dim| dim.parse().expect(word)).collect();
    Literal { dtype, dims, values: items(values.trim_matches(['{', '}'])).map(scalar).collect() }
}

fn attribute(attr: &Attr, text: &str) -> AttrValue {
    let item = |text: &str| match (attr.kind, text) {
        (AttrKind::Int, _) => AttrValue::Int(text.parse().expect(text)),
        (AttrKind::Float, _) => AttrValue::Float(text.parse().expect(text)),
        (AttrKind::Bool, _) => AttrValue::Bool(text.parse().expect(text)),
        (AttrKind::Type, _) => AttrValue::Type(dtype(text)),
        (AttrKind::Shape, "unknown") => AttrValue::Shape(StaticShape::UNKNOWN),
        (AttrKind::Shape, "scalar") => AttrValue::Shape(StaticShape::scalar()),
        (AttrKind::Shape, _) => {
            AttrValue::Shape(StaticShape::of(text.split('x').map(|dim| dim.parse().ok())))
        }
        _ => AttrValue::Bytes(unescaped(text)),
    };
    if attr.is_list { AttrValue::List(items(text).map(item).collect()) } else { item(text) }
}

/// `%` alone is the empty text.
fn unescaped(text: &str) -> Vec<u8> {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for (code, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.push(u8::from_str_radix(code, 16).expect(text));
        bytes.extend(rest.as_bytes());
    }
    bytes
}

fn escaped(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"_-.>".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02x}"),
    };
    if bytes.is_empty() { "%".into() } else { bytes.iter().map(escape).collect() }
}

fn joined<T>(items: &[T], separator: &str, show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(separator)
}

fn shown(value: &AttrValue) -> String {
    match value {
        AttrValue::Int(int) => int.to_string(),
        AttrValue::Float(float) => format!("{float:?}"),
        AttrValue::Bool(flag) => flag.to_string(),
        AttrValue::Bytes(bytes) | AttrValue::Foreign(bytes) => escaped(bytes),
        AttrValue::Type(dtype) => dtype.to_string(),
        AttrValue::Shape(shape) => match shape.dims() {
            None => "unknown".into(),
            Some([]) => "scalar".into(),
            Some(dims) => joined(dims, "x", |dim| dim.map_or(-1, |dim| dim as i64).to_string()),
        },
        AttrValue::Tensor(weight) => format!("{weight:?}"),
        AttrValue::Function(function) => function.name.clone(),
        AttrValue::List(items) => joined(items, ",", shown),
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.dtype, joined(&self.dims, ",", usize::to_string))?;
        let parts = self.len() * if self.dtype.is_complex() { 2 } else { 1 };
        let values =
            joined(&self.values[..parts.min(self.values.len())], ",", |value| match value {
                Scalar::Int(int) => int.to_string(),
                Scalar::Float(float) => format!("{float:?}"),
                Scalar::Text(text) => escaped(text),
            });
        if values.is_empty() { Ok(()) } else { write!(f, "{{{values}}}") }
    }
}

/// The nodes as they are parsed, and then the steps.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |id: &NodeId| self.nodes[id.index()].name.to_string();
        let port = |port: &Port| format!("{}:{}", name(&port.node), port.index);
        for (node, id) in self.nodes.iter().zip((0..).map(NodeId)) {
            write!(f, "{} {}", node.name, node.op_name())?;
            if let Some(value) = self.constants.get(&id).or(self.steps[0].feeds.get(&id.output(0)))
            {
                writeln!(f, " {value}")?;
                continue;
            }
            node.inputs.iter().try_for_each(|input| write!(f, " {}", port(input)))?;
            node.control.iter().try_for_each(|id| write!(f, " ^{}", name(id)))?;
            node.attrs.iter().try_for_each(|(key, value)| write!(f, " {key}={}", shown(value)))?;
            writeln!(f)?;
        }
        for (index, step) in self.steps.iter().enumerate() {
            let (fetches, targets) =
                (joined(&step.fetches, " ", port), joined(&step.targets, " ", name));
            write!(f, "step {} fetches [{fetches}] and runs [{targets}]", index + 1)?;
            for (fed, value) in step.feeds.iter().filter(|_| index > 0) {
                write!(f, " {}={value}", port(fed))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
