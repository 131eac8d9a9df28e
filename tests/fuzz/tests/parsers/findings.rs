//! Each input that once went wrong, made small, with the right result.

use prost::Message;
use tare::ModelInfo;
use tare::import::proto::{BundleEntryProto, GraphDef};
use tare_cli::tensor::json;
use tare_core::{Account, Code, Kind};
use tare_fuzz::checkpoint::Parts;
use tare_fuzz::{ARCHIVE, CHECKPOINT, Files, one_file, zipped};
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use crate::{assert_refused, constant, parse, run_text};

#[test]
fn a_damaged_asset_in_a_zip_fails_its_checksum() {
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut zip = zipped(&Files::of_model("init_main_op"), "", stored);
    let at = zip.windows(3).position(|bytes| bytes == b"net").unwrap();
    zip[at] = b'w';
    assert_refused(ARCHIVE.run(&zip), Code::DataLoss, "words.txt: it fails its checksum");
}

#[test]
fn inspecting_lists_only_so_many_of_the_outputs_that_nodes_declare() {
    let unpack = |at| {
        format!(
            "node {{ name: 'b{at}' op: 'Unpack' input: 'a' attr {{ key: 'num' value {{ i: 2100 }} }}
               attr {{ key: 'T' value {{ type: DT_FLOAT }} }} }}"
        )
    };
    let graph: GraphDef = parse(&(constant("a", "DT_FLOAT", "") + &unpack(0) + &unpack(1)));
    let source = one_file("graph.pb", &graph.encode_to_vec());
    let info = ModelInfo::read_from(source, None, &Account::root("the test")).unwrap();
    assert_eq!(info.outputs.len(), 4096);
}

#[test]
fn a_slice_that_is_listed_again_and_again_is_not_read() {
    let (mut parts, _) = Parts::of(&Files::of_model("v1_sharded")).unwrap();
    for entry in parts.entries.iter_mut().filter(|entry| !entry.key.is_empty()) {
        let mut proto = BundleEntryProto::decode(&*entry.value).unwrap();
        proto.slices = vec![proto.slices; 1000].concat();
        entry.value = proto.encode_to_vec();
    }
    assert_refused(CHECKPOINT.run(&parts.encode_to_vec()), Code::DataLoss, "don't make a whole");
}

#[test]
fn a_block_that_an_index_lists_twice_is_refused() {
    let empty_block = vec![0, 0, 0, 0, 1, 0, 0, 0, 0];
    let mut parts = Parts { blocks: vec![empty_block], ..Parts::default() };
    assert_refused(CHECKPOINT.run(&parts.encode_to_vec()), Code::DataLoss, "has no header");
    // The list's ninth byte is the second block's offset, 13. This makes it the first's.
    parts.list_flips = vec![0, 0, 0, 0, 0, 0, 0, 0, 13];
    assert_refused(CHECKPOINT.run(&parts.encode_to_vec()), Code::DataLoss, "a block is malformed");
}

#[test]
fn json_is_charged_for_its_objects() {
    let purse = Account::root("the test").purse(Kind::Tensors);
    let (_, charge) =
        json::parse(format!("[{}0]", r#"{"":0},"#.repeat(1000)).as_bytes(), &purse).unwrap();
    assert!(charge.bytes() > 1000 * 11 * size_of::<(String, serde_json::Value)>());
}

#[test]
fn what_is_fed_to_a_node_of_no_known_type_is_checked_where_it_is_used() {
    let float = "attr { key: 'T' value { type: DT_FLOAT } }";
    let merge =
        format!("op: 'Merge' input: ['x', 'x'] {float} attr {{ key: 'N' value {{ i: 2 }} }}");
    for (op, reader) in
        [("Placeholder", format!("op: 'Sinh' input: 'x' {float}")), ("Unheard", merge)]
    {
        let fed = |dtype| {
            run_text(&format!(
                "node {{ name: 'x' op: '{op}' attr {{ key: '_fed' value {{ tensor {{ dtype: {dtype} }} }} }} }}
                 node {{ name: 'y' {reader} }}"
            ))
        };
        fed("DT_FLOAT").unwrap();
        assert_refused(
            fed("DT_INT32"),
            Code::InvalidArgument,
            "it needs float, but a custom op or a feed",
        );
    }
}
