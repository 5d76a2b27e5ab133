//! The second phase of a bake: all that a device does.

use std::ops::{ControlFlow, Range};
use std::time::Duration;

use bytemuck::Zeroable;
use device_api::{
    Buffer, Device, DeviceInfo, EvalArgs, KernelSet, MemDesc, Mode, Module, Needs, Outcome,
    Progress, RawBuffer, Result, Samples, ShaderEval, Watch, Workspace,
};
use kernel_std::math::Vec4;
use kernel_std::{Input, Plain};
use kernels_ptx::bake::project::{ProjectionArg, Swept};
use kernels_ptx::bake::{BakeArg, Part, Patch, Texel, space};
use kernels_ptx::stages::JobArg;
use kernels_ptx::{PTX, entries};
use scene::{DeviceScene, Extended, Scene};

use super::pass::{Kernel, PassPlan};
use super::prepare::Plan;
use super::prepare::records::{Records, whole_patches};
use super::{BakeSettings, NormalSpace};
use crate::job::work::{Piece, Session};
use crate::trace::tracer::Tracer;

/// The most records on a device at once: enough to keep any GPU busy, in a few hundred MiB.
const BAND: u32 = 1 << 22;

/// The records that go to the device in one copy. They stay in the host's caches on their way.
const STAGED: u32 = 1 << 18;

/// The room for patches. A tile that has more than its share of them is cut shorter.
#[derive(Clone, Copy, Debug)]
struct PatchRoom {
    /// One for each face, and those of the one record that has most.
    fixed: usize,
    per_record: usize,
}

