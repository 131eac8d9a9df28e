//! `Constant`, whose hundred overloads differ only in types. Its logic is in `ConstantValues.java`.

use crate::groups::{CORE, Factory, package};
use crate::java::{ClassFile, Method, Parameter, SHAPE, capitalized};

const PRIMITIVES: [(&str, &str); 6] = [
    ("int", "TInt32"),
    ("long", "TInt64"),
    ("float", "TFloat32"),
    ("double", "TFloat64"),
    ("boolean", "TBool"),
    ("byte", "TUint8"),
];

/// The deepest Java array that `StdArrays` copies.
const MAX_RANK: usize = 6;

const SCALAR: &str = "A constant scalar.";
const VECTOR: &str = "A constant vector.";
const TENSOR: &str = "A constant tensor.";

/// The class, and its factories for `Ops`.
pub fn class() -> (ClassFile, Vec<Factory>) {
    let mut class = Overloads::default();
    for (primitive, tensor) in PRIMITIVES {
        class.primitive(primitive, tensor);
    }
    class.strings();
    class.others();

    let head = "  /** The type of the operation. */\n  public static final String OP_NAME = \"Const\";\n\n  \
                private final Output<T> output;\n\n  private Constant(Operation operation) {\n    \
                super(operation, OP_NAME);\n    output = operation.output(0);\n  }\n\n  \
                @Override\n  public Output<T> asOutput() {\n    return output;\n  }\n";
    let file = ClassFile {
        package: package(CORE),
        imports: vec![
            "io.tare.EagerSession".to_owned(),
            "io.tare.internal.EagerConstants".to_owned(),
        ],
        doc: "A tensor whose value is fixed when the op is made. Every factory copies its data."
            .to_owned(),
        name: "Constant".to_owned(),
        heritage: "<T extends TType> extends RawOp implements Operand<T>".to_owned(),
        members: head.to_owned() + &class.members,
        is_interface: false,
    };
    (file, class.factories)
}

#[derive(Default)]
struct Overloads {
    members: String,
    factories: Vec<Factory>,
}

fn overload(
    doc: &str,
    tensor: &str,
    name: &str,
    parameters: impl IntoIterator<Item = Parameter>,
) -> Method {
    Method::new(doc, format!("Constant<{tensor}>"), name).taking(parameters)
}

fn data(ty: impl Into<String>) -> Parameter {
    Parameter::new(ty, "data", "the contents")
}

fn shape() -> Parameter {
    Parameter::new(SHAPE, "shape", "the tensor's shape")
}

/// A body that makes the constant from a new tensor.
fn consuming(tensor: &str) -> String {
    format!("return new Constant<>(ConstantValues.consume(scope, {tensor}));")
}

impl Overloads {
    fn add(&mut self, method: Method, endpoint: Option<&str>, body: &str) {
        let endpoint = endpoint.map(str::to_owned);
        let factory = Factory {
            group: CORE.to_owned(),
            class: package(CORE) + ".Constant",
            method,
            endpoint,
        };
        self.members += &factory.render(body);
        self.factories.push(factory);
    }

    fn constant(&mut self, method: Method, body: &str) {
        self.add(method, Some("constant"), body);
    }

    fn primitive(&mut self, primitive: &str, tensor: &str) {
        // Eager code makes small constants all the time, so they skip the intermediate tensor.
        let direct = |factory: &str| {
            "if (scope.env() instanceof EagerSession session) {\n  \
             return new Constant<>(EagerConstants.of(session, data));\n}\n"
                .to_owned()
                + &consuming(&format!("{tensor}.{factory}(data)"))
        };
        self.constant(overload(SCALAR, tensor, "scalarOf", [data(primitive)]), &direct("scalarOf"));
        let vector = format!("ConstantValues.requireData(data);\n{}", direct("vectorOf"));
        self.constant(
            overload(VECTOR, tensor, "vectorOf", [data(format!("{primitive}[]"))]),
            &vector,
        );
        let array = overload(VECTOR, tensor, "arrayOf", [data(format!("{primitive}..."))]);
        self.add(array, Some("array"), "return vectorOf(scope, data);");

        let copy = format!(
            "{tensor}.tensorOf(StdArrays.shapeOf(data), tensor -> StdArrays.copyTo(data, tensor))"
        );
        for rank in 2..=MAX_RANK {
            let nested = data(primitive.to_owned() + &"[]".repeat(rank));
            self.constant(overload(TENSOR, tensor, "tensorOf", [nested]), &consuming(&copy));
        }

        let kind = capitalized(primitive);
        let ndarray = overload(TENSOR, tensor, "tensorOf", [data(format!("{kind}NdArray"))]);
        self.constant(ndarray, &consuming(&format!("{tensor}.tensorOf(data)")));
        let buffer =
            overload(TENSOR, tensor, "tensorOf", [shape(), data(format!("{kind}DataBuffer"))]);
        self.constant(buffer, &consuming(&format!("{tensor}.tensorOf(shape, data)")));
    }

