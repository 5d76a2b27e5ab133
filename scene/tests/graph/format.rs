//! Files: the promise of version 1, pictures beside a graph, and damaged text.

use std::fs;
use std::path::{Path, PathBuf};

use scene::ImportOptions;
use scene::graph::Graph;

use crate::refusals::assert_says;
use crate::{Random, run};

const VERSION_1: &str = include_str!("version-1.json");

fn save(folder: &Path, text: impl AsRef<[u8]>) -> PathBuf {
    let picture = image::RgbaImage::from_fn(3, 2, |x, y| {
        [40 + 90 * x, 200 - 70 * y, 30 + 50 * x * y, 255 - 20 * x].map(|c| c as u8).into()
    });
    picture.save(folder.join("photo 100%.png")).unwrap();
    fs::write(folder.join("graph.json"), text).unwrap();
    folder.join("graph.json")
}

/// The values are those of the release that defined version 1, whose nodes the other tests check.
#[test]
fn a_version_1_file_keeps_its_meaning_however_it_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let windows = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"));
    let rewritten = Graph::from_json(VERSION_1).unwrap().to_json().unwrap();
    assert!(rewritten.contains("Later releases must read"));
    for text in [VERSION_1, &windows, &rewritten] {
        let program = Graph::load(save(folder.path(), text)).unwrap().compile().unwrap();
        let mut random = Random(11);
        for expected in [
            [1.71801, 2.42003, 1.21570, 0.0],
            [-2.08264, -1.60772, -1.04190, 1.0],
            [0.89381, 1.19388, 0.70501, 0.03820],
        ] {
            crate::assert_near(run(&program, &random.inputs()), expected, 1e-4, "version 1");
        }
    }
}

#[test]
fn a_whole_number_may_have_a_point() {
    let read = |end: &str| {
        let node = format!(r#"{{"type": "noise", "vector": "@uv", "octaves": 3{end}}}"#);
        let text = format!(r#"{{"version": 1{end}, "output": "n", "nodes": {{"n": {node}}}}}"#);
        Graph::from_json(&text).unwrap().to_json().unwrap()
    };
    assert_eq!(read(".0"), read(""));
}

#[test]
fn faults_of_files_name_the_file_and_the_node() {
    let folder = tempfile::tempdir().unwrap();
    let inner = folder.path().join("inner");
    fs::create_dir(&inner).unwrap();
    save(folder.path(), "");
    let showing = |file: &str| {
        let nodes = format!(r#"{{"wall": {{"type": "image", "file": "{file}"}}}}"#);
        save(&inner, format!(r#"{{"version": 1, "output": "wall", "nodes": {nodes}}}"#))
    };
    for (file, cause) in [
        ("gone.png", "cannot be read"),
        ("graph.json", "use PNG, JPEG, WebP or KTX2"),
        ("../photo 100%.png", "outside"),
    ] {
        let error = Graph::load(showing(file)).unwrap_err();
        assert_says(error, &["graph.json: node \"wall\": ", &format!("\"{file}\""), cause]);
    }
    let mut options = ImportOptions::default();
    options.allow_outside_files = true;
    let graph = Graph::load_with(showing("../photo 100%.png"), &options).unwrap();
    assert_eq!(graph.compile().unwrap().images[0].width, 3);

    let utf16 = save(&inner, b"\xff\xfe{\0}\0");
    assert_says(Graph::load(utf16).unwrap_err(), &["graph.json", "save it as UTF-8"]);
}

/// `KILN_MUTANTS` sets their number, for a longer search.
#[test]
fn mutated_json_runs_or_is_refused_in_one_line() {
    let tokens: Vec<_> = VERSION_1.split_inclusive(['"', ':', ',', '{', '}', '[', ']']).collect();
    let odd = ["1e38,", "-1,", "0,", "4294967296,", "null,", "\u{feff}", "é.\"", "\\n\"", ""];
    let picture = scene::Image::new(1, 1, scene::Pixels::Rgba8(vec![[9; 4]]));
    let mut random = Random(12);
    let mut ran = 0;
    let mutants = std::env::var("KILN_MUTANTS").map_or(10_000, |count| count.parse().unwrap());
    for _ in 0..mutants {
        let mut mutant = tokens.clone();
        for _ in 0..=random.below(2) {
            mutant[random.below(tokens.len())] = match random.below(4) {
                0 => odd[random.below(odd.len())],
                _ => tokens[random.below(tokens.len())],
            };
        }
        let compiled = Graph::from_json(&mutant.concat()).and_then(|mut graph| {
            graph.set_image("photo 100%.png", picture.clone());
            graph.compile()
        });
        match compiled {
            Ok(program) => {
                assert!(run(&program, &random.inputs()).iter().all(|x| x.is_finite()));
                ran += 1;
            }
            Err(error) => assert_says(error, &[]),
        }
    }
    assert!(ran > 100, "only {ran} mutants reached the interpreter");
}

#[test]
fn the_examples_and_the_manual_compile() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for name in ["marble", "cobbles", "sky"] {
        Graph::load(root.join(format!("examples/graphs/{name}.json"))).unwrap().compile().unwrap();
    }
    let manual = fs::read_to_string(root.join("docs/shaders.md")).unwrap();
    let listing = manual.split("```json").nth(1).unwrap().split("```").next().unwrap();
    Graph::from_json(listing).unwrap().compile().unwrap();
    for rest in VERSION_1.split("\"type\": \"").skip(1) {
        let kind = rest.split('"').next().unwrap();
        assert!(manual.contains(&format!("`{kind}`")), "the manual lacks {kind}");
    }
}
