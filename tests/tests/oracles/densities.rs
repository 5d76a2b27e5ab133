//! Chi-square tests of each sampler against the density that it states, and the sampler's strata.

use std::f64::consts::{PI, TAU};
use std::fmt::Debug;

use fastrand::Rng;
use kernel_std::math::{Vec2, vec2};
use scene::glam::{DQuat, DVec2, DVec3, dvec2, dvec3};
use scene::{Environment, EnvironmentMap, Light, LightKind, PackOptions, Packed, Scene, Volume};
use tracer::bsdf::{Arrival, Bsdf, Event, Layer};
use tracer::light::{self, LightSample, Receiver};
use tracer::material::{Shading, Wanted};
use tracer::sampler::Sampler;
use tracer::surface::Surface;
use tracer::{Full, Plain, Variant};

use crate::intersection::solve;
use crate::layers::{coated, glass};
use crate::lobes::{brushed, filmed, leaf, velvet};
use crate::measure::midpoints;
use crate::models::*;

pub const CASES: crate::HostCases = crate::cases![
    a_bsdf_is_sampled_with_its_density,
    each_layer_is_sampled_with_its_density,
    the_sky_is_sampled_with_its_density,
    emitters_are_picked_with_their_density,
    a_pixels_samples_are_stratified,
    dimensions_are_independent,
];

/// With this many, moving 1% of one half's samples to the other half fails a test.
const DRAWS: u32 = 1 << 19;

/// Cells along each side of a histogram of directions, and quadrature points along each side of one.
const SIDE: u32 = 16;
const FINE: u32 = 32;

/// Counts of samples, and the probability of each cell. What falls in no cell is counted too.
struct Histogram {
    counts: Vec<f64>,
    probabilities: Vec<f64>,
}

impl Histogram {
    fn new(cells: u32) -> Self {
        Self { counts: vec![0.0; cells as usize], probabilities: vec![0.0; cells as usize] }
    }

    /// Over latitude and longitude from +Y, where `density` is by solid angle.
    fn of_directions(density: impl Fn(DVec3) -> f32) -> Self {
        let mut histogram = Self::new(SIDE * SIDE);
        for point in midpoints(SIDE * FINE) {
            let direction = on_sphere((PI * point.y).cos(), TAU * (point.x - 0.5));
            let solid_angle = (PI * point.y).sin() * PI * TAU / f64::from(SIDE * FINE).powi(2);
            histogram.probabilities[cell(point)] += f64::from(density(direction)) * solid_angle;
        }
        histogram
    }

    fn count_direction(&mut self, DVec3 { x, y, z }: DVec3) {
        self.counts[cell(dvec2(0.5 + z.atan2(x) / TAU, x.hypot(z).atan2(y) / PI))] += 1.0;
    }

    /// Pearson's test, which a right sampler fails about once in a million tries. Many cells dilute
    /// a small, broad bias, so it is repeated with neighbours merged.
    #[track_caller]
    fn assert_fits(&self, what: impl Debug) {
        let draws = f64::from(DRAWS);
        for merged in [1, 8, 64] {
            let sums = |values: &[f64]| -> Vec<f64> {
                values.chunks(merged).map(|chunk| chunk.iter().sum()).collect()
            };
            let wanted = sums(&self.probabilities).into_iter().map(|share| share * draws);
            let cells: Vec<_> =
                sums(&self.counts).into_iter().zip(wanted).filter(|cell| cell.1 >= 20.0).collect();
            let rest =
                cells.iter().fold((draws, draws), |rest, cell| (rest.0 - cell.0, rest.1 - cell.1));
            let term = |(found, wanted): (f64, f64)| (found - wanted).powi(2) / wanted.max(20.0);
            let statistic: f64 = cells.iter().copied().chain([rest]).map(term).sum();
            // Wilson and Hilferty's cube root makes the statistic nearly normal.
            let (freedom, variance) = (cells.len() as f64, 2.0 / (9.0 * cells.len() as f64));
            let score = ((statistic / freedom).cbrt() - 1.0 + variance) / variance.sqrt();
            assert!(
                score < 4.75,
                "{what:?}: χ² is {statistic:.0} for {freedom} degrees of freedom"
            );
        }
    }
}

fn cell(point: DVec2) -> usize {
    let [x, y] = point.to_array().map(|x| ((x * f64::from(SIDE)) as u32).min(SIDE - 1));
    (y * SIDE + x) as usize
}

