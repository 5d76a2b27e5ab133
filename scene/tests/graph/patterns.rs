//! Images and patterns against `f64`. The hash is restated, so a change of look fails here.

use kernel_std::math::Vec3;
use scene::glam::{DVec3, DVec4, IVec3};
use scene::graph::{
    Checker, Extension, Feature, ImageTexture, Inputs, Link, Noise, Sampling, Space, Voronoi,
};
use scene::{Image, Pixels};

use crate::{Random, assert_near, compiled, graph_of, run, srgb_to_linear, value_of, wide};

fn hash(words: &[u32]) -> u32 {
    words.iter().fold(0_u32, |state, word| {
        let mut h = state.wrapping_add(*word).wrapping_add(0x9e37_79b9);
        for (shift, factor) in [(16, 0x85eb_ca6b), (13, 0xc2b2_ae35), (16, 1)] {
            h = (h ^ (h >> shift)).wrapping_mul(factor);
        }
        h
    })
}

fn cell_hash(seed: u32, cell: IVec3) -> u32 {
    hash(&[seed, cell.z as u32, cell.y as u32, cell.x as u32])
}

fn block(side: i32) -> impl Iterator<Item = IVec3> {
    (0..side.pow(3)).map(move |i| IVec3::new(i % side, i / side % side, i / side / side))
}

fn perlin(point: DVec3, seed: u32) -> f64 {
    let term = |cell: IVec3| {
        let bits = cell_hash(seed, cell);
        let offset = point - cell.as_dvec3();
        let mut gradient = [1, 2].map(|bit| if bits & bit == 0 { 1.0 } else { -1.0 }).to_vec();
        gradient.insert((f64::from(bits & !3) / 2_f64.powi(32) * 3.0) as usize, 0.0);
        let weight =
            offset.abs().map(|t| 1.0 - 6.0 * t.powi(5) + 15.0 * t.powi(4) - 10.0 * t.powi(3));
        weight.element_product() * DVec3::from_slice(&gradient).dot(offset)
    };
    block(2).map(|corner| term(point.floor().as_ivec3() + corner)).sum()
}

fn fractal(mut point: DVec3, octaves: u32, gain: f64, lacunarity: f64, seed: u32) -> f64 {
    let total: f64 = (0..octaves).map(|octave| gain.powi(octave as i32)).sum();
    let mut value = 0.5;
    for octave in 0..octaves {
        value += 0.5 * gain.powi(octave as i32) / total * perlin(point, seed * 256 + octave);
        point = point * lacunarity + DVec3::new(0.37, 0.61, 0.83);
    }
    value.clamp(0.0, 1.0)
}

#[test]
fn noise_matches_f64() {
    let plain = compiled(Noise::new(Link::POSITION).octaves(3));
    let options = Noise::new(Link::POSITION).scale(2.0).gain(0.75).lacunarity(1.5);
    let rich = compiled(options.octaves(6).seed(65535).channels(3));
    let mut random = Random(3);
    for _ in 0..1000 {
        let inputs = random.inputs();
        let point = wide(inputs.at.position);
        assert_near(run(&plain, &inputs), [fractal(point, 3, 0.5, 2.0, 0); 4], 1e-5, "defaults");
        let channels = [1, 2, 3].map(|c| fractal(point * 2.0, 6, 0.75, 1.5, c * 65536 - 1));
        assert_near(run(&rich, &inputs), DVec3::from(channels).extend(1.0), 1e-5, "options");
    }
}

