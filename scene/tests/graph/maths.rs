//! The maths nodes against `f64`.

use scene::glam::{DMat3, DVec3, DVec4};
use scene::graph::{Inputs, Interpolation, Link, Mapping, Node, Ramp, Type};

use crate::{Random, assert_near, compiled, run, value_of, wide};

const A: Link = Link::POSITION;
const B: Link = Link::OBJECT_POSITION;

/// Holds a node to a function of [`A`], [`B`] and the vertex colour.
#[track_caller]
fn compare(node: impl Into<Node>, ty: Type, exact: impl Fn(DVec3, DVec3, DVec4) -> DVec4) {
    let node = node.into();
    let program = compiled(node.clone());
    let what = format!("{node:?}");
    assert_eq!(program.output, ty, "{what}");
    let mut random = Random(2);
    for _ in 0..500 {
        let inputs: Inputs = random.inputs();
        let at = inputs.at;
        let color = at.color.to_array().map(f64::from).into();
        let expected = exact(wide(at.position), wide(at.object_position), color);
        assert_near(run(&program, &inputs), expected, 1e-5, &what);
    }
}

#[track_caller]
fn each_axis(node: Node, exact: fn(f64, f64) -> f64) {
    compare(node, Type::Vector, |a, b, _| {
        DVec4::new(exact(a.x, b.x), exact(a.y, b.y), exact(a.z, b.z), 1.0)
    });
}

fn smooth(t: f64) -> f64 {
    3.0 * t * t - 2.0 * t * t * t
}

#[test]
fn componentwise_nodes_match_f64() {
    each_axis(Node::add(A, B), |a, b| a + b);
    each_axis(Node::subtract(A, B), |a, b| a - b);
    each_axis(Node::multiply(A, B), |a, b| a * b);
    each_axis(Node::divide(A, B), |a, b| a / b);
    each_axis(Node::modulo(A, B), |a, b| (a % b + b) % b);
    each_axis(Node::power(A, B), |a, b| if a < 0.0 { 0.0 } else { a.powf(b) });
    each_axis(Node::power(A, 3.0), |a, _| a * a * a);
    each_axis(Node::power(A, -2.0), |a, _| 1.0 / (a * a));
    each_axis(Node::minimum(A, B), f64::min);
    each_axis(Node::maximum(A, B), f64::max);
    each_axis(Node::less_than(A, B), |a, b| (a < b).into());
    each_axis(Node::greater_than(A, B), |a, b| (a > b).into());
    each_axis(Node::atan2(A, B), f64::atan2);
    each_axis(Node::absolute(A), |a, _| a.abs());
    each_axis(Node::floor(A), |a, _| a.floor());
    each_axis(Node::fraction(A), |a, _| a.rem_euclid(1.0));
    each_axis(Node::square_root(A), |a, _| a.max(0.0).sqrt());
    each_axis(Node::sine(A), |a, _| a.sin());
    each_axis(Node::cosine(A), |a, _| a.cos());
    each_axis(Node::exponential(A), |a, _| a.exp());
    each_axis(Node::logarithm(A), |a, _| if a > 0.0 { a.ln() } else { 0.0 });
    each_axis(Node::clamp(A, -1.0, B), |a, b| a.max(-1.0).min(b));
    each_axis(Node::remap(A, 1.0, 3.0, 5.0, B), |a, b| 5.0 + (a - 1.0) / 2.0 * (b - 5.0));
}

#[test]
fn vector_nodes_match_f64() {
    compare(Node::dot(A, B), Type::Scalar, |a, b, _| DVec4::splat(a.dot(b)));
    compare(Node::distance(A, B), Type::Scalar, |a, b, _| DVec4::splat(a.distance(b)));
    compare(Node::length(A), Type::Scalar, |a, _, _| DVec4::splat(a.length()));
    compare(Node::cross(A, B), Type::Vector, |a, b, _| a.cross(b).extend(1.0));
    compare(Node::normalize(A), Type::Vector, |a, _, _| a.normalize().extend(1.0));
    compare(Node::combine("@color.a", 2.0, "@position.x"), Type::Vector, |a, _, c| {
        DVec4::new(c.w, 2.0, a.x, 1.0)
    });
    let mapping = Mapping::new(A).scale([2.0, -1.0, 0.5]).translation(B);
    compare(mapping.rotation_degrees([20.0, -50.0, 110.0]), Type::Vector, |a, b, _| {
        let rotation = DMat3::from_rotation_z(110_f64.to_radians())
            * DMat3::from_rotation_y(-50_f64.to_radians())
            * DMat3::from_rotation_x(20_f64.to_radians());
        (rotation * (a * DVec3::new(2.0, -1.0, 0.5)) + b).extend(1.0)
    });
}

