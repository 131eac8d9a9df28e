//! Trips the limits of `docs/limits.md`. Those on images and variants are tested beside their ops.

use std::io::{self, Cursor};
use std::sync::Arc;

use prost::Message;
use tare::graph::{Cancel, Graph, StaticShape};
use tare::import::files::{Archive, File, Source, Stream, Tree};
use tare::import::import_graph_def;
use tare::import::proto::GraphDef;
use tare::{ModelInfo, Request, RunOptions, Session, SharedGraph, registry};
use tare_cli::tensor::json;
use tare_core::{Account, Code, DType, Kind, Result, Tensor};
use tare_fuzz::{ARCHIVE, Files, GRAPH, MODEL, delimited, one_file, zipped};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{assert_refused, constant, model_with, parse, run_text};

/// As large as a Java thread's by default. An optimised build takes a small part of that.
fn on_java_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

#[test]
fn a_graph_of_2_gib_is_refused_unread() {
    let inspect = |size| {
        let zeros = Stream::new(size, || Ok(Box::new(io::repeat(0xFF))));
        let source = Source::File { name: "graph.pb".into(), file: Arc::new(zeros) };
        ModelInfo::read_from(source, None, &Account::root("the test"))
    };
    assert_refused(inspect(1 << 31), Code::OutOfRange, "must be under 2 GiB");
    assert_refused(inspect((1 << 31) - 1), Code::InvalidArgument, "a number is too long");
}

#[test]
fn messages_nest_48_deep() {
    // A node, an entry and its value, and then a function, an entry and a value for each level.
    let binary = |levels| {
        let entry = |value: &[u8]| [delimited(1, b"f"), delimited(2, value)].concat();
        let value =
            (0..levels).fold(vec![], |value, _| delimited(10, &delimited(2, &entry(&value))));
        let node = [delimited(1, b"a"), delimited(2, b"NoOp"), delimited(5, &entry(&value))];
        delimited(1, &node.concat())
    };
    let text = |levels| {
        let (open, close) =
            ("func { attr { key: 'f' value { ".repeat(levels), "}}}".repeat(levels));
        format!("#\nnode {{ name: 'a' op: 'NoOp' attr {{ key: 'f' value {{ {open}{close} }} }} }}")
    };
    on_java_stack(|| {
        GRAPH.run(&binary(15)).unwrap();
        GRAPH.run(text(14).as_bytes()).unwrap();
        for input in [binary(16), binary(2000), text(15).into(), text(2000).into()] {
            assert_refused(GRAPH.run(&input), Code::InvalidArgument, "nested more than 48 deep");
        }
    });
}

/// Function 0 is called, and each calls the next so many times.
fn calls(depth: usize, times: usize) -> String {
    let call = |name: usize, function: usize| {
        format!(
            "{{ name: 'c{name}' op: 'StatefulPartitionedCall' attr {{ key: 'Tin' }}
                attr {{ key: 'Tout' }} attr {{ key: 'f' value {{ func {{ name: 'f{function}' }} }} }} }}"
        )
    };
    let function = |at: usize| {
        let calls = (0..times).filter(|_| at + 1 < depth).map(|name| {
            format!(
                "node_def {} control_ret {{ key: 'c{name}' value: 'c{name}' }}",
                call(name, at + 1)
            )
        });
        format!("function {{ signature {{ name: 'f{at}' }} {} }}", calls.collect::<String>())
    };
    format!("node {} library {{ {} }}", call(0, 0), (0..depth).map(function).collect::<String>())
}

/// With no limit on memory or time.
fn run_first_node(graph_def: GraphDef) -> Result<Vec<Tensor>> {
    let account = Account::root("the test");
    let mut graph = Graph::new(&account);
    import_graph_def(
        &mut graph,
        registry(),
        &graph_def.encode_to_vec().into(),
        Default::default(),
    )?;
    let targets = &[graph.nodes().next().unwrap().0];
    let (purse, cancel) = (account.purse(Kind::Tensors), Cancel::default());
    let session = Session::new(SharedGraph::new(graph), account);
    session.run(
        Request { targets, ..Request::default() },
        vec![],
        &RunOptions::new(&purse, &cancel),
    )
}

