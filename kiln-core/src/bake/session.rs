//! The second phase of a bake: all that a device does.

use std::ops::{ControlFlow, Range};

use device_api::{
    Buffer, Device, DeviceInfo, KernelSet, MemDesc, Mode, Module, Needs, Outcome, Plan, Relay,
    Result, Samples, ShaderEval, Watch, Workspace, run_tiles,
};
use kernel_std::math::Vec4;
use kernel_std::{Input, Plain};
use kernels_ptx::bake::project::{ProjectionArg, Swept};
use kernels_ptx::bake::{
    BakeArg, DISCOUNT_MISSES, FIND_BURIED, PROJECT, PROJECT_FITTED, Part, Patch, SIGN_COUNTS,
    Texel, space,
};
use kernels_ptx::stages::{Job, JobArg};
use kernels_ptx::{ListedArg, PTX};
use scene::{DeviceScene, Scene};
use tracer::Features;

use super::cage_buffers::AutoCageBuffers;
use super::options::NormalSpace;
use super::pass::Method;
use super::prepare::PreparedBake;
use super::prepare::params::PassParams;
use super::prepare::records::{Records, whole_patches};
use super::settings::BakeSettings;
use crate::Tracing;
use crate::job::kind::Session;
use crate::job::range::WorkRange;
use crate::trace::adaptive::Adaptive;
use crate::trace::film_layout::FilmLayout;
use crate::trace::pipeline::Tracer;
use crate::trace::source::PathSource;

/// The most records on a device at once: enough to keep any GPU busy, in a few hundred MiB.
const MOST_TILE_RECORDS: u32 = 1 << 22;

/// The records that go to the device in one copy. They stay in the host's caches on their way.
const STAGED: u32 = 1 << 18;

/// The room for patches. A tile that has more than its share of them is cut shorter.
#[derive(Clone, Copy, Debug)]
struct PatchRoom {
    /// One for each face, and enough for any records that cannot be cut apart.
    fixed: usize,
    per_record: usize,
}

impl PatchRoom {
    fn new(bake: &PreparedBake) -> Self {
        let counts = bake.listing.counts;
        let per_record = counts.patches.div_ceil(counts.records.max(1) as usize);
        let grain = bake.passes.iter().map(PassParams::grain).max().unwrap_or(1) as usize;
        Self { fixed: bake.faces.len() + grain * counts.most_patches, per_record }
    }
}

/// The floats of a record's sums, in the pass that has most.
fn most_floats(bake: &PreparedBake) -> usize {
    bake.passes.iter().map(|pass| pass.layout.pixel_floats() as usize).max().unwrap_or(0)
}

/// A bake on a device. It allocates only when it is made.
pub(super) struct BakeSession<'a> {
    device: &'a dyn Device,
    bake: &'a PreparedBake<'a>,
    features: Features,
    module: Module,
    workspace: Option<(Mode, Workspace)>,
    scene: DeviceScene,
    parts: Buffer<Part>,
    tangents: Buffer<[Vec4; 3]>,
    cage: Buffer<[Vec4; 3]>,
    auto_cage: Option<AutoCageBuffers>,
    texels: Buffer<Texel>,
    /// The texels on the high mesh, if there is one.
    projected: Option<Buffer<Texel>>,
    /// The texels with what a [survey](BakeSettings::surveys) found, and whether it is of the loaded ones.
    surveyed: Option<Buffer<Texel>>,
    is_surveyed: bool,
    patches: Buffer<Patch>,
    sums: Buffer<f32>,
    dropped: Buffer<u32>,
    /// The records that the buffers hold.
    loaded: Range<u32>,
    staged: Records,
}

