//! The second phase of a bake: all that a device does.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use device_api::{
    Buffer, Choice, Device, DeviceInfo, EvalArgs, KernelSet, Mode, Module, Progress, Samples,
    ShaderEval, Watch, Workload, Workspace, WorkspaceDesc,
};
use kernel_std::math::Vec4;
use kernel_std::{Input, Plain};
use kernels_ptx::bake::project::ProjectionArg;
use kernels_ptx::bake::{BakeArg, Part, Patch, Texel, space};
use kernels_ptx::stages::JobArg;
use kernels_ptx::{PTX, entries};
use scene::{DeviceScene, Extended, Scene};

use super::pass::{Kernel, PassPlan};
use super::plan::Plan;
use super::records::{Records, whole_patches};
use super::{BakeSettings, NormalSpace};
use crate::tracer::Tracer;
use crate::{Error, Result};

/// The records that go to the device in one copy. They stay in the host's caches on their way.
const STAGED: u32 = 1 << 18;

/// What an [`Evaluator`] allocates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    /// The most records in one run.
    pub(crate) records: u32,
    /// If a pass traces whole paths.
    pub(crate) workspace: Option<(Mode, WorkspaceDesc)>,
    patches: usize,
    buffer_bytes: u64,
}

impl Footprint {
    /// For runs of at most `records`, with the workspace that suits a device.
    pub(crate) fn new(device: &dyn Device, plan: &Plan, mode: Mode, records: u32) -> Self {
        let mut footprint = Self::without_workspace(plan, records);
        let tracer = Tracer { mode, extended: plan.scene.extended() };
        footprint.workspace = plan
            .settings
            .traces_paths()
            .then(|| (mode, tracer.workspace(device, 1, footprint.buffer_bytes)));
        footprint
    }

    /// The part that follows from the plan alone.
    pub(crate) fn without_workspace(plan: &Plan, records: u32) -> Self {
        let records = records.min(plan.records()).max(1);
        let patches = plan.faces.len() + plan.layout.most_patches(records);
        let copies = 1 + usize::from(plan.settings.high_to_low.is_some());
        let bytes = records as usize * (copies * size_of::<Texel>() + size_of::<Vec4>())
            + patches * size_of::<Patch>()
            + size_of_val(&plan.tables.parts[..])
            + size_of_val(&plan.tables.cage[..])
            + size_of_val(&plan.tangents[..])
            + size_of::<u32>();
        Self { records, workspace: None, patches, buffer_bytes: plan.packed.bytes() + bytes as u64 }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.buffer_bytes + self.workspace.map_or(0, |(_, workspace)| workspace.bytes())
    }
}

type Entry<O, P> = kernel_std::Kernel<EvalArgs<Texel, O, P>>;

/// The one kernel that evaluates a pass, unless it takes the path tracer's.
fn entry(kernel: Kernel, extended: Extended) -> Option<&'static Entry<f32, BakeArg>> {
    let shapes = extended.alpha || extended.normal;
    Some(match kernel {
        Kernel::SurfaceValue(_) if extended.materials => &entries::SURFACE_VALUE_EXTENDED,
        Kernel::SurfaceValue(_) => &entries::SURFACE_VALUE,
        Kernel::AmbientOcclusion if shapes => &entries::AMBIENT_OCCLUSION_EXTENDED,
        Kernel::AmbientOcclusion => &entries::AMBIENT_OCCLUSION,
        Kernel::BentNormal if shapes => &entries::BENT_NORMAL_EXTENDED,
        Kernel::BentNormal => &entries::BENT_NORMAL,
        Kernel::Thickness if shapes => &entries::THICKNESS_EXTENDED,
        Kernel::Thickness => &entries::THICKNESS,
        Kernel::Curvature if shapes => &entries::CURVATURE_EXTENDED,
        Kernel::Curvature => &entries::CURVATURE,
        Kernel::Shadow if extended.any() => &entries::SHADOW_EXTENDED,
        Kernel::Shadow => &entries::SHADOW,
        Kernel::Paths => return None,
    })
}

fn projection(extended: Extended) -> &'static Entry<Texel, ProjectionArg> {
    if extended.alpha { &entries::PROJECT_EXTENDED } else { &entries::PROJECT }
}

/// A plan on a device. It allocates only when it is made.
pub(crate) struct Evaluator<'a> {
    /// The time that the device has spent on evaluating.
    pub(crate) seconds: f64,
    /// The samples so far that were not finite.
    pub(crate) dropped_samples: u64,
    device: &'a dyn Device,
    plan: &'a Plan<'a>,
    extended: Extended,
    module: Module,
    workspace: Option<(Mode, Workspace)>,
    scene: DeviceScene,
    parts: Buffer<Part>,
    tangents: Buffer<[Vec4; 3]>,
    cage: Buffer<[Vec4; 3]>,
    texels: Buffer<Texel>,
    /// The texels on the high mesh, if there is one.
    projected: Option<Buffer<Texel>>,
    patches: Buffer<Patch>,
    sums: Buffer<f32>,
    dropped: Buffer<u32>,
    /// The records that the buffers hold.
    loaded: Range<u32>,
    staged: Records,
}