#[test]
fn functions_nest_64_deep() {
    let run = |text: String| on_java_stack(|| run_first_node(parse(&text)));
    run(calls(64, 1)).unwrap();
    assert_refused(run(calls(65, 1)), Code::Unimplemented, "nest more than 64 deep");
    let recursive = calls(2, 1).replace("func { name: 'f1' }", "func { name: 'f0' }");
    assert_refused(run(recursive), Code::Unimplemented, "calls itself");
}

#[test]
#[ignore = "takes a minute unoptimised"]
fn a_plan_has_at_most_4_million_nodes() {
    let mut graph: GraphDef = parse(&calls(3, 50));
    let leaf = graph.library.as_mut().unwrap().function.last_mut().unwrap();
    for at in 0..2000 {
        let name = format!("n{at}");
        leaf.node_def.push(parse(&format!("name: '{name}' op: 'ControlTrigger'")));
        leaf.control_ret.insert(name.clone(), name);
    }
    assert_refused(run_first_node(graph), Code::InvalidArgument, "more than 4194304 nodes");
}

#[test]
fn a_tensor_has_at_most_254_dimensions() {
    let of_rank = |rank| {
        let shape = format!("tensor_shape {{ {} }}", "dim { size: 1 }".repeat(rank));
        run_text(&constant("a", "DT_FLOAT", &shape))
    };
    of_rank(254).unwrap();
    assert_refused(of_rank(255), Code::InvalidArgument, "the most is 254");
}

#[test]
fn a_list_has_at_most_131072_tensors() {
    let unpack =
        "node { name: 'b' op: 'Unpack' input: 'a' attr { key: 'T' value { type: DT_FLOAT } }
                  attr { key: 'num' value { i: 131073 } } }";
    let graph = constant("a", "DT_FLOAT", "") + unpack;
    assert_refused(run_text(&graph), Code::InvalidArgument, "the most is 131072");
    let function =
        "library { function { signature { name: 'f' } node_def { name: 'a' op: 'Unheard' }
                    node_def { name: 'b' op: 'Unheard' input: 'a:out:4000000000' } } }";
    assert_refused(run_text(function), Code::InvalidArgument, "at most 131072 tensors");
}

#[test]
fn a_model_has_at_most_256_graphs() {
    let mut files = Files::of_model("init_main_op");
    files.by_path.get_mut("saved_model.pb").unwrap().extend(delimited(2, b"").repeat(255));
    MODEL.run(&files.encode_to_vec()).unwrap();
    files.by_path.get_mut("saved_model.pb").unwrap().extend(delimited(2, b""));
    assert_refused(MODEL.run(&files.encode_to_vec()), Code::OutOfRange, "more than 256 graphs");
}

#[test]
fn an_initializer_that_never_ends_is_stopped_by_the_timeout() {
    let (int, flag) = ("type: DT_INT32", "type: DT_BOOL");
    let graph = format!(
        "{} node {{ name: 'init' op: 'While' input: 'zero'
           attr {{ key: 'T' value {{ list {{ {int} }} }} }}
           attr {{ key: 'cond' value {{ func {{ name: 'always' }} }} }}
           attr {{ key: 'body' value {{ func {{ name: 'same' }} }} }} }}
         library {{
           function {{ signature {{ name: 'always' input_arg {{ name: 'i' {int} }} output_arg {{ name: 'o' {flag} }} }}
             {} ret {{ key: 'o' value: 'yes:output:0' }} }}
           function {{ signature {{ name: 'same' input_arg {{ name: 'i' {int} }} output_arg {{ name: 'o' {int} }} }}
             ret {{ key: 'o' value: 'i' }} }} }}",
        constant("zero", "DT_INT32", ""),
        constant("yes", "DT_BOOL", "bool_val: true").replacen("node", "node_def", 1),
    );
    let outcome = MODEL.run_briefly(&model_with(&graph, "none").encode_to_vec());
    assert_refused(outcome, Code::DeadlineExceeded, "its timeout");
}

