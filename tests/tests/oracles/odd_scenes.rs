//! No scene that is accepted makes a kernel fault. Kernels check their indices, so a read out of
//! bounds would end the job with an error.

use device_api::{Device, Mode};
use device_cpu::CpuDevice;
use fastrand::Rng;
use kiln::{
    BakePass, BakeSettings, BakeTarget, DisplaceSettings, Error, HighToLow, NormalSpace, Picture,
    RenderPass, Texels,
};
use scene::glam::{DAffine3, DVec3};
use scene::graph::{Bump, Graph, ImageTexture, Link, Node, Noise, NormalMap, Shader, Voronoi};
use scene::{
    Alpha, Camera, Environment, EnvironmentMap, Filter, Image, Instance, Light, LightKind,
    Material, MaterialInput, Mesh, Pixels, Primitive, Projection, Scene, Texture, Volume, Wrap,
};

use crate::measure::settings;
use crate::models::{changed, direction, rotation};

pub const CASES: crate::DeviceCases = crate::cases![
    render_to_finite_and_equal_bits,
    bake_to_finite_and_equal_bits,
    displace_to_valid_and_equal_meshes
];

const LARGEST: f32 = 0.99 * scene::limits::COORDINATE as f32;

/// Draws the parts of a scene. One number in `rarity` is extreme.
struct Odd {
    rng: Rng,
    rarity: u32,
}

