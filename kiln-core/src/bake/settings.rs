//! What to bake.

use std::path::PathBuf;
use std::sync::Arc;

use device_api::Mode;

use super::finish::charts::sheet_size;
use super::level::Level;
use super::options::{BakeTarget, Green, IdSource, LightPaths, NormalSpace, PassOptions, Texels};
use super::pass::{BakePass, Visibility};
use crate::denoise::cleaner::Denoising;
use crate::error::require;
use crate::limits::check_size;
use crate::trace::film_layout::{FilmLayout, Plane};
use crate::{Denoise, Result, Tracing};

/// What to bake. Distances are in the scene's units.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BakeSettings {
    /// The pictures to give. They share one rasterisation and one BVH build.
    pub passes: Vec<BakePass>,
    /// The names of the objects, or patterns with `*` and `?`. With none, all that have the UV set.
    pub objects: Vec<String>,
    /// Whether the values go to a texture, to UDIM tiles, to texture sets or to vertices.
    pub target: BakeTarget,
    /// The width and height of a picture.
    pub size: [u32; 2],
    /// The UV set that lays the objects out.
    pub uv_set: usize,
    /// The texels by which islands grow.
    pub margin: u32,
    /// Which texels a triangle covers.
    pub texels: Texels,
    /// Shades other objects in place of the baked ones.
    pub high_to_low: Option<HighToLow>,
    /// The space of [`BakePass::Normal`] and [`BakePass::BentNormal`].
    pub normal_space: NormalSpace,
    /// The sign of Y in a tangent-space normal.
    pub green: Green,
    /// The light that [`BakePass::Diffuse`] holds.
    pub light: LightPaths,
    /// What [`BakePass::Id`] tells apart.
    pub id: IdSource,
    /// How far ambient occlusion and the bent normal look. Without it, there is no limit.
    pub ao_distance: Option<f32>,
    /// The thickness that is white. Without it, a quarter of the largest object's diagonal.
    pub thickness_distance: Option<f32>,
    /// How far around a point its curvature is measured. Without it, a hundredth of that diagonal.
    pub curvature_radius: Option<f32>,
    /// The height that is white, and the depth that is black. Without it, a fiftieth of that diagonal.
    pub height_distance: Option<f32>,
    /// The [fingerprint](scene::Scene::fingerprint) that the scene had when it was loaded, before it
    /// got a sky, graphs or added objects. Parts store it, and [`Baked::edits`](crate::Baked::edits) of
    /// their merge takes no other scene. Without it, that compares the objects' geometry alone.
    pub source_fingerprint: Option<u128>,
    /// Whether to draw [`Baked::masks`](crate::Baked::masks).
    pub mask: bool,
    /// The samples of each texel. Without it, each pass takes its [default](BakePass::default_samples).
    pub samples: Option<u32>,
    /// Samples each pass adaptively, as [`Tracing::noise`] does. A block is 16 covered texels in a row.
    pub noise: Option<f32>,
    /// [`Tracing::clamp`] for the passes that trace whole paths.
    pub clamp: Option<f32>,
    /// Denoises the passes that trace rays, each chart by itself and before the margin.
    pub denoise: Option<Denoise>,
    /// The folder of a neural denoiser's weights. Without it, the [usual one](crate::weights_folder).
    pub weights: Option<PathBuf>,
    /// The indirect bounces of the passes that trace whole paths. 0 gives direct light alone.
    pub bounces: u32,
    /// Keys the random numbers.
    pub seed: u32,
    /// Split or mega for those passes, or `None` for the faster. It does not change the result.
    pub mode: Option<Mode>,
    pub(crate) level: Option<Arc<Level>>,
}

