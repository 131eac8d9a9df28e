//! Fills a table from a file that has one entry a line.

use tare_ops_kit::*;

use super::table::Table;
use crate::elements::{ElementsBuilder, Quoted, scalar_string};
use crate::numerals::{integer, push_parsed};

const LINE_NUMBER: i64 = -1;
const WHOLE_LINE: i64 = -2;

const ATTRS: &[Attr] = &[
    Attr::int("key_index").min(WHOLE_LINE),
    Attr::int("value_index").min(WHOLE_LINE),
    Attr::int("vocab_size").min(-1).or_int(-1),
    Attr::string("delimiter").or_str("\t"),
    Attr::int("offset").or_int(0),
];

pub const OPS: &[OpDef] = &[
    from_file("InitializeTableFromTextFile(table_handle: Ref(string), filename: string) -> ()"),
    from_file("InitializeTableFromTextFileV2(table_handle: resource, filename: string) -> ()"),
];

const fn from_file(signature: &'static str) -> OpDef {
    OpDef::new(signature)
        .attrs(ATTRS)
        .stateful()
        .doc("Fills an immutable table from the lines of a file: their columns, text or numbers.")
        .shape(|op| op.input(1).with_rank::<0>().map(drop))
        .kernel(|node| {
            let format = Format::of(node)?;
            kernel(move |ctx| format.fill(ctx))
        })
}

struct Format {
    key_index: i64,
    value_index: i64,
    lines: Option<usize>,
    delimiter: u8,
    first_number: i64,
}

impl Format {
    fn of(node: &Node) -> Result<Self> {
        let delimiter: &[u8] = node.attr("delimiter")?;
        ensure!(delimiter.len() == 1, "the delimiter must be one byte, not {}", Quoted(delimiter));
        Ok(Self {
            key_index: node.attr("key_index")?,
            value_index: node.attr("value_index")?,
            lines: node.attr("vocab_size").ok(),
            delimiter: delimiter[0],
            first_number: node.attr("offset")?,
        })
    }

    fn fill(&self, ctx: &Ctx<'_>) -> Result<()> {
        let (table, path) = (Table::of(ctx.input(0))?, scalar_string(ctx.input(1), "filename")?);
        ensure!(!path.is_empty(), "the filename is empty");
        if table.is_initialized()? {
            return Ok(());
        }
        let text = ctx.resources().files().read(path, ctx.purse())?;
        let filled = self.read(&text, table, ctx.purse()).and_then(|[k, v]| table.import(&k, &v));
        filled.map_err(|error| error.within(format_args!("file {}", Quoted(path))))
    }

    fn read(&self, text: &[u8], table: &Table, purse: &Purse) -> Result<[Tensor; 2]> {
        let column = |dtype| ElementsBuilder::new(dtype, 0, purse);
        let (mut keys, mut values) = (column(table.key.dtype)?, column(table.value.dtype)?);
        let lines = text.split_inclusive(|&byte| byte == b'\n');
        for (number, raw) in lines.take(self.lines.unwrap_or(usize::MAX)).enumerate() {
            let line = raw.strip_suffix(b"\n").unwrap_or(raw);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if line.is_empty() && !raw.ends_with(b"\n") {
                break;
            }
            self.push(line, self.key_index, table.key.dtype, &mut keys)
                .and_then(|()| self.push(line, self.value_index, table.value.dtype, &mut values))
                .map_err(|error| error.within(format_args!("line {}", number + 1)))?;
        }
        let (count, wanted) = (keys.len(), self.lines.unwrap_or(keys.len()));
        ensure!(count == wanted, "vocab_size is {wanted}, but there are only {count} lines");
        ensure!(count > 0, OutOfRange, "there is no line to read");
        Ok([keys.into_vector()?, values.into_vector()?])
    }

    fn push(&self, line: &[u8], index: i64, dtype: DType, to: &mut ElementsBuilder) -> Result<()> {
        ensure!(!line.is_empty(), "it is empty; remove it");
        let text = match index {
            LINE_NUMBER => {
                ensure!(dtype == DType::I64, "its number is an int64, but the table needs {dtype}");
                return to.push(&self.first_number.wrapping_add(to.len() as i64).to_ne_bytes());
            }
            WHOLE_LINE => {
                ensure!(!dtype.is_float(), "a whole line can't be read as {dtype}");
                line
            }
            _ => (line.split(|&byte| byte == self.delimiter).nth(index as usize))
                .ok_or_else(|| error!("{} has no column {index}", Quoted(line)))?,
        };
        if dtype != DType::I32 {
            return push_parsed(text, dtype, to);
        }
        // TensorFlow adds the offset to columns of this one type.
        let number: i32 = integer(text)?;
        to.push(&number.wrapping_add(self.first_number as i32).to_ne_bytes())
    }
}