impl<'a> Evaluator<'a> {
    /// The mode of the passes that trace whole paths.
    pub(crate) fn choose(device: &DeviceInfo, scene: &Scene, settings: &BakeSettings) -> Choice {
        let Some(pass) = settings.passes.iter().find(|pass| pass.kernel() == Kernel::Paths) else {
            let mut choice = Choice::new(Some(Mode::Mega), device, Workload::default());
            choice.reason = "each of these passes is one kernel";
            return choice;
        };
        let samples = settings.samples.unwrap_or(pass.default_samples());
        let paths = [settings.size[0], settings.size[1], samples].map(u64::from).iter().product();
        let mut workload = Workload::default();
        (workload.primitives, workload.paths) = (Some(scene.triangle_count()), Some(paths));
        Choice::new(settings.mode, device, workload)
    }

    /// The kernels that a bake needs, which can be loaded while its plan is made.
    pub(crate) fn kernels(scene: &Scene, settings: &BakeSettings, mode: Mode) -> KernelSet {
        let extended = scene.extended();
        let mut set = if settings.traces_paths() {
            Tracer { mode, extended }.kernels()
        } else {
            KernelSet::new(PTX)
        };
        if settings.high_to_low.is_some() {
            set = set.with(projection(extended));
        }
        settings
            .passes
            .iter()
            .filter_map(|pass| entry(pass.kernel(), extended))
            .fold(set, KernelSet::with)
    }

    /// Uploads the scene, and allocates exactly the footprint.
    pub(crate) fn new(
        device: &'a dyn Device,
        module: Module,
        plan: &'a Plan<'a>,
        footprint: Footprint,
    ) -> Result<Self> {
        let _span = tracing::debug_span!("upload").entered();
        let records = footprint.records as usize;
        let patches = Buffer::zeroed(device, "bake patches", footprint.patches)?;
        let mut queue = device.queue()?;
        patches.write(&mut *queue, 0, &whole_patches(plan))?;
        queue.fence()?;
        let workspace = |(mode, desc)| Workspace::new(device, desc).map(|made| (mode, made));
        let projected = |_| Buffer::zeroed(device, "projected texels", records);
        Ok(Self {
            seconds: 0.0,
            dropped_samples: 0,
            device,
            plan,
            extended: plan.scene.extended(),
            module,
            workspace: footprint.workspace.map(workspace).transpose()?,
            scene: plan.packed.upload(device)?,
            parts: Buffer::upload(device, "bake parts", &plan.tables.parts)?,
            tangents: Buffer::upload(device, "bake tangents", &plan.tangents)?,
            cage: Buffer::upload(device, "bake cage", &plan.tables.cage)?,
            texels: Buffer::zeroed(device, "bake texels", records)?,
            projected: plan.settings.high_to_low.as_ref().map(projected).transpose()?,
            patches,
            sums: Buffer::zeroed(device, "bake sums", 4 * records)?,
            dropped: Buffer::zeroed(device, "dropped bake samples", 1)?,
            loaded: 0..0,
            staged: Records::default(),
        })
    }

    /// Gives some records some samples of a pass. `sums` has an element for each of the records, and
    /// holds their sums of the earlier samples if the range starts above 0. The watch counts records
    /// times samples; if it cancels, that is [`Error::Cancelled`], and `sums` is as it was.
    pub(crate) fn run(
        &mut self,
        pass: &PassPlan,
        records: Range<u32>,
        samples: Range<u32>,
        sums: &mut [[f32; 4]],
        watch: &mut dyn Watch,
    ) -> Result<()> {
        let items = records.len() as u32;
        self.load(records)?;
        let mut queue = self.device.queue()?;
        match samples.start {
            0 => self.sums.zero(&mut *queue)?,
            _ => self.sums.write(&mut *queue, 0, sums.as_flattened())?,
        }
        self.dropped.zero(&mut *queue)?;
        queue.fence()?;

        let start = Instant::now();
        let total = u64::from(items) * samples.len() as u64;
        let shift = if self.projected.is_some() { pass.projection_shift } else { u32::BITS - 1 };
        let mut first = samples.start;
        while first < samples.end {
            let round = first..samples.end.min(((first >> shift) + 1) << shift);
            let done = u64::from(items) * u64::from(first - samples.start);
            let mut step = Step { watch, done, total, counts: false };
            self.project(pass, items, round.clone(), &mut step)?;
            first = round.end;
            self.evaluate(pass, items, round, &mut Step { counts: true, ..step })?;
        }
        self.seconds += start.elapsed().as_secs_f64();
        let mut dropped = [0];
        self.dropped.read(&mut *queue, 0, &mut dropped)?;
        self.dropped_samples += u64::from(dropped[0]);
        Ok(self.sums.read(&mut *queue, 0, sums.as_flattened_mut())?)
    }