impl PatchRoom {
    fn new(plan: &Plan) -> Self {
        let (layout, records) = (&plan.layout, plan.records());
        let per_record = layout.patches(0..records).div_ceil(records.max(1) as usize);
        Self { fixed: plan.faces.len() + layout.most_patches(), per_record }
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
pub(super) struct Evaluator<'a> {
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
    /// The kernels that a bake needs, which can be loaded while its plan is made.
    pub(super) fn kernels(scene: &Scene, settings: &BakeSettings, mode: Mode) -> KernelSet {
        let extended = scene.extended();
        let mut set = if settings.traces_paths() {
            Tracer { mode, extended }.kernels()
        } else {
            KernelSet::new(PTX)
        };
        if settings.high_to_low.is_some() {
            set = set.with(projection(extended)).with(&entries::DISCOUNT_MISSES);
        }
        settings
            .passes
            .iter()
            .filter_map(|pass| entry(pass.kernel(), extended))
            .fold(set, KernelSet::with)
    }

    /// What [`new`](Evaluator::new) allocates.
    pub(super) fn needs(plan: &Plan, device: &DeviceInfo, mode: Mode) -> Needs {
        let (room, mut needs) = (PatchRoom::new(plan), Needs::default());
        let desc = |name, bytes: usize| MemDesc::new(name, bytes as u64);
        needs.scene = plan.packed.buffers();
        needs.fixed = vec![
            desc("bake patches", room.fixed * size_of::<Patch>()),
            desc("bake parts", size_of_val(&plan.tables.parts[..])),
            desc("bake tangents", size_of_val(&plan.tangents[..])),
            desc("bake cage", size_of_val(&plan.tables.cage[..])),
            desc("dropped bake samples", size_of::<u32>()),
        ];
        let texels = (1 + usize::from(plan.settings.high_to_low.is_some())) * size_of::<Texel>();
        let record = texels + size_of::<Vec4>() + room.per_record * size_of::<Patch>();
        (needs.bytes_per_item, needs.most_tile_items) = (record as u64, Some(BAND));
        let tracer = Tracer { mode, extended: plan.scene.extended() };
        needs.workspace = plan.settings.traces_paths().then(|| tracer.workspace(device, 1));
        needs
    }

    /// Uploads the scene, and allocates exactly what has been planned.
    pub(super) fn new(
        device: &'a dyn Device,
        module: Module,
        plan: &'a Plan<'a>,
        mode: Mode,
        memory: &device_api::Plan,
    ) -> Result<Self> {
        let _span = tracing::debug_span!("upload").entered();
        let (records, room) = (memory.tile_items as usize, PatchRoom::new(plan));
        let patches = room.fixed + records * room.per_record;
        let patches = Buffer::zeroed(device, "bake patches", patches)?;
        let mut queue = device.queue()?;
        patches.write(&mut *queue, 0, &whole_patches(plan))?;
        queue.fence()?;
        let workspace = |desc| Workspace::new(device, desc).map(|made| (mode, made));
        let projected = |_| Buffer::zeroed(device, "projected texels", records);
        Ok(Self {
            device,
            plan,
            extended: plan.scene.extended(),
            module,
            workspace: memory.workspace.map(workspace).transpose()?,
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

    /// Moves the texels to the high mesh, if there is one, for the samples that share a ray with
    /// this one. It is false if the watch cancelled.
    fn project(&self, pass: &PassPlan, items: u32, sample: u32, step: &mut Step) -> Result<bool> {
        let Some((high, moved)) =
            self.plan.settings.high_to_low.as_ref().zip(self.projected.as_ref())
        else {
            return Ok(true);
        };
        let job = ProjectionArg {
            bake: BakeArg { distance: high.max_ray_distance.unwrap_or(f32::MAX), ..self.arg(pass) },
            cage: self.cage.input(),
            extrusion: high.extrusion,
            padding: 0,
        };
        let (kernel, ray) =
            (self.module.function(projection(self.extended))?, sample >> pass.projection_shift);
        let rays = Samples::fresh(ray..ray + 1);
        let job = ShaderEval::new(&kernel, &self.texels, moved, job, 0..items, rays);
        Ok(self.device.shader_eval(job, step)?.is_complete())
    }

    /// Leaves the sums of a round that has come `done` along its line with the count of hits alone.
    fn discount_misses(&self, round: &Piece, done: u64) -> Result<()> {
        let Some(moved) = &self.projected else { return Ok(()) };
        let (items, mut queue) = (u64::from(round.len()), self.device.queue()?);
        let (samples, end) = ((done / items) as u32, (done % items) as u32);
        let swept = Plain(Swept { start: round.ahead, samples, end });
        let kernel = self.module.function(&entries::DISCOUNT_MISSES)?;
        kernel.launch(&mut *queue, round.len(), (moved.input(), self.sums.output(), swept))?;
        queue.fence()
    }

    fn evaluate(&mut self, pass: &PassPlan, round: &Piece, step: &mut Step) -> Result<Outcome> {
        let (arg, items, samples) = (self.arg(pass), round.len(), round.sweep());
        let texels = self.projected.as_ref().unwrap_or(&self.texels);
        if let Some(entry) = entry(pass.pass.kernel(), self.extended) {
            let kernel = self.module.function(entry)?;
            let job = ShaderEval::new(&kernel, texels, &self.sums, arg, 0..items, samples);
            self.device.shader_eval(job, step)
        } else {
            let (mode, workspace) = self.workspace.as_mut().expect("the plan has a workspace");
            let job = JobArg {
                scene: arg.scene,
                texels: texels.input(),
                patches: arg.patches,
                camera: Plain::zeroed(),
                seed: arg.seed,
                bounces: pass.bounces,
                flags: pass.path_flags,
            };
            let tracer = Tracer { mode: *mode, extended: self.extended };
            let pipeline = tracer.pipeline(&self.module, job)?;
            let job = ShaderEval::paths(workspace, &pipeline, &self.sums, 4, 0..items, samples);
            self.device.shader_eval(job, step)
        }
    }
}

impl Session for Evaluator<'_> {
    fn sums(&self) -> &RawBuffer {
        self.sums.raw()
    }

    fn fitting(&self, records: Range<u32>) -> u32 {
        let room = self.patches.len() as usize - self.plan.faces.len();
        self.plan.layout.fitting(records, room)
    }

    fn load(&mut self, records: &Range<u32>, watch: &mut dyn Watch) -> Result<ControlFlow<()>> {
        if self.loaded == *records {
            return Ok(ControlFlow::Continue(()));
        }
        let _span = tracing::debug_span!("load", ?records).entered();
        let (mut queue, mut first_patch) = (self.device.queue()?, self.plan.faces.len() as u32);
        self.loaded = 0..0;
        for first in records.clone().step_by(STAGED as usize) {
            if watch.is_cancelled() {
                return Ok(ControlFlow::Break(()));
            }
            self.staged.fill(self.plan, first..records.end.min(first + STAGED), first_patch);
            self.texels.write(&mut *queue, first - records.start, &self.staged.texels)?;
            self.patches.write(&mut *queue, first_patch, &self.staged.patches)?;
            first_patch += self.staged.patches.len() as u32;
        }
        queue.fence()?;
        self.loaded = records.clone();
        Ok(ControlFlow::Continue(()))
    }

    /// It goes in rounds, of the samples that share a projecting ray.
    fn run(&mut self, piece: &Piece, watch: &mut dyn Watch) -> Result<Outcome> {
        let (pass, items) = (&self.plan.passes[piece.layer], u64::from(piece.len()));
        self.device
            .queue()
            .and_then(|mut queue| self.dropped.zero(&mut *queue).and_then(|()| queue.fence()))?;

        let shift = if self.projected.is_some() { pass.projection_shift } else { u32::BITS - 1 };
        let (mut outcome, mut round) = (Outcome::default(), piece.clone());
        let total = items * piece.samples.len() as u64;
        outcome.progress = Progress::new(piece.ahead.into(), total);
        let mut step = Step { watch, done: 0, total, counts: false, is_stopped: false };
        while !outcome.is_complete() && !step.is_stopped {
            let first = round.samples.start;
            round.samples.end = piece.samples.end.min(((first >> shift) + 1) << shift);
            (step.done, step.counts) = (outcome.progress.done, false);
            if !self.project(pass, round.len(), first, &mut step)? {
                break;
            }
            (step.done, step.counts) = (items * u64::from(first - piece.samples.start), true);
            let evaluated = self.evaluate(pass, &round, &mut step)?;
            self.discount_misses(&round, evaluated.progress.done)?;
            outcome.progress.done = step.done + evaluated.progress.done;
            outcome.dropped_samples += evaluated.dropped_samples;
            if !evaluated.is_complete() {
                break;
            }
            (round.samples.start, round.ahead) = (round.samples.end, 0);
        }
        outcome.dropped_samples += u64::from(self.dropped.to_vec(&mut *self.device.queue()?)?[0]);
        Ok(outcome)
    }
}

/// Shows a watch one evaluation as a part of a run.
struct Step<'a> {
    watch: &'a mut dyn Watch,
    done: u64,
    total: u64,
    /// Whether its work is samples of the run, which a projection's is not.
    counts: bool,
    is_stopped: bool,
}

impl Watch for Step<'_> {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        let done = self.done + if self.counts { progress.done } else { 0 };
        let flow = self.watch.progress(Progress::new(done, self.total));
        self.is_stopped |= flow.is_break();
        flow
    }

    fn is_cancelled(&mut self) -> bool {
        self.watch.is_cancelled()
    }

    fn interval(&self) -> Duration {
        self.watch.interval()
    }
}
