//! Folding, sharing, dropping and register allocation change the program, and never its value.

use scene::graph::{
    Bump, Checker, Feature, Graph, ImageTexture, Inputs, Link, Mapping, Node, Noise, NormalMap,
    Ramp, Reads, Space, Type, Voronoi, limits,
};
use scene::{Image, Pixels};

use crate::{Random, compiled, run};

/// A node and the types of its three inputs, from which it takes as many as it needs.
type Recipe = ([Type; 3], fn([Link; 3]) -> Node);
const S: Type = Type::Scalar;
const V: Type = Type::Vector;
const C: Type = Type::Color;

/// These neither overflow nor look at more than their inputs.
const TAME: &[Recipe] = &[
    ([S, V, S], |[a, b, _]| Node::add(a, b)),
    ([C, S, S], |[a, b, _]| Node::subtract(a, b)),
    ([S, S, S], |[a, b, _]| Node::multiply(a, b)),
    ([V, C, S], |[a, b, _]| Node::minimum(a, b)),
    ([S, S, S], |[a, b, _]| Node::greater_than(a, b)),
    ([V, V, S], |[a, b, _]| Node::atan2(a, b)),
    ([V, S, S], |[a, ..]| Node::cosine(a)),
    ([C, S, S], |[a, ..]| Node::fraction(a)),
    ([S, S, S], |[a, ..]| Node::logarithm(a)),
    ([C, S, V], |[a, b, c]| Node::clamp(a, b, c)),
    ([S, S, S], |[a, b, c]| Node::smoothstep(a, b, c)),
    ([C, V, S], |[a, b, c]| Node::mix(a, b, c)),
    ([S, S, S], |[a, b, c]| Node::combine(a, b, c)),
    ([V, V, S], |[a, b, _]| Node::cross(a, b)),
    ([V, V, S], |[a, b, _]| Node::distance(a, b)),
    ([V, S, S], |[a, b, _]| Node::with_alpha(a, b)),
    ([C, S, S], |[a, ..]| Node::luminance(a)),
    ([S, C, V], |[a, b, c]| Ramp::new(a, [(-1.0, b), (0.0, 0.5.into()), (1.0, c)]).into()),
    ([V, V, S], |[a, b, c]| Mapping::new(a).rotation_degrees(b).scale(c).into()),
    ([V, S, S], |[a, b, _]| Noise::new(a).gain(b).octaves(2).into()),
    ([V, S, S], |[a, b, _]| Voronoi::new(a).randomness(b).feature(Feature::Point).into()),
    ([V, S, S], |[a, ..]| Checker::new(a).into()),
];

const WILD: &[Recipe] = &[
    ([S, S, S], |[a, b, _]| Node::divide(a, b)),
    ([V, S, S], |[a, b, _]| Node::modulo(a, b)),
    ([V, S, S], |[a, b, _]| Node::power(a, b)),
    ([S, S, S], |[a, ..]| Node::exponential(a)),
    ([V, S, S], |[a, ..]| Node::normalize(a)),
    ([S, S, V], |[a, b, c]| Bump::new(a).distance(b).normal(c).into()),
    ([C, S, S], |[a, b, _]| NormalMap::new(a).strength(b).into()),
];

fn literal(value: [f32; 4], ty: Type) -> Link {
    match ty {
        S => value[0].into(),
        V => [value[0], value[1], value[2]].into(),
        _ => value.into(),
    }
}

/// A random graph, and its value as found by running each node alone on literals.
fn random_graph(random: &mut Random, recipes: &[Recipe], inputs: &Inputs) -> (Graph, [f32; 4]) {
    let mut graph = Graph::new();
    let mut known = Vec::new();
    for link in [Link::POSITION, Link::UV, Link::COLOR, "@normal.z".into()] {
        let program = compiled(Node::constant(&link));
        known.push((link, program.output, run(&program, inputs)));
    }
    for index in 0..24 {
        let (types, make) = recipes[random.below(recipes.len())];
        let chosen = types.map(|ty| {
            let fitting: Vec<_> = known.iter().rev().filter(|term| term.1 == ty).take(5).collect();
            if random.below(3) == 0 {
                let link = literal(random.numbers(2.0), ty);
                return (link.clone(), link);
            }
            let (link, _, value) = fitting[random.below(fitting.len())];
            (link.clone(), literal(*value, ty))
        });
        let alone = compiled(make(chosen.clone().map(|links| links.1)));
        let link = graph.add(format!("n{index}"), make(chosen.map(|links| links.0)));
        known.push((link, alone.output, run(&alone, inputs)));
    }
    let (output, _, value) = known.pop().unwrap();
    graph.set_output(output);
    (graph, value)
}

