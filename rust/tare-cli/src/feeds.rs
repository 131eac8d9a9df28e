//! The inputs that the command line gives.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::Value;
use tare::core::{ChargedVec, Purse, Result, Tensor, bail, ensure, error};
use tare::graph::Port;
use tare::graph::files::unreadable;

use crate::call::{Call, End};
use crate::tensor::{json, npy};

#[derive(Args)]
pub struct FeedArguments {
    /// One input, by its key or its name in the graph: JSON, or a .json or .npy file
    #[arg(short, long = "input", value_name = "NAME=VALUE")]
    input: Vec<String>,

    /// A JSON file with an object of inputs by name, or - for standard input
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
}

#[derive(Default)]
pub struct Feeds(pub Vec<(Port, Tensor)>);

impl FeedArguments {
    pub fn read(&self, call: &Call, purse: &Purse) -> Result<Feeds> {
        let mut feeds = Feeds::default();
        if let Some(path) = &self.inputs {
            let text = read_file(path, purse)?;
            feeds.add_object(&text, call, purse).map_err(|error| error.within(path.display()))?;
        }
        for argument in &self.input {
            let Some((name, value)) = argument.split_once('=') else {
                bail!("--input takes NAME=VALUE, not '{argument}'")
            };
            let end = call.find("input", &call.inputs, name)?;
            feeds.add(&end, read_value(value, &end, purse))?;
        }
        feeds.sort_as(call);
        Ok(feeds)
    }
}

impl Feeds {
    pub fn has(&self, port: Port) -> bool {
        self.0.iter().any(|(fed, _)| *fed == port)
    }

    pub fn add(&mut self, end: &End, tensor: Result<Tensor>) -> Result<()> {
        ensure!(!self.has(end.port), "input '{}' is given twice", end.name);
        let tensor = tensor.map_err(|error| error.within(format_args!("input '{}'", end.name)))?;
        self.0.push((end.port, tensor));
        Ok(())
    }

    /// In the signature's order, a run finds the plan that was made at load.
    pub fn sort_as(&mut self, call: &Call) {
        self.0.sort_by_key(|(port, _)| call.inputs.iter().position(|end| end.port == *port));
    }

    fn add_object(&mut self, text: &[u8], call: &Call, purse: &Purse) -> Result<()> {
        let (value, _charge) = json::parse(text, purse)?;
        match (value.as_object().filter(|_| !json::is_element(&value)), &call.inputs[..]) {
            (Some(object), _) => object.iter().try_for_each(|(name, value)| {
                let end = call.find("input", &call.inputs, name)?;
                self.add(&end, from_json(value, &end, purse))
            }),
            (None, [only]) => self.add(only, from_json(&value, only, purse)),
            (None, _) => bail!("it must be an object with a key for each input"),
        }
    }
}

fn from_json(value: &Value, end: &End, purse: &Purse) -> Result<Tensor> {
    json::read(value, end.known_dtype()?, &end.shape, purse)
}

fn read_value(value: &str, end: &End, purse: &Purse) -> Result<Tensor> {
    let from_text = |text: &[u8]| from_json(&json::parse(text, purse)?.0, end, purse);
    if value.starts_with(['[', '{', '"']) || serde_json::from_str::<Value>(value).is_ok() {
        return from_text(value.as_bytes());
    }
    let file = read_file(Path::new(value), purse).map_err(|error| {
        error!("{error}. A value is a file or JSON, whose text goes in double quotes")
    })?;
    let tensor = if npy::is_npy(&file) {
        npy::read(&file, end.known_dtype()?, purse)
    } else {
        from_text(&file)
    };
    tensor.map_err(|error| error.within(value))
}

/// A file may be a pipe, so its size is found by reading it.
fn read_file(path: &Path, purse: &Purse) -> Result<ChargedVec<u8>> {
    let failed = |cause| unreadable(&path.display().to_string(), cause);
    let mut reader: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(std::fs::File::open(path).map_err(failed)?),
    };
    let (mut contents, mut chunk) = (ChargedVec::new(purse, "a file of inputs"), vec![0; 64 << 10]);
    loop {
        match reader.read(&mut chunk).map_err(failed)? {
            0 => return Ok(contents),
            len => contents.extend_from_slice(&chunk[..len])?,
        }
    }
}