#[test]
fn colours_keep_their_alpha() {
    compare(Node::add(0.5, Link::COLOR), Type::Color, |_, _, c| (c.truncate() + 0.5).extend(c.w));
    compare(Node::multiply(Link::COLOR, Link::COLOR), Type::Color, |_, _, c| c * c);
    compare(Node::remap(Link::COLOR, 0.0, 1.0, 1.0, 0.0), Type::Color, |_, _, c| {
        (1.0 - c.truncate()).extend(c.w)
    });
    compare(Node::with_alpha(Link::COLOR, "@position.x"), Type::Color, |a, _, c| c.with_w(a.x));
    compare(Node::luminance(Link::COLOR), Type::Scalar, |_, _, c| {
        DVec4::splat(0.2126 * c.x + 0.7152 * c.y + 0.0722 * c.z)
    });
}

#[test]
fn blends_match_f64() {
    compare(Node::mix(B, Link::COLOR, "@position.x"), Type::Color, |a, b, c| {
        b.extend(1.0).lerp(c, a.x.clamp(0.0, 1.0))
    });
    compare(Node::smoothstep("@position.x", -2.0, 3.0), Type::Scalar, |a, _, _| {
        DVec4::splat(smooth(((a.x + 2.0) / 5.0).clamp(0.0, 1.0)))
    });
    type Ease = fn(f64) -> f64;
    let eases: [(_, Ease); 3] = [
        (Interpolation::Linear, |t| t),
        (Interpolation::Smooth, smooth),
        (Interpolation::Constant, f64::floor),
    ];
    for (interpolation, ease) in eases {
        let stops = [(-3.0, 0.25.into()), (0.0, B), (0.0, Link::COLOR), (2.0, [1.0, 2.0].into())];
        let ramp = Ramp::new("@position.x", stops).interpolation(interpolation);
        compare(ramp, Type::Color, |a, b, c| match a.x {
            ..0.0 => DVec3::splat(0.25).lerp(b, ease((a.x / 3.0 + 1.0).max(0.0))).extend(1.0),
            _ => c.lerp(DVec4::new(1.0, 2.0, 0.0, 1.0), ease((a.x / 2.0).min(1.0))),
        });
    }
}

#[test]
fn edge_cases_have_their_stated_values() {
    for (node, expected) in [
        (Node::divide(1.0, 0.0), 0.0),
        (Node::modulo(1.0, 0.0), 0.0),
        (Node::modulo(-1.0, 3.0), 2.0),
        (Node::modulo(1.0, 0.1), (1.0 % f64::from(0.1_f32)) as f32),
        (Node::power(0.0, 0.0), 1.0),
        (Node::power(0.0, -1.0), 0.0),
        (Node::logarithm(0.0), 0.0),
        (Node::multiply(1e30, 1e30), 0.0),
        (Node::mix(1e9, 0.1, 1.0), 0.1),
        (Node::smoothstep(2.0, 2.0, 2.0), 1.0),
        (Node::remap(7.0, 1.0, 1.0, 3.0, 4.0), 3.0),
    ] {
        assert_eq!(value_of(node.clone()), [expected; 4], "{node:?}");
    }
    assert_eq!(value_of(Node::normalize([0.0; 3])), [0.0, 0.0, 0.0, 1.0]);
    let quarter = Mapping::new([1.0, 2.0, 3.0]).rotation_degrees([0.0, 0.0, 90.0]);
    assert_eq!(value_of(quarter), [-2.0, 1.0, 3.0, 1.0]);
}
