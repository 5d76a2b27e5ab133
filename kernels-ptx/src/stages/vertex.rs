//! The two ways in which a path finds light, and the weights that count it once.
//!
//! A light sample and the next ray share a direction by multiple importance sampling: by the power heuristic for an
//! emitter, and by the balance heuristic for the sky, where its smoother weights keep more of what strata gain. Under a
//! soft sky, a path's first vertex takes a second sample of its BSDF, whose shadow ray looks for the sky alone.
//!
//! Where a shading normal faces a direction that lies *under* its triangle, they share it differently:
//!
//! - The next ray is [folded](tracer::surface::fold) back above the triangle, so that no energy is
//!   lost. It gathers indirect light and a plain sky in full, and no light from an emitter that can be
//!   sampled. Of a sky map it gets its share of the lesser of the radiances on the two sides, so that it
//!   counts no sun twice and sees none through the surface.
//! - A light sample counts only if the mesh [curves towards](Surface::convex_normal) the light, and
//!   its shadow ray then takes a [detour](Surface::detour).

use kernel_std::math::{Vec3, max, mul_add};
use tracer::bsdf::{Bsdf, Scatter};
use tracer::geometry::{Hit, Leaf};
use tracer::light::{LightSample, Picks};
use tracer::sampler::{Sampler, dimension};
use tracer::sampling::mis_weight;
use tracer::shadow::ShadowRay;
use tracer::surface::{Surface, fold};
use tracer::{NONE, Scene, Variant, light};

use super::{Job, Path};

/// A path whose throughput falls below this is ended, or raised to it. It is lower early on, when more of
/// a picture's light is still to be found, and higher where a vertex costs two shadow rays.
#[inline(always)]
fn least_throughput(bounce: u32, picks: Picks) -> f32 {
    (if bounce < 2 { 0.15 } else { 0.25 }) * if picks.count == 2 { 1.6 } else { 1.0 }
}

/// Under a triangle, this stands for the density of any emitter. So a diffuse lobe leaves the light to
/// the light sample, and a mirror keeps it.
const TYPICAL_LIGHT_PDF: f32 = 4.0;

/// A direction that was picked with a higher density than this belongs to a mirror image.
const SHARP_PDF: f32 = 100.0;

/// A harmonic divides by no smaller cosine. That bounds its variance, and loses under 1% of an even sky.
const LEAST_COSINE: f32 = 1.0 / 64.0;

/// Whether a ray that was picked with this density passes straight through any glass. The shadow rays
/// and the paths of one direction must agree on it. Mirror images, and the camera's view, still refract.
#[inline(always)]
pub(super) fn passes_glass(scene: &Scene, pdf_solid_angle: f32) -> bool {
    (scene.shadows_pass_glass != 0) & (pdf_solid_angle < SHARP_PDF)
}

/// The samples of the BSDF that can find the sky from where a path scatters for the `bounce`th time.
#[inline(always)]
pub(super) fn rays_to_sky(picks: Picks, bounce: u32) -> u32 {
    1 + u32::from(picks.has_sky_ray & (bounce == 0))
}

/// The sky's radiance that counts for one of so many samples of a BSDF, which has this direction and density.
#[inline(always)]
pub(super) fn shared_sky<F: Variant>(
    scene: &Scene,
    (picks, rays): (Picks, u32),
    direction: Vec3,
    pdf_solid_angle: f32,
) -> Vec3 {
    let (mapped, light_pdf) = scene.lights.sky_and_pdf(picks, direction);
    let weight = pdf_solid_angle / mul_add(pdf_solid_angle, rays as f32, light_pdf);
    light::sky_radiance::<F>(scene, direction, mapped) * weight
}

/// The surface's emission, weighed against the last scattering's chance of having picked it as a light.
#[inline(always)]
pub(super) fn emitted(job: &Job, path: &Path, surface: &Surface, radiance: Vec3) -> Vec3 {
    let cosine = -surface.geometric_normal.dot(path.segment.direction);
    let dark_side = (cosine < 0.0) & (surface.flags & Leaf::SINGLE_SIDED != 0);
    if radiance == Vec3::ZERO || dark_side || !job.counts_light_along(path) {
        return Vec3::ZERO;
    }
    let rank = surface.attributes.triangle.emitter();
    let first = surface.instance.first_emitter;
    let pdf_solid_angle = path.history.pdf_solid_angle;
    let mut weight = 1.0;
    if (pdf_solid_angle < f32::INFINITY) & (rank != NONE) & (first != NONE) {
        if path.folded().is_some() {
            return Vec3::ZERO;
        }
        let lights = &job.scene.lights;
        let receiver = path.receiver();
        let offset = surface.position - receiver.position;
        let picks = lights.picks(&receiver);
        let light_pdf = lights.emitter_pdf(&receiver, picks, first + rank, offset, cosine.abs());
        if light_pdf > 0.0 {
            weight = mis_weight(pdf_solid_angle, light_pdf);
        }
    }
    job.clamped_along(path, path.history.throughput * radiance * weight)
}

