//! Ops that give a table's handle.

use std::sync::Arc;

use tare_ops_kit::*;

use super::buckets::Buckets;
use super::table::{Item, Table};

const CONTAINER: Attr = Attr::string("container").or_str("");
const SHARED_NAME: Attr = Attr::string("shared_name").or_str("");
const BY_NODE_NAME: Attr = Attr::bool("use_node_name_sharing").or_bool(false);
const KEY: Attr = Attr::dtype("key_dtype", INDICES.with(DType::String));
const VALUE: Attr = Attr::dtype("value_dtype", NUMBERS.with(DType::Bool).with(DType::String));
const VALUE_SHAPE: Attr = Attr::shape("value_shape").or_empty();
const IMMUTABLE_DOC: &str = "Gives the handle of a table that is filled once, by its initializer.";

pub const OPS: &[OpDef] = &[
    handle("HashTable() -> (table_handle: Ref(string))")
        .doc(IMMUTABLE_DOC)
        .shape(|op| op.output([Some(2)]))
        .kernel(|node| open(node, |table, _| Ok(table))),
    handle("HashTableV2() -> (table_handle: resource)")
        .java("core.HashTable")
        .doc(IMMUTABLE_DOC)
        .shape(scalar_outputs)
        .kernel(|node| open(node, |table, _| Ok(table))),
    handle("MutableHashTableV2() -> (table_handle: resource)")
        .java("core.MutableHashTable")
        .doc("Gives the handle of a table of scalars that can be changed.")
        .shape(|op| holding(op, StaticShape::scalar()))
        .kernel(|node| open(node, |table, _| Ok(table.into_mutable(None)))),
    handle("MutableHashTableOfTensorsV2() -> (table_handle: resource)")
        .attrs(&[CONTAINER, SHARED_NAME, BY_NODE_NAME, KEY, VALUE, VALUE_SHAPE])
        .java("core.MutableHashTableOfTensors")
        .doc("Gives the handle of a table of vectors that can be changed.")
        .shape(|op| holding(op, op.node.attr("value_shape")?))
        .kernel(|node| {
            open(node, |table, _| {
                let shape = &table.value.shape;
                ensure!(shape.rank() == 1, "value_shape must be a vector's, but is {shape}");
                Ok(table.into_mutable(None))
            })
        }),
    handle(
        "MutableDenseHashTableV2(empty_key: key_dtype, deleted_key: key_dtype) -> (table_handle: resource)",
    )
    .attrs(&[
        CONTAINER,
        SHARED_NAME,
        BY_NODE_NAME,
        KEY,
        VALUE,
        VALUE_SHAPE,
        Attr::int("initial_num_buckets").or_int(131_072),
        Attr::float("max_load_factor").or_float(0.8),
    ])
    .java("core.MutableDenseHashTable")
    .doc("Gives the handle of a table that can be changed, and whose keys may be vectors.")
    .shape(|op| match op.input(0).rank() {
        Some(0) => holding(op, op.node.attr("value_shape")?),
        _ => scalar_outputs(op),
    })
    .kernel(dense),
];

const fn handle(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(&[CONTAINER, SHARED_NAME, BY_NODE_NAME, KEY, VALUE])
        .effect(Effect::Handle)
}

/// The handle of a table whose keys are scalars, and whose values have the shape `held`.
fn holding(op: &mut Inference<'_>, held: StaticShape) -> Result<()> {
    op.output_fact(Fact { shape: StaticShape::scalar(), held, ..Fact::default() })
}

fn dense(node: &Node) -> Result<Box<dyn Kernel>> {
    let (count, max_load) = (node.attr("initial_num_buckets")?, node.attr("max_load_factor")?);
    open(node, move |mut table, ctx| {
        let shape = &table.value.shape;
        ensure!(shape.rank() <= 1, "value_shape must be a scalar's or a vector's, but is {shape}");
        let purse = ctx.resources().account().purse(Kind::Tables);
        let (empty, deleted) = (ctx.input(0).copy(&purse)?, ctx.input(1).copy(&purse)?);
        table.key.shape = empty.shape().clone();
        Ok(table.into_mutable(Some(Buckets::new(empty, deleted, count, max_load)?)))
    })
}

/// The name under which the session keeps a node's table. An eager op that shares none has none.
fn session_name(node: &Node) -> Result<Option<String>> {
    let container = match node.attr("container")? {
        "" => "localhost",
        container => container,
    };
    Ok(match (node.attr("shared_name")?, &*node.name) {
        ("", "") => None,
        ("", name) if node.attr("use_node_name_sharing")? => Some(format!("{container}/{name}")),
        // The table is this node's alone, and functions may have other nodes of the same name. The
        // address of the name tells them apart.
        ("", name) => Some(format!("/{name:p}")),
        (shared, _) => Some(format!("{container}/{shared}")),
    })
}

/// A table as its session keeps it.
struct Kept {
    table: Arc<Table>,
    /// Keeps the address in a private table's name from being used again.
    _node_name: Arc<str>,
}

impl Contents for Kept {
    fn copy_from(&self, source: &Self, scratch: &Purse) -> Result<()> {
        // An immutable table that is empty was never initialized.
        if source.table.size() == 0 {
            return Ok(());
        }
        let [keys, values] = source.table.export(scratch)?;
        self.table.import(&keys, &values)
    }
}

/// The kernel that finds a node's table. `adapt` makes it, from an immutable one, the first time.
fn open(
    node: &Node,
    adapt: impl Fn(Table, &Ctx<'_>) -> Result<Table> + Send + Sync + 'static,
) -> Result<Box<dyn Kernel>> {
    let declared = match node.known_op()?.default("value_shape") {
        Some(_) => node.attr("value_shape")?,
        None => StaticShape::scalar(),
    };
    let shape = declared.known().ok_or_else(|| error!("value_shape {declared} must be known"))?;
    shape.checked_size()?;
    let key = Item { dtype: node.attr("key_dtype")?, shape: Shape::SCALAR };
    let value = Item { dtype: node.attr("value_dtype")?, shape };
    let (session_name, node_name) = (session_name(node)?, node.name.clone());
    let shared_name: String = node.attr("shared_name")?;
    kernel(move |ctx| {
        let create = || {
            let name = if shared_name.is_empty() { &*node_name } else { &*shared_name };
            let purse = ctx.resources().account().purse(Kind::Tables);
            adapt(Table::immutable(name, key.clone(), value.clone(), purse), ctx).map(Arc::new)
        };
        let keep = || Ok(Kept { table: create()?, _node_name: node_name.clone() });
        let table = match &session_name {
            Some(name) => ctx.resources().named_with_contents(name, keep)?.table.clone(),
            None => create()?,
        };
        table.check_dtypes(key.dtype, value.dtype)?;
        ctx.output(Tensor::resource(table))
    })
}
