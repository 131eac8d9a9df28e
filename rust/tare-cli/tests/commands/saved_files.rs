//! Files as people's editors save them, in folders as people name them.

use std::fs;
use std::path::Path;

use crate::run::assert_prints;
use crate::{assert_fails, scratch, tare};

const MODELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/models");
const WORDS: &str = r#"words=["tare", "net", "größe"]"#;

const GRAPH: &str = "\
node { name: 'size' op: 'Const' attr { key: 'dtype' value { type: DT_STRING } }
       attr { key: 'value' value { tensor { dtype: DT_STRING string_val: 'größe' } } } }
";

#[derive(Clone, Copy, Debug)]
enum Saved {
    Plainly,
    WithCrLf,
    WithCr,
    WithMark,
    WithoutLastNewline,
    AsUtf16,
    AsLatin1,
}
use Saved::*;

impl Saved {
    fn bytes(self, text: &str) -> Vec<u8> {
        match self {
            Plainly => text.into(),
            WithCrLf => text.replace('\n', "\r\n").into(),
            WithCr => text.replace('\n', "\r").into(),
            WithMark => format!("\u{feff}{text}").into(),
            WithoutLastNewline => text.trim_end().into(),
            AsUtf16 => {
                format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            AsLatin1 => text.chars().map(|letter| letter as u8).collect(),
        }
    }

    /// Returns the file's path.
    fn write(self, text: &str, folder: &Path, name: &str) -> String {
        let path = folder.join(name);
        fs::write(&path, self.bytes(text)).unwrap();
        path.to_str().unwrap().into()
    }
}

/// The ids are TensorFlow 2.18's, which takes a vocabulary as bytes and splits it only at LF.
#[test]
fn a_vocabulary_gives_tensorflows_ids() {
    let model = scratch("Wörter für März");
    let assets = scratch("Wörter für März/assets");
    let original = Path::new(MODELS).join("init_main_op");
    fs::copy(original.join("saved_model.pb"), model.join("saved_model.pb")).unwrap();
    for (saved, ids) in [
        (Plainly, "0,2,3"),
        (WithCrLf, "0,2,3"),
        (WithoutLastNewline, "0,2,3"),
        (WithMark, "-1,2,3"),
        (AsLatin1, "0,2,-1"),
        (WithCr, "-1,-1,-1"),
        (AsUtf16, "-1,-1,-1"),
    ] {
        saved.write("tare\ngross\nnet\ngröße\n", &assets, "words.txt");
        let outcome = tare(&["run", model.to_str().unwrap(), "-i", WORDS]);
        assert_prints(outcome, &format!(r#"{{"ids":[{ids}]}}"#));
    }
}

#[test]
fn a_text_graph_gives_the_same_answer_or_the_cause() {
    let folder = scratch("graphes à lire");
    let as_saved_model = format!(
        "meta_graphs {{ meta_info_def {{ tags: 'serve' }} graph_def {{\n{GRAPH}}}
         signature_def {{ key: 'only' value {{
           outputs {{ key: 'size' value {{ name: 'size:0' dtype: DT_STRING }} }} }} }} }}\n"
    );
    for (text, name) in [(GRAPH, "Größe.PBTXT"), (&as_saved_model, "saved_model.pbtxt")] {
        let write = |saved: Saved, text: &str| {
            let file = saved.write(text, &folder, name);
            if name.starts_with("saved") { folder.to_str().unwrap().into() } else { file }
        };
        let commented = format!("# größe\n{text}");
        let readable = [Plainly, WithCrLf, WithMark, WithoutLastNewline];
        for (saved, text) in
            readable.map(|way| (way, &*commented)).into_iter().chain([(WithCr, text)])
        {
            assert_prints(tare(&["run", &write(saved, text), "-o", "size"]), r#"{"size":"größe"}"#);
        }
        assert_fails(&["run", &write(WithCr, &commented)], "bare carriage return");
        for saved in [AsUtf16, AsLatin1] {
            assert_fails(&["run", &write(saved, &commented)], "line 1 of the text isn't UTF-8");
        }
    }
}

#[test]
fn json_gives_the_same_answer_or_the_cause() {
    let text = "{\n  \"words\": [\"größe\", \"gr\\u00f6\\u00dfe\", \"?\"]\n}\n";
    let write = |saved: Saved| saved.write(text, &scratch("json"), "Größen für März.json");
    for saved in [Plainly, WithCrLf, WithCr, WithMark, WithoutLastNewline, AsUtf16] {
        let outcome = tare(&["run", "init_main_op", "--inputs", &write(saved)]);
        assert_prints(outcome, r#"{"ids":[3,3,-1]}"#);
    }
    assert_fails(&["run", "init_main_op", "--inputs", &write(AsLatin1)], "Save it as UTF-8");
}

#[test]
fn cases_are_all_replayed_or_the_cause_is_given() {
    let folder = scratch("cas à vérifier");
    Plainly.write(GRAPH, &folder, "größe.pbtxt");
    let expected =
        r#"{"size:0": {"dtype": "DT_STRING", "shape": [], "strings": ["Z3LDtsOfZQ=="]}}"#;
    let case = format!(
        r#"{{"name": "é", "graph_file": "größe.pbtxt", "steps": [{{"expect": {expected}}}]}}"#
    );
    for (saved, said) in [
        (Plainly, "ok: 2 passed"),
        (WithCrLf, "ok: 2 passed"),
        (WithMark, "ok: 2 passed"),
        (WithoutLastNewline, "ok: 2 passed"),
        (WithCr, "Save it with LF or CRLF"),
        (AsUtf16, "valid UTF-8"),
        (AsLatin1, "valid UTF-8"),
    ] {
        saved.write(&format!("{case}\n{case}\n"), &folder, "Fälle.JSONL");
        let outcome = tare(&["check", folder.to_str().unwrap()]);
        assert!(outcome.out.contains(said), "{saved:?}: {outcome:?}");
        assert_eq!(outcome.went_well, said.starts_with("ok"), "{saved:?}: {outcome:?}");
    }
}

#[test]
fn accented_folders_are_written_and_read_under_an_ascii_locale() {
    let folder = scratch("modèles et 模型");
    let tare = |arguments: &[&str]| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_tare"));
        let output = command.args(arguments).env("LC_ALL", "C").current_dir(&folder).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    tare(&["strip", &format!("{MODELS}/vocabulary_asset"), "allégé 1", "--force"]);
    assert_eq!(tare(&["run", "allégé 1", "-i", WORDS]).trim_end(), r#"{"ids":[0,2,3]}"#);
    tare(&["run", "allégé 1", "-i", WORDS, "--save", "résultats 1"]);
    fs::remove_file(folder.join("résultats 1/ids.npy")).unwrap();
}