#[test]
fn voronoi_matches_a_search_of_every_cell_in_reach() {
    let fractions = |bits: u32| {
        DVec3::from([0, 10, 22].map(|shift| (f64::from((bits >> shift) % 1024) + 0.5) / 1024.0))
    };
    let mut random = Random(4);
    for (dimensions, randomness) in [(3, 1.0), (3, 0.25), (2, 1.0)] {
        use Feature::{Border, Color, Distance, Point, SecondDistance};
        let node = Voronoi::new(Link::POSITION).scale(4.0).randomness(randomness).seed(9);
        let programs = [Distance, SecondDistance, Border, Color, Point]
            .map(|feature| compiled(node.clone().dimensions(dimensions).feature(feature)));
        let mask = DVec3::new(1.0, 1.0, (dimensions - 2).into());
        for _ in 0..2000 {
            let inputs = random.inputs();
            let point = wide(inputs.at.position) * 4.0 * mask;
            let cells = block(7).map(|offset| point.floor().as_ivec3() + offset - 3);
            let mut sites: Vec<_> = cells
                .filter(|cell| dimensions == 3 || cell.z == 0)
                .map(|cell| {
                    let bits = cell_hash(9, cell);
                    let jitter = (fractions(bits) - 0.5) * f64::from(randomness);
                    let site = (cell.as_dvec3() + 0.5 + jitter) * mask;
                    (site.distance(point), site, bits)
                })
                .collect();
            sites.select_nth_unstable_by(1, |a, b| a.0.total_cmp(&b.0));
            let (first, site, bits) = sites[0];
            let second = sites[1].0;
            let expected = [
                DVec4::splat(first),
                DVec4::splat(second),
                DVec4::splat(second - first),
                fractions(hash(&[bits])).extend(1.0),
                site.extend(1.0),
            ];
            for (program, expected) in programs.iter().zip(expected) {
                assert_near(run(program, &inputs), expected, 2e-6, "voronoi");
            }
        }
    }
}

#[test]
fn patterns_end_and_stay_in_range_at_any_coordinate() {
    let programs = [
        compiled(Voronoi::new(Link::POSITION).randomness("@position.x")),
        compiled(Noise::new(Link::POSITION).octaves(16).gain("@position.x")),
        compiled(Checker::new(Link::POSITION)),
    ];
    for x in [f32::NAN, f32::INFINITY, f32::MIN, 2_147_483_648.0, -1e-30] {
        let mut inputs = Inputs::default();
        inputs.at.position = Vec3::splat(x);
        for program in &programs {
            assert!((0.0..1.74).contains(&run(program, &inputs)[0]), "at {x}");
        }
    }
}

#[test]
fn checker_matches_f64_and_is_steady_on_whole_coordinates() {
    let program = compiled(Checker::new(Link::POSITION).scale(2.0));
    let mut random = Random(5);
    for _ in 0..500 {
        let inputs = random.inputs();
        let cell = (wide(inputs.at.position) * 2.0 + 1.0 / 8192.0).floor();
        assert_near(run(&program, &inputs), [cell.element_sum().rem_euclid(2.0); 4], 0.0, "cell");
    }
    for y in [0.999_999, 1.0, 1.000_001] {
        assert_eq!(value_of(Checker::new([0.5, y, 0.5])), [1.0; 4]);
    }
}

#[test]
fn images_match_f64() {
    let mut random = Random(6);
    let texels: Vec<_> = (0..15).map(|_| [(); 4].map(|()| random.below(256) as u8)).collect();
    for wrap in [Extension::Repeat, Extension::Clamp, Extension::Mirror] {
        for (space, filter) in [(Space::Srgb, Sampling::Linear), (Space::Data, Sampling::Nearest)] {
            let node = ImageTexture::new("p").vector(Link::UV1).wrap(wrap);
            let mut graph = graph_of(node.space(space).filter(filter));
            graph.set_image("p", Image::new(5, 3, Pixels::Rgba8(texels.clone())));
            let program = graph.compile().unwrap();
            let index = |i: f64, size: f64| match wrap {
                Extension::Repeat => i.rem_euclid(size),
                Extension::Clamp => i.clamp(0.0, size - 1.0),
                _ => i.rem_euclid(2.0 * size).min((-1.0 - i).rem_euclid(2.0 * size)),
            } as usize;
            let texel = |x: f64, y: f64| {
                let bytes = texels[index(y.floor(), 3.0) * 5 + index(x.floor(), 5.0)];
                let stored = DVec4::from(bytes.map(f64::from)) / 255.0;
                let decoded = DVec4::from(bytes.map(srgb_to_linear)).with_w(stored.w);
                if space == Space::Srgb { decoded } else { stored }
            };
            for _ in 0..200 {
                let inputs = random.inputs();
                let uv = inputs.at.uvs[1];
                let x = 5.0 * f64::from(uv.x);
                let y = 3.0 * f64::from(uv.y);
                let row = |y| texel(x - 0.5, y).lerp(texel(x + 0.5, y), (x + 0.5).rem_euclid(1.0));
                let expected = match filter {
                    Sampling::Nearest => texel(x, y),
                    _ => row(y - 0.5).lerp(row(y + 0.5), (y + 0.5).rem_euclid(1.0)),
                };
                assert_near(run(&program, &inputs), expected, 1e-5, "image");
            }
        }
    }
}