#[test]
fn a_graph_gives_what_its_nodes_give_one_by_one() {
    let mut random = Random(9);
    for _ in 0..1000 {
        let inputs = random.inputs();
        let (graph, expected) = random_graph(&mut random, TAME, &inputs);
        assert_eq!(run(&graph.compile().unwrap(), &inputs), expected, "{graph:?}");
    }
}

#[test]
fn folding_and_saving_change_no_bit() {
    let mut random = Random(10);
    let recipes = [TAME, WILD].concat();
    let mut shortened = 0;
    for _ in 0..1000 {
        let (graph, _) = random_graph(&mut random, &recipes, &Inputs::default());
        let folded = graph.compile().unwrap();
        let unfolded = graph.compile_unfolded().unwrap();
        shortened += usize::from(folded.instructions.len() < unfolded.instructions.len());
        for _ in 0..4 {
            let inputs = random.inputs();
            let bits = |program| run(program, &inputs).map(f32::to_bits);
            assert_eq!(bits(&folded), bits(&unfolded), "{graph:?}");
        }
        let saved = Graph::from_json(&graph.to_json().unwrap()).unwrap();
        assert_eq!(saved.compile().unwrap().instructions, folded.instructions);
    }
    assert!(shortened > 300, "only {shortened} graphs had something to fold");
}

#[test]
fn constants_fold_and_take_dead_branches_with_them() {
    let mut graph = Graph::new();
    graph.add("unused", Noise::new(Link::POSITION));
    graph.add("hidden", ImageTexture::new("never loaded"));
    graph.add("shown", Voronoi::new([0.3, 0.4, 0.5]));
    graph.add("switch", Node::less_than(1.0, 2.0));
    let mix = graph.add("mix", Node::mix("hidden", "shown", "switch"));
    graph.set_output(mix);
    let program = graph.compile().unwrap();
    assert_eq!((program.instructions.len(), program.reads), (2, Reads::default()));
    assert!(program.textures.is_empty());
}

#[test]
fn repeated_work_and_images_are_shared() {
    let mut graph = Graph::new();
    graph.set_image("p", Image::new(1, 1, Pixels::Rgba8(vec![[51, 0, 0, 255]])));
    graph.add("first", ImageTexture::new("p"));
    graph.add("again", ImageTexture::new("p"));
    graph.add("data", ImageTexture::new("p").space(Space::Data));
    graph.add("difference", Node::subtract("first", "again"));
    let sum = graph.add("sum", Node::add("difference", "data"));
    graph.set_output(sum);
    let program = graph.compile().unwrap();
    // The UV, two reads, two sums and the end.
    assert_eq!(program.instructions.len(), 6);
    assert_eq!((program.textures.len(), program.images.len()), (2, 1));
    assert!((run(&program, &Inputs::default())[0] - 0.2).abs() < 1e-7);
}

#[test]
fn a_program_names_the_inputs_that_it_reads() {
    let bump = Reads::UV1 | Reads::EDGES | Reads::POSITION | Reads::NORMAL;
    assert_eq!(compiled(Bump::new("@uv1.x")).reads, bump);
    assert_eq!(compiled(NormalMap::new([0.5; 3]).normal([1.0; 3])).reads, Reads::TANGENT);
}

#[test]
fn the_longest_chain_needs_few_registers_and_little_stack() {
    let terms = limits::NODES / 2;
    let mut graph = Graph::new();
    for i in (0..terms).rev() {
        let rest = if i == 0 { 0.0.into() } else { Link::from(&*format!("sum{}", i - 1)) };
        let term = graph.add(format!("term{i}"), Node::multiply("@uv.x", i as f32));
        graph.add(format!("sum{i}"), Node::add(term, rest));
    }
    graph.set_output(&*format!("sum{}", terms - 1));
    let compile = move || graph.compile().unwrap();
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(compile).unwrap();
    let found = run(&thread.join().unwrap(), &Inputs::on_square([1.0, 0.0].into()));
    assert_eq!(found, [(terms * (terms - 1) / 2) as f32; 4]);
}
