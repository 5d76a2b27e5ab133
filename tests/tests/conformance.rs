//! Runs each case of the conformance suite on each device.

use device_api::*;
use device_conformance::CASES;
use libtest_mimic::{Arguments, Trial};

fn main() -> std::process::ExitCode {
    let mut trials: Vec<Trial> = Vec::new();
    for device in tests::devices() {
        trials.extend(CASES.iter().map(|case| match case.faults {
            true => device.isolated_trial(case.name, case.run),
            false => device.trial(case.name, case.run),
        }));
        trials.push(device.trial("takes_foreign_memory", takes_foreign_memory));
        trials.push(device.trial("the_default_methods_conform", |device| {
            let is_of_defaults =
                |name: &str| name.starts_with("slices::") || name.starts_with("events::");
            CASES
                .iter()
                .filter(|case| is_of_defaults(case.name))
                .for_each(|case| (case.run)(&Plain(device)));
        }));
    }
    trials.push(Trial::test("cpu::one_device_passes_all_cases_in_turn", || {
        let device = device_cpu::CpuDevice::new(None)?;
        assert_eq!(device_conformance::run_all(&device), [""; 0]);
        Ok(())
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// The suite lets a device refuse it, and Kiln's own must not.
fn takes_foreign_memory(device: &dyn Device) {
    // SAFETY: there are no elements.
    let empty = unsafe { Buffer::<u32>::from_foreign(device, "empty", 0, 0, ()) }.unwrap();
    assert_eq!(empty.to_vec(&mut *device.queue().unwrap()).unwrap(), []);
}

/// A device, or a queue, with the required methods alone.
struct Plain<T>(T);

impl Device for Plain<&dyn Device> {
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn mem_stats(&self) -> MemStats {
        self.0.mem_stats()
    }

    fn mem_alloc(&self, desc: &MemDesc) -> Result<RawBuffer> {
        self.0.mem_alloc(desc)
    }

    fn load(&self, kernels: &KernelSet) -> Result<Module> {
        self.0.load(kernels)
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Plain(self.0.queue()?)))
    }
}

impl Queue for Plain<Box<dyn Queue>> {
    fn write(&mut self, to: Region<'_>, bytes: &[u8]) -> Result<()> {
        self.0.write(to, bytes)
    }

    fn read(&mut self, from: Region<'_>, bytes: &mut [u8]) -> Result<()> {
        self.0.read(from, bytes)
    }

    fn zero(&mut self, region: Region<'_>) -> Result<()> {
        self.0.zero(region)
    }

    fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        self.0.launch(launch)
    }

    fn fence(&mut self) -> Result<()> {
        self.0.fence()
    }
}
