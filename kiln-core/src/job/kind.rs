//! What a kind of job, such as a render or a bake, tells the runner.
//!
//! A job is some [`Layer`]s of items, and each item has running sums that take its samples in
//! order. That is all that the runner, a checkpoint or a part knows of it. A job goes from a
//! [`JobSpec`] to a [`PreparedJob`] on the host, has a [`Session`] on each device, and is finished.

use std::collections::BTreeMap;
use std::io;
use std::ops::{ControlFlow, Range};

use device_api::{
    Budget, Buffer, Choice, Device, DeviceInfo, KernelSet, Mode, Module, Needs, Outcome, Plan,
    Watch,
};
use kernels_ptx::ListedArg;
use kernels_ptx::film::noise::Sampling;
use scene::Scene;

use super::host_plan::HostNeeds;
use super::part::Part;
use super::range::WorkRange;
use crate::denoise::cleaner::{Cleaner, Denoising};
use crate::{Encoding, Result};

/// Items that are evaluated alike: a render's pixels, or the texels of one pass of a bake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layer {
    pub(crate) items: u32,
    /// An item's sums, in groups of four floats.
    pub(crate) planes: u32,
    /// The samples that each item is to get, unless it stops before.
    pub(crate) samples: u32,
    /// The items are cut only at multiples of this, so that blocks which stop together stay together.
    pub(crate) grain: u32,
}

impl Layer {
    /// Whether its noise is measured. Its sums then end in the planes of
    /// [`noise`](kernels_ptx::film::noise), which tell how many samples each item has had.
    pub(crate) fn is_measured(&self) -> bool {
        self.grain > 1
    }

    pub(crate) fn item_bytes(&self) -> u64 {
        u64::from(self.planes) * size_of::<[f32; 4]>() as u64
    }
}

/// What a job is prepared for. It keeps no more of its items than that needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Tracing the items of a part, or all of them.
    Run(Part),
    /// Only planning the memory for that.
    Plan(Part),
}

/// Writes all that a merge needs to finish a job without its scene, and the same bytes each time.
pub(crate) type FinishingData<'a> = Box<dyn Fn(&mut dyn io::Write) -> io::Result<()> + 'a>;

/// The sums of a layer, item by item.
pub(crate) type Sums = Vec<[f32; 4]>;

/// What tells one job from another, by name: its kind, its scene and its settings. The number of
/// samples is left out, so that a finished job can go on to more.
pub(crate) type Identity = BTreeMap<String, String>;

/// The name in an [`Identity`] of what a scene's fingerprint leaves out. Files of numerics version 1
/// lack it.
pub(crate) const SCENE_DETAILS: &str = "scene details";

/// A job as it was asked for, with settings that have been checked.
pub(crate) trait JobSpec: Sync {
    type Prepared: PreparedJob;

    /// Its name in stored files, such as `render`.
    const KIND: &str;

    fn scene(&self) -> &Scene;

    /// The settings that decide the result. Files store these words, so they must never change, and
    /// a new setting is named only where it is not at its default.
    fn settings(&self) -> Vec<(&'static str, String)>;

    /// The names among those that only finishing reads. A checkpoint serves whatever their values.
    fn finishing_settings(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// The denoising that it ends with, whose weights this reads.
    fn denoising(&self) -> Result<Option<Denoising>> {
        Ok(None)
    }

    /// The kernel mode to run on a device.
    fn choose(&self, device: &DeviceInfo, budget: Budget) -> Choice;

    /// The kernels to load, which happens while the job is being prepared.
    fn kernels(&self, mode: Mode) -> KernelSet;

    /// All the work on the host that comes before the first sample.
    fn prepare(&self, scope: Scope) -> Result<Self::Prepared>;

    fn identity(&self) -> Identity {
        let [scene, details] =
            self.scene().fingerprint_and_details().map(|it| format!("{it:032x}"));
        let named =
            [("kind", Self::KIND.into()), ("scene", scene), (SCENE_DETAILS, details)].into_iter();
        named.chain(self.settings()).map(|(name, value)| (name.into(), value)).collect()
    }
}

/// A job that is ready for devices.
pub(crate) trait PreparedJob: Sync {
    /// What finishing makes of the sums.
    type Output;

    fn layers(&self) -> Vec<Layer>;

    /// When the items of a layer stop, if it is measured. The runner fills in the items and the most samples, and
    /// a width of 0 stands for all the items.
    fn sampling(&self, _layer: usize) -> Option<Sampling> {
        None
    }

    /// Exactly what [`open`](PreparedJob::open) allocates. The runner fills in the number of items.
    fn needs(&self, device: &DeviceInfo, mode: Mode) -> Needs;

    /// Uploads the scene to a device, and allocates the buffers of the plan.
    fn open<'a>(
        &'a self,
        device: &'a dyn Device,
        module: &Module,
        mode: Mode,
        plan: &Plan,
    ) -> device_api::Result<Box<dyn Session + 'a>>;

    /// What a whole job takes of the host. The runner fills in the sums and the devices' buffers, and
    /// counts the staging once for each device.
    fn host_needs(&self, encoding: Encoding) -> HostNeeds;

    /// The bytes of a device's plan that are never written, and so take none of the host's pages.
    fn unwritten_bytes(&self, _: &Plan) -> u64 {
        0
    }

    /// Makes the result of the complete sums of every layer. There is a cleaner if the spec has a denoising.
    fn finish(&self, sums: Vec<Sums>, cleaner: Option<Cleaner>) -> Result<Self::Output>;

    /// What part 0 stores beside its sums.
    fn finishing_data(&self) -> FinishingData<'_>;

    /// About what making that takes of the host.
    fn finishing_data_bytes(&self) -> u64 {
        0
    }
}

/// A job on one device. It allocates nothing.
pub(crate) trait Session: Send {
    /// The buffer that holds the sums of the current tile, from its first byte.
    fn sums(&self) -> &Buffer<f32>;

    /// How many of these items, from the first, fit in its buffers. They are at most a tile.
    fn fitting(&self, items: Range<u32>) -> u32 {
        items.len() as u32
    }

    /// Brings the input records of items that fit to the device, unless the watch cancels.
    fn load(&mut self, _: &Range<u32>, _: &mut dyn Watch) -> device_api::Result<ControlFlow<()>> {
        Ok(ControlFlow::Continue(()))
    }

    /// Gets a loaded tile and its sums ready for any number of runs, unless the watch cancels.
    fn begin(&mut self, _: &WorkRange, _: &mut dyn Watch) -> device_api::Result<ControlFlow<()>> {
        Ok(ControlFlow::Continue(()))
    }

    /// Gives the sums the form in which they are stored.
    fn end(&mut self, _: &WorkRange) -> device_api::Result<()> {
        Ok(())
    }

    /// Adds the missing samples to a tile that has been loaded. Its progress goes through
    /// [`WorkRange::pending`]. If items are listed, the range has as many, from the tile's first, and stands for them.
    fn run(
        &mut self,
        tile: &WorkRange,
        listed: ListedArg,
        watch: &mut dyn Watch,
    ) -> device_api::Result<Outcome>;
}
