//! A program that is written with `cust`, and runs a Kiln kernel between two of its own, on the same
//! memory and with no wait on the host. It needs the `cust` feature of `device-cuda`, and a GPU.

use std::sync::Arc;

use cust::memory::DeviceSlice;
use cust::prelude::*;
use device_api::{Buffer, Device, KernelSet};
use device_cuda::CudaDevice;
use examples::{PLUCK, PTX};

/// The program's own kernel, which doubles a float for each thread.
const DOUBLE: &str = ".version 7.0
.target sm_75
.address_size 64
.visible .entry twice(.param .u64 values) {
    .reg .b32 thread; .reg .b64 at; .reg .f32 value;
    ld.param.u64 at, [values];
    mov.u32 thread, %tid.x;
    mad.wide.u32 at, thread, 4, at;
    ld.f32 value, [at];
    add.rn.f32 value, value, value;
    st.f32 [at], value;
    ret;
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = cust::quick_init().map_err(|error| format!("no GPU to run on: {error:?}"))?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let module = Module::from_ptx(DOUBLE, &[])?;
    let double = |values: DeviceSlice<f32>| {
        // SAFETY: there is a thread for each value.
        unsafe {
            launch!(module.twice<<<1, values.len() as u32, 0, stream>>>(values.as_device_ptr()))
        }
    };

    let device = CudaDevice::from_cust(&context)?;
    let pluck = device.load(&KernelSet::new(PTX).with(&PLUCK))?.function(&PLUCK)?;
    let mut queue = device.cuda_queue()?;

    // One buffer is cust's, and the other Kiln's.
    let times = Arc::new(DeviceBuffer::from_slice(&[0.0f32, 0.5, 1.0, 1.5])?);
    let heights = Buffer::zeroed(&device, "heights", times.len())?;
    // SAFETY: the `Arc` keeps the memory alive, and below the stream and the queue take turns.
    let seconds = unsafe { device.buffer_from_cust("seconds", **times, times.clone()) }?;
    // SAFETY: likewise, and `heights` outlives the slice's use.
    let heights_slice = unsafe { device.cust_slice(&heights) }?;

    double(**times)?;
    queue.wait_for_cust(&stream)?;
    pluck.launch(&mut queue, seconds.len(), (0.5, seconds.input(), heights.output()))?;
    queue.signal_cust(&stream)?;
    double(heights_slice)?;

    stream.synchronize()?;
    let heights = heights_slice.as_host_vec()?;
    println!("{}: {heights:?}", device.info().name);
    assert_eq!(heights, [2.0, -1.0, 0.5, -0.25]);
    Ok(())
}
