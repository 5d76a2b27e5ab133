//! What to render.

use std::path::PathBuf;

use device_api::{Budget, Choice, DeviceInfo};
use kernel_std::{Plain, Tile};
use kernels_ptx::film::matte::Matte;
use kernels_ptx::film::noise::{Sampling, value};
use kernels_ptx::stages::{Job, JobArg};
use scene::{Camera, Packed, Scene};
use tracer::{Features, SceneArg};

use super::pass::RenderPass;
use crate::error::require;
use crate::finish::picture::Window;
use crate::limits::check_size;
use crate::trace::film_layout::{FilmLayout, Plane};
use crate::trace::pipeline;
use crate::trace::source::PathSource;
use crate::{Background, Denoise, Result, Tracing};

/// The rows of a block of pixels that stop together.
const BLOCK_ROWS: u32 = 4;

/// What to render.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RenderSettings {
    /// The width and height of the whole view.
    pub size: [u32; 2],
    /// The column, row, width and height of the part to render, whose pixels are those of the whole.
    pub region: Option<[u32; 4]>,
    /// A camera's name or index. Without it, the scene's first, or else a view of the whole scene.
    pub camera: Option<String>,
    /// What the camera sees where there is no object.
    pub background: Background,
    /// The index of a material that the camera does not see. It shows the background instead, darkened by the
    /// shadows that fall on it. It must be a plain one, with no further lobe and no graph.
    pub shadow_catcher: Option<usize>,
    /// Whether those shadows fade out towards the picture's border, which then does not show on a page.
    pub fades_shadows: bool,
    /// The pictures to give.
    pub passes: Vec<RenderPass>,
    /// The samples, noise, bounces, seed and kernel mode.
    pub tracing: Tracing,
    /// Denoises the combined pass.
    pub denoise: Option<Denoise>,
    /// The folder of a neural denoiser's weights. Without it, the [usual one](crate::weights_folder).
    pub weights: Option<PathBuf>,
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self {
            size: [512; 2],
            region: None,
            camera: None,
            background: Background::Sky,
            shadow_catcher: None,
            fades_shadows: false,
            passes: vec![RenderPass::Combined],
            tracing: Tracing::default(),
            denoise: None,
            weights: None,
        }
    }
}

impl RenderSettings {
    /// Checks all that can be checked without the scene.
    pub fn check(&self) -> Result<()> {
        check_size(self.size)?;
        let Tile { x, y, width, height, .. } = self.tile();
        let [right, bottom] = self.size;
        let inside = |start: u32, len: u32, end: u32| {
            len > 0 && start.checked_add(len).is_some_and(|last| last <= end)
        };
        require!(
            inside(x, width, right) && inside(y, height, bottom),
            "the region {x},{y},{width},{height} must have pixels, and lie inside the size of {right}x{bottom}"
        );
        require!(!self.passes.is_empty(), "a render needs a pass");
        self.background.check()?;
        self.tracing.check()
    }

    /// Checks what they say of a scene's materials.
    pub(super) fn check_catcher(&self, scene: &Scene) -> Result<()> {
        let Some(index) = self.shadow_catcher else { return Ok(()) };
        require!(
            scene
                .materials
                .get(index)
                .is_some_and(|material| material.features() == Features::NONE),
            "the shadow catcher must be a material of the scene, with no further lobe and no graph"
        );
        Ok(())
    }

    /// Those that the kernels need, given those of the scene.
    pub(super) fn features(&self, scene: Features) -> Features {
        if self.shadow_catcher.is_some() { scene.with(Features::CATCHER) } else { scene }
    }

    /// The kernel mode for a scene on a device.
    pub(crate) fn choose(&self, device: &DeviceInfo, budget: Budget, scene: &Scene) -> Choice {
        let features = self.features(scene.features());
        pipeline::choose(self.tracing.mode, device, budget, (scene, features), self.tile().pixels())
    }

    pub(crate) fn tile(&self) -> Tile {
        let [x, y, width, height] = self.region.unwrap_or([0, 0, self.size[0], self.size[1]]);
        Tile::packed(x, y, width, height, self.layout().pixel_floats())
    }

