//! What a kind of job tells the runner.
//!
//! A job is some [`Layer`]s of items, and each item has running sums that take its samples in
//! order. That is all that the runner, a checkpoint or a part knows of it.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use device_api::{
    Budget, Choice, Device, DeviceInfo, KernelSet, Mode, Module, Needs, Outcome, Plan, RawBuffer,
    Watch,
};
use scene::Scene;

pub(crate) use super::tally::Piece;
use crate::Result;

/// Items that are evaluated alike: a render's pixels, or the texels of one pass of a bake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layer {
    pub(crate) items: u32,
    /// An item's sums, in groups of four floats.
    pub(crate) planes: u32,
    /// The samples that each item is to get.
    pub(crate) samples: u32,
}

/// The sums of a layer, item by item.
pub(crate) type Sums = Vec<[f32; 4]>;

/// All that decides a job's sums, by name, but for the number of samples.
pub(crate) type Identity = BTreeMap<String, String>;

/// A job as it was asked for, with settings that have been checked.
pub(crate) trait Order: Sync {
    type Work: Work;

    /// `render` or `bake`.
    const KIND: &str;

    fn scene(&self) -> &Scene;

    /// The settings that decide the sums. Files store these words, so they must never change, and
    /// a new setting is named only where it is not at its default.
    fn settings(&self) -> Vec<(&'static str, String)>;

    fn choose(&self, device: &DeviceInfo, budget: Budget) -> Choice;

    fn kernels(&self, mode: Mode) -> KernelSet;

    /// All the work on the host that comes before the first sample.
    fn prepare(&self) -> Result<Self::Work>;

    fn identity(&self) -> Identity {
        let scene = format!("{:032x}", self.scene().fingerprint());
        let named = [("kind", Self::KIND.into()), ("scene", scene)].into_iter();
        named.chain(self.settings()).map(|(name, value)| (name.into(), value)).collect()
    }
}

/// A job that is ready for devices.
pub(crate) trait Work: Sync {
    fn layers(&self) -> Vec<Layer>;

    /// Exactly what [`open`](Work::open) allocates, but for the number of items.
    fn needs(&self, device: &DeviceInfo, mode: Mode) -> Needs;

    fn open<'a>(
        &'a self,
        device: &'a dyn Device,
        module: &Module,
        mode: Mode,
        plan: &Plan,
    ) -> device_api::Result<Box<dyn Session + 'a>>;

    /// About the bytes that making the pictures takes of the host, beside the sums.
    fn picture_bytes(&self) -> u64;

    /// All that it takes to make pictures of the sums, for a part to carry.
    fn finishing(&self) -> Vec<u8>;
}

/// A job on one device. It allocates nothing.
pub(crate) trait Session: Send {
    /// The sums of the items that are run, from its first byte.
    fn sums(&self) -> &RawBuffer;

    /// How many of these items, from the first, fit in its buffers. They are at most a tile.
    fn fitting(&self, items: Range<u32>) -> u32 {
        items.len() as u32
    }

    /// Brings the input records of items that fit to the device, unless the watch cancels.
    fn load(&mut self, _: &Range<u32>, _: &mut dyn Watch) -> device_api::Result<ControlFlow<()>> {
        Ok(ControlFlow::Continue(()))
    }

    /// Sweeps a piece that has been loaded. The progress is along the piece's line, from its `ahead` on.
    fn run(&mut self, piece: &Piece, watch: &mut dyn Watch) -> device_api::Result<Outcome>;
}
