//! A function as a `FunctionDef`, where outputs go by name.

use tare_core::{Result, error};
use tare_graph::{AttrValue, Function, Graph, NodeOp, Parameter, Port};

use super::Writer;
use crate::ports::{OUTPUT_NAMES, SIGNATURE, locate, spans};
use crate::proto::function_def::ArgAttrs;
use crate::proto::op_def::ArgDef;
use crate::proto::{FunctionDef, OpDef};

impl Writer {
    pub(super) fn function(&mut self, function: &Function) -> Result<FunctionDef> {
        self.function_def(function)
            .map_err(|error| error.within(format_args!("function '{}'", function.name)))
    }

    fn function_def(&mut self, function: &Function) -> Result<FunctionDef> {
        let body = &function.body;
        let port_name = |port| port_name(function, body, port);
        self.reserve::<[FunctionDef; 2]>(1)?;
        let mut proto = FunctionDef {
            signature: Some(self.signature(function)?),
            attr: self.attrs(&function.attrs)?,
            ..FunctionDef::default()
        };
        for (_, node) in body.nodes() {
            match node.op {
                NodeOp::Argument(_) if node.attrs.iter().len() == 0 => {}
                NodeOp::Argument(position) => {
                    proto.arg_attr.insert(position, ArgAttrs { attr: self.attrs(&node.attrs)? });
                }
                _ => proto.node_def.push(self.node(body, node, &port_name)?),
            }
        }
        for (result, port) in &function.results {
            proto.ret.insert(self.keep(result.name.clone())?, self.keep(port_name(*port)?)?);
        }
        for (name, id) in &function.effects {
            let node = self.keep(body.get(*id)?.name.to_string())?;
            proto.control_ret.insert(self.keep(name.clone())?, node);
        }
        Ok(proto)
    }

    fn signature(&mut self, function: &Function) -> Result<OpDef> {
        if let Some(AttrValue::Bytes(encoded)) = function.attrs.get(SIGNATURE) {
            return self.kept_message(encoded);
        }
        let results = function.results.iter().map(|(result, _)| self.arg(result));
        let output_arg = results.collect::<Result<_>>()?;
        let effects = function.effects.iter().map(|(name, _)| self.keep(name.clone()));
        let control_output = effects.collect::<Result<_>>()?;
        Ok(OpDef {
            name: self.keep(function.name.clone())?,
            input_arg: function.arguments.iter().map(|arg| self.arg(arg)).collect::<Result<_>>()?,
            output_arg,
            control_output,
            is_stateful: function.is_stateful,
            ..OpDef::default()
        })
    }

    fn arg(&mut self, parameter: &Parameter) -> Result<ArgDef> {
        let dtype = parameter.dtype.ok_or_else(|| error!("'{}' has no type", parameter.name))?;
        self.reserve::<[ArgDef; 2]>(1)?;
        let name = self.keep(parameter.name.clone())?;
        Ok(ArgDef { name, r#type: dtype.code(), ..ArgDef::default() })
    }
}

fn port_name(function: &Function, body: &Graph, port: Port) -> Result<String> {
    let (node, index) = (body.get(port.node)?, port.index as usize);
    let name = match (&node.op, node.attrs.get(OUTPUT_NAMES)) {
        (NodeOp::Argument(position), _) => {
            function.arguments.get(*position as usize).map(|argument| argument.name.clone())
        }
        (_, Some(AttrValue::List(names))) => match names.get(index) {
            Some(AttrValue::Bytes(name)) => {
                Some(format!("{}:{}", node.name, String::from_utf8_lossy(name)))
            }
            _ => None,
        },
        (NodeOp::Known(op), _) => spans(node, op.outputs())
            .and_then(|spans| locate(&spans, index))
            .map(|(arg, place)| format!("{}:{}:{place}", node.name, arg.name)),
        (NodeOp::Unknown(_), _) => None,
    };
    name.ok_or_else(|| error!("output {index} of {node} has no name"))
}
