//! The small formats: `tf.Example` and `tf.SequenceExample`, vocabulary files, `.npy` and JSON.

use std::sync::LazyLock;

use prost::Message;
use tare::graph::{AttrValue, Graph, Node, StaticShape};
use tare::import::proto::{GraphDef, TensorProto, attr_value::Value};
use tare::import::{Bytes, dtype_from_proto};
use tare::{Eager, EagerOp, SharedGraph, registry};
use tare_cli::tensor::{json, npy};
use tare_core::{Account, Buffer, DType, Kind, Result, Tensor, error};

use crate::fixtures::tests_folder;
use crate::graph;
use crate::target::{Target, Timeout};

pub const INPUTS: Target = Target { read, seeds };

/// Each part that is there is read.
#[derive(Clone, PartialEq, Message)]
struct Input {
    #[prost(message, tag = "1")]
    examples: Option<Examples>,
    #[prost(message, tag = "2")]
    vocabulary: Option<Vocabulary>,
    #[prost(message, tag = "3")]
    npy: Option<Array>,
    #[prost(message, tag = "4")]
    json: Option<Array>,
}

#[derive(Clone, PartialEq, Message)]
struct Examples {
    /// Which of the [`PARSERS`] is fed.
    #[prost(uint32, tag = "1")]
    parser: u32,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    serialized: Vec<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
struct Vocabulary {
    #[prost(bytes, tag = "1")]
    text: Vec<u8>,
    /// The dtypes of the keys and the values, and then the [`FORMAT`].
    #[prost(int64, repeated, packed = "false", tag = "2")]
    numbers: Vec<i64>,
}

#[derive(Clone, PartialEq, Message)]
struct Array {
    #[prost(bytes, tag = "1")]
    file: Vec<u8>,
    #[prost(int32, tag = "2")]
    dtype: i32,
}

const FORMAT: [&str; 4] = ["key_index", "value_index", "vocab_size", "offset"];

/// The recorded graphs that parse examples.
static PARSERS: LazyLock<Vec<GraphDef>> = LazyLock::new(|| {
    let paths = ["ParseExample", "ParseExampleV2", "ParseSequenceExampleV2"]
        .map(|op| tests_folder().join(format!("cases/ops/{op}.jsonl.gz")));
    let graphs = paths.iter().flat_map(|path| graph::recorded(path));
    graphs.filter_map(|mut graph| examples_in(&mut graph).is_some().then_some(graph)).collect()
});

fn read(input: &[u8], account: &Account, timeout: Timeout) -> Result<()> {
    let input = Input::decode(input).map_err(|cause| error!("{cause}"))?;
    let outcomes = [
        input.examples.map(|examples| examples.parse(account, timeout)),
        input.vocabulary.map(|vocabulary| vocabulary.fill_table(account)),
        input.npy.map(|array| array.read_npy(account)),
        input.json.map(|array| array.read_json(account)),
    ];
    outcomes.into_iter().flatten().collect()
}

/// The tensor that a graph's parser is fed.
fn examples_in(graph: &mut GraphDef) -> Option<&mut TensorProto> {
    let parser = graph.node.iter().find(|node| node.op.starts_with("Parse"))?;
    let source = graph.node.iter().position(|node| Some(&node.name) == parser.input.first())?;
    match &mut graph.node[source].attr.get_mut(graph::FED)?.value {
        Some(Value::Tensor(tensor)) => Some(tensor),
        _ => None,
    }
}

impl Examples {
    fn parse(self, account: &Account, timeout: Timeout) -> Result<()> {
        let mut parser = PARSERS[self.parser as usize % PARSERS.len()].clone();
        examples_in(&mut parser).expect("it was chosen for them").string_val = self.serialized;
        graph::run_ends(graph::import(&parser.encode_to_vec().into(), account)?, timeout)
    }
}

impl Vocabulary {
    fn fill_table(self, account: &Account) -> Result<()> {
        const PATH: &str = "memory:/words.txt";
        let (eager, purse) = (Eager::new(account.clone()), account.purse(Kind::Tables));
        let mut text = Buffer::unfilled(self.text.len(), &purse, &PATH)?;
        text.copy_from_slice(&self.text);
        let session = eager.session(SharedGraph::new(Graph::new(account)));
        session.resources().files().hold(PATH.into(), text);
        let run = |op, attrs: Vec<(&'static str, AttrValue)>, inputs: &[Tensor]| {
            let node = Node::new("op", registry().resolve(op), attrs.into_iter().collect());
            let dtypes: Vec<_> = inputs.iter().map(Tensor::dtype).collect();
            eager.run(&EagerOp::new(node, &vec![1; inputs.len()], &dtypes)?, inputs, &purse)
        };

        let dtypes = self.numbers.iter().flat_map(|&code| dtype_from_proto(code as i32));
        let dtypes = ["key_dtype", "value_dtype"].into_iter().zip(dtypes.map(AttrValue::Type));
        let table = run("HashTableV2", dtypes.collect(), &[])?.remove(0);
        let format = self.numbers.iter().skip(2).copied().map(AttrValue::Int);
        let inputs = [table, Tensor::from_strings([], [PATH], &purse)?];
        run("InitializeTableFromTextFileV2", FORMAT.into_iter().zip(format).collect(), &inputs)?;
        run("LookupTableSizeV2", Vec::new(), &inputs[..1]).map(drop)
    }
}

impl Array {
    fn read_npy(self, account: &Account) -> Result<()> {
        let purse = account.purse(Kind::Tensors);
        let tensor = npy::read(&self.file, dtype_from_proto(self.dtype)?, &purse)?;
        let mut file = Vec::new();
        npy::write(&tensor, &mut file).expect("what was read can be written");
        let again = npy::read(&file, tensor.dtype(), &purse)?;
        assert_eq!(again.shape(), tensor.shape());
        Ok(())
    }

