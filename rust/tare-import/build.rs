//! Compiles the part of the schema that Rust reads. Session options and traces are left to Java.
//! Beside prost's types it writes the layout of each, from which `decode` bounds their memory.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use heck::{ToSnakeCase, ToUpperCamelCase};
use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto};

const ROOTS: [&str; 2] = ["tare/saved_model.proto", "tare/tensor_bundle.proto"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut schema = protox::compile(ROOTS, ["proto"])?;
    schema.file.iter_mut().for_each(|file| file.source_code_info = None);
    fs::write(out.join("schema.pb"), schema.encode_to_vec())?;

    let mut layouts = String::new();
    for file in &schema.file {
        for message in &file.message_type {
            describe(message, &format!(".{}", file.package()), &mut layouts);
        }
    }
    fs::write(out.join("layouts.rs"), layouts)?;

    prost_build::Config::new()
        // Tensor contents then borrow from the file's bytes.
        .bytes(["."])
        // Sorted maps make the same graph encode to the same bytes.
        .btree_map(["."])
        // Rare and large: unboxed, they would set the size of every node and attribute.
        .boxed(".tensorflow.AttrValue.value.tensor")
        .boxed(".tensorflow.AttrValue.value.list")
        .boxed(".tensorflow.NodeDef.experimental_type")
        .boxed(".tensorflow.NodeDef.experimental_debug_info")
        .compile_fds(schema)?;
    Ok(())
}

fn describe(message: &DescriptorProto, scope: &str, out: &mut String) {
    let name = format!("{scope}.{}", message.name());
    let is_map_entry = message.options.as_ref().is_some_and(|options| options.map_entry());
    let layout = layout_name(&name);
    let size = match rust_type(&name) {
        Some(rust_type) if !is_map_entry => {
            *out += &format!(
                "impl Schema for {rust_type} {{ fn layout() -> &'static Layout {{ &{layout} }} }}\n"
            );
            format!("size_of::<{rust_type}>()")
        }
        _ => message.field.iter().map(inline_size).collect::<Vec<_>>().join(" + "),
    };
    let fields: String = message.field.iter().map(describe_field).collect();
    *out += &format!(
        "static {layout}: Layout = Layout {{ name: {:?}, size: {size}, \
         is_map_entry: {is_map_entry}, fields: &[{fields}] }};\n",
        &name[1..]
    );
    message.nested_type.iter().for_each(|nested| describe(nested, &name, out));
}

fn describe_field(field: &FieldDescriptorProto) -> String {
    let holds = match field.r#type() {
        Type::Message => format!("Message(&{})", layout_name(field.type_name())),
        Type::String => "Text".into(),
        Type::Bytes => "Bytes".into(),
        Type::Float | Type::Fixed32 | Type::Sfixed32 => "Fixed(4)".into(),
        Type::Double | Type::Fixed64 | Type::Sfixed64 => "Fixed(8)".into(),
        Type::Bool => "Varint(1)".into(),
        Type::Int32 | Type::Uint32 | Type::Sint32 | Type::Enum => "Varint(4)".into(),
        _ => "Varint(8)".into(),
    };
    let (number, repeated) = (field.number(), field.label() == Label::Repeated);
    format!("Field {{ number: {number}, repeated: {repeated}, holds: Holds::{holds} }},")
}

fn inline_size(field: &FieldDescriptorProto) -> String {
    format!("size_of::<{}>()", rust_type(field.type_name()).unwrap_or("Bytes".into()))
}

fn layout_name(name: &str) -> String {
    name[1..].replace('.', "_").to_uppercase()
}

/// Where prost puts a message of our own package.
fn rust_type(name: &str) -> Option<String> {
    let mut parts = name.strip_prefix(".tensorflow.")?.split('.');
    let last = parts.next_back()?.to_upper_camel_case();
    let modules: String = parts.map(|part| part.to_snake_case() + "::").collect();
    Some(format!("crate::proto::{modules}{last}"))
}