/// The sampler and the dimension with which a path picks its lights.
#[inline(always)]
pub(super) fn light_numbers(path: &Path) -> (Sampler, u32) {
    (path.sampler().twin(), dimension::direction(path.segment.vertex()))
}

/// A point at which a path scatters.
#[derive(Clone, Copy)]
pub(super) struct Vertex<'a, 'j, F> {
    pub(super) job: &'a Job<'j>,
    pub(super) hit: Hit,
    pub(super) bsdf: Bsdf<F>,
    /// The triangle's unit normal on the side that the BSDF scatters to.
    pub(super) side: Vec3,
    /// The surface's [convex normal](Surface::convex_normal) on that side.
    pub(super) convex_normal: Vec3,
}

/// A sample of its BSDF.
#[derive(Clone, Copy)]
pub(super) struct Drawn {
    direction: Vec3,
    pdf_solid_angle: f32,
    /// That of a path which goes this way.
    throughput: Vec3,
}

impl<F: Variant> Vertex<'_, '_, F> {
    /// The factor that [`Job::harmonic`] gives a direction.
    #[inline(always)]
    fn harmonic(&self, direction: Vec3) -> f32 {
        let along = match self.job.harmonic {
            1 => 1.0,
            2 => direction.x,
            3 => direction.y,
            _ => direction.z,
        };
        mul_add(along, 0.5, 0.5) / max(self.bsdf.normal.dot(direction), LEAST_COSINE)
    }

    /// Next-event estimation: hands `cast` a shadow ray for each pick whose light is not dark.
    #[inline(always)]
    pub(super) fn connect(&self, path: &Path, picks: Picks, cast: &mut impl FnMut(ShadowRay)) {
        for turn in 0..picks.count {
            let (sampler, dimension) = light_numbers(path);
            let receiver = path.receiver();
            let light =
                light::sample::<F>(&self.job.scene, &receiver, (picks, turn), sampler, dimension);
            self.connect_to(path, picks, light, cast);
        }
    }

    /// The same for one pick, whose light has been sampled.
    #[inline(always)]
    pub(super) fn connect_to(
        &self,
        path: &Path,
        picks: Picks,
        light: LightSample,
        cast: &mut impl FnMut(ShadowRay),
    ) {
        let scene = &self.job.scene;
        let receiver = path.receiver();
        if light.weighted_radiance == Vec3::ZERO {
            return;
        }
        let scatter = self.bsdf.evaluate(light.direction);
        let mut radiance = path.history.throughput * scatter.value * light.weighted_radiance;
        let is_lamp = light.pdf_solid_angle == f32::INFINITY;
        let is_first = path.segment.vertex() == 0;
        let is_left_out = is_first & is_lamp & (self.job.flags & Job::NO_DIRECT_LAMPS != 0);
        if (radiance == Vec3::ZERO) | is_left_out {
            return;
        }
        if is_first & (self.job.harmonic != 0) {
            radiance *= self.harmonic(light.direction);
        }

        let mut ray = ShadowRay::new(receiver.position, &light, radiance);
        let mut light_pdf = light.pdf_solid_angle;
        let is_sky = light.max_t == f32::MAX;
        let mut bsdf_factor = rays_to_sky(picks, path.bounce()) as f32;
        if self.side.dot(light.direction) <= 0.0 {
            if self.convex_normal.dot(light.direction) <= 0.0 {
                return;
            }
            // Few rays take a detour, so the corners are read again, and do not stay in registers.
            let surface = Surface::new(&scene.geometry, self.hit);
            ray.take_detour(surface.detour(self.side, light.direction));
            // A folded ray knows the density of the sky's map, and not that of having picked the sky.
            bsdf_factor = picks.distant * scene.lights.sky_probability;
            light_pdf = if is_sky { light_pdf } else { TYPICAL_LIGHT_PDF };
        }
        if !is_lamp {
            let ratio = scatter.pdf_solid_angle / light_pdf;
            ray.radiance *= 1.0 / mul_add(ratio, if is_sky { bsdf_factor } else { ratio }, 1.0);
        }
        ray.radiance = self.job.clamped_at(path.bounce(), ray.radiance);
        cast(self.sent_from(path, ray, scatter.pdf_solid_angle, is_lamp));
    }

