//! Runs the kernel in `kernels.rs`, on a GPU if there is one.

use device_api::{Buffer, KernelSet};
use examples::{PLUCK, PTX};

fn main() -> kiln::Result<()> {
    let device = kiln::DeviceSpec::Auto.open(None)?;
    let pluck = device.load(&KernelSet::new(PTX).with(&PLUCK))?.function(&PLUCK)?;

    let seconds = Buffer::upload(&*device, "seconds", &[0.0, 1.0, 2.0, 3.0])?;
    let heights = Buffer::zeroed(&*device, "heights", 4)?;
    let mut queue = device.queue()?;
    pluck.launch(&mut *queue, seconds.len(), (0.5, seconds.input(), heights.output()))?;

    let heights = heights.to_vec(&mut *queue)?;
    println!("{}: {heights:?}", device.info().name);
    assert_eq!(heights, [1.0, -0.5, 0.25, -0.125]);
    Ok(())
}
