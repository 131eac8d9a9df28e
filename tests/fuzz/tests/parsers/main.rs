//! The parsers under seeded mutations, at their limits, and on what was once found wrong.

mod findings;
mod limits;
mod mutations;
mod paths;

use prost::Message;
use tare::import::proto::{GraphDef, SavedModel};
use tare::import::{Schema, text_to_binary};
use tare_core::{Account, Code, Kind, Result};
use tare_fuzz::{Files, GRAPH};

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, code: Code, words: &str) {
    let error = outcome.err().expect("it wasn't refused");
    assert!(error.code() == code && error.message().contains(words), "{:?}: {error}", error.code());
}

fn parse<M: Schema>(text: &str) -> M {
    let purse = Account::root("the test").purse(Kind::Graph);
    M::decode(text_to_binary::<M>(text.as_bytes(), &purse).unwrap()).unwrap()
}

fn run_text(graph: &str) -> Result<()> {
    GRAPH.run(&parse::<GraphDef>(graph).encode_to_vec())
}

/// A constant, as text.
fn constant(name: &str, dtype: &str, value: &str) -> String {
    format!(
        "node {{ name: '{name}' op: 'Const' attr {{ key: 'dtype' value {{ type: {dtype} }} }}
          attr {{ key: 'value' value {{ tensor {{ dtype: {dtype} {value} }} }} }} }}"
    )
}

/// A model of that graph, which runs the node `init` when it is loaded. The node `asset` is given
/// the path of the asset.
fn model_with(graph: &str, asset: &str) -> Files {
    let model: SavedModel = parse(&format!(
        "meta_graphs {{
           meta_info_def {{ tags: 'serve' }}
           graph_def {{ {} {graph} }}
           asset_file_def {{ tensor_info {{ name: 'asset:0' }} filename: {asset:?} }}
           collection_def {{ key: 'saved_model_main_op' value {{ node_list {{ value: 'init' }} }} }}
         }}",
        constant("asset", "DT_STRING", "")
    ));
    Files { by_path: [("saved_model.pb".into(), model.encode_to_vec())].into() }
}
