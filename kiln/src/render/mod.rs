//! Pictures through a camera.

pub(crate) mod film;
pub(crate) mod renderer;

use std::borrow::Cow;

use device_api::{
    Budget, Buffer, Choice, Device, DeviceInfo, KernelSet, Mode, Module, Needs, Outcome, Pipeline,
    Plan, RawBuffer, Task, Watch, Workspace,
};
use kernel_std::{Input, Plain, Tile};
use kernels_ptx::SceneArg;
use kernels_ptx::stages::JobArg;
use scene::{Camera, DeviceScene, Extended, PackOptions, Packed, Scene};
use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::job::work::{Layer, Order, Piece, Session, Sums, Work};
use crate::limits::check_size;
use crate::trace::tracer::{self, Tracer};
use crate::{Picture, RenderPass, Result, Runner, Stats, Tracing};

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
    /// How to trace.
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
        let (Tile { x, y, width, height, .. }, [right, bottom]) = (self.tile(), self.size);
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
        Tile::packed(x, y, width, height, 4 * RenderPass::planes(&self.passes))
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

    /// What the kernels get, given a packed scene and its copy on their device.
    pub(crate) fn job(&self, packed: &Packed, scene: SceneArg, camera: &Camera) -> JobArg {
        JobArg {
            scene,
            texels: Input::default(),
            patches: Input::default(),
            camera: Plain(packed.camera(camera, self.size)),
            seed: self.tracing.seed,
            bounces: self.tracing.bounces,
            flags: 0,
        }
    }
}

/// A finished render.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// One for each pass, in order.
    pub pictures: Vec<Picture>,
    /// Its figures.
    pub stats: Stats,
}

/// Renders a scene on one device, as a [`Runner`] does.
pub fn render(
    device: &dyn Device,
    scene: &Scene,
    settings: &RenderSettings,
    watch: &mut dyn Watch,
) -> Result<Rendered> {
    Runner::new([device]).render(scene, settings, watch)
}

/// A render as it was asked for.
pub(crate) struct RenderOrder<'a> {
    scene: &'a Scene,
    settings: &'a RenderSettings,
    camera: Camera,
}

impl<'a> RenderOrder<'a> {
    pub(crate) fn new(scene: &'a Scene, settings: &'a RenderSettings) -> Result<Self> {
        settings.check()?;
        scene.validate()?;
        Ok(Self { scene, settings, camera: settings.camera(scene)? })
    }
}

impl<'a> Order for RenderOrder<'a> {
    type Work = RenderWork<'a>;

    const KIND: &'static str = "render";

    fn scene(&self) -> &Scene {
        self.scene
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        let RenderSettings { size: [columns, rows], region: _, camera: _, passes, tracing } =
            self.settings;
        let Tile { x, y, width, height, .. } = self.settings.tile();
        let is_chosen = |camera: &Camera| {
            (camera.transform, camera.projection) == (self.camera.transform, self.camera.projection)
        };
        let camera = self.scene.cameras.iter().position(is_chosen);
        vec![
            ("size", format!("{columns}x{rows}")),
            ("region", format!("{x},{y},{width},{height}")),
            ("camera", camera.map_or("framing".into(), |index| index.to_string())),
            ("passes", passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(",")),
            ("bounces", tracing.bounces.to_string()),
            ("seed", tracing.seed.to_string()),
        ]
    }

    fn choose(&self, device: &DeviceInfo, budget: Budget) -> Choice {
        let pixels = self.settings.tile().pixels();
        tracer::choose(self.settings.tracing.mode, device, budget, self.scene, pixels)
    }

    fn kernels(&self, mode: Mode) -> KernelSet {
        Tracer { mode, extended: self.scene.extended() }.kernels()
    }

    fn prepare(&self) -> Result<Self::Work> {
        let packed = Packed::new(self.scene, &PackOptions::default())?;
        let (camera, extended) = (self.camera.clone(), self.scene.extended());
        Ok(RenderWork { settings: self.settings, camera, extended, packed })
    }
}

/// A render whose scene has been packed. Its items are the region's pixels, row by row.
pub(crate) struct RenderWork<'a> {
    settings: &'a RenderSettings,
    camera: Camera,
    pub(crate) extended: Extended,
    packed: Packed,
}

