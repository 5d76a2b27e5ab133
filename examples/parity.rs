//! A parity test of a kernel of your own: the CPU against a GPU or, if there is none, against a
//! CPU that has no AVX2 or FMA.

use device_api::parity::{self, Tolerance};
use device_api::{Buffer, KernelSet};
use device_cpu::CpuDevice;
use examples::{PLUCK, PTX};

fn main() -> kiln::Result<()> {
    let reference = CpuDevice::new(None)?;
    let other = match kiln::DeviceSpec::Cuda(0).open(None) {
        Ok(gpu) => gpu,
        Err(error) => {
            eprintln!("{error}");
            Box::new(CpuDevice::baseline(Some(1))?)
        }
    };

    let times: Vec<f32> = (0..48_000).map(|i| i as f32 / 48_000.0).collect();
    // For a kernel that makes no promise of equal bits, there is `Tolerance::ulps(4)`.
    let report = parity::compare([&reference, &*other], Tolerance::EXACT, |device, outputs| {
        let pluck = device.load(&KernelSet::new(PTX).with(&PLUCK))?.function(&PLUCK)?;
        let seconds = Buffer::upload(device, "seconds", &times)?;
        let heights = Buffer::zeroed(device, "heights", times.len())?;
        outputs.floats(&heights);
        let mut queue = device.queue()?;
        pluck.launch(&mut *queue, seconds.len(), (440.0, seconds.input(), heights.output()))?;
        queue.fence()
    })?;
    println!("{report}");
    assert!(report.agrees());
    Ok(())
}
