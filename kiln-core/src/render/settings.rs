//! What to render.

use kernel_std::Tile;
use kernels_ptx::stages::JobArg;
use scene::{Camera, Packed, Scene};
use tracer::SceneArg;

use super::pass::RenderPass;
use crate::error::require;
use crate::finish::picture::Window;
use crate::limits::check_size;
use crate::trace::film_layout::FilmLayout;
use crate::trace::source::PathSource;
use crate::{Result, Tracing};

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
    /// The pictures to give.
    pub passes: Vec<RenderPass>,
    /// The samples, bounces, seed and kernel mode.
    pub tracing: Tracing,
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self {
            size: [512; 2],
            region: None,
            camera: None,
            passes: vec![RenderPass::Combined],
            tracing: Tracing::default(),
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
        self.tracing.check()
    }

    pub(crate) fn tile(&self) -> Tile {
        let [x, y, width, height] = self.region.unwrap_or([0, 0, self.size[0], self.size[1]]);
        Tile::packed(x, y, width, height, self.layout().pixel_floats())
    }

    pub(super) fn window(&self) -> Window {
        let Tile { x, y, .. } = self.tile();
        Window { origin: [x, y], whole_size: self.size }
    }

    pub(crate) fn layout(&self) -> FilmLayout {
        RenderPass::layout(&self.passes)
    }

    pub(crate) fn camera(&self, scene: &Scene) -> Result<Camera> {
        let whole = || {
            Camera::framing(
                scene.bounds().unwrap_or_default(),
                f64::from(self.size[0]) / f64::from(self.size[1]),
            )
        };
        Ok(match &self.camera {
            Some(name) => scene.find_camera(name)?.clone(),
            None => scene.cameras.first().cloned().unwrap_or_else(whole),
        })
    }

    /// The kernels' argument, given a packed scene and its copy on their device.
    pub(crate) fn job(&self, packed: &Packed, scene: SceneArg, camera: &Camera) -> JobArg {
        let source = PathSource::Camera(packed.camera(camera, self.size));
        source.job(scene, self.tracing.seed, self.tracing.bounces)
    }
}