    fn strings(&mut self) {
        let scalar = "TString.tensorOf(charset, NdArrays.scalarOfObject(data))";
        let vector = format!(
            "TString.tensorOf(charset, {SHAPE}.of(ConstantValues.requireData(data).length), \
             DataBuffers.of(data, true, false))"
        );
        let forms = [
            (SCALAR, "scalarOf", "constant", vec![data("String")], scalar),
            (VECTOR, "vectorOf", "constant", vec![data("String[]")], &vector),
            (VECTOR, "arrayOf", "array", vec![data("String...")], &vector),
            (
                TENSOR,
                "tensorOf",
                "constant",
                vec![data("NdArray<String>")],
                "TString.tensorOf(charset, data)",
            ),
            (
                TENSOR,
                "tensorOf",
                "constant",
                vec![shape(), data("DataBuffer<String>")],
                "TString.tensorOf(charset, shape, data)",
            ),
        ];
        for (doc, name, endpoint, parameters, tensor) in forms {
            let utf8 = overload(
                &format!("{doc} Strings are encoded as UTF-8."),
                "TString",
                name,
                parameters.clone(),
            );
            let body = format!(
                "return {name}(scope, java.nio.charset.StandardCharsets.UTF_8, {});",
                utf8.arguments()
            );
            // TensorFlow Java has no `tf.constant(String[])`; `tf.array` serves.
            self.add(utf8, (name != "vectorOf").then_some(endpoint), &body);
            let charset = Parameter::new("Charset", "charset", "how to encode the strings");
            let encoded = overload(doc, "TString", name, [charset]).taking(parameters);
            self.add(encoded, Some(endpoint), &consuming(tensor));
        }
        for rank in 2..=MAX_RANK {
            let nested = overload(
                TENSOR,
                "TString",
                "tensorOf",
                [data("String".to_owned() + &"[]".repeat(rank))],
            );
            self.add(nested, None, "return tensorOf(scope, StdArrays.ndCopyOf(data));");
        }
    }

    fn others(&mut self) {
        let (any, numeric) = ("<T extends TType>", "<T extends TNumber>");
        let ty = || Parameter::new("Class<T>", "type", "the tensor type");
        let number =
            || Parameter::new("Number", "number", "the value, narrowed as a Java cast would");

        let raw = overload("A constant tensor, from its bytes.", "T", "tensorOf", [ty(), shape()]);
        let raw = raw.taking([data("ByteDataBuffer")]).generic(any);
        self.constant(raw, &consuming("Tensor.of(type, shape, data)"));

        let sizes =
            overload("A constant vector of a shape's sizes.", "TInt64", "tensorOf", [shape()]);
        self.constant(sizes, "return vectorOf(scope, ConstantValues.sizes(shape));");

        let typed = overload(SCALAR, "T", "tensorOf", [ty(), number()]).generic(numeric);
        self.constant(typed, &consuming("ConstantValues.scalar(type, number)"));

        let model = Parameter::new("Operand<T>", "toMatch", "an operand of the wanted type");
        let same = overload(SCALAR, "T", "tensorOfSameType", [model, number()]).generic(numeric);
        self.add(
            same,
            Some("constantOfSameType"),
            "return tensorOf(scope, toMatch.type(), number);",
        );

        let tensor = Parameter::new("T", "tensor", "the value, which the caller still closes");
        let copy = overload("A constant copy of a tensor.", "T", "create", [tensor]).generic(any);
        self.add(
            copy,
            Some("constantOf"),
            "return new Constant<>(ConstantValues.copy(scope, tensor));",
        );
    }
}
