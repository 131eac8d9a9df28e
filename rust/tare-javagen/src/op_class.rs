//! The class of one op: its factories, its options, and the accessors of its outputs.

use tare_graph::{Arg, Attr, AttrKind, Op};

use crate::facade;
use crate::groups::{Factory, package};
use crate::java::{
    ClassFile, Method, Parameter, angled, indented, javadoc, member_name, method_name,
};
use crate::page::{describe_arg, describe_attr};
use crate::typing::{Typing, default_type, is_inferred};

pub struct OpClass<'a> {
    op: &'a Op,
    group: &'a str,
    name: &'a str,
    /// The interface that it shares with a twin, and that declares its options.
    facade: Option<&'a str>,
    typing: Typing<'a>,
    /// Attributes that are parameters of `create`.
    required: Vec<&'a Attr>,
    /// Attributes that are set through `Options`.
    optional: Vec<&'a Attr>,
}

impl<'a> OpClass<'a> {
    pub fn new(op: &'a Op, group: &'a str, name: &'a str) -> Self {
        let given = op.def().attrs.iter().filter(|attr| !is_inferred(op, attr));
        let (required, optional) =
            given.partition(|attr| attr.kind == AttrKind::Type || op.default(attr.name).is_none());
        Self {
            op,
            group,
            name,
            facade: facade::of(name),
            typing: Typing::new(op),
            required,
            optional,
        }
    }

    /// The class, and its factories for `Ops`.
    pub fn generate(&self) -> (ClassFile, Vec<Factory>) {
        let factories: Vec<_> =
            [Some(self.create()), self.create_with_default_types()].into_iter().flatten().collect();
        let mut members = self.fields_and_constructor();
        members.extend(factories.iter().map(|(factory, body)| factory.render(body)));
        members += &self.accessors();
        if self.facade.is_none() {
            members += &self.options();
        }
        let variables =
            angled(self.typing.class_variables().iter().map(|attr| self.typing.declaration(attr)));
        let file = ClassFile {
            package: package(self.group),
            imports: Vec::new(),
            doc: self.doc(),
            name: self.name.to_owned(),
            heritage: format!("{variables} extends RawOp{}", self.interface()),
            members,
            is_interface: false,
        };
        (file, factories.into_iter().map(|(factory, _)| factory).collect())
    }

    fn doc(&self) -> String {
        format!("{} The op's type is `{}`.", self.op.def().doc, self.op.name())
            .trim_start()
            .to_owned()
    }

    fn member(&self, name: &'static str) -> String {
        member_name(self.op.def().java.rename(name))
    }

