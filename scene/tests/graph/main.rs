//! Shader graphs, from their nodes to the values that the kernels' interpreter gives.
#![allow(clippy::disallowed_methods, reason = "the oracles use the platform's maths")]

mod compiler;
mod format;
mod maths;
mod normals;
mod patterns;
mod refusals;

use kernel_std::math::{Vec3, vec2, vec3, vec4};
use scene::glam::DVec3;
use scene::graph::{Graph, Inputs, Link, Node, Program, Varyings};
use scene::{Filter, Pixels, Wrap};
use tracer::texture::{self, Texture, Textures};

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((z ^ (z >> 31)) % count as u64) as usize
    }

    /// From `-reach` to `reach`.
    fn numbers<const N: usize>(&mut self, reach: f32) -> [f32; N] {
        std::array::from_fn(|_| reach * (self.below(1 << 24) as f32 / (1 << 23) as f32 - 1.0))
    }

    fn varyings(&mut self) -> Varyings {
        Varyings {
            color: self.numbers(1.0).map(f32::abs).into(),
            uvs: [self.numbers(2.0).into(), self.numbers(2.0).into()],
            position: self.numbers(4.0).into(),
            object_position: self.numbers(4.0).into(),
            ..Varyings::default()
        }
    }

    fn inputs(&mut self) -> Inputs {
        let [normal, tangent, direction] =
            [(); 3].map(|()| Vec3::from(self.numbers(1.0)).normalize());
        Inputs {
            at: self.varyings(),
            edges: [self.varyings(), self.varyings()],
            normal,
            tangent,
            bitangent_sign: [-1.0, 1.0][self.below(2)],
            direction,
            ..Inputs::default()
        }
    }
}

fn wide(v: Vec3) -> DVec3 {
    v.to_array().map(f64::from).into()
}

fn srgb_to_linear(byte: u8) -> f64 {
    let x = f64::from(byte) / 255.0;
    if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) }
}

/// Runs a program with other code and another texture in front of its own.
fn run(program: &Program, inputs: &Inputs) -> [f32; 4] {
    let mut textures = vec![bytemuck::Zeroable::zeroed()];
    let mut texels: Vec<u32> = Vec::new();
    for used in &program.textures {
        let image = &program.images[used.texture.image];
        let Pixels::Rgba8(bytes) = &image.pixels else { panic!("the tests use 8 bits") };
        textures.push(Texture {
            u_row: used.texture.transform[0].into(),
            v_row: used.texture.transform[1].into(),
            first_word: texels.len() as u32,
            flags: (u32::from(used.color) * Texture::COLOR)
                | (u32::from(used.texture.filter == Filter::Nearest) * Texture::NEAREST),
            size: [image.width, image.height],
            wrap: used.texture.wrap.map(|wrap| match wrap {
                Wrap::Repeat => texture::Wrap::REPEAT,
                Wrap::Clamp => texture::Wrap::CLAMP,
                _ => texture::Wrap::MIRROR,
            }),
        });
        let first = texels.len();
        texels.resize(
            first + (image.width * image.height.next_multiple_of(Texture::STRIP)) as usize,
            0,
        );
        for (index, &texel) in (0..).zip(bytes) {
            let place = Texture::place(image.width, index % image.width, index / image.width);
            texels[first + place as usize] = u32::from_le_bytes(texel);
        }
    }
    let levels = if texels.is_empty() { 0 } else { 256 };
    let table: Vec<_> = (0..levels).map(|byte| srgb_to_linear(byte as u8) as f32).collect();
    let textures = Textures { textures: &textures, texels: &texels, srgb_to_linear: &table };
    let code = [&[bytemuck::Zeroable::zeroed(); 3], &program.instructions[..]].concat();
    tracer::graph::evaluate(&code, 3, &textures, 1, inputs).to_array()
}

fn graph_of(node: impl Into<Node>) -> Graph {
    let mut graph = Graph::new();
    let only = graph.add("only", node);
    graph.set_output(only);
    graph
}

fn compiled(node: impl Into<Node>) -> Program {
    graph_of(node).compile().unwrap()
}

/// The value of a node that reads no input.
fn value_of(node: impl Into<Node>) -> [f32; 4] {
    run(&compiled(node), &Inputs::default())
}

/// The tolerance is absolute up to 1, and relative from there.
#[track_caller]
fn assert_near(found: [f32; 4], expected: impl Into<[f64; 4]>, tolerance: f64, what: &str) {
    let expected = expected.into();
    let near = |i: usize| {
        (f64::from(found[i]) - expected[i]).abs() <= tolerance * expected[i].abs().max(1.0)
    };
    assert!((0..4).all(near), "{what}: {found:?} is not {expected:?}");
}

#[test]
fn each_input_and_part_reads_its_own_field() {
    let inputs = Random(1).inputs();
    let uv = |set: usize| vec4(inputs.at.uvs[set].x, inputs.at.uvs[set].y, 0.0, 1.0);
    let color = inputs.at.color;
    let splat = |x| vec4(x, x, x, x);
    for (link, expected) in [
        (Link::POSITION, inputs.at.position.extend(1.0)),
        (Link::OBJECT_POSITION, inputs.at.object_position.extend(1.0)),
        (Link::NORMAL, inputs.normal.extend(1.0)),
        (Link::TANGENT, inputs.tangent.extend(1.0)),
        (Link::DIRECTION, inputs.direction.extend(1.0)),
        (Link::UV, uv(0)),
        (Link::UV1, uv(1)),
        (Link::COLOR, color),
        ("@color.r".into(), splat(color.x)),
        ("@color.y".into(), splat(color.y)),
        ("@color.b".into(), splat(color.z)),
        ("@color.a".into(), splat(color.w)),
        ("@color.rgb".into(), color.xyz().extend(1.0)),
    ] {
        assert_eq!(run(&compiled(Node::constant(&link)), &inputs), expected.to_array(), "{link:?}");
    }
    assert_eq!(Inputs::on_square(vec2(0.25, 0.25)).at.position, vec3(0.25, 0.75, 0.0));
}