fn open_archive(zip: &[u8]) -> Result<Archive> {
    let Source::File { name, file } = one_file("model.zip", zip) else { unreachable!() };
    Archive::open(&name, file, &Account::root("the test").purse(Kind::Graph))
}

fn empty_entries(count: usize, name_len: usize) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    (0..count)
        .for_each(|at| zip.start_file(format!("{}{at}", "n".repeat(name_len)), stored).unwrap());
    zip.finish().unwrap().into_inner()
}

#[test]
fn an_archive_lists_at_most_65536_files_in_8_mib() {
    assert_refused(open_archive(&empty_entries(65_537, 0)), Code::OutOfRange, "the most is 65536");
    assert_refused(open_archive(&empty_entries(150, 60_000)), Code::DataLoss, "8 MiB");
}

#[test]
fn each_file_of_a_large_archive_can_be_opened() {
    let archive = open_archive(&empty_entries(20_000, 0)).unwrap();
    assert!((0..20_000).all(|at| archive.open(&at.to_string()).is_ok_and(|file| file.size() == 0)));
}

/// A zip of stored files, whose list says that each is deflated and has that size.
fn claiming(files: &Files, size: u32) -> Vec<u8> {
    let mut zip = zipped(
        files,
        "",
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
    );
    let list = u32::from_le_bytes(*zip[zip.len() - 6..].first_chunk().unwrap()) as usize;
    for at in list..zip.len() {
        if zip[at..].starts_with(b"PK\x01\x02") {
            zip[at + 10] = 8;
            zip[at + 24..][..4].copy_from_slice(&size.to_le_bytes());
        }
    }
    zip
}

#[test]
fn an_archive_unpacks_to_4_gib_or_100_times_its_size() {
    let files = Files { by_path: ["a", "b"].map(|name| (name.into(), vec![0; 3 << 20])).into() };
    let archive = open_archive(&claiming(&files, 3 << 30)).unwrap();
    let size = |name| archive.open(name).map(|file: Arc<dyn File>| file.size());
    assert_eq!([size("a").unwrap(), size("a").unwrap()], [3 << 30; 2]);
    assert!(size("b").unwrap_err().to_string().contains("over 4 GiB and over 100 times"));
}

#[test]
fn an_entry_cannot_claim_more_than_its_bytes_unpack_to() {
    let zip = claiming(&Files::of_model("init_main_op"), 1 << 30);
    assert_refused(ARCHIVE.run(&zip), Code::DataLoss, "more than its bytes can unpack to");
}

#[test]
fn json_nests_127_deep() {
    let purse = Account::root("the test").purse(Kind::Tensors);
    let read = |depth| {
        let (value, _) =
            json::parse(format!("{}1{}", "[".repeat(depth), "]".repeat(depth)).as_bytes(), &purse)?;
        json::read(&value, DType::I32, &StaticShape::UNKNOWN, &purse)
    };
    assert_eq!(read(127).unwrap().rank(), 127);
    assert_refused(read(128), Code::InvalidArgument, "recursion limit");
}

#[test]
fn an_empty_tensor_is_not_written_as_endless_json() {
    let purse = Account::root("the test").purse(Kind::Tensors);
    let empty = |shape: [usize; 2]| Tensor::zeros(DType::F32, shape, &purse).unwrap();
    assert_refused(json::Nested::of(&empty([1 << 40, 0])), Code::InvalidArgument, "empty lists");
    assert_eq!(
        serde_json::to_string(&json::Nested::of(&empty([0, 1 << 40])).unwrap()).unwrap(),
        "[]"
    );
}