impl Odd {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn list<T>(&mut self, least: usize, most: usize, item: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.usize(least..=most)).map(|_| item(self)).collect()
    }

    fn up_to(&mut self, largest: f32) -> f32 {
        if self.rng.u32(..self.rarity) > 0 {
            return self.rng.f32();
        }
        self.pick(&[0.0, 0.0, 1e-44, 1e-30, 1e-18, 1e-7, 0.5, 1.0, 1e7, 1e19, f32::MAX])
            .min(largest)
    }

    fn signed<const N: usize>(&mut self, largest: f32) -> [f32; N] {
        [(); N].map(|()| self.up_to(largest) * self.pick(&[-1.0, 1.0]))
    }

    fn color(&mut self, largest: f32) -> [f32; 3] {
        self.signed(largest).map(f32::abs)
    }

    fn place(&mut self) -> DVec3 {
        self.signed(LARGEST).map(f64::from).into()
    }

    fn attribute<const N: usize>(&mut self, vertices: usize) -> Vec<[f32; N]> {
        let count = self.pick(&[0, vertices]);
        self.list(count, count, |odd| odd.signed(LARGEST))
    }

    fn primitive(&mut self, materials: usize) -> Primitive {
        let positions = self.list(1, 12, |odd| odd.signed(LARGEST));
        let count = positions.len();
        let triangles = self.list(0, 20, |odd| [(); 3].map(|()| odd.rng.u32(..count as u32)));
        changed(Primitive::new(positions, triangles, self.rng.usize(..materials)), |p| {
            (p.normals, p.tangents) = (self.attribute(count), self.attribute(count));
            (p.colors, p.uvs) = (self.attribute(count), [(); 2].map(|()| self.attribute(count)));
        })
    }

    fn image(&mut self) -> Image {
        let [width, height] = [(); 2].map(|()| self.rng.u32(1..5));
        let count = (width * height) as usize;
        let texels =
            self.list(count, count, |odd| [(); 4].map(|()| odd.pick(&[0, 9, 30_000, 65_535])));
        let bytes = texels.iter().map(|texel| texel.map(|x| (x >> 8) as u8)).collect();
        let pixels = if self.rng.bool() { Pixels::Rgba16(texels) } else { Pixels::Rgba8(bytes) };
        Image::new(width, height, pixels)
    }

    fn texture(&mut self, images: usize) -> Option<Texture> {
        let texture = changed(Texture::new(self.rng.usize(..images)), |texture| {
            texture.uv_set = self.rng.usize(..2);
            texture.transform = [(); 2].map(|()| self.signed(f32::MAX));
            texture.wrap = [(); 2].map(|()| self.pick(&[Wrap::Repeat, Wrap::Clamp, Wrap::Mirror]));
            texture.filter = self.pick(&[Filter::Linear, Filter::Nearest]);
        });
        self.pick(&[None, None, Some(texture)])
    }

    fn material(&mut self, images: usize) -> Material {
        changed(Material::diffuse(self.color(1.0)), |m| {
            if self.rng.bool() {
                [m.metallic, m.roughness, m.specular] = self.color(1.0);
            }
            let (emission, cutoff) = (self.color(f32::MAX), self.up_to(f32::MAX));
            (m.emission, m.specular_color) =
                (self.pick(&[[0.0; 3], emission]), self.color(f32::MAX));
            ([m.normal_scale], m.ior) = (self.signed(f32::MAX), 1.0 + self.up_to(f32::MAX));
            m.alpha = self.pick(&[Alpha::Opaque, Alpha::Blend, Alpha::Mask { cutoff }]);
            (m.base_color[3], m.double_sided) = (self.up_to(1.0), self.rng.bool());
            [m.base_color_texture, m.metallic_roughness_texture, m.emission_texture] =
                [(); 3].map(|()| self.texture(images));
            [m.normal_texture, m.specular_texture, m.specular_color_texture] =
                [(); 3].map(|()| self.texture(images));
        })
    }

    /// Gives a material the inputs that need the extended kernels.
    fn extend(&mut self, m: &mut Material, images: usize) {
        [m.transmission, m.clearcoat, m.clearcoat_roughness] = self.color(1.0);
        let volume = Volume::new(self.color(1.0), self.up_to(f32::MAX).max(1e-44));
        (m.volume, m.unlit) = (self.pick(&[None, Some(volume)]), self.rng.u32(..8) == 0);
        [m.clearcoat_normal_scale] = self.signed(f32::MAX);
        [m.transmission_texture, m.clearcoat_texture] = [(); 2].map(|()| self.texture(images));
        [m.clearcoat_roughness_texture, m.clearcoat_normal_texture] =
            [(); 2].map(|()| self.texture(images));
    }

    /// A graph of the given node, which is `scalar` or `vector`.
    fn shader(&mut self, output: &str) -> Shader {
        let inputs = [Link::POSITION, Link::OBJECT_POSITION, Link::TANGENT, Link::UV, Link::UV1];
        let (mut graph, [scale, step]) = (Graph::new(), self.signed(f32::MAX));
        graph.set_image("picture", self.image());
        graph.add("place", Node::multiply(&inputs[self.rng.usize(..inputs.len())], scale));
        graph.add("picture", ImageTexture::new("picture").vector("place"));
        graph.add("noise", Noise::new("place").octaves(2));
        graph.add("cells", Voronoi::new("place"));
        let pattern = self.pick(&["picture.a", "noise", "cells", "place.x", "@color.g"]);
        graph.add("scalar", Node::divide(pattern, step));
        graph.add("mapped", NormalMap::new("picture"));
        graph.add("vector", Bump::new("scalar").normal("mapped"));
        graph.set_output(output);
        Shader::new(graph).unwrap()
    }

    fn extended_scene(&mut self) -> Scene {
        let mut scene = self.scene();
        for material in &mut scene.materials {
            self.extend(material, scene.images.len());
            for input in self.list(0, 3, |odd| odd.pick(MaterialInput::ALL)) {
                let is_normal = input.name().ends_with("normal");
                let shader = self.shader(if is_normal { "vector" } else { "scalar" });
                material.shaders.insert(input, shader);
            }
        }
        if let Environment::Map(map) = &mut scene.environment {
            (map.strength, map.rotation_radians) = (self.up_to(f32::MAX), self.place().x);
            map.shader = self.rng.bool().then(|| self.shader("scalar"));
        }
        scene
    }

    fn light(&mut self) -> Light {
        let (position, direction) = (self.place(), direction(&mut self.rng));
        let outer_radians = std::f64::consts::PI * f64::from(self.up_to(1.0));
        let inner_radians = outer_radians * f64::from(self.up_to(1.0));
        let kind = self.pick(&[
            LightKind::Directional { direction },
            LightKind::Point { position },
            LightKind::Spot { position, direction, inner_radians, outer_radians },
        ]);
        let range = Some(4.0 * self.up_to(1e37)).filter(|&range| range > 0.0 && self.rng.bool());
        changed(Light::new(kind, self.color(f32::MAX)), |light| light.range = range)
    }

    fn scene(&mut self) -> Scene {
        let mut scene = Scene::default();
        scene.images = self.list(1, 3, Self::image);
        scene.materials = self.list(1, 4, |odd| odd.material(scene.images.len()));
        let primitive = |odd: &mut Self| odd.primitive(scene.materials.len());
        scene.meshes = self.list(1, 3, |odd| Mesh::new("", odd.list(0, 3, primitive)));
        scene.instances = self.list(0, 8, |odd| {
            let transform = DAffine3::from_translation(0.3 * odd.place())
                * rotation(&mut odd.rng)
                * DAffine3::from_scale(odd.place());
            Instance::new("", odd.rng.usize(..scene.meshes.len()), transform)
        });
        scene.lights = self.list(0, 4, Self::light);
        let [width, height] = [(); 2].map(|()| self.rng.u32(1..6));
        let count = (width * height) as usize;
        let map =
            EnvironmentMap::new(width, height, self.list(count, count, |odd| odd.color(f32::MAX)));
        let color = Environment::Color(self.color(f32::MAX));
        scene.environment = if self.rng.bool() { Environment::Map(map) } else { color };
        scene.cameras = self.list(0, 1, |odd| {
            let size = f64::from(odd.up_to(1.0).max(1e-30));
            let projection = odd.pick(&[
                Projection::Perspective { yfov_radians: 3.0 * size },
                Projection::Orthographic { half_height: size },
            ]);
            let turn = rotation(&mut odd.rng);
            Camera::new("", turn * DAffine3::from_translation(0.5 * odd.place().abs()), projection)
        });
        scene
    }
}