    /// Tells a shadow ray of its path, and of the glass that a ray with the BSDF's density would pass.
    #[inline(always)]
    fn sent_from(
        &self,
        path: &Path,
        mut ray: ShadowRay,
        pdf_solid_angle: f32,
        is_lamp: bool,
    ) -> ShadowRay {
        let scene = &self.job.scene;
        ray.slot = path.segment.slot;
        if F::GLASS {
            ray.set_medium(path.passage.media.current());
            // No ray can find a lamp, so even a mirror image takes its light through smooth glass.
            let passes_all = passes_glass(scene, pdf_solid_angle);
            if passes_all | is_lamp & (scene.shadows_pass_glass != 0) {
                ray.pass_solid_glass(passes_all);
            }
        }
        ray
    }

    /// One of so many samples of the BSDF.
    #[inline(always)]
    fn draw(&self, path: &Path, turn: u32, rays: u32) -> Option<Drawn> {
        let dimension = dimension::direction(path.segment.vertex());
        let direction = self.bsdf.sample(path.sampler().point_among(dimension, turn, rays))?;
        self.drawn(path, direction, self.bsdf.evaluate(direction))
    }

    /// The sample in a direction that the BSDF has picked, and where it has this value.
    #[inline(always)]
    pub(super) fn drawn(&self, path: &Path, direction: Vec3, scatter: Scatter) -> Option<Drawn> {
        let index = path.segment.vertex();
        let pdf_solid_angle = (scatter.pdf_solid_angle > 0.0).then_some(scatter.pdf_solid_angle)?;
        let mut throughput = path.history.throughput * scatter.value * (1.0 / pdf_solid_angle);
        if (index == 0) & (self.job.harmonic != 0) {
            throughput *= self.harmonic(direction);
        }
        Some(Drawn { direction, pdf_solid_angle, throughput })
    }

    /// The shadow ray of a second sample. Under the triangle, a sky map is left to the next ray.
    #[inline(always)]
    pub(super) fn sky_ray(&self, path: &Path, picks: Picks, drawn: Drawn) -> Option<ShadowRay> {
        let Drawn { direction, pdf_solid_angle, throughput } = drawn;
        let is_above = self.side.dot(direction) > 0.0;
        (is_above | self.job.scene.lights.sky.texels.is_empty()).then_some(())?;
        let direction = fold(direction, self.side);
        let sky = shared_sky::<F>(&self.job.scene, (picks, 2), direction, pdf_solid_angle);
        let light = LightSample { direction, max_t: f32::MAX, ..LightSample::default() };
        let mut ray = ShadowRay::new(path.passage.scatter_origin, &light, throughput * sky);
        ray.stand_for_path();
        Some(self.sent_from(path, ray, if is_above { pdf_solid_angle } else { 0.0 }, false))
    }

    /// Takes so many samples of the BSDF. A second one goes to `cast`, and the path [follows](Vertex::follow) the first.
    #[inline(always)]
    pub(super) fn scatter(
        &self,
        path: &mut Path,
        (picks, rays): (Picks, u32),
        cast: &mut impl FnMut(ShadowRay),
    ) -> Option<Vec3> {
        if rays == 2
            && let Some(drawn) = self.draw(path, 1, rays)
            && let Some(ray) = self.sky_ray(path, picks, drawn)
        {
            cast(ray);
        }
        self.follow(self.draw(path, 0, rays)?, path, (picks, rays))
    }

    /// Plays Russian roulette with a sample, and returns its direction if the path goes on.
    #[inline(always)]
    pub(super) fn follow(
        &self,
        drawn: Drawn,
        path: &mut Path,
        (picks, rays): (Picks, u32),
    ) -> Option<Vec3> {
        let index = path.segment.vertex();
        let Drawn { direction, mut pdf_solid_angle, mut throughput } = drawn;
        // The first ray is always traced: the camera's ray has been paid for, and dark surfaces need it.
        let (largest, least) = (throughput.max_component(), least_throughput(path.bounce(), picks));
        if (path.bounce() > 0) & (largest < least) {
            if path.sampler().value(dimension::roulette(index)) * least >= largest {
                return None;
            }
            throughput *= least / largest;
        }
        if self.side.dot(direction) <= 0.0 {
            let (is_shared, density) = match self.job.scene.lights.sky.texels.is_empty() {
                true => (rays == 2, 1.0),
                false => (self.convex_normal.dot(direction) > 0.0, pdf_solid_angle),
            };
            pdf_solid_angle = -if is_shared { density } else { f32::INFINITY };
            path.history.normal = direction;
        }
        path.history.throughput = throughput;
        path.history.pdf_solid_angle = pdf_solid_angle;
        Some(fold(direction, self.side))
    }
}
