//! Finds the lamps whose light solid or rough glass keeps from what a job shows.
//!
//! No ray can find a lamp, and a shadow ray cannot follow a refraction. So that light is lost, where
//! the light of an emitter or of the sky would only be noisy.

use kernel_std::math::Vec3;
use tracer::geometry::{Hit, Query, Ray, Visibility};
use tracer::light::Receiver;
use tracer::surface::Surface;
use tracer::{Full, Scene as View};

use super::Packed;
use crate::Scene;

/// The most lamps that are looked at.
const MOST_LAMPS: usize = 64;

/// The most surfaces of glass that a ray is followed through.
const MOST_CROSSINGS: usize = 16;

/// What lies on a straight way.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// Nothing but panes.
    Open,
    ThroughGlass,
    Blocked(Hit),
}

impl Packed {
    /// Whether [`count_hidden_lamps`](Packed::count_hidden_lamps) can find any in a scene.
    pub fn may_hide_lamps(scene: &Scene) -> bool {
        let is_solid = |material| !scene.is_clear(material) && material.is_glass();
        !scene.lights.is_empty() && scene.materials.iter().any(is_solid)
    }

    /// The first opaque point that a ray meets if no glass bends it.
    pub fn first_opaque(&self, scene: &Scene, ray: Ray) -> Option<Hit> {
        match follow(scene, &self.view(), ray) {
            Way::Blocked(hit) => Some(hit),
            Way::Open | Way::ThroughGlass => None,
        }
    }

    /// The number of lamps that would reach a good part of the points that they light only through such
    /// glass. A wine glass in the sun is no such case, and a bulb or a window is.
    pub fn count_hidden_lamps(&self, scene: &Scene, points: &[Hit]) -> usize {
        let view = self.view();
        let lamps = view.lights.lamps;
        let sampled = lamps.iter().step_by(lamps.len().div_ceil(MOST_LAMPS).max(1));
        let is_hidden = |lamp: &&tracer::light::Lamp| {
            let way = |&point: &Hit| {
                let surface = Surface::new(&view.geometry, point);
                let normal = surface.geometric_normal;
                let receiver = Receiver { position: surface.position, normal };
                let light = lamp.sample(&receiver, kernel_std::math::Vec2::splat(0.5), 1.0);
                let origin = surface.ray_origin(surface.side_normal(light.direction));
                let ray = Ray {
                    max_t: light.max_t,
                    mask: Visibility::SHADOW,
                    ..Ray::new(origin, light.direction)
                };
                let is_lit =
                    light.weighted_radiance != Vec3::ZERO && normal.dot(ray.direction) > 0.0;
                is_lit.then(|| follow(scene, &view, ray))
            };
            let ways = Vec::from_iter(points.iter().filter_map(way));
            let count = |wanted| ways.iter().filter(|&&way| way == wanted).count();
            let through_glass = count(Way::ThroughGlass);
            2 * through_glass > count(Way::Open) && 256 * through_glass >= points.len()
        };
        sampled.filter(is_hidden).count()
    }
}

fn follow(scene: &Scene, view: &View, mut ray: Ray) -> Way {
    let mut way = Way::Open;
    for _ in 0..MOST_CROSSINGS {
        let traversal = view.trace_alone::<Full>(&ray, Query::Closest);
        if traversal.hit.is_miss() {
            break;
        }
        let surface = Surface::new(&view.geometry, traversal.hit);
        let material = &scene.materials[surface.material() as usize];
        if !material.is_glass() {
            return Way::Blocked(traversal.hit);
        }
        if !scene.is_clear(material) {
            way = Way::ThroughGlass;
        }
        ray.origin = surface.ray_origin(surface.side_normal(ray.direction));
        ray.max_t -= traversal.t;
    }
    way
}