impl<'a> BakeSession<'a> {
    /// The kernels that a bake needs, which can be loaded while it is being prepared.
    pub(super) fn kernels(scene: &Scene, settings: &BakeSettings, mode: Mode) -> KernelSet {
        let features = scene.features();
        let mut set = if settings.traces_paths() {
            Tracer { mode, features }.kernels()
        } else {
            KernelSet::new(PTX)
        };
        if settings.high_to_low.is_some() {
            set = match settings.has_auto_cage() {
                true => set.with_brief(PROJECT_FITTED.pick(features)),
                false => set.with_brief(PROJECT.pick(features)),
            };
            set = set.with(&DISCOUNT_MISSES).with(&SIGN_COUNTS);
        } else if settings.surveys() {
            set = set.with(&FIND_BURIED).with(&SIGN_COUNTS);
        }
        if settings.passes.iter().any(|&pass| settings.layout(pass).is_measured()) {
            set = Adaptive::kernels(set);
        }
        settings.passes.iter().chain(settings.guides()).fold(set, |set, pass| {
            match pass.method(settings) {
                Method::Kernel(family, _) => set.with(family.pick(features)),
                Method::Paths { .. } => set,
            }
        })
    }

    /// What [`new`](BakeSession::new) allocates.
    pub(super) fn needs(bake: &PreparedBake, device: &DeviceInfo, mode: Mode) -> Needs {
        let room = PatchRoom::new(bake);
        let mut needs = bake.packed.needs();
        let desc = |name, bytes: usize| MemDesc::new(name, bytes as u64);
        needs.fixed = vec![
            desc("bake patches", room.fixed * size_of::<Patch>()),
            desc("bake parts", size_of_val(&bake.tables.parts[..])),
            desc("bake tangents", size_of_val(&bake.tangents[..])),
            desc("bake cage", size_of_val(&bake.tables.cage[..])),
            desc("dropped bake samples", size_of::<u32>()),
        ];
        if bake.settings.has_auto_cage() {
            needs.fixed.extend(AutoCageBuffers::needs(&bake.tables.auto_cage));
        }
        let copies = [true, bake.settings.high_to_low.is_some(), bake.settings.surveys()];
        let texels = copies.map(usize::from).iter().sum::<usize>() * size_of::<Texel>();
        let record = texels + 4 * most_floats(bake) + room.per_record * size_of::<Patch>();
        needs.bytes_per_item = record as u64;
        needs.most_tile_items = Some(MOST_TILE_RECORDS);
        let tracer = Tracer { mode, features: bake.scene.features() };
        needs.workspace =
            bake.settings.traces_paths().then(|| tracer.workspace(device, FilmLayout::PLAIN));
        needs
    }

    /// A tile's room for patches is rounded up, and can be more than the whole bake has.
    pub(super) fn unwritten_bytes(bake: &PreparedBake, plan: &Plan) -> u64 {
        let room = plan.tile_items as usize * PatchRoom::new(bake).per_record;
        (room.saturating_sub(bake.listing.counts.patches) * size_of::<Patch>()) as u64
    }

    /// About what the records take of the host on their way to a device.
    pub(super) fn staging_bytes(bake: &PreparedBake) -> u64 {
        let room = PatchRoom::new(bake);
        let record = size_of::<Texel>() + room.per_record * size_of::<Patch>();
        (STAGED.min(bake.records()) as usize * record).max(room.fixed * size_of::<Patch>()) as u64
    }