    fn load(&mut self, records: Range<u32>) -> Result<()> {
        if self.loaded == records {
            return Ok(());
        }
        let _span = tracing::debug_span!("load", ?records).entered();
        let (mut queue, mut first_patch) = (self.device.queue()?, self.plan.faces.len() as u32);
        self.loaded = 0..0;
        for first in records.clone().step_by(STAGED as usize) {
            self.staged.fill(self.plan, first..records.end.min(first + STAGED), first_patch);
            self.texels.write(&mut *queue, first - records.start, &self.staged.texels)?;
            self.patches.write(&mut *queue, first_patch, &self.staged.patches)?;
            first_patch += self.staged.patches.len() as u32;
        }
        queue.fence()?;
        self.loaded = records;
        Ok(())
    }

    fn arg(&self, pass: &PassPlan) -> BakeArg {
        let settings = self.plan.settings;
        BakeArg {
            scene: self.scene.arg(),
            patches: self.patches.input(),
            unprojected: self.projected.as_ref().map_or(Input::default(), |_| self.texels.input()),
            parts: self.parts.input(),
            tangents: self.tangents.input(),
            dropped: self.dropped.output(),
            distance: pass.distance,
            seed: settings.seed,
            projection_shift: pass.projection_shift,
            at_centre: (!pass.spreads).into(),
            value: if let Kernel::SurfaceValue(value) = pass.pass.kernel() { value } else { 0 },
            space: match settings.normal_space {
                NormalSpace::Tangent => space::TANGENT,
                NormalSpace::Object => space::OBJECT,
            },
        }
    }

    /// Moves the texels to the high mesh, if there is one, for samples that share a ray.
    fn project(
        &self,
        pass: &PassPlan,
        items: u32,
        samples: Range<u32>,
        step: &mut Step,
    ) -> Result<()> {
        let Some((high, moved)) =
            self.plan.settings.high_to_low.as_ref().zip(self.projected.as_ref())
        else {
            return Ok(());
        };
        let job = ProjectionArg {
            bake: BakeArg { distance: high.max_ray_distance.unwrap_or(f32::MAX), ..self.arg(pass) },
            cage: self.cage.input(),
            sums: self.sums.output(),
            extrusion: high.extrusion,
            samples: samples.len() as u32,
        };
        let (kernel, ray) = (
            self.module.function(projection(self.extended))?,
            samples.start >> pass.projection_shift,
        );
        let job = ShaderEval::new(
            &kernel,
            &self.texels,
            moved,
            job,
            0..items,
            Samples::fresh(ray..ray + 1),
        );
        self.device.shader_eval(job, step)?.is_complete().then_some(()).ok_or(Error::Cancelled)
    }

    fn evaluate(
        &mut self,
        pass: &PassPlan,
        items: u32,
        samples: Range<u32>,
        step: &mut Step,
    ) -> Result<()> {
        let (arg, samples) = (self.arg(pass), Samples::continuing(samples));
        let texels = self.projected.as_ref().unwrap_or(&self.texels);
        let outcome = if let Some(entry) = entry(pass.pass.kernel(), self.extended) {
            let kernel = self.module.function(entry)?;
            let job = ShaderEval::new(&kernel, texels, &self.sums, arg, 0..items, samples);
            self.device.shader_eval(job, step)?
        } else {
            let (mode, workspace) = self.workspace.as_mut().expect("the footprint has a workspace");
            let job = JobArg {
                scene: arg.scene,
                texels: texels.input(),
                patches: arg.patches,
                camera: Plain::zeroed(),
                seed: arg.seed,
                bounces: pass.bounces,
                flags: pass.path_flags,
            };
            let pipeline =
                Tracer { mode: *mode, extended: self.extended }.pipeline(&self.module, job)?;
            let job = ShaderEval::paths(workspace, &pipeline, &self.sums, 4, 0..items, samples);
            self.device.shader_eval(job, step)?
        };
        self.dropped_samples += outcome.dropped_samples;
        outcome.is_complete().then_some(()).ok_or(Error::Cancelled)
    }
}

/// Shows a watch one evaluation as a part of a run.
struct Step<'a> {
    watch: &'a mut dyn Watch,
    done: u64,
    total: u64,
    /// Whether its work is samples of the run, which a projection's is not.
    counts: bool,
}

impl Watch for Step<'_> {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        let done = self.done + if self.counts { progress.done } else { 0 };
        self.watch.progress(Progress::new(done, self.total))
    }

    fn is_cancelled(&mut self) -> bool {
        self.watch.is_cancelled()
    }

    fn interval(&self) -> Duration {
        self.watch.interval()
    }
}
