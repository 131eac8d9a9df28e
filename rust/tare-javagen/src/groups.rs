//! `Ops` and its groups, such as `MathOps`: one method for each static factory of an op class.

use std::collections::BTreeMap;

use crate::java::{ClassFile, Method, Parameter, capitalized};

/// The group whose methods are on `Ops` itself.
pub const CORE: &str = "core";

/// A static method of an op class, which takes a scope before the parameters of `method`.
#[derive(Clone)]
pub struct Factory {
    /// The group of `Ops` that offers it.
    pub group: String,
    /// The class's full name.
    pub class: String,
    pub method: Method,
    /// The name of the method of `Ops` that calls it, if one does.
    pub endpoint: Option<String>,
}

impl Factory {
    pub fn render(&self, body: &str) -> String {
        let mut method = self.method.clone();
        method.parameters.insert(0, Parameter::new("Scope", "scope", "where the op is made"));
        method.render("public static", body)
    }

    fn render_endpoint(&self) -> Option<String> {
        let arguments = self.method.arguments();
        let comma = if arguments.is_empty() { "" } else { ", " };
        let class = self.class.rsplit('.').next()?;
        let body = format!("return {class}.{}(scope{comma}{arguments});", self.method.name);
        Some(Method { name: self.endpoint.clone()?, ..self.method.clone() }.render("public", &body))
    }
}

pub fn package(group: &str) -> String {
    format!("io.tare.op.{group}")
}

/// `Ops`, and a class for each other group that has a factory.
pub fn files(factories: &[Factory]) -> Vec<ClassFile> {
    let mut groups = BTreeMap::from([(CORE, Vec::new())]);
    for factory in factories {
        groups.entry(&factory.group).or_default().push(factory);
    }
    let names: Vec<_> = groups.keys().copied().filter(|&group| group != CORE).collect();
    let file = |(group, factories): (&str, Vec<&Factory>)| {
        let mut file = if group == CORE { ops_class(&names) } else { group_class(group) };
        file.package = "io.tare.op".to_owned();
        for factory in factories {
            file.imports.push(factory.class.clone());
            file.members.extend(factory.render_endpoint());
        }
        file
    };
    groups.into_iter().map(file).collect()
}

fn class_name(group: &str) -> String {
    capitalized(group) + "Ops"
}

fn group_class(group: &str) -> ClassFile {
    let name = class_name(group);
    let members = format!(
        "  private final Scope scope;\n  private final Ops ops;\n\n  \
         {name}(Ops ops) {{\n    this.scope = ops.scope();\n    this.ops = ops;\n  }}\n"
    ) + &Method::new("The builder that this group belongs to.", "Ops", "ops")
        .render("public final", "return ops;");
    ClassFile {
        doc: format!("The ops of `tf.{group}`, where `tf` is an `Ops`."),
        name,
        members,
        ..Default::default()
    }
}

fn ops_class(groups: &[&str]) -> ClassFile {
    let mut members = String::new();
    let mut constructor = String::from(
        "  private final Scope scope;\n\n  Ops(Scope scope) {\n    this.scope = scope;\n",
    );
    for group in groups {
        let class = class_name(group);
        members += &format!("  /** The {group} ops. */\n  public final {class} {group};\n\n");
        constructor += &format!("    this.{group} = new {class}(this);\n");
    }
    members += &(constructor + "  }\n" + &creators() + &scope_methods());
    let imports = ["DeviceSpec", "EagerSession", "ExecutionEnvironment"]
        .map(|class| format!("io.tare.{class}"));
    ClassFile {
        imports: imports.to_vec(),
        doc: "Builds ops in a graph, or runs them at once in an eager session.\n\n\
              With `Ops tf = Ops.create(graph)`, the call `tf.math.add(x, tf.constant(1))` adds two nodes. \
              The `with` methods return a new builder, and leave this one as it was."
            .to_owned(),
        name: "Ops".to_owned(),
        members,
        ..Default::default()
    }
}

fn creators() -> String {
    let env = Parameter::new("ExecutionEnvironment", "env", "a graph or an eager session");
    Method::new("A builder for an environment.", "Ops", "create")
        .taking([env])
        .render("public static", "return new Ops(env.baseScope());")
        + &Method::new("A builder for the default eager session.", "Ops", "create")
            .render("public static", "return create(EagerSession.getDefault());")
        + &Method::new("The scope in which ops are made.", "Scope", "scope")
            .render("public final", "return scope;")
}

/// The methods that pass on to `Scope`'s of the same name.
fn scope_methods() -> String {
    const AFTER: &str = "A builder whose ops run after others.";
    let controls = |ty| {
        Some(Parameter::new(
            ty,
            "controls",
            "what must run first, in place of this builder's controls",
        ))
    };
    let methods = [
        (
            "withSubScope",
            "A builder whose ops' names share a prefix.",
            Some(Parameter::new(
                "String",
                "childScopeName",
                "the prefix, to which a slash is added",
            )),
        ),
        (
            "withName",
            "A builder that gives its ops a name.",
            Some(Parameter::new(
                "String",
                "opName",
                "the name, which gets a suffix if it is taken",
            )),
        ),
        (
            "withDevice",
            "A builder whose ops ask for a device.",
            Some(Parameter::new("DeviceSpec", "deviceSpec", "the device")),
        ),
        (
            "withInitScope",
            "A builder of initializers, which a session runs once, before anything else.",
            None,
        ),
        ("withControlDependencies", AFTER, controls("Iterable<Op>")),
        ("withControlDependencies", AFTER, controls("Op...")),
        ("withControlDependencyOps", AFTER, controls("Iterable<Operation>")),
        ("withControlDependencyOps", AFTER, controls("Operation...")),
    ];
    let render = |(name, doc, parameter): (&str, &str, Option<Parameter>)| {
        let variadic = parameter.as_ref().is_some_and(|parameter| parameter.ty.ends_with("..."));
        let method = Method::new(doc, "Ops", name).taking(parameter);
        let arguments =
            if variadic { "Arrays.asList(controls)".to_owned() } else { method.arguments() };
        method.render("public", &format!("return new Ops(scope.{name}({arguments}));"))
    };
    methods.into_iter().map(render).collect()
}