    fn sole_output(&self) -> Option<&'a Arg> {
        if let [output] = self.op.outputs() { Some(output) } else { None }
    }

    /// The type argument with which the class stands for its only output.
    fn operand_element(&self, output: &Arg) -> String {
        Some(self.typing.element(output))
            .filter(|name| !name.starts_with('?'))
            .unwrap_or_else(|| "TType".to_owned())
    }

    fn interface(&self) -> String {
        if let Some(facade) = self.facade {
            return format!(" implements {facade}");
        }
        match self.sole_output() {
            Some(output) if output.is_list() => {
                format!(" implements Iterable<Operand<{}>>", self.operand_element(output))
            }
            Some(output) => format!(" implements Operand<{}>", self.operand_element(output)),
            None => String::new(),
        }
    }

    fn output_name(&self, output: &Arg) -> String {
        let name = self.member(output.name);
        let is_operand_method = matches!(name.as_str(), "rank" | "shape" | "size" | "type");
        if is_operand_method && self.sole_output().is_some() { "output".to_owned() } else { name }
    }

    fn output_type(&self, output: &Arg) -> String {
        let single = format!("Output<{}>", self.typing.element(output));
        if output.is_list() { format!("List<{single}>") } else { single }
    }

    fn fields_and_constructor(&self) -> String {
        let mut fields = javadoc("The type of the operation.", "  ");
        fields += &format!("  public static final String OP_NAME = \"{}\";\n\n", self.op.name());
        let mut body = String::from("super(operation, OP_NAME);\n");
        let (mut singles, mut lists) = (0, String::new());
        for output in self.op.outputs() {
            let name = self.output_name(output);
            fields += &format!("  private final {} {name};\n", self.output_type(output));
            if output.is_list() {
                body += &format!(
                    "{name} = Lists.outputs(operation, {singles}{lists}, \"{}\");\n",
                    output.name
                );
                lists += &format!(" + {name}.size()");
            } else {
                body += &format!("{name} = operation.output({singles}{lists});\n");
                singles += 1;
            }
        }
        let operation =
            Parameter::new("Operation", "operation", format!("one of type `{}`", self.op.name()));
        fields
            + &Method::new("Views an existing operation.", "", self.name)
                .taking([operation])
                .render("public", &body)
    }

    /// The signature of `create`, less the `Class` parameters for which `omitted` gives a type.
    pub fn factory(&self, omitted: impl Fn(&Attr) -> Option<&'static str>) -> Factory {
        let typing = &self.typing;
        let inputs = self.op.inputs().iter().map(|input| {
            let operand = format!("Operand<{}>", typing.element(input));
            let ty = if input.is_list() { format!("Iterable<{operand}>") } else { operand };
            Parameter::new(ty, self.member(input.name), describe_arg(self.op, input))
        });
        let attrs = self
            .required
            .iter()
            .filter(|attr| omitted(attr).is_none())
            .map(|attr| self.parameter(attr));
        let options = (!self.optional.is_empty()).then(|| {
            let owner = self.facade.unwrap_or(self.name);
            Parameter::new(format!("{owner}.Options..."), "options", "optional attributes")
        });

        let variables = typing.method_variables().iter().filter(|attr| omitted(attr).is_none());
        let argument =
            |attr: &&Attr| omitted(attr).map_or_else(|| typing.name(attr), str::to_owned);
        let returns = self.name.to_owned() + &angled(typing.class_variables().iter().map(argument));
        let method = Method::new(self.doc(), returns, "create")
            .generic(angled(variables.map(|attr| typing.declaration(attr))))
            .taking(inputs.chain(attrs).chain(options));
        Factory {
            group: self.group.to_owned(),
            class: format!("{}.{}", package(self.group), self.name),
            method,
            endpoint: Some(method_name(self.name)),
        }
    }

    fn parameter(&self, attr: &Attr) -> Parameter {
        Parameter::new(self.typing.attribute(attr), self.member(attr.name), describe_attr(attr))
    }

    fn create(&self) -> (Factory, String) {
        let mut body =
            format!("OperationBuilder builder = scope.opBuilder(OP_NAME, \"{}\");\n", self.name);
        for input in self.op.inputs() {
            let name = self.member(input.name);
            body += &match input.is_list() {
                true => format!("builder.addInputList(Operands.asOutputs({name}));\n"),
                false => format!("builder.addInput({name}.asOutput());\n"),
            };
        }
        let set = |attr: &Attr, value: &str| {
            format!(
                "builder.setAttr(\"{}\", {});",
                attr.name,
                self.typing.builder_value(attr, value)
            )
        };
        body.extend(self.required.iter().map(|attr| set(attr, &self.member(attr.name)) + "\n"));
        if !self.optional.is_empty() {
            body += "if (options != null) {\n  for (Options option : options) {\n";
            for attr in &self.optional {
                let value = format!("option.{}", self.member(attr.name));
                body +=
                    &format!("    if ({value} != null) {{\n      {}\n    }}\n", set(attr, &value));
            }
            body += "  }\n}\n";
        }
        let diamond = if self.typing.class_variables().is_empty() { "" } else { "<>" };
        (
            self.factory(|_| None),
            body + &format!("return new {}{diamond}(builder.build());", self.name),
        )
    }

    fn create_with_default_types(&self) -> Option<(Factory, String)> {
        let default = |attr: &Attr| default_type(self.op, attr);
        self.required.iter().find_map(|attr| default(attr))?;
        let inputs = self.op.inputs().iter().map(|input| self.member(input.name));
        let attrs = self.required.iter().map(|attr| {
            default(attr).map_or_else(|| self.member(attr.name), |ty| format!("{ty}.class"))
        });
        let options = (!self.optional.is_empty()).then(|| "options".to_owned());
        let arguments: String =
            inputs.chain(attrs).chain(options).map(|argument| format!(", {argument}")).collect();
        let mut factory = self.factory(default);
        // TensorFlow Java's overload takes its options as a plain array.
        for parameter in &mut factory.method.parameters {
            parameter.ty = parameter.ty.replace("...", "[]");
        }
        Some((factory, format!("return create(scope{arguments});")))
    }

    fn accessors(&self) -> String {
        let mut members = String::new();
        for output in self.op.outputs() {
            let name = self.output_name(output);
            let doc = format!("The output `{}`: {}.", output.name, describe_arg(self.op, output));
            members += &Method::new(doc, self.output_type(output), &name)
                .render("public", &format!("return {name};"));
        }
        if let Some(output) = self.sole_output() {
            let (name, element) = (self.output_name(output), self.operand_element(output));
            let (head, value) = match output.is_list() {
                true => (
                    format!("Iterator<Operand<{element}>> iterator"),
                    format!("Lists.operands({name})"),
                ),
                false => {
                    (format!("Output<{element}> asOutput"), format!("(Output<{element}>) {name}"))
                }
            };
            members += &format!(
                "\n  @Override\n  @SuppressWarnings({{\"cast\", \"unchecked\"}})\n  public {head}() {{\n    return {value};\n  }}\n"
            );
        }
        members
    }

    /// A static method for each optional attribute, and the `Options` class that they return.
    pub fn options(&self) -> String {
        if self.optional.is_empty() {
            return String::new();
        }
        let (mut starters, mut fields, mut setters) = (String::new(), String::new(), String::new());
        for attr in &self.optional {
            let whole = self.parameter(attr);
            let name = whole.name.clone();
            fields += &format!("  {} {name};\n", whole.ty);
            let mut forms = vec![(whole.clone(), name.clone())];
            if attr.is_list {
                forms.push((
                    Parameter { ty: self.typing.item(attr) + "...", ..whole },
                    format!("Arrays.asList({name})"),
                ));
            }
            for (parameter, value) in forms {
                let method =
                    Method::new(format!("Sets the attribute `{}`.", attr.name), "Options", &name)
                        .taking([parameter]);
                starters += &method
                    .render("public static", &format!("return new Options().{name}({name});"));
                setters +=
                    &method.render("public", &format!("this.{name} = {value};\nreturn this;"));
            }
        }
        let doc = javadoc(&format!("The optional attributes of `{}`.", self.name), "");
        let class = format!(
            "{doc}public static class Options {{\n{fields}\n  private Options() {{}}\n{setters}}}"
        );
        format!("{starters}\n{}", indented(&class, "  "))
    }
}

