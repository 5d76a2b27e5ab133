//! The runner on a job that is neither a render nor a bake.

use device_api::{
    Budget, Buffer, Choice, Device, DeviceInfo, KernelSet, Mode, Module, Needs, Outcome, Plan,
    Progress, Watch,
};
use kernel_std::Ptx;
use kernels_ptx::ListedArg;
use scene::Scene;

use super::host_plan::HostNeeds;
use super::kind::{FinishingData, JobSpec, Layer, PreparedJob, Scope, Session, Sums};
use super::range::WorkRange;
use super::runner::Runner;
use crate::denoise::cleaner::Cleaner;
use crate::{Encoding, Result};

const ITEMS: u32 = 1000;

/// Each item's sums are its index.
struct Indices(Scene);

impl JobSpec for Indices {
    type Prepared = Self;

    const KIND: &str = "indices";

    fn scene(&self) -> &Scene {
        &self.0
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn choose(&self, device: &DeviceInfo, _: Budget) -> Choice {
        Choice::because(Mode::Mega, device, "it has no kernel")
    }

    fn kernels(&self, _: Mode) -> KernelSet {
        KernelSet::new(Ptx::NONE)
    }

    fn prepare(&self, _: Scope) -> Result<Self> {
        Ok(Self(self.0.clone()))
    }
}

impl PreparedJob for Indices {
    type Output = Sums;

    fn layers(&self) -> Vec<Layer> {
        vec![Layer { items: ITEMS, planes: 1, samples: 1, grain: 1 }]
    }

    fn needs(&self, _: &DeviceInfo, _: Mode) -> Needs {
        let mut needs = Needs::default();
        needs.bytes_per_item = 16;
        needs
    }

    fn open<'a>(
        &'a self,
        device: &'a dyn Device,
        _: &Module,
        _: Mode,
        plan: &Plan,
    ) -> device_api::Result<Box<dyn Session + 'a>> {
        Ok(Box::new((device, Buffer::<f32>::zeroed(device, "tile", 4 * plan.tile_items as usize)?)))
    }

    fn host_needs(&self, _: Encoding) -> HostNeeds {
        HostNeeds::default()
    }

    fn finish(&self, mut sums: Vec<Sums>, _: Option<Cleaner>) -> Result<Sums> {
        Ok(sums.remove(0))
    }

    fn finishing_data(&self) -> FinishingData<'_> {
        Box::new(|_| Ok(()))
    }
}

impl Session for (&dyn Device, Buffer<f32>) {
    fn sums(&self) -> &Buffer<f32> {
        &self.1
    }

    fn run(
        &mut self,
        tile: &WorkRange,
        _: ListedArg,
        _: &mut dyn Watch,
    ) -> device_api::Result<Outcome> {
        let sums: Sums = tile.items.clone().map(|item| [item as f32; 4]).collect();
        self.1.write(&mut *self.0.queue()?, 0, sums.as_flattened())?;
        let mut outcome = Outcome::default();
        outcome.progress = Progress::new(tile.left(), tile.left());
        Ok(outcome)
    }
}

#[test]
fn finishing_gets_the_sums_of_every_tile() {
    let device = crate::DeviceSpec::Cpu.open(Some(1)).unwrap();
    let mut runner = Runner::new([&*device]);
    runner.memory_limit = Some(8000);
    let (sums, stats) = runner.whole(&Indices(Scene::default()), &mut ()).unwrap();
    assert!(sums.into_iter().eq((0..ITEMS).map(|item| [item as f32; 4])));
    assert_eq!((stats.planned_bytes, stats.peak_bytes, stats.tiles), (8000, 8000, 2));
}