fn pack(scene: &Scene) -> Packed {
    Packed::new(scene, &PackOptions::default()).unwrap()
}

/// One sample of each of many pixels, so that they are independent.
fn samplers() -> impl Iterator<Item = Sampler> {
    (0..DRAWS).map(|i| Sampler::new(5, [i % 1024, i / 1024], 3))
}

fn light_samples(packed: &Packed, receiver: Receiver) -> impl Iterator<Item = LightSample> {
    let view = packed.view();
    samplers()
        .map(move |sampler| {
            light::sample::<Plain>(
                &view,
                &receiver,
                (view.lights.one_pick(&receiver), 0),
                sampler,
                1,
            )
        })
        .filter(|sample| sample.pdf_solid_angle > 0.0 && sample.pdf_solid_angle.is_finite())
}

#[track_caller]
fn assert_same_density(stated: f32, looked_up: f32) {
    assert!((stated / looked_up - 1.0).abs() < 5e-3, "a density is {stated} and {looked_up}");
}

fn a_bsdf_is_sampled_with_its_density() {
    let (mut rng, color) = (Rng::with_seed(3), dvec3(0.7, 0.4, 0.2));
    for (material, cosine) in [
        (scene::Material::diffuse(floats(color)), 0.5),
        (glossy(color, 1.0, 0.3), 0.7),
        (glossy(color, 1.0, 0.6), 0.05),
        (glossy(color, 1.0, 1.0), 1.0),
        (glossy(color, 0.0, 0.4), 0.3),
        (glossy(color, 0.5, 0.7), 0.9),
    ] {
        let what = (material.metallic, material.roughness, cosine);
        let normal = direction(&mut rng);
        let turn = DQuat::from_rotation_arc(DVec3::Y, normal);
        let packed = pack(&scene_of(ground(normal), material));
        let (view, outgoing) = (packed.view(), narrow(turn * on_sphere(cosine, 0.5)));
        let surface = Surface::new(&view.geometry, packed.point(0, 0, 0, Vec2::splat(0.3)));
        let shading = Shading::new::<Plain>(&view, &surface, -outgoing, Wanted::ALL);
        let layer =
            Layer::<Plain>::pick(view.albedos, &shading, &Arrival::new(&surface, outgoing), 0.0);
        assert_bsdf_fits(&layer.bsdf, turn, &mut rng, what);
    }
}

/// `turn` takes +Y to the surface's normal.
#[track_caller]
fn assert_bsdf_fits(bsdf: &Bsdf<impl Variant>, turn: DQuat, rng: &mut Rng, what: impl Debug) {
    let mut histogram =
        Histogram::of_directions(|local| bsdf.evaluate(narrow(turn * local)).pdf_solid_angle);
    for _ in 0..DRAWS {
        let Some(incoming) = bsdf.sample(vec2(rng.f32(), rng.f32())).map(widen) else { continue };
        assert!((incoming.length() - 1.0).abs() < 1e-5, "{what:?}: {incoming}");
        histogram.count_direction(turn.inverse() * incoming);
    }
    histogram.assert_fits(what);
}