impl Default for BakeSettings {
    fn default() -> Self {
        let Tracing { bounces, seed, mode, .. } = Tracing::default();
        Self {
            passes: vec![BakePass::AmbientOcclusion],
            objects: Vec::new(),
            target: BakeTarget::default(),
            size: [512; 2],
            uv_set: 0,
            margin: 16,
            texels: Texels::default(),
            high_to_low: None,
            normal_space: NormalSpace::default(),
            green: Green::default(),
            light: LightPaths::default(),
            id: IdSource::default(),
            ao_distance: None,
            thickness_distance: None,
            curvature_radius: None,
            height_distance: None,
            source_fingerprint: None,
            mask: false,
            samples: None,
            noise: None,
            clamp: None,
            denoise: None,
            weights: None,
            bounces,
            seed,
            mode,
            level: None,
        }
    }
}

impl BakeSettings {
    /// Checks all that can be checked without the scene.
    pub fn check(&self) -> Result<()> {
        check_size(self.size)?;
        require!(!self.passes.is_empty(), "a bake needs a pass");
        for (index, pass) in self.passes.iter().enumerate() {
            require!(
                !self.passes[..index].contains(pass),
                "the pass {} is named twice",
                pass.name()
            );
        }
        let high = self.high_to_low.as_ref();
        for (what, distance) in [
            ("ambient occlusion distance", self.ao_distance),
            ("thickness distance", self.thickness_distance),
            ("curvature radius", self.curvature_radius),
            ("height distance", self.height_distance),
            ("longest ray distance", high.and_then(|high| high.max_ray_distance)),
        ] {
            let distance = distance.unwrap_or(1.0);
            require!(
                distance.is_normal() && distance > 0.0,
                "the {what} must be a positive number, not {distance}"
            );
        }
        if let Some(HighToLow { extrusion, .. }) = high {
            require!(
                (0.0..=f32::MAX).contains(extrusion),
                "the cage extrusion must be 0 or more, not {extrusion}"
            );
        }
        require!(
            !(self.mask && self.target == BakeTarget::Vertices),
            "a mask shows texels, and a bake to vertices has none"
        );
        require!(
            !(self.denoiser().is_some() && self.target == BakeTarget::Vertices),
            "a denoiser needs neighbouring texels, and a bake to vertices has none; use --noise"
        );
        let lamps = self.level.as_ref().map_or(0, |level| level.lamps.len());
        require!(
            !BakePass::LAMPS[lamps.min(BakePass::LAMPS.len())..]
                .iter()
                .any(|pass| self.passes.contains(pass))
                && self.level.as_ref().is_none_or(|level| {
                    (self.target, self.size) == (BakeTarget::Udim, level.atlas.size)
                        && self.high_to_low.is_none()
                }),
            "the settings of lightmaps must keep the target, the size and the passes that they were prepared with"
        );
        self.tracing().check()
    }

    /// What it has in common with a render.
    pub(super) fn tracing(&self) -> Tracing {
        let Self { samples, bounces, seed, noise, clamp, mode, .. } = *self;
        Tracing { samples: samples.unwrap_or(1), bounces, seed, noise, clamp, mode }
    }

    /// Its denoiser, if it has a pass for one.
    pub(super) fn denoiser(&self) -> Option<Denoise> {
        self.denoise.filter(|_| self.passes.iter().any(|pass| pass.has_rays()))
    }

    /// The denoising that it ends with, which has a method for each pass with rays.
    pub(crate) fn denoising(&self) -> Result<Option<Denoising>> {
        let Some(denoise) = self.denoiser() else { return Ok(None) };
        let subjects = self.passes.iter().filter_map(|pass| pass.subject());
        let methods = subjects.map(|subject| denoise.method(subject, self.weights.as_deref()));
        let methods = methods.collect::<Result<_>>()?;
        Ok(Some(Denoising { methods, size: sheet_size(self.size), has_positions: true }))
    }