/// The accepted scenes among the first of so many seeds, and the rest of each one's random numbers.
/// `KILN_ODD_SCENES` sets the number of seeds, for a longer search.
fn scenes(seeds: u64) -> impl Iterator<Item = (u64, Scene, Odd)> {
    let seeds = std::env::var("KILN_ODD_SCENES").map_or(seeds, |count| count.parse().unwrap());
    (0..seeds).filter_map(|seed| {
        let mut odd = Odd { rng: Rng::with_seed(seed), rarity: [3, 10, 50][seed as usize % 3] };
        let scene = if seed % 5 < 3 { odd.scene() } else { odd.extended_scene() };
        scene.validate().is_ok().then_some((seed, scene, odd))
    })
}

#[track_caller]
fn assert_finite(pictures: &[Picture], seed: u64) {
    for picture in pictures {
        let finite = picture.pixels().as_flattened().iter().all(|value| value.is_finite());
        assert!(finite, "seed {seed}: the {} pass is not finite", picture.pass());
    }
}

/// The result of a job, unless it refused its input. It must not fail in any other way.
#[track_caller]
fn unless_refused<T>(result: kiln::Result<T>, seed: u64) -> Option<T> {
    match result {
        Err(Error::Scene(_) | Error::Settings(_)) => None,
        other => Some(other.unwrap_or_else(|error| panic!("seed {seed}: {error}"))),
    }
}

fn render_to_finite_and_equal_bits(device: &dyn Device) {
    let (reference, mut with_hits) = (CpuDevice::new(Some(1)).unwrap(), 0);
    for (seed, scene, _) in scenes(100) {
        let render = |device, mode| {
            let mut settings = settings([8, 8], 4, 4);
            (settings.passes, settings.tracing.mode) = (RenderPass::ALL.into(), Some(mode));
            kiln::render(device, &scene, &settings, &mut ())
                .unwrap_or_else(|error| panic!("seed {seed}, {mode}: {error}"))
        };
        let wanted = render(&reference, Mode::Mega);
        let found = render(device, [Mode::Split, Mode::Mega][seed as usize % 2]);
        assert_eq!(found.stats.digest, wanted.stats.digest, "seed {seed}");
        assert_eq!(found.stats.dropped_samples, wanted.stats.dropped_samples, "seed {seed}");
        assert_finite(&found.pictures, seed);
        with_hits += u64::from(found.pictures[1].pixels().iter().any(|pixel| pixel[3] > 0.0));
    }
    assert!(with_hits > 20, "only {with_hits} scenes were in view");
}

fn bake_to_finite_and_equal_bits(device: &dyn Device) {
    let (reference, mut baked) = (CpuDevice::new(Some(1)).unwrap(), 0);
    for (seed, mut scene, mut odd) in scenes(60) {
        for (index, instance) in scene.instances.iter_mut().enumerate() {
            instance.name = index.min(1).to_string();
        }
        let settings = changed(BakeSettings::default(), |s| {
            (s.passes, s.objects) = (BakePass::ALL.into(), vec!["0".into()]);
            (s.size, s.samples, s.bounces, s.margin) = ([6, 5], Some(2), 2, 2);
            s.texels = odd.pick(&[Texels::Centre, Texels::Area]);
            if odd.rng.bool() {
                (s.target, s.normal_space) = (BakeTarget::Vertices, NormalSpace::Object);
            }
            let high = changed(HighToLow::default(), |high| {
                (high.sources, high.extrusion) = (vec!["1".into()], odd.up_to(f32::MAX));
                high.auto_cage = seed % 3 == 0;
            });
            s.high_to_low = odd.rng.bool().then_some(high);
        });
        let bake = |device| unless_refused(kiln::bake(device, &scene, &settings, &mut ()), seed);
        if let Some(found) = bake(device) {
            assert_eq!(found.stats.digest, bake(&reference).unwrap().stats.digest, "seed {seed}");
            assert_finite(&found.pictures, seed);
            baked += 1;
        }
    }
    assert!(baked > 10, "only {baked} scenes were baked");
}

fn displace_to_valid_and_equal_meshes(device: &dyn Device) {
    let (reference, mut parts) = (CpuDevice::new(Some(1)).unwrap(), 0);
    for (seed, mut scene, mut odd) in scenes(60) {
        let (all, height) = (Vec::from_iter(0..scene.instances.len().min(2)), odd.shader("scalar"));
        let settings = changed(DisplaceSettings::default(), |s| {
            ([s.scale, s.midlevel], s.subdivisions) = (odd.signed(f32::MAX), odd.rng.u32(..3));
        });
        let [found, wanted] = [device, &reference].map(|device| {
            unless_refused(kiln::displace(device, &scene, &all, &height, &settings, &mut ()), seed)
        });
        assert!(found == wanted, "seed {seed}");
        let primitives = Vec::from_iter(found.into_iter().flatten().map(|part| part.geometry));
        parts += primitives.len();
        scene.meshes.push(Mesh::new("", primitives));
        scene.validate().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    assert!(parts > 20, "only {parts} primitives were displaced");
}
