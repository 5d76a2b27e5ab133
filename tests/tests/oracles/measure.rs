//! Estimates radiance with the renderer, and judges the estimate by its own noise.

use std::fmt::Debug;

use device_api::Device;
use kiln::{RenderSettings, Rendered};
use scene::glam::{DVec2, DVec3, dvec2};
use scene::{Camera, Scene};

use crate::models::{changed, parallel_view, widen};

/// An unbiased estimate lies this many standard errors from the truth once in a million tries.
const ERRORS: f64 = 5.0;
/// Samples are added until the standard error is this part of the value. Then a bias of 1% cannot
/// hide within [`ERRORS`] of them.
const RESOLUTION: f64 = 0.001;
/// What `f32`, and the width of a [`probe`], may add.
const ROUNDING: f64 = 2e-4;

pub fn settings(size: [u32; 2], samples: u32, bounces: u32) -> RenderSettings {
    changed(RenderSettings::default(), |settings| {
        (settings.size, settings.tracing.samples, settings.tracing.bounces) =
            (size, samples, bounces);
    })
}

#[track_caller]
pub fn render(device: &dyn Device, scene: &Scene, settings: &RenderSettings) -> Rendered {
    kiln::render(device, scene, settings, &mut ()).unwrap()
}

/// A camera that sees one point, from close by along the unit vector `outgoing`.
pub fn probe(point: DVec3, outgoing: DVec3) -> Camera {
    parallel_view(point + 0.01 * outgoing, outgoing, 1e-5)
}

/// The 16 × 16 pixels that a camera sees.
#[track_caller]
pub fn small_picture(
    device: &dyn Device,
    scene: &Scene,
    camera: Camera,
    samples: u32,
    bounces: u32,
) -> Vec<DVec3> {
    let scene = changed(scene.clone(), |scene| scene.cameras = vec![camera]);
    let rendered = render(device, &scene, &settings([16; 2], samples, bounces));
    assert_eq!(rendered.stats.dropped_samples, 0);
    rendered.pictures[0].pixels().iter().map(|&[r, g, b, _]| widen([r, g, b])).collect()
}

/// A view in which all pixels have the same expected value, so that their spread gives the noise.
pub struct Measurement<'a> {
    pub device: &'a dyn Device,
    pub scene: &'a Scene,
    pub camera: Camera,
    pub bounces: u32,
}

impl Measurement<'_> {
    fn pixels(&self, samples: u32) -> Vec<DVec3> {
        small_picture(self.device, self.scene, self.camera.clone(), samples, self.bounces)
    }

    /// The mean of all pixels, with this many samples in each.
    pub fn mean(&self, samples: u32) -> DVec3 {
        let pixels = self.pixels(samples);
        pixels.iter().sum::<DVec3>() / pixels.len() as f64
    }

    /// The standard deviation of a pixel's red, over its mean.
    pub fn relative_noise(&self, samples: u32) -> f64 {
        let reds = Vec::from_iter(self.pixels(samples).iter().map(|pixel| pixel.x));
        let mean = reds.iter().sum::<f64>() / reds.len() as f64;
        (reds.iter().map(|red| (red / mean - 1.0).powi(2)).sum::<f64>() / reds.len() as f64).sqrt()
    }

    #[track_caller]
    pub fn is(&self, wanted: DVec3, what: impl Debug) {
        self.is_within(0.0, wanted, what);
    }

    /// For a model that is only meant to come within this part of the answer.
    #[track_caller]
    pub fn is_within(&self, allowance: f64, wanted: DVec3, what: impl Debug) {
        let scene = changed(self.scene.clone(), |scene| scene.cameras = vec![self.camera.clone()]);
        let mut samples = 64;
        loop {
            let rendered = render(self.device, &scene, &settings([16; 2], samples, self.bounces));
            assert_eq!(rendered.stats.dropped_samples, 0, "{what:?}");
            let pixels = rendered.pictures[0].pixels();
            let (values, count) =
                (pixels.iter().map(|&[r, g, b, _]| widen([r, g, b])), pixels.len() as f64);
            let mean = values.clone().sum::<DVec3>() / count;
            let squares: DVec3 = values.map(|value| (value - mean) * (value - mean)).sum();
            let error = (squares / (count * (count - 1.0))).map(f64::sqrt);
            let found = format!("{what:?} is {mean:.5} ± {error:.5} at {samples} samples");
            if error.cmple(wanted.max(mean) * RESOLUTION).all() {
                let tolerance = ERRORS * error + (ROUNDING + allowance) * wanted;
                return assert!(
                    (mean - wanted).abs().cmple(tolerance).all(),
                    "{found}, not {wanted:.5}"
                );
            }
            assert!(samples < 1 << 16, "{found}: too noisy to hold against {wanted:.5}");
            samples *= 4;
        }
    }
}

/// The middles of the `n²` cells of the unit square.
pub fn midpoints(n: u32) -> impl Iterator<Item = DVec2> + Clone {
    (0..n * n).map(move |i| (dvec2((i % n).into(), (i / n).into()) + 0.5) / f64::from(n))
}

/// The mean of a function over the unit square, by the midpoint rule.
pub fn integrate(n: u32, function: impl Fn(DVec2) -> DVec3) -> DVec3 {
    midpoints(n).map(function).sum::<DVec3>() / f64::from(n * n)
}
