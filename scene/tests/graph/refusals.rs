//! Each fault of a graph is refused in one line that names the node.

use scene::graph::{Bump, Graph, ImageTexture, Link, Node, Ramp, limits};
use scene::{Error, Image, Pixels};

use crate::graph_of;

#[track_caller]
pub fn assert_says(error: Error, parts: &[&str]) {
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}\nlacks one of {parts:?}");
    assert_eq!(message.lines().count(), 1, "{message}");
}

#[test]
fn faulty_nodes_are_named_even_if_unused() {
    for (fields, cause) in [
        (r#""type": "plasma""#, "`plasma`"),
        (r#""value": 1"#, "missing field `type`"),
        (r#""type": "add", "a": 1"#, "missing field `b`"),
        (r#""type": "sine", "value": 1, "phase": 2"#, "unknown field `phase`"),
        (r#""type": "sine", "value": 1, "value": 2"#, "duplicate field `value`"),
        (r#""type": "sine", "value": [1]"#, "2 to 4 numbers"),
        (r#""type": "sine", "value": 1e39"#, "not finite"),
        (r#""type": "sine", "value": "godo""#, r#"no node "godo"; choose from "bad", "good""#),
        (r#""type": "sine", "value": "@time""#, r#"no input "@time""#),
        (r#""type": "sine", "value": "@uv.q""#, r#"no part "q""#),
        (r#""type": "sine", "value": "@uv.a""#, "is a vector, which has no part .a"),
        (r#""type": "sine", "value": "good.x""#, "is a scalar, which has no part .x"),
        (r#""type": "sine", "value": "bad.x""#, r#"cycle, "bad" → "bad""#),
        (r#""type": "bump", "height": "@uv""#, r#""height" is a vector, and must be a scalar"#),
        (r#""type": "length", "value": "@color""#, "is a colour, and must be a vector"),
        (r#""type": "noise", "vector": "good""#, "is a scalar, and must be a vector"),
        (r#""type": "noise", "vector": "@uv", "octaves": 0"#, "at least 1"),
        (r#""type": "noise", "vector": "@uv", "octaves": 17"#, "limit of 16"),
        (r#""type": "noise", "vector": "@uv", "octaves": 2.5"#, "`2.5`"),
        (r#""type": "noise", "vector": "@uv", "octaves": null"#, "null"),
        (r#""type": "noise", "vector": "@uv", "scale": null"#, "null"),
        (r#""type": "noise", "vector": "@uv", "channels": 2"#, "1 or 3"),
        (r#""type": "voronoi", "vector": "@uv", "dimensions": 4"#, "2 or 3"),
        (r#""type": "image", "file": """#, "is empty"),
        (r#""type": "ramp", "factor": 0, "stops": []"#, "at least one stop"),
        (r#""type": "ramp", "factor": 0, "stops": [[1, 0], [0, 1]]"#, "sort the stops"),
    ] {
        let nodes = format!(r#""good": {{"type": "constant", "value": 1}}, "bad": {{{fields}}}"#);
        let text = format!(r#"{{"version": 1, "output": "good", "nodes": {{{nodes}}}}}"#);
        assert_says(Graph::from_json(&text).unwrap_err(), &[r#"node "bad": "#, cause]);
    }
}

#[test]
fn faulty_documents_are_refused() {
    let one = r#"{"type": "constant", "value": 1}"#;
    let with = |nodes: String| format!(r#"{{"version": 1, "output": 0, "nodes": {{{nodes}}}}}"#);
    let many: Vec<_> = (0..=limits::NODES).map(|i| format!(r#""n{i}": {one}"#)).collect();
    for (text, cause) in [
        (r#"{"nodes": 7, "outputs": {}, "version": 2}"#.into(), "graph version 2 is not supported"),
        (r#"{"version": 0, "output": 0}"#.into(), "no graph version 0"),
        (r#"{"output": 0}"#.into(), "missing field `version`"),
        (r#"{"version": 1}"#.into(), "missing field `output`"),
        (r#"{"version": 1, "output": 0, "node": {}}"#.into(), "unknown field `node`"),
        (r#"{"version": 1, "output": "x"}"#.into(), r#"output: there is no node "x""#),
        ("// rust\n{}".into(), "the JSON is malformed"),
        (r#"{"version": 1, "nodes": {"#.into(), "the JSON is cut short"),
        ("[1]".into(), "expected an object"),
        (with(r#""a": ["constant", 1]"#.into()), "expected an object"),
        (with(format!(r#""a": {one}, "a": {one}"#)), r#"node "a": two nodes have this name"#),
        (with(format!(r#""a.\nb": {one}"#)), r#"node "a.\nb": a name cannot"#),
        (
            with(format!(r#""a": {{"value": {}{}}}"#, "[".repeat(99_999), "]".repeat(99_999))),
            "\"a\"",
        ),
        (with(many.join(",")), r#"node "n1024": 1025 nodes are more than the limit of 1024"#),
        (" ".repeat(limits::JSON_BYTES as usize + 1), "bytes are more than the limit"),
    ] {
        assert_says(Graph::from_json(&text).unwrap_err(), &[cause]);
    }
    assert_says(Graph::new().compile().unwrap_err(), &["no output"]);
    assert_says(graph_of(Node::sine(f32::NAN)).to_json().unwrap_err(), &["not finite"]);
}

#[test]
fn a_cycle_is_spelt_out_without_the_way_into_it() {
    let mut graph = graph_of(Node::sine("a"));
    graph.add("a", Node::add(1.0, "b"));
    graph.add("b", Ramp::new(0.0, [(0.0, "c".into())]));
    graph.add("c", Bump::new(1.0).normal("a"));
    assert_says(
        graph.compile().unwrap_err(),
        &[r#"node "a": it is in a cycle, "a" → "b" → "c" → "a";"#],
    );
}

#[test]
fn graphs_past_a_limit_are_refused() {
    let stops = vec![(0.0, Link::UV); limits::STOPS as usize + 1];
    let error = graph_of(Ramp::new(0.0, stops)).compile().unwrap_err();
    assert_says(error, &[r#"node "only": 65 stops"#]);

    let mut graph = Graph::new();
    for i in 0..=limits::NODES {
        graph.add(format!("n{i}"), Node::constant(1.0));
    }
    assert_says(graph.compile().unwrap_err(), &[r#"node "n1024": 1025 nodes"#]);

    // Each bump of a bump triples the work.
    let mut graph = graph_of(Node::constant(Link::UV));
    let mut height = "only.x".to_owned();
    for i in 0..100 {
        graph.add(format!("bump{i}"), Bump::new(&*height));
        height = format!("bump{i}.x");
    }
    assert_says(graph.compile().unwrap_err(), &[r#"node "bump"#, "operations are more than"]);
}

/// Values that are all used on the way up a chain and again on the way down.
fn holding(count: u64) -> Graph {
    let mut graph = Graph::new();
    let mut last = Link::UV;
    let mut held = Vec::new();
    for i in 0..count {
        last = graph.add(format!("up{i}"), Node::add(last, 1.0));
        held.push(last.clone());
    }
    for (i, link) in held.into_iter().enumerate().rev() {
        last = graph.add(format!("down{i}"), Node::add(last, link));
    }
    graph.set_output(last);
    graph
}

#[test]
fn every_register_can_be_used_and_no_more() {
    let program = holding(limits::REGISTERS).compile().unwrap();
    assert_eq!(crate::run(&program, &Default::default())[0], 16.0 + 136.0);
    let error = holding(limits::REGISTERS + 1).compile().unwrap_err();
    assert_says(error, &[r#"node "up16": "#, "16 registers"]);
}

#[test]
fn an_image_must_be_there_and_whole() {
    let mut graph = graph_of(ImageTexture::new("wood.png"));
    assert_says(graph.compile().unwrap_err(), &[r#"node "only""#, r#""wood.png" is not loaded"#]);
    graph.set_image("wood.png", Image::new(2, 2, Pixels::Rgba8(vec![[0; 4]])));
    assert_says(graph.compile().unwrap_err(), &[r#"node "only""#, "1 texels for a size of 2×2"]);
}