    /// Uploads the scene, and allocates exactly what has been planned.
    pub(super) fn new(
        device: &'a dyn Device,
        module: Module,
        bake: &'a PreparedBake<'a>,
        mode: Mode,
        plan: &Plan,
    ) -> Result<Self> {
        let _span = tracing::debug_span!("upload").entered();
        let records = plan.tile_items as usize;
        let room = PatchRoom::new(bake);
        let patches = room.fixed + records * room.per_record;
        let patches = Buffer::zeroed(device, "bake patches", patches)?;
        let mut queue = device.queue()?;
        patches.write(&mut *queue, 0, &whole_patches(bake))?;
        queue.fence()?;
        let workspace = |desc| Workspace::new(device, desc).map(|made| (mode, made));
        let projected = |_| Buffer::zeroed(device, "projected texels", records);
        let auto_cage = || AutoCageBuffers::upload(device, &bake.tables.auto_cage);
        Ok(Self {
            device,
            bake,
            features: bake.scene.features(),
            module,
            workspace: plan.workspace.map(workspace).transpose()?,
            scene: bake.packed.upload(device, plan.spilled)?,
            parts: Buffer::upload(device, "bake parts", &bake.tables.parts)?,
            tangents: Buffer::upload(device, "bake tangents", &bake.tangents)?,
            cage: Buffer::upload(device, "bake cage", &bake.tables.cage)?,
            auto_cage: bake.settings.has_auto_cage().then(auto_cage).transpose()?,
            texels: Buffer::zeroed(device, "bake texels", records)?,
            projected: bake.settings.high_to_low.as_ref().map(projected).transpose()?,
            surveyed: bake
                .settings
                .surveys()
                .then(|| Buffer::zeroed(device, "surveyed texels", records))
                .transpose()?,
            is_surveyed: false,
            patches,
            sums: Buffer::zeroed(device, "bake sums", most_floats(bake) * records)?,
            dropped: Buffer::zeroed(device, "dropped bake samples", 1)?,
            loaded: 0..0,
            staged: Records::default(),
        })
    }

    fn arg(&self, pass: &PassParams, listed: ListedArg) -> BakeArg {
        let settings = self.bake.settings;
        BakeArg {
            scene: self.scene.arg(),
            patches: self.patches.input(),
            unprojected: self.projected.as_ref().map_or(Input::default(), |_| self.texels.input()),
            parts: self.parts.input(),
            tangents: self.tangents.input(),
            dropped: self.dropped.output(),
            listed,
            stride: pass.layout.pixel_floats(),
            distance: pass.distance,
            seed: settings.seed,
            projection_shift: pass.projection_shift,
            at_centre: (!pass.spreads).into(),
            value: 0,
            space: match pass.normal_space {
                NormalSpace::Tangent => space::TANGENT,
                NormalSpace::Object => space::OBJECT,
            },
            padding: 0,
        }
    }

    /// Moves the texels to the high mesh, if there is one, for the samples that share a ray with
    /// this one. It is false if the watch cancelled.
    fn project(
        &self,
        (bake, moved): (BakeArg, Option<&Buffer<Texel>>),
        items: u32,
        sample: u32,
        watch: &mut dyn Watch,
    ) -> Result<bool> {
        let Some((high, moved)) = self.bake.settings.high_to_low.as_ref().zip(moved) else {
            return Ok(true);
        };
        let job = ProjectionArg {
            bake: BakeArg { distance: high.max_ray_distance.unwrap_or(f32::MAX), ..bake },
            cage: self.cage.input(),
            extrusion: high.extrusion,
            padding: 0,
        };
        let ray = sample >> bake.projection_shift;
        let (items, rays) = (0..items, Samples::fresh(ray..ray + 1));
        let outcome = if let Some(auto_cage) = &self.auto_cage {
            let kernel = self.module.function(PROJECT_FITTED.pick(self.features))?;
            let job =
                ShaderEval::new(&kernel, &self.texels, moved, auto_cage.arg(job), items, rays);
            self.device.shader_eval(job, watch)?
        } else {
            let kernel = self.module.function(PROJECT.pick(self.features))?;
            let job = ShaderEval::new(&kernel, &self.texels, moved, job, items, rays);
            self.device.shader_eval(job, watch)?
        };
        Ok(outcome.is_complete())
    }

    /// Looks at the loaded texels. It is false if the watch cancelled.
    fn survey(&self, surveyed: &Buffer<Texel>, watch: &mut dyn Watch) -> Result<bool> {
        let arg = self.arg(&self.bake.passes[0], ListedArg::default());
        let items = self.loaded.len() as u32;
        if self.projected.is_some() {
            let at_centre = BakeArg { at_centre: 1, projection_shift: u32::BITS - 1, ..arg };
            return self.project((at_centre, Some(surveyed)), items, 0, watch);
        }
        let kernel = self.module.function(&FIND_BURIED)?;
        let job =
            ShaderEval::new(&kernel, &self.texels, surveyed, arg, 0..items, Samples::fresh(0..1));
        Ok(self.device.shader_eval(job, watch)?.is_complete())
    }

