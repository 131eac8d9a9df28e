//! Ops that print. Their text goes to the program's log, and never to a standard stream.

use std::fmt::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tare_ops_kit::*;

use crate::scalar_string;

/// A message stops growing at about this many bytes.
const MAX_MESSAGE: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Info,
    Warning,
    Error,
}

static PRINTER: OnceLock<fn(Level, &str)> = OnceLock::new();

/// Says where messages go, once for the process. Until then they are dropped.
pub fn set_printer(printer: fn(Level, &str)) {
    _ = PRINTER.set(printer);
}

pub const OPS: &[OpDef] = &[
    OpDef::new("Print(input: T, data: U) -> (output: T)")
        .attrs(&[
            Attr::dtype("T", ANY),
            Attr::dtype("U", ANY).list().min(0),
            Attr::string("message").or_str(""),
            Attr::int("first_n").or_int(-1),
            Attr::int("summarize").or_int(3),
        ])
        .stateful()
        .doc("Gives its input, and logs `message` and the first elements of `data`.")
        .shape(same_as_input)
        .kernel(print_data),
    OpDef::new("PrintV2(input: string) -> ()")
        .attrs(&[Attr::string("output_stream").or_str("stderr"), Attr::string("end").or_str("\n")])
        .stateful()
        .java("core.Print")
        .doc("Logs a string. `log(warning)` and `log(error)` as `output_stream` set the level.")
        .shape(|op| op.input(0).with_rank::<0>().map(drop))
        .kernel(print_string),
];

fn print_string(node: &Node) -> Result<Box<dyn Kernel>> {
    let level = match node.attr("output_stream")? {
        "stdout" | "stderr" | "log(info)" => Level::Info,
        "log(warning)" => Level::Warning,
        "log(error)" => Level::Error,
        file if file.starts_with("file://") => Level::Info,
        other => bail!(
            "output_stream must be stdout, stderr, log(info), log(warning) or log(error), not {other:?}"
        ),
    };
    let end: &[u8] = node.attr("end")?;
    let end = end.strip_suffix(b"\n").unwrap_or(end).to_vec();
    kernel(move |ctx| {
        let mut message = Message::default();
        message.text(scalar_string(ctx.input(0), "input")?);
        message.text(&end);
        message.send(level);
        Ok(())
    })
}

/// How often a node has run in its session.
struct Runs(AtomicU64);

fn print_data(node: &Node) -> Result<Box<dyn Kernel>> {
    let (name, head) = (node.name.clone(), node.attr::<&[u8]>("message")?.to_vec());
    let first_runs = u64::try_from(node.attr::<i64>("first_n")?).ok();
    let most = usize::try_from(node.attr::<i64>("summarize")?).unwrap_or(usize::MAX);
    kernel(move |ctx| {
        let runs = || ctx.resources().named(&name, || Ok(Runs(0.into())));
        let is_due = match first_runs {
            Some(first) => runs()?.0.fetch_add(1, Relaxed) < first,
            None => true,
        };
        if is_due {
            let mut message = Message::default();
            message.text(&head);
            ctx.inputs(1..ctx.input_count()).try_for_each(|data| message.tensor(data, most))?;
            message.send(Level::Info);
        }
        let input = ctx.take_input(0);
        ctx.output(input)
    })
}

#[derive(Default)]
struct Message(String);

impl Message {
    /// Escapes line ends and the like, so that a request's text can't pose as a line of a log.
    fn text(&mut self, bytes: &[u8]) {
        let room = MAX_MESSAGE.saturating_sub(self.0.len());
        for character in String::from_utf8_lossy(&bytes[..bytes.len().min(room)]).chars() {
            match character.is_control() {
                true => self.0.extend(character.escape_default()),
                false => self.0.push(character),
            }
        }
        self.0.push_str(if bytes.len() > room { "..." } else { "" });
    }

    fn tensor(&mut self, tensor: &Tensor, most: usize) -> Result<()> {
        self.0.push('[');
        for at in 0..tensor.len() {
            if at >= most || self.0.len() > MAX_MESSAGE {
                self.0.push_str("...");
                break;
            }
            self.0.push_str(if at > 0 { " " } else { "" });
            match tensor.dtype() {
                DType::String => self.text(tensor.strings()?.get(at)),
                DType::Bool => {
                    _ = write!(self.0, "{}", u8::from(tensor.values::<Bool>()?[at].get()))
                }
                DType::Resource | DType::Variant => _ = write!(self.0, "{tensor}"),
                dtype => self.0.push_str(&by_type!(dtype, [numbers], T => {
                    Ok(tensor.values::<T>()?[at].to_string())
                })?),
            }
        }
        self.0.push(']');
        Ok(())
    }

    fn send(self, level: Level) {
        PRINTER.get().inspect(|print| print(level, &self.0));
    }
}
