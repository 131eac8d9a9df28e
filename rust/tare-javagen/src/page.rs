//! Describes ops in words: the Markdown page of all ops, and the phrases of their Javadoc.

use tare_graph::{Arg, ArgType, Attr, AttrKind, AttrValue, Op, Registry, Types};

use crate::groups::CORE;
use crate::java::method_name;
use crate::typing::depends_on;

pub fn render(registry: &Registry) -> String {
    let ops = registry.ops();
    let head = format!("# Ops\n\nTare runs these {} ops.\n\n", ops.len());
    head + "| op | Java | dtypes | what it does |\n| --- | --- | --- | --- |\n"
        + &ops.iter().map(row).collect::<String>()
}

fn row(op: &Op) -> String {
    let methods = op.def().java.names().map(|(group, class)| match group {
        CORE => format!("`tf.{}`", method_name(class)),
        _ => format!("`tf.{group}.{}`", method_name(class)),
    });
    let types = op.def().attrs.iter().filter(|attr| attr.kind == AttrKind::Type);
    let types = types.map(|attr| format!("`{}`: {}", attr.name, dtypes(attr.types)));
    let (methods, types) =
        (methods.collect::<Vec<_>>().join(", "), types.collect::<Vec<_>>().join("; "));
    format!(
        "| `{}` | {methods} | {types} | {} |\n",
        op.name(),
        op.def().doc.replace('|', "\\|").replace('\n', " ")
    )
}

fn dtypes(types: Types) -> String {
    if types == Types::ANY { "any dtype".to_owned() } else { format!("{types:?}") }
}

/// Such as "a tensor of int32, int64".
pub fn describe_arg(op: &Op, arg: &Arg) -> String {
    let attr =
        op.def().attrs.iter().find(|attr| attr.kind == AttrKind::Type && depends_on(arg, attr));
    let types = match arg.dtype {
        ArgType::Fixed(dtype) => Types::of(&[dtype]),
        _ => attr.map_or(Types::ANY, |attr| attr.types),
    };
    let what = match (arg.is_list(), arg.is_ref) {
        (true, _) => "tensors",
        (false, true) => "a variable",
        (false, false) => "a tensor",
    };
    format!("{what} of {}", dtypes(types))
}

/// Such as "the attribute `axis`; by default 0".
pub fn describe_attr(attr: &Attr) -> String {
    let mut phrases = vec![format!("the attribute `{}`", attr.name)];
    if attr.kind == AttrKind::Type {
        phrases.push(dtypes(attr.types));
    }
    if !attr.choices.is_empty() {
        phrases.push(format!("one of `{}`", attr.choices.join("`, `")));
    }
    phrases.extend(
        attr.default_value()
            .as_ref()
            .and_then(literal)
            .map(|value| format!("by default `{value}`")),
    );
    phrases.join("; ")
}

fn literal(value: &AttrValue) -> Option<String> {
    Some(match value {
        AttrValue::Int(int) => int.to_string(),
        AttrValue::Float(float) => float.to_string(),
        AttrValue::Bool(flag) => flag.to_string(),
        AttrValue::Bytes(text) => format!("\"{}\"", text.escape_ascii()),
        AttrValue::Type(dtype) => dtype.name().to_owned(),
        AttrValue::List(items) => {
            format!("[{}]", items.iter().map(literal).collect::<Option<Vec<_>>>()?.join(", "))
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use tare_core::DType::{F32, I32};
    use tare_graph::OpDef;

    use super::*;

    #[test]
    fn a_row_has_the_methods_the_dtypes_and_no_stray_cell_border() {
        const ABS: &[OpDef] = &[OpDef::new("Abs(x: T) -> (y: T)")
            .attrs(&[Attr::dtype("T", Types::of(&[F32, I32]))])
            .java("math.Abs core.Magnitude")
            .doc("Gives |x|.")];
        let row = r"| `Abs` | `tf.math.abs`, `tf.magnitude` | `T`: float, int32 | Gives \|x\|. |";
        assert_eq!(render(&Registry::new([ABS])).lines().last(), Some(row));
    }
}
