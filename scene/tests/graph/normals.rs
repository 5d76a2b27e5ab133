//! Normal maps and bump against the geometry that they stand for, in `f64`.

use kernel_std::math::{Vec3, vec2};
use scene::glam::DVec3;
use scene::graph::{Bump, Graph, Green, Inputs, Link, Node, NormalMap, Program, Varyings};

use crate::{Random, assert_near, compiled, run, wide};

#[test]
fn normal_maps_match_f64() {
    let mut random = Random(7);
    for (green, up) in [(Green::Up, 1.0), (Green::Down, -1.0)] {
        let program = compiled(NormalMap::new(Link::COLOR).strength(1.5).green(green));
        for _ in 0..300 {
            let inputs = random.inputs();
            let normal = wide(inputs.normal);
            let local = wide(inputs.at.color.xyz()) * 2.0 - 1.0;
            let side = normal.cross(wide(inputs.tangent)).normalize();
            let tilt = side.cross(normal) * local.x
                + side * local.y * up * f64::from(inputs.bitangent_sign);
            let expected = (tilt * 1.5 + normal * local.z).normalize();
            assert_near(run(&program, &inputs), expected.extend(1.0), 1e-5, "normal map");
        }
    }
}

/// A bump whose height is the sine of a link.
fn ripples(phase: &str) -> Program {
    let mut graph = Graph::new();
    let height = graph.add("height", Node::sine(phase));
    let bump = graph.add("bump", Bump::new(height).distance(0.5));
    graph.set_output(bump);
    graph.compile().unwrap()
}

#[test]
fn bump_gives_the_normal_of_the_displaced_triangle() {
    type Phase = fn(&Varyings) -> f32;
    let phases: [(_, Phase); 5] = [
        ("@position.y", |v| v.position.y),
        ("@object_position.z", |v| v.object_position.z),
        ("@uv.x", |v| v.uvs[0].x),
        ("@uv1.y", |v| v.uvs[1].y),
        ("@color.a", |v| v.color.w),
    ];
    let mut random = Random(8);
    for (link, phase) in phases {
        let program = ripples(link);
        for _ in 0..100 {
            let mut inputs = random.inputs();
            inputs.normal = inputs.edges[0].position.cross(inputs.edges[1].position).normalize();
            let slope = 0.5 * f64::from(phase(&inputs.at)).cos();
            let [first, second] = inputs.edges.map(|edge| {
                wide(edge.position) + wide(inputs.normal) * slope * f64::from(phase(&edge))
            });
            let expected = first.cross(second).normalize();
            assert_near(run(&program, &inputs), expected.extend(1.0), 3e-3, link);
        }
    }
}

#[test]
fn bump_does_not_show_the_size_or_shape_of_a_triangle() {
    for link in ["@uv.x", "@position.x"] {
        let program = ripples(link);
        let square = Inputs::on_square(vec2(0.3, 0.6));
        let expected = run(&program, &square).map(f64::from);
        assert!(DVec3::from_slice(&expected).x < -0.4);
        for size in [1e-6, 1.0, 1e6] {
            let edges = [vec2(0.9, 1.0), vec2(1.0, 1.0)].map(|uv| {
                let uv = uv * size;
                let position = Vec3 { x: uv.x, y: -uv.y, z: 0.0 };
                Varyings { uvs: [uv; 2], position, ..Varyings::default() }
            });
            assert_near(run(&program, &Inputs { edges, ..square }), expected, 1e-4, link);
        }
    }
}

#[test]
fn bump_with_no_slope_or_no_area_keeps_its_normal() {
    let mut inputs = Inputs::on_square(vec2(0.3, 0.6));
    let flat = compiled(Bump::new(0.7).normal([0.0, 3.0, 4.0]));
    assert_near(run(&flat, &inputs), [0.0, 0.6, 0.8, 1.0], 1e-7, "flat");
    inputs.edges[1].uvs = inputs.edges[0].uvs;
    assert_eq!(run(&ripples("@uv.x"), &inputs), [0.0, 0.0, 1.0, 1.0]);
}