    /// The surveyed texels, if a layer's stored counts are negative where those lie [behind](Texel::BEHIND). So
    /// checkpoints and parts carry that to finishing.
    fn signed_by(&self, layer: usize) -> Option<&Buffer<Texel>> {
        let is_signed = match self.projected {
            Some(_) => layer == 0,
            None => self.bake.settings.buries(self.bake.passes[layer].pass),
        };
        self.surveyed.as_ref().filter(|_| is_signed)
    }

    fn sign_counts(&self, tile: &WorkRange, sign: f32) -> Result<()> {
        let Some(surveyed) = self.signed_by(tile.layer) else { return Ok(()) };
        let stride = self.bake.passes[tile.layer].layout.pixel_floats();
        let mut queue = self.device.queue()?;
        let all = (surveyed.input(), self.sums.output(), stride, sign);
        self.module.function(&SIGN_COUNTS)?.launch(&mut *queue, tile.len(), all)?;
        queue.fence()
    }

    /// Takes the samples whose projecting ray missed out of each texel's count, up to progress `done`.
    fn discount_misses(&self, bake: &BakeArg, group: &WorkRange, done: u64) -> Result<()> {
        let Some(moved) = &self.projected else { return Ok(()) };
        let items = u64::from(group.len());
        let mut queue = self.device.queue()?;
        let samples = (done / items) as u32;
        let end = (done % items) as u32;
        let swept = Plain(Swept { start: group.ahead, samples, end, stride: bake.stride });
        let kernel = self.module.function(&DISCOUNT_MISSES)?;
        kernel.launch(
            &mut *queue,
            group.len(),
            (moved.input(), self.sums.output(), bake.listed, swept),
        )?;
        queue.fence()
    }

    fn evaluate(
        &mut self,
        (pass, arg): (&PassParams, BakeArg),
        group: &WorkRange,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        let items = 0..group.len();
        let samples = group.sweep();
        let settings = self.bake.settings;
        let visible = self.surveyed.as_ref().filter(|_| settings.buries(pass.pass));
        let texels = self.projected.as_ref().or(visible).unwrap_or(&self.texels);
        match pass.pass.method(settings) {
            Method::Kernel(family, value) => {
                let kernel = self.module.function(family.pick(self.features))?;
                let arg = BakeArg { value, ..arg };
                let job = ShaderEval::new(&kernel, texels, &self.sums, arg, items, samples);
                self.device.shader_eval(job, watch)
            }
            Method::Paths { gather, harmonic, is_direct_only } => {
                let (mode, workspace) = self.workspace.as_mut().expect("the plan has a workspace");
                let source = PathSource::Texels {
                    texels: texels.input(),
                    patches: arg.patches,
                    gather,
                    harmonic,
                };
                let bounces = if is_direct_only { 0 } else { settings.bounces };
                let tracer = Tracer { mode: *mode, features: self.features };
                let job = source.job(arg.scene, &Tracing { bounces, ..settings.tracing() });
                let flags = job.flags | if settings.is_lightmap() { Job::BLUE_NOISE } else { 0 };
                let pipeline =
                    tracer.pipeline(&self.module, JobArg { listed: arg.listed, flags, ..job })?;
                let job =
                    ShaderEval::paths(workspace, &pipeline, &self.sums, arg.stride, items, samples);
                self.device.shader_eval(job, watch)
            }
        }
    }
}