/// The lowest numbers pick the first layer, which is the clearcoat or the glass's reflection.
///
/// Upright facets refract into one circle of latitude, where the density jumps. The quadrature would
/// be off there, so the cosines put that circle between two rows of cells.
fn each_layer_is_sampled_with_its_density() {
    let (mut rng, solid) = (Rng::with_seed(6), |roughness| glass(roughness, Some(Volume::CLEAR)));
    let tinted = changed(glossy(DVec3::ONE, 0.0, 0.5), |m| m.specular_color = [2.0, 9.0, 20.0]);
    for (name, material, cosine, from_front, u, crosses) in [
        ("clearcoat", coated(glossy(DVec3::ONE, 1.0, 1.0), 1.0, 0.4), 0.6, true, 0.01, false),
        ("below a clearcoat", coated(tinted, 1.0, 0.1), 0.6, true, 0.9, false),
        ("sheen", velvet(glossy(DVec3::ONE, 0.0, 0.5), DVec3::ONE, 0.5), 0.3, true, 0.01, false),
        ("brushed metal", brushed(glossy(DVec3::ONE, 1.0, 0.3), 0.7, 0.4), 0.5, true, 0.5, false),
        ("brushed plastic", brushed(glossy(DVec3::ONE, 0.0, 0.4), 1.0, 2.0), 0.2, true, 0.5, false),
        ("a film", filmed(glossy(DVec3::ONE, 0.0, 0.4), 1.8, 300.0), 0.7, true, 0.5, false),
        ("off a leaf", leaf(glossy(DVec3::ONE, 0.0, 0.5), 0.5), 0.6, true, 0.99, false),
        ("through a leaf", leaf(glossy(DVec3::ONE, 0.0, 0.5), 0.5), 0.6, true, 0.01, true),
        ("off a thin wall", glass(0.5, None), 0.4, true, 0.01, false),
        ("through a thin wall", glass(0.5, None), 0.4, true, 0.9, true),
        ("off a volume", solid(0.6), 0.3, true, 0.01, false),
        ("into a volume", solid(0.6), 1.5 * (PI / 16.0).sin(), true, 0.99, true),
        ("back into a volume", solid(0.5), 0.7, false, 0.01, false),
        ("out of a volume", solid(0.5), 0.9, false, 0.99, true),
        ("past the critical angle", solid(0.9), (PI / 4.0).sin() / 1.5, false, 0.99, true),
    ] {
        let normal = direction(&mut rng);
        let turn = DQuat::from_rotation_arc(DVec3::Y, normal);
        let packed = pack(&scene_of(ground(normal), material));
        let (view, outgoing) = (packed.view(), narrow(turn * on_sphere(cosine, 0.5)));
        let surface = Surface::new(&view.geometry, packed.point(0, 0, 0, Vec2::splat(0.3)));
        let shading = Shading::new::<Full>(&view, &surface, -outgoing, Wanted::ALL);
        let arrival = Arrival { from_front, ..Arrival::new(&surface, outgoing) };
        let layer = Layer::<Full>::pick(view.albedos, &shading, &arrival, u);
        assert_eq!(layer.event, if crosses { Event::Crosses } else { Event::Reflects }, "{name}");
        assert_bsdf_fits(&layer.bsdf, turn, &mut rng, name);
    }
}

fn the_sky_is_sampled_with_its_density() {
    let mut rng = Rng::with_seed(4);
    for (width, height) in [(1, 1), (13, 7), (32, 16)] {
        let texel = |_| [(rng.f32() - 0.2).max(0.0).powi(6) * 50.0 + f32::from(width == 1); 3];
        let texels: Vec<_> = (0..width * height).map(texel).collect();
        let mut scene = Scene::default();
        scene.environment = Environment::Map(EnvironmentMap::new(width, height, texels));
        scene.lights.push(Light::new(LightKind::Point { position: DVec3::ONE }, [2.0; 3]));
        scene.lights.push(Light::new(LightKind::Directional { direction: DVec3::NEG_Y }, [1.0; 3]));
        let packed = pack(&scene);
        let receiver = Receiver { position: narrow(DVec3::ZERO), normal: narrow(DVec3::Y) };
        let lights = packed.view().lights;
        let density = |direction| lights.sky_and_pdf(lights.one_pick(&receiver), direction).1;
        let mut histogram = Histogram::of_directions(|direction| density(narrow(direction)));
        let mut ratios = Vec::new();
        for sample in light_samples(&packed, receiver) {
            histogram.count_direction(widen(sample.direction));
            ratios.push(f64::from(sample.pdf_solid_angle / density(sample.direction) - 1.0).abs());
        }
        histogram.assert_fits((width, height));
        // Next to a black texel or a pole, a direction's rounding changes the density by any factor.
        assert!(ratios.iter().filter(|&&ratio| ratio > 1e-3).count() < ratios.len() / 1000);
    }
}

