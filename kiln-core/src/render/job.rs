//! A render as a job for the runner. It has one layer, whose items are the region's pixels.

use device_api::{
    Budget, Buffer, Choice, Device, DeviceInfo, KernelSet, Mode, Module, Needs, Outcome, Plan,
    Task, Watch, Workspace,
};
use kernel_std::Tile;
use kernel_std::math::Vec2;
use kernels_ptx::ListedArg;
use kernels_ptx::film::noise::Sampling;
use kernels_ptx::stages::JobArg;
use scene::{Camera, DeviceScene, PackOptions, Packed, Scene, ValidScene};
use tracer::Features;
use tracer::geometry::{Ray, Visibility};
use tracer::sampler::{Sampler, dimension};

use super::finish::{self, BACKGROUND, CATCHER, RenderFinishing};
use super::settings::RenderSettings;
use crate::denoise::DENOISE;
use crate::denoise::cleaner::{Cleaner, Denoising};
use crate::job::host_plan::HostNeeds;
use crate::job::kind::{FinishingData, JobSpec, Layer, PreparedJob, Scope, Session, Sums};
use crate::job::range::WorkRange;
use crate::trace::adaptive::Adaptive;
use crate::trace::film_layout::FilmLayout;
use crate::trace::glass;
use crate::trace::pipeline::Tracer;
use crate::{Background, Encoding, Picture, Result};

/// A render as it was asked for.
pub(crate) struct RenderSpec<'a> {
    scene: ValidScene<'a>,
    settings: &'a RenderSettings,
    camera: Camera,
}

impl<'a> RenderSpec<'a> {
    pub(crate) fn new(scene: &'a Scene, settings: &'a RenderSettings) -> Result<Self> {
        settings.check()?;
        settings.check_catcher(scene)?;
        Ok(Self { scene: ValidScene::new(scene)?, settings, camera: settings.camera(scene)? })
    }
}

impl<'a> JobSpec for RenderSpec<'a> {
    type Prepared = PreparedRender<'a>;

    const KIND: &'static str = "render";

    fn scene(&self) -> &Scene {
        &self.scene
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        let RenderSettings {
            size: [columns, rows],
            region: _,
            camera: _,
            background,
            shadow_catcher,
            fades_shadows,
            passes,
            tracing,
            denoise: _,
            weights: _,
        } = self.settings;
        let Tile { x, y, width, height, .. } = self.settings.tile();
        let view =
            |it: &Camera| (it.transform, it.projection, it.near, it.far, it.lens_radius, it.focus);
        let is_chosen = |camera: &Camera| view(camera) == view(&self.camera);
        let camera = self.scene.cameras.iter().position(is_chosen);
        let mut named = vec![
            ("size", format!("{columns}x{rows}")),
            ("region", format!("{x},{y},{width},{height}")),
            ("camera", camera.map_or("framing".into(), |index| index.to_string())),
            ("passes", passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(",")),
            ("bounces", tracing.bounces.to_string()),
            ("seed", tracing.seed.to_string()),
        ];
        named
            .extend((*background != Background::Sky).then(|| (BACKGROUND, background.to_string())));
        named.extend(shadow_catcher.map(|index| (CATCHER, index.to_string())));
        named.extend(fades_shadows.then(|| ("shadows", "fading".into())));
        named.extend(tracing.optional_settings());
        named.extend(self.settings.denoiser().map(|it| (DENOISE, it.name().into())));
        named
    }

    /// They decide only the film's layout, which a checkpoint checks by itself.
    fn finishing_settings(&self) -> Vec<&'static str> {
        vec!["passes", DENOISE]
    }

    fn denoising(&self) -> Result<Option<Denoising>> {
        finish::denoising(self.settings)
    }

    fn choose(&self, device: &DeviceInfo, budget: Budget) -> Choice {
        self.settings.choose(device, budget, &self.scene)
    }

    fn kernels(&self, mode: Mode) -> KernelSet {
        let set =
            Tracer { mode, features: self.settings.features(self.scene.features()) }.kernels();
        if self.settings.layout().is_measured() { Adaptive::kernels(set) } else { set }
    }

    fn prepare(&self, _: Scope) -> Result<Self::Prepared> {
        let _span = tracing::debug_span!("prepare").entered();
        let packed = Packed::from_valid(self.scene, &PackOptions::default())?;
        let camera = self.camera.clone();
        glass::warn_of_hidden_lamps(&self.scene, &packed, || {
            let view = packed.camera(&camera, self.settings.size);
            let size = Vec2::from(self.settings.size.map(|side| side as f32));
            let seen = |sample| {
                let point = Sampler { key: 0, sample }.point(dimension::PIXEL) * size;
                let (origin, direction) = view.ray([0, 0], point);
                packed.first_opaque(
                    &self.scene,
                    Ray {
                        culls_backs: true,
                        mask: Visibility::CAMERA,
                        ..Ray::new(origin, direction)
                    },
                )
            };
            (0..glass::POINTS).filter_map(seen).collect()
        });
        let features = self.settings.features(self.scene.features());
        Ok(PreparedRender { settings: self.settings, camera, features, packed })
    }
}

