//! The little of Java's syntax that the generator needs: names, methods, Javadoc and files.
//!
//! Everything renders as lines indented for a member of a top-level class.

use std::path::PathBuf;

const KEYWORDS: &str = "abstract assert boolean break byte case catch char class const continue default do double \
    else enum extends false final finally float for goto if implements import instanceof int interface long native \
    new null package private protected public return short static strictfp super switch synchronized this throw \
    throws transient true try void volatile while";

/// Variables that the generated methods declare themselves.
const LOCALS: [&str; 5] = ["scope", "options", "option", "builder", "operation"];

/// `Shape` is always spelled out, because an op class has the same name.
pub const SHAPE: &str = "org.tensorflow.ndarray.Shape";

/// What any generated file may use.
const IMPORTS: [&str; 18] = [
    "io.tare.Operand",
    "io.tare.Operation",
    "io.tare.OperationBuilder",
    "io.tare.Output",
    "io.tare.Tensor",
    "io.tare.op.Operands",
    "io.tare.op.RawOp",
    "io.tare.op.Scope",
    "io.tare.op.internal.Lists",
    "io.tare.types.*",
    "io.tare.types.family.TNumber",
    "io.tare.types.family.TType",
    "java.nio.charset.Charset",
    "java.util.Arrays",
    "java.util.Iterator",
    "java.util.List",
    "org.tensorflow.ndarray.*",
    "org.tensorflow.ndarray.buffer.*",
];

pub fn capitalized(name: &str) -> String {
    let (first, rest) = name.split_at(name.len().min(1));
    first.to_ascii_uppercase() + rest
}

fn decapitalized(name: &str) -> String {
    let (first, rest) = name.split_at(name.len().min(1));
    first.to_ascii_lowercase() + rest
}

fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// `keep_dims` gives `keepDims`. The first letter keeps its case, as in `Cast.Truncate`.
pub fn member_name(snake_case: &str) -> String {
    let mut words = snake_case.split('_');
    let name =
        words.next().unwrap_or_default().to_owned() + &words.map(capitalized).collect::<String>();
    if is_keyword(&name) || LOCALS.contains(&name.as_str()) { name + "Value" } else { name }
}

/// The method of `Ops` for a class: `MatMul` gives `matMul`, and `While` gives `whileOp`.
pub fn method_name(class: &str) -> String {
    let name = decapitalized(class);
    if is_keyword(&name) { name + "Op" } else { name }
}

/// `<A, B>`, or nothing for an empty list.
pub fn angled(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    if items.is_empty() { String::new() } else { format!("<{}>", items.join(", ")) }
}

/// A Javadoc comment. In `text`, backticks mark code, and nothing else is markup.
pub fn javadoc(text: &str, indent: &str) -> String {
    let mut html = String::new();
    for (index, span) in text.split('`').enumerate() {
        let span = span.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let span = span.replace("*/", "*&#47;").replace('\\', "&#92;").replace("{@", "{&#64;");
        html += &if index % 2 == 1 {
            format!("<code>{}</code>", span.replace('@', "&#64;"))
        } else {
            span
        };
    }
    let lines: String = html
        .lines()
        .map(|line| format!("{indent} * {line}").trim_end().to_owned() + "\n")
        .collect();
    format!("{indent}/**\n{lines}{indent} */\n")
}

#[derive(Clone)]
pub struct Parameter {
    pub ty: String,
    pub name: String,
    pub doc: String,
}

impl Parameter {
    pub fn new(ty: impl Into<String>, name: impl Into<String>, doc: impl Into<String>) -> Self {
        Self { ty: ty.into(), name: name.into(), doc: doc.into() }
    }
}

#[derive(Clone, Default)]
pub struct Method {
    pub doc: String,
    /// Such as `<T extends TType>`.
    pub generics: String,
    pub returns: String,
    pub name: String,
    pub parameters: Vec<Parameter>,
}

impl Method {
    pub fn new(
        doc: impl Into<String>,
        returns: impl Into<String>,
        name: impl Into<String>,
    ) -> Self {
        Self { doc: doc.into(), returns: returns.into(), name: name.into(), ..Self::default() }
    }

    pub fn generic(self, generics: impl Into<String>) -> Self {
        Self { generics: generics.into(), ..self }
    }

    pub fn taking(mut self, parameters: impl IntoIterator<Item = Parameter>) -> Self {
        self.parameters.extend(parameters);
        self
    }

    /// The parameters' names, as the arguments of a call that passes them on.
    pub fn arguments(&self) -> String {
        self.parameters
            .iter()
            .map(|parameter| parameter.name.as_str())
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn render(&self, modifiers: &str, body: &str) -> String {
        let tags = self
            .parameters
            .iter()
            .filter(|parameter| !parameter.doc.is_empty())
            .map(|parameter| format!("\n@param {} {}", parameter.name, parameter.doc));
        let doc = javadoc(&format!("{}\n{}", self.doc, tags.collect::<String>()), "  ");
        let head = [modifiers, &self.generics, &self.returns, &self.name]
            .into_iter()
            .filter(|word| !word.is_empty());
        let head = head.collect::<Vec<_>>().join(" ");
        let parameters =
            self.parameters.iter().map(|parameter| format!("{} {}", parameter.ty, parameter.name));
        let parameters = parameters.collect::<Vec<_>>().join(", ");
        format!("\n{doc}  {head}({parameters}) {{\n{}  }}\n", indented(body, "    "))
    }
}

pub fn indented(text: &str, indent: &str) -> String {
    text.lines()
        .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("{indent}{line}\n") })
        .collect()
}

/// A source file with one public type: a final class, or an interface.
#[derive(Default)]
pub struct ClassFile {
    pub package: String,
    pub imports: Vec<String>,
    pub doc: String,
    pub name: String,
    /// What follows the name: type variables and supertypes.
    pub heritage: String,
    pub members: String,
    pub is_interface: bool,
}

impl ClassFile {
    pub fn path(&self) -> PathBuf {
        PathBuf::from(format!("java/{}/{}.java", self.package.replace('.', "/"), self.name))
    }

    pub fn render(&self) -> String {
        let Self { package, name, heritage, members, .. } = self;
        let mut imports: Vec<_> = self.imports.iter().map(String::as_str).chain(IMPORTS).collect();
        imports.sort_unstable();
        imports.dedup();
        let imports: String = imports.iter().map(|import| format!("import {import};\n")).collect();
        let doc = javadoc(&self.doc, "");
        let kind = if self.is_interface { "interface" } else { "final class" };
        format!(
            "// Generated by tare-javagen from the registry of ops. Do not edit.\n\
             package {package};\n\n{imports}\n{doc}public {kind} {name}{heritage} {{\n{members}}}\n"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_avoid_keywords_and_locals() {
        assert_eq!(member_name("keep_dims"), "keepDims");
        assert_eq!(member_name("Truncate"), "Truncate");
        assert_eq!(member_name("default"), "defaultValue");
        assert_eq!(member_name("scope"), "scopeValue");
        assert_eq!(method_name("MatMul"), "matMul");
        assert_eq!(method_name("While"), "whileOp");
    }

    #[test]
    fn documentation_cannot_end_its_comment_or_become_markup() {
        let doc = javadoc(r"`a */ b` if x < \u", "");
        assert_eq!(doc, "/**\n * <code>a *&#47; b</code> if x &lt; &#92;u\n */\n");
    }
}