    fn read_json(self, account: &Account) -> Result<()> {
        let purse = account.purse(Kind::Tensors);
        let (value, _charge) = json::parse(&self.file, &purse)?;
        let tensor =
            json::read(&value, dtype_from_proto(self.dtype)?, &StaticShape::UNKNOWN, &purse)?;
        serde_json::to_vec(&json::Nested::of(&tensor)?).expect("what was read can be written");
        Ok(())
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let examples = (0..).zip(PARSERS.iter().cloned()).filter_map(|(parser, mut graph)| {
        let serialized = examples_in(&mut graph)?.string_val.clone();
        Some(Input { examples: Some(Examples { parser, serialized }), ..Input::default() })
    });
    let [string, int32, int64, float] =
        [DType::String, DType::I32, DType::I64, DType::F32].map(|dtype| i64::from(dtype.code()));
    let vocabularies = [
        ("tare\ngröße\nnet\n", [string, int64, -2, -1, -1, 0]),
        ("tare\r\ngross\r\nnet", [int64, string, -1, -2, 2, 5]),
        ("tare\t-7\nnet\t2147483647\n", [string, int32, 0, 1, -1, 1]),
        ("1\tx\t0.5\n-2\ty\t1e-3\n", [int64, float, 0, 2, 2, 0]),
    ]
    .map(|(text, numbers)| Vocabulary { text: text.into(), numbers: numbers.into() })
    .map(|vocabulary| Input { vocabulary: Some(vocabulary), ..Input::default() });
    let arrays = [
        ("<f4", "False", "(2, 3)", DType::F32),
        (">i2", "True", "(3, 2, 2)", DType::I64),
        ("<c8", "False", "(3,)", DType::C128),
        ("|b1", "False", "(24,)", DType::F16),
        ("<U2", "True", "(3, 1)", DType::String),
        ("|S24", "False", "()", DType::String),
    ]
    .map(|(descr, order, shape, dtype)| {
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}");
        let start =
            [&b"\x93NUMPY\x01\x00"[..], &[header.len() as u8, 0], header.as_bytes()].concat();
        let array = Array { file: [start, [1, 0, 0, 0].repeat(6)].concat(), dtype: dtype.code() };
        Input { npy: Some(array), ..Input::default() }
    });
    let lists = [
        (r#"[[0.1, "NaN"], ["-Infinity", -2e3]]"#, DType::F32),
        ("[-9223372036854775808, 255, true]", DType::I64),
        ("\u{feff}[[], []]", DType::U8),
        (r#"[{"re": 1, "im": -0.5}]"#, DType::C64),
        (r#"["größe\u00e9", {"b64": "/wA="}]"#, DType::String),
    ]
    .map(|(text, dtype)| Array { file: text.into(), dtype: dtype.code() })
    .map(|array| Input { json: Some(array), ..Input::default() });
    let all = examples.chain(vocabularies).chain(arrays).chain(lists);
    all.map(|input| input.encode_to_vec()).collect()
}