impl RenderWork<'_> {
    pub(crate) fn planes(&self) -> u32 {
        RenderPass::planes(&self.settings.passes)
    }

    fn framing(&self) -> Framing {
        let Tile { width, height, .. } = self.settings.tile();
        let passes = self.settings.passes.iter().map(|pass| pass.name().into()).collect();
        Framing { size: [width, height], passes }
    }

    pub(crate) fn finish(&self, sums: Vec<Sums>) -> Vec<Picture> {
        self.framing().finish(sums).expect("the sums are those of this render")
    }

    pub(crate) fn upload(&self, device: &dyn Device) -> device_api::Result<(DeviceScene, JobArg)> {
        let scene = self.packed.upload(device)?;
        let job = self.settings.job(&self.packed, scene.arg(), &self.camera);
        Ok((scene, job))
    }
}

impl Work for RenderWork<'_> {
    fn layers(&self) -> Vec<Layer> {
        let (items, samples) =
            (self.settings.tile().pixels() as u32, self.settings.tracing.samples);
        vec![Layer { items, planes: self.planes(), samples }]
    }

    fn needs(&self, device: &DeviceInfo, mode: Mode) -> Needs {
        let mut needs = Needs::default();
        needs.scene = self.packed.buffers();
        needs.bytes_per_item =
            u64::from(self.settings.tile().pass_stride) * size_of::<f32>() as u64;
        needs.workspace =
            Some(Tracer { mode, extended: self.extended }.workspace(device, self.planes()));
        needs
    }

    fn open<'a>(
        &'a self,
        device: &'a dyn Device,
        module: &Module,
        mode: Mode,
        plan: &Plan,
    ) -> device_api::Result<Box<dyn Session + 'a>> {
        let ((scene, job), tile) = (self.upload(device)?, self.settings.tile());
        let workspace = Workspace::new(device, plan.workspace.expect("a render asks for one"))?;
        let pipeline = Tracer { mode, extended: self.extended }.pipeline(module, job)?;
        let floats = plan.tile_items as usize * tile.pass_stride as usize;
        let film = Buffer::zeroed(device, "film", floats)?;
        Ok(Box::new(RenderSession { device, workspace, pipeline, film, tile, _scene: scene }))
    }

    fn picture_bytes(&self) -> u64 {
        16 * self.settings.tile().pixels() * self.settings.passes.len() as u64
    }

    fn finishing(&self) -> Vec<u8> {
        serde_json::to_vec(&self.framing()).expect("numbers and names can be written")
    }
}

struct RenderSession<'a> {
    device: &'a dyn Device,
    workspace: Workspace,
    pipeline: Pipeline,
    film: Buffer<f32>,
    tile: Tile,
    _scene: DeviceScene,
}

impl Session for RenderSession<'_> {
    fn sums(&self) -> &RawBuffer {
        self.film.raw()
    }

    fn run(&mut self, piece: &Piece, watch: &mut dyn Watch) -> device_api::Result<Outcome> {
        let Self { workspace, pipeline, film, tile, .. } = self;
        let (pixels, samples) = (piece.items.clone(), piece.sweep());
        let task = Task::render_range(workspace, pipeline, film, *tile, pixels, samples);
        self.device.task(task, watch)
    }
}

/// What makes pictures of a render's sums.
#[derive(Serialize, Deserialize)]
pub(crate) struct Framing {
    size: [u32; 2],
    passes: Vec<String>,
}

impl Framing {
    /// The pictures of what parts have stored, unless the two do not agree.
    pub(crate) fn finish_stored(finishing: &[u8], sums: Vec<Sums>) -> Option<Vec<Picture>> {
        serde_json::from_slice::<Self>(finishing).ok()?.finish(sums)
    }

    fn finish(&self, sums: Vec<Sums>) -> Option<Vec<Picture>> {
        let named = |name: &String| RenderPass::ALL.iter().copied().find(|p| p.name() == name);
        let passes: Vec<RenderPass> = self.passes.iter().map(named).collect::<Option<_>>()?;
        let (planes, [sums]) = (RenderPass::planes(&passes), <[Sums; 1]>::try_from(sums).ok()?);
        check_size(self.size).ok()?;
        if sums.len() != self.size[0] as usize * self.size[1] as usize * planes as usize {
            return None;
        }
        let (last, others) = passes.split_last()?;
        let picture = |pass: &RenderPass| pass.picture(self.size, planes, Cow::Borrowed(&sums));
        let mut pictures: Vec<Picture> = others.iter().map(picture).collect();
        pictures.push(last.picture(self.size, planes, Cow::Owned(sums)));
        Some(pictures)
    }
}