    pub(super) fn window(&self) -> Window {
        let Tile { x, y, .. } = self.tile();
        Window { origin: [x, y], whole_size: self.size }
    }

    /// Its denoiser, if it has a pass for one.
    pub(super) fn denoiser(&self) -> Option<Denoise> {
        self.denoise.filter(|_| self.passes.contains(&RenderPass::Combined))
    }

    /// Adaptive sampling and the denoisers have the same planes, so one film serves any of them.
    pub(crate) fn layout(&self) -> FilmLayout {
        let is_measured = self.tracing.noise.is_some() || self.denoiser().is_some();
        let measured = [Plane::GuideAlbedo, Plane::Variance].into_iter().filter(|_| is_measured);
        let behind = (self.background != Background::Sky).then_some(Plane::Behind);
        let matte = behind.into_iter().chain(self.shadow_catcher.map(|_| Plane::Shadow));
        FilmLayout::with(
            self.passes.iter().map(|pass| pass.info().plane).chain(matte).chain(measured),
        )
    }

    pub(super) fn matte(&self) -> Matte {
        let [behind, shadow] =
            [Plane::Behind, Plane::Shadow].map(|it| self.layout().offset(it).unwrap_or(0));
        let backdrop = self.background.color().unwrap_or([1.0; 3]).into();
        Matte {
            behind,
            shadow,
            is_transparent: (self.background != Background::Sky).into(),
            backdrop,
        }
    }

    /// When its pixels stop, if their noise is measured.
    pub(super) fn sampling(&self) -> Option<Sampling> {
        let (layout, tile) = (self.layout(), self.tile());
        Some(Sampling {
            items: tile.pixels() as u32,
            width: tile.width,
            block_rows: BLOCK_ROWS,
            planes: layout.planes(),
            albedo: layout.offset(Plane::GuideAlbedo)?,
            value: value::LIGHT,
            threshold: self.tracing.noise.unwrap_or(0.0),
            most: self.tracing.samples,
        })
    }

    /// Whether a film of these settings can go on to the others, given enough samples and the same layout.
    pub(super) fn leads_to(&self, other: &Self) -> bool {
        let Tracing { samples, noise, .. } = other.tracing;
        let tracing = Tracing { samples, noise, ..self.tracing };
        let same = Self {
            tracing,
            denoise: other.denoise,
            weights: other.weights.clone(),
            ..self.clone()
        };
        same == *other && noise.unwrap_or(0.0) <= self.tracing.noise.unwrap_or(0.0)
    }

    pub(crate) fn camera(&self, scene: &Scene) -> Result<Camera> {
        let whole = || {
            Camera::framing(
                scene.bounds().unwrap_or_default(),
                f64::from(self.size[0]) / f64::from(self.size[1]),
            )
        };
        Ok(self.camera_index(scene)?.map_or_else(whole, |index| scene.cameras[index].clone()))
    }

    /// The index of that camera, if it is one of the scene's.
    pub(crate) fn camera_index(&self, scene: &Scene) -> Result<Option<usize>> {
        let named = self.camera.as_ref().map(|name| scene.find_camera_index(name)).transpose()?;
        Ok(named.or((!scene.cameras.is_empty()).then_some(0)))
    }

    /// The kernels' argument, given a packed scene and its copy on their device.
    pub(crate) fn job(&self, packed: &Packed, scene: SceneArg, camera: &Camera) -> JobArg {
        let source = PathSource::Camera(packed.camera(camera, self.size));
        let flag = |plane, flag| self.layout().offset(plane).map_or(0, |_| flag);
        let flags = flag(Plane::GuideAlbedo, Job::GUIDES) | flag(Plane::Albedo, Job::PASSES);
        let flags = flags | if self.fades_shadows { Job::FADES } else { 0 };
        let catcher = self.shadow_catcher.map_or(tracer::NONE, |index| index as u32);
        JobArg { flags, matte: Plain(self.matte()), catcher, ..source.job(scene, &self.tracing) }
    }
}