/// A render whose scene has been packed. Its items are the region's pixels, row by row.
pub(crate) struct PreparedRender<'a> {
    settings: &'a RenderSettings,
    camera: Camera,
    pub(crate) features: Features,
    packed: Packed,
}

impl PreparedRender<'_> {
    pub(crate) fn layout(&self) -> FilmLayout {
        self.settings.layout()
    }

    pub(crate) fn upload(
        &self,
        device: &dyn Device,
        spilled: usize,
    ) -> device_api::Result<(DeviceScene, JobArg)> {
        let scene = self.packed.upload(device, spilled)?;
        let job = self.settings.job(&self.packed, scene.arg(), &self.camera);
        Ok((scene, job))
    }
}

impl PreparedJob for PreparedRender<'_> {
    type Output = Vec<Picture>;

    fn layers(&self) -> Vec<Layer> {
        let items = self.settings.tile().pixels() as u32;
        let samples = self.settings.tracing.samples;
        let grain = self.settings.sampling().map_or(1, |it| it.block_rows * it.width);
        vec![Layer { items, planes: self.layout().planes(), samples, grain }]
    }

    fn sampling(&self, _: usize) -> Option<Sampling> {
        self.settings.sampling()
    }

    fn needs(&self, device: &DeviceInfo, mode: Mode) -> Needs {
        let mut needs = self.packed.needs();
        needs.bytes_per_item = self.layout().pixel_bytes();
        needs.workspace =
            Some(Tracer { mode, features: self.features }.workspace(device, self.layout()));
        needs
    }

    fn open<'a>(
        &'a self,
        device: &'a dyn Device,
        module: &Module,
        mode: Mode,
        plan: &Plan,
    ) -> device_api::Result<Box<dyn Session + 'a>> {
        let (scene, job) = self.upload(device, plan.spilled)?;
        let tile = self.settings.tile();
        let workspace = Workspace::new(device, plan.workspace.expect("a render asks for one"))?;
        let tracer = Tracer { mode, features: self.features };
        let module = module.clone();
        let floats = plan.tile_items as usize * tile.pass_stride as usize;
        let film = Buffer::zeroed(device, "film", floats)?;
        Ok(Box::new(RenderSession {
            device,
            workspace,
            tracer,
            module,
            job,
            film,
            tile,
            _scene: scene,
        }))
    }

    fn host_needs(&self, encoding: Encoding) -> HostNeeds {
        HostNeeds { released: self.packed.bytes(), ..finish::host_needs(self.settings, encoding) }
    }

    fn finish(&self, mut sums: Vec<Sums>, cleaner: Option<Cleaner>) -> Result<Vec<Picture>> {
        finish::finish(self.settings, sums.remove(0), cleaner)
    }

    fn finishing_data(&self) -> FinishingData<'_> {
        Box::new(|to| Ok(serde_json::to_writer(to, &RenderFinishing::new(self.settings))?))
    }
}

struct RenderSession<'a> {
    device: &'a dyn Device,
    workspace: Workspace,
    tracer: Tracer,
    module: Module,
    job: JobArg,
    film: Buffer<f32>,
    tile: Tile,
    _scene: DeviceScene,
}

impl Session for RenderSession<'_> {
    fn sums(&self) -> &Buffer<f32> {
        &self.film
    }

    fn run(
        &mut self,
        range: &WorkRange,
        listed: ListedArg,
        watch: &mut dyn Watch,
    ) -> device_api::Result<Outcome> {
        let Self { workspace, tracer, module, job, film, tile, .. } = self;
        let pixels = range.items.clone();
        let listed = ListedArg { first: pixels.start, ..listed };
        let pipeline = &tracer.pipeline(module, JobArg { listed, ..*job })?;
        let samples = range.sweep();
        let task = Task::render_range(workspace, pipeline, film, *tile, pixels, samples);
        self.device.task(task, watch)
    }
}
