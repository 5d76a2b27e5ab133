//! Plans a prepared job's memory, on its devices and on the host together.

use device_api::Error::DoesNotFit;
use device_api::{Budget, Choice, Device, DeviceKind, Needs, Plan};
use scene::host::Account;

use super::accumulator::untouched;
use super::host_plan::HostPlan;
use super::kind::PreparedJob;
use super::part::Part;
use super::runner::Runner;
use super::stats::{DevicePlan, SpilledBuffer};
use super::worker::Worker;
use crate::Result;
use crate::denoise::cleaner::Denoising;
use crate::devices::host_limit;

/// What a job would take of each device, and of the host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemoryPlan {
    /// In the order of the runner's devices.
    pub devices: Vec<DevicePlan>,
    /// It includes the buffers of a CPU device.
    pub host: HostPlan,
}

/// What a job wants of one device, and the most that it gets.
pub(super) struct Allowance {
    pub(super) needs: Needs,
    pub(super) limit: Option<u64>,
    /// What it takes there after that.
    pub(super) denoising_bytes: u64,
}

impl Allowance {
    /// The scene's buffers that a plan puts in the host's memory.
    pub(super) fn spilled(&self, plan: &Plan) -> Vec<SpilledBuffer> {
        let buffers = self.needs.scene[..plan.spilled].iter().filter(|it| it.bytes > 0);
        buffers.map(|it| SpilledBuffer { name: it.name.clone(), bytes: it.bytes }).collect()
    }
}

impl Runner<'_> {
    /// The index of the device that denoises: the one with the most threads.
    pub(super) fn cleaning_device(&self) -> usize {
        let widest =
            (0..self.devices.len()).max_by_key(|&index| self.devices[index].info().threads);
        widest.expect("a job has a device")
    }

    /// Fails if the host has no room. A device that has none is left to its own plan to tell.
    ///
    /// A part ends in its sums, and a job that is none ends in pictures.
    pub(super) fn plan_host(
        &self,
        job: &impl PreparedJob,
        choices: &[Choice],
        part: Option<Part>,
        denoising: Option<&Denoising>,
    ) -> Result<(Vec<Allowance>, HostPlan)> {
        let layers = job.layers();
        let mut host = job.host_needs(self.encoding);
        let mut longest = 0;
        for &layer in &layers {
            for run in untouched(layer, part.unwrap_or(Part::WHOLE)) {
                longest = longest.max(run.items.len() as u64);
                host.sums += run.items.len() as u64 * layer.item_bytes();
            }
        }
        if let Some(part) = part {
            host.finishing = if part.index() == 0 { job.finishing_data_bytes() } else { 0 };
            host.result = 0;
            host.encoding = 0;
        }
        // A tile that is taken up again comes back through a copy.
        let resumes = self.checkpoint.is_some() || self.devices.len() > 1;
        let item_bytes = layers.iter().map(|layer| layer.item_bytes()).max().unwrap_or(0);
        let copy = |plan: &Plan| if resumes { u64::from(plan.tile_items) * item_bytes } else { 0 };

        let account = Account::read()?;
        let room = account.room.map_or(u64::MAX, |room| room.bytes);
        let resident = |plan: &Plan| match account.limits_addresses {
            true => plan.bytes(),
            false => plan.bytes() - job.unwritten_bytes(plan),
        };
        let staging = std::mem::take(&mut host.staging);
        let mut allowances = Vec::new();
        for (&device, choice) in self.devices.iter().zip(choices) {
            let mut needs = Worker::needs(job, device.info(), choice.mode);
            needs.items = longest;
            needs.host_limit = host_limit(device, self.memory_limit, self.host_memory);
            host.staging += staging;
            let mut limit = self.memory_limit;
            let mut plan = Plan::new(&needs, Budget::of(device, limit)).ok();
            if let Some(wanted) = plan.filter(|_| is_on_host(device)) {
                let left = room.saturating_sub(host.tracing());
                if resident(&wanted) + copy(&wanted) > left - left / 128 {
                    // A third of what is spare leaves room for the copy of a tile.
                    let least = least_bytes(&needs);
                    limit = Some(wanted.bytes().min(least + left.saturating_sub(least) / 3));
                    plan = Plan::new(&needs, Budget::of(device, limit)).ok();
                }
                host.devices += plan.as_ref().map_or(0, resident);
            }
            host.spilled += plan.map_or(0, |plan| plan.spilled_bytes);
            host.staging += plan.as_ref().map_or(0, copy);
            allowances.push(Allowance { needs, limit, denoising_bytes: 0 });
        }
        if let Some(denoising) = denoising {
            let device = self.devices[self.cleaning_device()];
            let allowance = &mut allowances[self.cleaning_device()];
            match denoising.bytes(device, self.memory_limit) {
                // The error must name a size that would do for the whole job.
                Err(DoesNotFit { needed, .. }) if needed < least_bytes(&allowance.needs) => {}
                bytes => allowance.denoising_bytes = bytes?,
            }
            host.finishing += if is_on_host(device) { allowance.denoising_bytes } else { 0 };
        }
        Ok((allowances, host.plan(&account)?))
    }
}

/// Whether a device's buffers are the host's memory.
pub(crate) fn is_on_host(device: &dyn Device) -> bool {
    device.info().kind == DeviceKind::Cpu
}

fn least_bytes(needs: &Needs) -> u64 {
    match Plan::new(needs, Budget::new(Some(0), 0)) {
        Err(DoesNotFit { needed, .. }) => needed,
        _ => 0,
    }
}
