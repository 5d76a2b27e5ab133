//! Shows nothing of Kiln to its users.

use device_api::{Buffer, Device};
use device_primitives::{Op, Scan};

/// The first squares, as sums of odd numbers, made on a GPU if there is one.
pub fn squares(count: u32) -> Result<Vec<u32>, Box<dyn std::error::Error>> {
    let device: Box<dyn Device> = match device_cuda::CudaDevice::new(0) {
        Ok(gpu) => Box::new(gpu),
        Err(_) => Box::new(device_cpu::CpuDevice::new(None)?),
    };
    let odd: Vec<_> = (0..count).map(|i| 2 * i + 1).collect();
    let numbers = Buffer::upload(&*device, "numbers", &odd)?;
    let queue = &mut *device.queue()?;
    Scan::new(&*device, count)?.inclusive(queue, Op::Sum, &numbers, &numbers)?;
    Ok(numbers.to_vec(queue)?)
}
