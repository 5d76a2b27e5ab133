//! Shadow rays, which may take several legs: round the bulge of a smooth mesh, and through glass.

use bytemuck::{Pod, Zeroable};
use kernel_std::Warp;
use kernel_std::internal::At;
use kernel_std::math::{Vec3, min};

use crate::bsdf::{self, Arrival};
use crate::geometry::{Hit, Leaf, Query, Ray, Store, Visibility};
use crate::light::LightSample;
use crate::material::{Material, Shading, Wanted};
use crate::medium::Medium;
use crate::surface::{ROUNDING, Surface};
use crate::{Features, Scene, Variant};

/// A ray gives up after this many legs, as a path does after as many vertices.
const MOST_LEGS: u32 = 255;

/// Light that counts as far as a ray gets through.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct ShadowRay {
    /// Where its next leg starts.
    pub origin: Vec3,
    /// The distance from there to the light.
    pub max_t: f32,
    /// The unit direction from there to the light.
    pub direction: Vec3,
    /// The medium that it is in, with this type's flags below that.
    state: u32,
    /// The light that is left of it.
    pub radiance: Vec3,
    /// Where the caller wants that light.
    pub slot: u32,
    /// The way to a point that it visits first, or zero.
    detour: Vec3,
    /// The legs that it has taken.
    legs: u32,
}

impl ShadowRay {
    /// It passes solid glass that is smooth.
    const PASSES_SMOOTH_GLASS: u32 = 1;
    /// It passes rough glass too.
    const PASSES_ROUGH_GLASS: u32 = 2;
    /// Its last 16 bytes are not all zero.
    const IS_LONG: u32 = 4;
    /// It meets what a path's ray would.
    const IS_INDIRECT: u32 = 8;
    const MEDIUM_SHIFT: u32 = 4;

    /// A ray through air that passes only thin, smooth glass.
    #[inline(always)]
    pub fn new(origin: Vec3, light: &LightSample, radiance: Vec3) -> Self {
        Self { origin, max_t: light.max_t, direction: light.direction, radiance, ..Self::zeroed() }
    }

    /// Has it visit `origin + detour` first. See [`Surface::detour`].
    #[inline(always)]
    pub fn take_detour(&mut self, detour: Vec3) {
        // It must not lead past the light.
        self.detour = detour * min(0.5 * self.max_t / detour.length(), 1.0);
        self.state |= Self::IS_LONG;
    }

    /// Has it pass solid glass that is smooth and, if `rough`, any glass.
    #[inline(always)]
    pub fn pass_solid_glass(&mut self, rough: bool) {
        self.state |= Self::PASSES_SMOOTH_GLASS | if rough { Self::PASSES_ROUGH_GLASS } else { 0 };
    }

    /// Has it meet the instances that a path's own ray would, since it stands for one.
    #[inline(always)]
    pub fn stand_for_path(&mut self) {
        self.state |= Self::IS_INDIRECT;
    }

    /// Says what absorbs its light on the next leg.
    #[inline(always)]
    pub fn set_medium(&mut self, medium: Medium) {
        let flags = self.state & ((1 << Self::MEDIUM_SHIFT) - 1);
        self.state = medium.number() << Self::MEDIUM_SHIFT | flags;
    }