    /// The passes that are baked after its own, to guide its denoiser.
    pub(super) fn guides(&self) -> &'static [BakePass] {
        const ALL: &[BakePass] = &[BakePass::Normal, BakePass::Position, BakePass::Albedo];
        match self.denoiser() {
            None => &[],
            Some(_) if self.passes.contains(&BakePass::Combined) => ALL,
            Some(_) => &ALL[..2],
        }
    }

    /// The planes of a record of one of its passes.
    pub(super) fn layout(&self, pass: BakePass) -> FilmLayout {
        let is_adaptive = self.noise.is_some() && !pass.is_at_centre();
        let is_measured = is_adaptive || self.denoise.is_some() && pass.has_rays();
        if is_measured { FilmLayout::with([Plane::Variance]) } else { FilmLayout::PLAIN }
    }

    /// Whether some pass is in tangent space.
    pub(super) fn needs_tangents(&self) -> bool {
        self.passes.iter().any(|pass| pass.is_in_tangent_space(self.normal_space))
    }

    /// Whether the sky and the lamps change any pass.
    pub fn shows_light(&self) -> bool {
        self.passes.iter().any(|pass| pass.gathers_light())
    }

    /// Whether some pass runs the path tracer, and so has a split mode.
    pub(crate) fn traces_paths(&self) -> bool {
        self.passes.iter().any(|pass| pass.traces_paths())
    }

    /// Whether a pass's samples lie at different points of a texel.
    pub(super) fn spreads(&self, pass: BakePass) -> bool {
        let one_point = self.high_to_low.is_some() || self.target == BakeTarget::Vertices;
        !(pass.is_at_centre() || self.texels == Texels::Centre && one_point)
    }

    /// Whether a pass leaves out the samples that lie inside or behind other geometry.
    pub(super) fn buries(&self, pass: BakePass) -> bool {
        self.has_area_texels()
            && self.high_to_low.is_none()
            && pass.visibility() == Visibility::Scene
    }

    /// Whether a pass is made to agree across seams and joints.
    pub(super) fn stitches(&self, pass: BakePass) -> bool {
        self.has_area_texels() && pass.is_stitched()
    }

    fn has_area_texels(&self) -> bool {
        self.texels == Texels::Area && self.target != BakeTarget::Vertices
    }

    pub(super) fn has_auto_cage(&self) -> bool {
        self.high_to_low.as_ref().is_some_and(|high| high.auto_cage)
    }

    /// Whether a device looks at the texels before it samples them, for what is buried or starts inside a high mesh.
    pub(super) fn surveys(&self) -> bool {
        self.high_to_low.is_some() || self.passes.iter().any(|&pass| self.buries(pass))
    }

    pub(super) fn pass_options(&self) -> PassOptions {
        PassOptions {
            normal_space: self.normal_space,
            green: self.green,
            id: self.id,
            ao_distance: self.ao_distance,
            thickness_distance: self.thickness_distance,
            curvature_radius: self.curvature_radius,
            height_distance: self.height_distance,
        }
    }
}

/// A bake of detailed objects onto simple ones, which then cast no shadow.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct HighToLow {
    /// The names of the objects to shade. With none, those are the added objects, or if there are
    /// none of those either, all that have `_high` in their name.
    pub sources: Vec<String>,
    /// How many instances at the end of the scene came from a file of high meshes, by
    /// [`Scene::add_objects`](scene::Scene::add_objects). They are never baked themselves.
    pub added_objects: usize,
    /// Whether `NAME_low` sees only `NAME_high`, and has `NAME_cage` for its cage if that exists.
    pub match_names: bool,
    /// The names of cages, one for each baked object, in order. A cage is a copy of the object with
    /// its vertices moved, and rays go from it towards the object.
    pub cages: Vec<String>,
    /// Whether an object without a cage sends its rays along the mean of the normals that meet at each
    /// vertex. That closes the gap at a hard edge, and skews the detail beside it.
    pub average_normals: bool,
    /// Whether an object without a cage gets one that is fitted to the two meshes. Each triangle's rays then start
    /// and end just beyond the high mesh. Unless they follow averaged normals, they go straight at each face, and
    /// turn only near hard edges, which they close.
    pub auto_cage: bool,
    /// How far out rays start, from the surface or from its cage.
    pub extrusion: f32,
    /// How far rays go from their start. Without it, only a fitted cage limits them.
    pub max_ray_distance: Option<f32>,
}
