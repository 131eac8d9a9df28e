//! Ops that read, fill and change a table.

use tare_ops_kit::*;

use super::table::Table;

const IN_AND_OUT: &[Attr] = &[Attr::dtype("Tin", ANY), Attr::dtype("Tout", ANY)];

pub const OPS: &[OpDef] = &[
    find("LookupTableFind(table_handle: Ref(string), keys: Tin, default_value: Tout) -> (values: Tout)"),
    find("LookupTableFindV2(table_handle: resource, keys: Tin, default_value: Tout) -> (values: Tout)")
        .java("core.LookupTableFind")
        .shape(|op| op.output(op.input(1).concat(&op.fact(0).held))),
    size("LookupTableSize(table_handle: Ref(string)) -> (size: int64)"),
    size("LookupTableSizeV2(table_handle: resource) -> (size: int64)").java("core.LookupTableSize"),
    import("LookupTableImport(table_handle: Ref(string), keys: Tin, values: Tout) -> ()"),
    import("LookupTableImportV2(table_handle: resource, keys: Tin, values: Tout) -> ()")
        .java("core.LookupTableImport"),
    initialize("InitializeTable(table_handle: Ref(string), keys: Tkey, values: Tval) -> ()"),
    initialize("InitializeTableV2(table_handle: resource, keys: Tkey, values: Tval) -> ()")
        .java("core.InitializeTable"),
    OpDef::new("LookupTableInsertV2(table_handle: resource, keys: Tin, values: Tout) -> ()")
        .attrs(IN_AND_OUT)
        .writes()
        .java("core.LookupTableInsert")
        .doc("Adds entries to a mutable table, or replaces their values.")
        .run(|ctx| Table::of(ctx.input(0))?.insert(ctx.input(1), ctx.input(2))),
    OpDef::new("LookupTableRemoveV2(table_handle: resource, keys: Tin) -> ()")
        .attrs(&[Attr::dtype("Tin", ANY)])
        .writes()
        .java("core.LookupTableRemove")
        .doc("Removes those of the keys that a mutable table has.")
        .shape(|op| op.input(1).with_rank_at_least(1).map(drop))
        .run(|ctx| Table::of(ctx.input(0))?.remove(ctx.input(1))),
    OpDef::new("LookupTableExportV2(table_handle: resource) -> (keys: Tkeys, values: Tvalues)")
        .attrs(&[Attr::dtype("Tkeys", ANY), Attr::dtype("Tvalues", ANY)])
        .stateful()
        .java("core.LookupTableExport")
        .doc("Gives all the keys and values of a table, in no particular order.")
        .kernel(export),
];

const fn find(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(IN_AND_OUT)
        .stateful()
        .doc("Gives each key's value in a table, or else the default.")
        .run(|ctx| {
            let values = Table::of(ctx.input(0))?.find(ctx.input(1), ctx.input(2), ctx.purse())?;
            ctx.output(values)
        })
}

const fn size(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .stateful()
        .doc("Counts the entries of a table.")
        .shape(scalar_outputs)
        .run(|ctx| ctx.output(Tensor::scalar(Table::of(ctx.input(0))?.size() as i64)))
}

const fn import(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(IN_AND_OUT)
        .writes()
        .doc("Makes these keys and values the contents of a table.")
        .run(|ctx| Table::of(ctx.input(0))?.import(ctx.input(1), ctx.input(2)))
}

const fn initialize(signature: &'static str) -> OpDef {
    const TYPES: &[Attr] = &[Attr::dtype("Tkey", ANY), Attr::dtype("Tval", ANY)];
    OpDef::new(signature)
        .attrs(TYPES)
        .stateful()
        .doc("Fills an immutable table from a vector of keys and one of values.")
        .shape(|op| op.input(1).merge(op.input(2))?.with_rank::<1>().map(drop))
        .run(|ctx| {
            let (table, keys) = (Table::of(ctx.input(0))?, ctx.input(1));
            table.is_initialized()?;
            ensure!(keys.rank() == 1, "keys must be a vector, but are {keys}");
            table.import(keys, ctx.input(2))
        })
}

fn export(node: &Node) -> Result<Box<dyn Kernel>> {
    let (key, value) = (node.attr("Tkeys")?, node.attr("Tvalues")?);
    kernel(move |ctx| {
        let table = Table::of(ctx.input(0))?;
        table.check_dtypes(key, value)?;
        table.export(ctx.purse())?.into_iter().try_for_each(|tensor| ctx.output(tensor))
    })
}