/// The cells are the four quarters of each triangle.
fn emitters_are_picked_with_their_density() {
    const COUNT: u32 = 24;
    const CUTS: u32 = 32;
    let (mut scene, mut rng, mut triangles) = (Scene::default(), Rng::with_seed(5), Vec::new());
    for i in 0..COUNT {
        // In directions far enough apart that none hides another.
        let centre = on_sphere(0.2 + 0.25 * f64::from(i / 8), TAU * f64::from(i % 8) / 8.0);
        let (distance, turn) = (1.0 + 3.0 * rng.f64(), rotation(&mut rng));
        let triangle =
            DVec3::AXES.map(|axis| (centre + 0.1 * turn.transform_vector3(axis)) * distance);
        let radiance = DVec3::splat(10.0 + 500.0 * rng.f64());
        let material = changed(glowing(DVec3::ZERO, radiance), |m| m.double_sided = i % 3 == 0);
        add(&mut scene, soup(&[triangle]), material);
        triangles.push(triangle);
    }
    scene.lights.push(Light::new(LightKind::Point { position: DVec3::Y }, [2.0; 3]));
    scene.lights.push(Light::new(LightKind::Directional { direction: DVec3::NEG_Y }, [1.0; 3]));
    let packed = pack(&scene);
    let view = packed.view();
    let receiver = Receiver { position: narrow(-packed.origin()), normal: narrow(DVec3::Y) };
    let quarter = |triangle: usize, uv: DVec2| {
        let corner = [1.0 - uv.x - uv.y, uv.x, uv.y].iter().position(|&weight| weight > 0.5);
        4 * triangle + corner.unwrap_or(3)
    };
    // By solid angle and by area, at a point of a triangle.
    let densities = |i: usize, uv: DVec2| {
        let [a, b, c] = triangles[i];
        let offset = a + (b - a) * uv.x + (c - a) * uv.y;
        let cosine = -(b - a).cross(c - a).normalize().dot(offset.normalize());
        let cosine = if scene.materials[i].double_sided { cosine.abs() } else { cosine.max(0.0) };
        let emitter = view.geometry.instances[i].first_emitter;
        let pick = view.lights.one_pick(&receiver);
        let density =
            view.lights.emitter_pdf(&receiver, pick, emitter, narrow(offset), cosine as f32);
        let by_area = f64::from(density) * cosine / offset.length_squared();
        (density, if cosine > 0.0 { by_area } else { 0.0 })
    };

    let mut histogram = Histogram::new(4 * COUNT);
    for (i, &[a, b, c]) in triangles.iter().enumerate() {
        let area = (b - a).cross(c - a).length() / f64::from(2 * CUTS * CUTS);
        let sixth = 1.0 / f64::from(6 * CUTS);
        let centroids = midpoints(CUTS).flat_map(|uv| [uv - sixth, uv + sixth]);
        for uv in centroids.filter(|uv| uv.x + uv.y < 1.0) {
            histogram.probabilities[quarter(i, uv)] += densities(i, uv).1 * area;
        }
    }
    for sample in light_samples(&packed, receiver) {
        let direction = widen(sample.direction);
        let crossing = |(i, &triangle)| {
            let (t, uv) = solve(triangle, DVec3::ZERO, direction);
            (t > 0.0 && uv.min_element() > 0.0 && uv.x + uv.y < 1.0).then_some((i, uv))
        };
        if let Some((i, uv)) = triangles.iter().enumerate().find_map(crossing) {
            histogram.counts[quarter(i, uv)] += 1.0;
            assert_same_density(sample.pdf_solid_angle, densities(i, uv).0);
        }
    }
    histogram.assert_fits("the emitters");
}

/// On a smooth function, 1,024 stratified samples have under a tenth of the error of random ones.
fn a_pixels_samples_are_stratified() {
    for dimension in 0..12 {
        let error = |pixel| {
            let points =
                (0..1024).map(|sample| Sampler::new(7, [pixel, 2], sample).point(dimension));
            points.map(|Vec2 { x, y }| f64::from(x * y)).sum::<f64>() / 1024.0 - 0.25
        };
        let variance = (0..64).map(|pixel| error(pixel).powi(2)).sum::<f64>() / 64.0;
        let of_random_points = (1.0 / 9.0 - 1.0 / 16.0) / 1024.0;
        assert!(variance < of_random_points / 100.0, "dimension {dimension}: {variance:e}");
    }
}

/// Over the samples of one pixel, as a path's bounces use them, and over pixels.
fn dimensions_are_independent() {
    for (first, second) in [(0, 1), (1, 2), (1, 3), (3, 4), (3, 7), (1, 33), (5, 1000)] {
        let of_one_pixel = (0..DRAWS).map(|sample| Sampler::new(9, [4, 6], sample)).collect();
        for (over, samplers) in [("samples", of_one_pixel), ("pixels", Vec::from_iter(samplers()))]
        {
            let mut histogram = Histogram::new(256);
            histogram.probabilities.fill(1.0 / 256.0);
            for sampler in samplers {
                let (a, b) = (sampler.point(first), sampler.point(second));
                let digits = [a.x, b.x, a.y, b.y].map(|x| (4.0 * x) as usize);
                histogram.counts[digits.into_iter().fold(0, |cell, digit| 4 * cell + digit)] += 1.0;
            }
            histogram.assert_fits((over, first, second));
        }
    }
}