#[cfg(test)]
mod tests {
    use tare_core::DType::{C64, F32, I32, I64};
    use tare_graph::{OpDef, Registry, Types};

    use super::*;

    const REAL: Types = Types::of(&[F32, I32]);
    const INDEX: Types = Types::of(&[I32, I64]);

    const OPS: &[OpDef] = &[
        OpDef::new("ArgMax(input: T, dimension: Tidx) -> (output: output_type)")
            .attrs(&[
                Attr::dtype("T", REAL.with(C64)),
                Attr::dtype("Tidx", INDEX).or_type(I32),
                Attr::dtype("output_type", INDEX).or_type(I64),
            ])
            .java("math.ArgMax"),
        OpDef::new("Less(x: T, y: T) -> (z: bool)")
            .attrs(&[Attr::dtype("T", REAL)])
            .java("math.Less"),
        OpDef::new("Pack(values: N * T) -> (output: T)")
            .attrs(&[
                Attr::int("N"),
                Attr::dtype("T", Types::ANY),
                Attr::int("dims").list().or_empty(),
            ])
            .java("core.Stack")
            .java_renames(&[("dims", "axis")]),
        OpDef::new(
            "Parse(text: string) -> (head: int32, rows: N * int64, values: Ts, tail: resource)",
        )
        .attrs(&[Attr::int("N"), Attr::dtype("Ts", INDEX).list()])
        .java("io.Parse"),
        OpDef::new("Split(value: T) -> (output: num_split * T)")
            .attrs(&[Attr::int("num_split"), Attr::dtype("T", Types::ANY)])
            .java("core.Split"),
        OpDef::new("TableSize(table: resource) -> (size: int64)").java("core.TableSize"),
    ];

    #[track_caller]
    fn assert_declares(op: &str, expected: &[&str]) {
        let registry = Registry::new([OPS]);
        let op = registry.find(op).unwrap();
        let (group, name) = op.def().java.names().next().unwrap();
        let source = OpClass::new(op, group, name).generate().0.render();
        for line in expected {
            assert!(source.contains(line), "no `{line}` in:\n{source}");
        }
    }

    #[test]
    fn a_type_that_inputs_do_not_give_is_a_class_parameter_with_an_overload_for_its_default() {
        let inputs =
            "(Scope scope, Operand<? extends TType> input, Operand<? extends TNumber> dimension";
        assert_declares(
            "ArgMax",
            &[
                &format!(
                    "static <T extends TNumber> ArgMax<T> create{inputs}, Class<T> outputType)"
                ),
                &format!("static ArgMax<TInt64> create{inputs})"),
                "return create(scope, input, dimension, TInt64.class);",
            ],
        );
    }

    #[test]
    fn a_type_shared_by_inputs_alone_is_a_variable_of_the_method() {
        assert_declares(
            "Less",
            &[
                "class Less extends RawOp implements Operand<TBool>",
                "static <T extends TNumber> Less create(Scope scope, Operand<T> x, Operand<T> y)",
            ],
        );
    }

    #[test]
    fn a_renamed_list_option_takes_a_list_or_varargs_and_sets_the_original_attribute() {
        assert_declares(
            "Pack",
            &[
                "create(Scope scope, Iterable<Operand<T>> values, Stack.Options... options)",
                "static Options axis(List<Long> axis)",
                "static Options axis(Long... axis)",
                "setAttr(\"dims\", Lists.toLongs(option.axis))",
            ],
        );
    }

    #[test]
    fn outputs_after_a_list_are_found_past_its_end() {
        assert_declares(
            "Parse",
            &[
                "class Parse extends RawOp {",
                "Long N, List<Class<? extends TNumber>> Ts)",
                "values = Lists.outputs(operation, 1 + rows.size(), \"values\");",
                "tail = operation.output(1 + rows.size() + values.size());",
                "public Output<? extends TType> tail()",
            ],
        );
    }

    #[test]
    fn an_op_whose_only_output_is_a_list_is_iterable() {
        assert_declares(
            "Split",
            &["implements Iterable<Operand<T>>", "Operand<T> value, Long numSplit)"],
        );
    }

    #[test]
    fn an_accessor_does_not_take_the_name_of_a_method_of_operand() {
        assert_declares("TableSize", &["public Output<TInt64> output()"]);
    }
}
