//! `If`, `Case` and `While`: interfaces over a stateful op and its stateless twin, whose factory
//! picks the one that suits the functions.

use tare_graph::{AttrKind, Op, Registry};

use crate::groups::{Factory, package};
use crate::java::{ClassFile, Method, javadoc, member_name};
use crate::op_class::OpClass;

const NAMES: [&str; 3] = ["Case", "If", "While"];

/// The interface that a class implements, if it is one of the twins.
pub fn of(class: &str) -> Option<&str> {
    let name = class.strip_prefix("Stateful").or_else(|| class.strip_prefix("Stateless"))?;
    NAMES.contains(&name).then_some(name)
}

/// Each is named after its stateful op.
pub fn interfaces(registry: &Registry) -> impl Iterator<Item = (ClassFile, Vec<Factory>)> {
    NAMES.into_iter().filter_map(|name| {
        let op = registry.find(name)?;
        Some(interface(op, op.def().java.names().next()?.0, name))
    })
}

fn interface(op: &Op, group: &str, name: &str) -> (ClassFile, Vec<Factory>) {
    let class = OpClass::new(op, group, name);
    let doc = format!(
        "{} The op is a `Stateful{name}` if any of its functions has state, or else a `Stateless{name}`.",
        op.def().doc
    );
    let mut factory = class.factory(|_| None);
    factory.method = Method { doc: doc.clone(), ..factory.method };

    let functions = op.def().attrs.iter().filter(|attr| attr.kind == AttrKind::Function);
    let has_state = functions.map(|attr| match (member_name(attr.name), attr.is_list) {
        (list, true) => format!("{list}.stream().anyMatch(io.tare.ConcreteFunction::isStateful)"),
        (function, false) => format!("{function}.isStateful()"),
    });
    let has_state = has_state.collect::<Vec<_>>().join(" || ");
    let create = format!("{name}.create(scope, {})", factory.method.arguments());
    let body = format!("return {has_state}\n    ? Stateful{create}\n    : Stateless{create};");

    let members = javadoc("The results of the last function that was called.", "  ")
        + "  List<Output<?>> output();\n\n  @Override\n  Iterator<Operand<TType>> iterator();\n"
        + &factory.render(&body)
        + &class.options();
    let file = ClassFile {
        package: package(group),
        doc,
        name: name.to_owned(),
        heritage: " extends Iterable<Operand<TType>>".to_owned(),
        members,
        is_interface: true,
        ..Default::default()
    };
    (file, vec![factory])
}