impl Session for BakeSession<'_> {
    fn sums(&self) -> &Buffer<f32> {
        &self.sums
    }

    fn fitting(&self, records: Range<u32>) -> u32 {
        let room = self.patches.len() as usize - self.bake.faces.len();
        let first = self.bake.listing.place(records.start);
        self.bake.listing.layout.fitting(first..first + records.len() as u32, room)
    }

    fn load(&mut self, records: &Range<u32>, watch: &mut dyn Watch) -> Result<ControlFlow<()>> {
        if self.loaded == *records {
            return Ok(ControlFlow::Continue(()));
        }
        let _span = tracing::debug_span!("load", ?records).entered();
        let mut queue = self.device.queue()?;
        let mut first_patch = self.bake.faces.len() as u32;
        (self.loaded, self.is_surveyed) = (0..0, false);
        for first in records.clone().step_by(STAGED as usize) {
            if watch.is_cancelled() {
                return Ok(ControlFlow::Break(()));
            }
            self.staged.fill(self.bake, first..records.end.min(first + STAGED), first_patch);
            self.texels.write(&mut *queue, first - records.start, &self.staged.texels)?;
            self.patches.write(&mut *queue, first_patch, &self.staged.patches)?;
            first_patch += self.staged.patches.len() as u32;
        }
        queue.fence()?;
        self.loaded = records.clone();
        Ok(ControlFlow::Continue(()))
    }

    fn begin(&mut self, tile: &WorkRange, watch: &mut dyn Watch) -> Result<ControlFlow<()>> {
        if let Some(surveyed) = self.signed_by(tile.layer).filter(|_| !self.is_surveyed) {
            // It adds no sample, so this relay passes on no progress.
            self.is_surveyed = self.survey(surveyed, &mut Relay::new(watch, tile.progress()))?;
            if !self.is_surveyed {
                return Ok(ControlFlow::Break(()));
            }
        }
        if !tile.is_untouched() {
            self.sign_counts(tile, 1.0)?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn end(&mut self, tile: &WorkRange) -> Result<()> {
        self.sign_counts(tile, -1.0)
    }

    /// It takes the samples in groups, each of those that share a projecting ray.
    fn run(
        &mut self,
        tile: &WorkRange,
        listed: ListedArg,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        let pass = &self.bake.passes[tile.layer];
        let arg = self.arg(pass, listed);
        self.device
            .queue()
            .and_then(|mut queue| self.dropped.zero(&mut *queue).and_then(|()| queue.fence()))?;

        let shift = if self.projected.is_some() { pass.projection_shift } else { u32::BITS - 1 };
        let Range { start, end } = tile.samples;
        let groups = (start >> shift..=(end - 1) >> shift).map(|ray| {
            let samples = start.max(ray << shift)..end.min((ray + 1) << shift);
            let ahead = if samples.start == start { tile.ahead } else { 0 };
            let group = WorkRange { samples, ahead, ..tile.clone() };
            (group.clone(), group.pending())
        });
        let mut outcome = run_tiles(groups, tile.ahead.into(), watch, |group, watch| {
            // Projecting adds no sample, so this relay passes on no progress.
            let mut projecting = Relay::new(watch, group.progress());
            let is_as_surveyed = self.is_surveyed && !pass.spreads && shift == u32::BITS - 1;
            let both = self.surveyed.as_ref().zip(self.projected.as_ref());
            if let Some((surveyed, projected)) = both.filter(|_| is_as_surveyed) {
                let mut queue = self.device.queue()?;
                surveyed.copy_to(&mut *queue, projected)?;
                queue.fence()?;
            } else if !self.project(
                (arg, self.projected.as_ref()),
                group.len(),
                group.samples.start,
                &mut projecting,
            )? {
                return Ok(group.cancelled());
            }
            let evaluated = self.evaluate((pass, arg), &group, watch)?;
            if pass.pass.discounts_misses() {
                self.discount_misses(&arg, &group, evaluated.progress.done)?;
            }
            Ok(evaluated)
        })?;
        outcome.dropped_samples += u64::from(self.dropped.to_vec(&mut *self.device.queue()?)?[0]);
        Ok(outcome)
    }
}
