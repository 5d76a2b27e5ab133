//! The runner on a job that is neither a render nor a bake.

use device_api::{
    Budget, Buffer, Choice, Device, DeviceInfo, KernelSet, Mode, Module, Needs, Outcome, Plan,
    Progress, RawBuffer, Watch,
};
use kernel_std::Ptx;
use scene::Scene;

use super::finisher::Finisher;
use super::host_plan::HostNeeds;
use super::kind::{FinishingData, JobSpec, Layer, PreparedJob, Scope, Session, Sums};
use super::range::WorkRange;
use super::runner::Runner;
use crate::{Encoding, Result};

const ITEMS: u32 = 1000;

/// Each item's sums are its index. Finishing takes as much of the device as it may.
struct Indices(Scene);

fn item_needs() -> Needs {
    let mut needs = Needs::default();
    needs.items = ITEMS.into();
    needs.bytes_per_item = 16;
    needs
}

fn tile_buffer(device: &dyn Device, plan: &Plan) -> device_api::Result<Buffer<[f32; 4]>> {
    Buffer::zeroed(device, "tile", plan.tile_items as usize)
}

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
    type Output = (Sums, Plan);

    fn layers(&self) -> Vec<Layer> {
        vec![Layer { items: ITEMS, planes: 1, samples: 1 }]
    }

    fn needs(&self, _: &DeviceInfo, _: Mode) -> Needs {
        item_needs()
    }

    fn open<'a>(
        &'a self,
        device: &'a dyn Device,
        _: &Module,
        _: Mode,
        plan: &Plan,
    ) -> device_api::Result<Box<dyn Session + 'a>> {
        Ok(Box::new((device, tile_buffer(device, plan)?)))
    }

    fn host_needs(&self, _: Encoding) -> HostNeeds {
        HostNeeds::default()
    }

    fn finish(&self, mut sums: Vec<Sums>, finisher: &Finisher) -> Result<Self::Output> {
        let (plan, _) = finisher.allocate(&item_needs(), tile_buffer)?;
        Ok((sums.remove(0), plan))
    }

    fn finishing_data(&self) -> FinishingData<'_> {
        Box::new(|_| Ok(()))
    }
}

impl Session for (&dyn Device, Buffer<[f32; 4]>) {
    fn sums(&self) -> &RawBuffer {
        self.1.raw()
    }

    fn run(&mut self, tile: &WorkRange, _: &mut dyn Watch) -> device_api::Result<Outcome> {
        let sums: Sums = tile.items.clone().map(|item| [item as f32; 4]).collect();
        self.1.write(&mut *self.0.queue()?, 0, &sums)?;
        let mut outcome = Outcome::default();
        outcome.progress = Progress::new(tile.left(), tile.left());
        Ok(outcome)
    }
}

#[test]
fn finishing_gets_the_sums_and_the_whole_budget_of_a_device() {
    let device = crate::DeviceSpec::Cpu.open(Some(1)).unwrap();
    let mut runner = Runner::new([&*device]);
    runner.memory_limit = Some(8000);
    let ((sums, plan), stats) = runner.whole(&Indices(Scene::default()), &mut ()).unwrap();
    assert!(sums.into_iter().eq((0..ITEMS).map(|item| [item as f32; 4])));
    assert_eq!((plan.bytes(), stats.peak_bytes, stats.tiles), (8000, 8000, 2));
}
