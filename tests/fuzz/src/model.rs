//! A SavedModel is inspected, loaded, called and copied: from its [`Files`], or from a zip.

use std::io::{Cursor, Write};
use std::sync::Arc;

use prost::Message;
use tare::graph::{Cancel, Port};
use tare::import::files::Source;
use tare::import::saved_model::Signature;
use tare::{LoadOptions, ModelInfo, RunOptions, SavedModel, SignaturePorts};
use tare_core::{Account, DType, Kind, Result, Shape, Tensor, error};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::fixtures::{Files, one_file};
use crate::target::{Target, Timeout};

pub const MODEL: Target = Target {
    read: |input, account, timeout| {
        let files = Arc::new(Files::decode(input).map_err(|cause| error!("{cause}"))?);
        serve(&|| Source::Tree(files.clone()), account, timeout)
    },
    seeds: || Files::of_models(90_000).iter().map(Files::encode_to_vec).collect(),
};

pub const ARCHIVE: Target = Target {
    read: |input, account, timeout| serve(&|| one_file("model.zip", input), account, timeout),
    seeds: archives,
};

fn serve(source: &dyn Fn() -> Source, account: &Account, timeout: Timeout) -> Result<()> {
    _ = ModelInfo::read_from(source(), None, account);
    let options = LoadOptions { timeout, ..LoadOptions::default() };
    let model = SavedModel::load_from(source(), &options, account)?;
    model.session().resources().files().trust_feeds(false);
    let cancel = Cancel::after(timeout);
    model.signatures().iter().for_each(|signature| _ = call(&model, signature, &cancel));
    _ = model.for_serving(&[], &account.child("the copy"));
    Ok(())
}

/// Calls a signature with zeros.
fn call(model: &SavedModel, signature: &Signature, cancel: &Cancel) -> Result<Vec<Tensor>> {
    let session = model.session();
    let (graph, purse) = (session.graph().read(), session.account().purse(Kind::Tensors));
    let ports = SignaturePorts::of(signature, &graph)?;
    let zeros = |&port: &Port| {
        let declared = tare::declared_shape(&graph, port);
        let shape: Shape =
            declared.dims().unwrap_or(&[None]).iter().map(|at| at.unwrap_or(2)).collect();
        Tensor::zeros(tare::dtype_of(&graph, port).unwrap_or(DType::F32), shape, &purse)
    };
    let feeds = ports.feeds.iter().map(zeros).collect::<Result<_>>()?;
    drop(graph);
    session.run(ports.request(), feeds, &RunOptions::new(&purse, cancel))
}

fn archives() -> Vec<Vec<u8>> {
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let deflated = stored.compression_method(CompressionMethod::Deflated);
    let forms = [("", stored), ("", deflated), ("export/12/", deflated.large_file(true))];
    let models = ["init_main_op", "pinned_to_gpu"].map(Files::of_model);
    models
        .iter()
        .flat_map(|files| forms.map(|(top, options)| zipped(files, top, options)))
        .collect()
}

pub fn zipped(files: &Files, top: &str, options: SimpleFileOptions) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in &files.by_path {
        zip.start_file(format!("{top}{path}"), options).unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