    /// Whether its last 16 bytes hold anything. Those of most rays need not be stored.
    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.state & Self::IS_LONG != 0
    }

    /// Whether its next leg is a detour, after which there is another.
    #[inline(always)]
    fn is_on_detour(&self) -> bool {
        self.detour != Vec3::ZERO
    }

    /// The query that its legs are traced with.
    #[inline(always)]
    pub fn query<F: Variant>() -> Query {
        if F::GLASS { Query::Shadow } else { Query::Any }
    }

    /// Its next leg.
    #[inline(always)]
    pub fn leg(&self) -> Ray {
        let mut ray = Ray::new(self.origin, self.direction);
        ray.max_t = self.max_t;
        ray.mask = if self.state & Self::IS_INDIRECT == 0 {
            Visibility::SHADOW
        } else {
            Visibility::INDIRECT
        };
        if self.is_on_detour() {
            ray.max_t = self.detour.length();
            ray.direction = self.detour * (1.0 / ray.max_t);
        }
        ray
    }

    /// Takes in what that leg hit. Returns whether there is another; if not, the radiance is final.
    #[inline(always)]
    pub fn advance<F: Variant>(&mut self, scene: &Scene, hit: Hit) -> bool {
        let mut next = self.origin + self.detour;
        if hit.is_miss() {
            if !self.is_on_detour() {
                self.radiance = self.arrived::<F>(scene);
                return false;
            }
            self.detour = Vec3::ZERO;
        } else if Self::may_pass::<F>(scene, hit) {
            let beyond = if F::RICH_GLASS {
                self.cross::<RichGlass>(scene, hit)
            } else {
                self.cross::<PlainGlass>(scene, hit)
            };
            let is_ahead = (next - beyond).dot(self.detour) > 0.0;
            self.detour = if is_ahead { next - beyond } else { Vec3::ZERO };
            next = beyond;
        } else {
            self.radiance = Vec3::ZERO;
            return false;
        }

        if self.max_t < f32::MAX {
            let offset = self.direction.mul_add(self.max_t, self.origin - next);
            let is_ahead = offset.dot(self.direction) > 0.0;
            self.direction = offset.normalize_or(self.direction);
            self.max_t = if is_ahead { offset.length() * (1.0 - ROUNDING) } else { 0.0 };
        }
        self.origin = next;
        self.legs += 1;
        self.state |= Self::IS_LONG;
        if self.legs == MOST_LEGS {
            self.radiance = Vec3::ZERO;
        }
        self.radiance != Vec3::ZERO
    }

    /// Whether a leg's hit, which must not be a miss, is on a surface that may let light through.
    #[inline(always)]
    pub fn may_pass<F: Variant>(scene: &Scene, hit: Hit) -> bool {
        F::GLASS && scene.geometry.leaves.at(hit.leaf).flags & Leaf::CLEAR != 0
    }

    /// The light that it brings if its last leg is free. A volume that reaches the sky is open, and
    /// its depth means nothing.
    #[inline(always)]
    fn arrived<F: Variant>(&self, scene: &Scene) -> Vec3 {
        if F::GLASS && self.max_t < f32::MAX {
            return self.radiance * self.medium().transmittance(scene, self.max_t);
        }
        self.radiance
    }

    #[inline(always)]
    fn medium(&self) -> Medium {
        Medium::from_number(self.state >> Self::MEDIUM_SHIFT)
    }

    /// Dims the light by a surface and by the way there, and returns the point just beyond it.
    #[inline(always)]
    fn cross<G: Variant>(&mut self, scene: &Scene, hit: Hit) -> Vec3 {
        let direction = self.leg().direction;
        let surface = Surface::new(&scene.geometry, hit);
        let shading = Shading::new::<G>(scene, &surface, direction, Wanted::ALL);
        let arrival = Arrival {
            passes_smooth_glass: self.state & Self::PASSES_SMOOTH_GLASS != 0,
            passes_rough_glass: self.state & Self::PASSES_ROUGH_GLASS != 0,
            ..Arrival::new(&surface, -direction)
        };
        let is_volume = shading.flags & Material::VOLUME != 0;
        if is_volume & !arrival.from_front {
            self.set_medium(Medium::of(&surface));
        }
        let distance = (surface.position - self.origin).length();
        self.radiance *= self.medium().transmittance(scene, distance);
        self.radiance *= bsdf::transmittance::<G>(scene.albedos, &shading, &arrival);
        if is_volume {
            self.set_medium(if arrival.from_front { Medium::of(&surface) } else { Medium::AIR });
        }
        surface.ray_origin(-arrival.side)
    }

    /// Traces a ray through all its legs, and gives the light that arrives. The whole warp must call
    /// this; a lane with no ray gets none.
    #[inline(always)]
    pub fn trace<F: Variant>(
        mut ray: Option<Self>,
        scene: &Scene,
        warp: Warp,
        stack: &mut impl Store,
    ) -> Vec3 {
        let mut arrived = Vec3::ZERO;
        while warp.any(ray.is_some()) {
            let hit = scene.trace::<F>(ray.map(|it| it.leg()), warp, stack, Self::query::<F>()).hit;
            if let Some(mut going) = ray.take() {
                if going.advance::<F>(scene, hit) {
                    ray = Some(going);
                } else {
                    arrived = going.radiance;
                }
            }
        }
        arrived
    }
}

/// What the materials that shadow rays pass need, in a scene without [`Features::RICH_GLASS`]. So
/// graphs and lobes on other materials cost a shadow ray nothing.
#[derive(Clone, Copy)]
struct PlainGlass;

impl Variant for PlainGlass {
    const COMPILED: Features = Features::LAYERS.with(Features::GLASS);
}

type RichGlass = crate::Full;
