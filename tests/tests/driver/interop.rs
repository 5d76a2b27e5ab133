//! Other CUDA code beside Kiln's, with calls to the driver standing for it.

use std::ffi::c_void;
use std::sync::Arc;
use std::{ptr, thread};

use conformance_kernels::PTX;
use conformance_kernels::launch::VISIT;
use cust::context::Context;
use cust::memory::DeviceBuffer;
use cust::stream::{Stream, StreamFlags};
use cust::sys::{self, CUresult};
use device_api::{Buffer, Device, Error, KernelSet, Queue};
use device_cuda::{CudaDevice, CudaQueue};

/// Sets every byte of the second word of a buffer to 1.
fn set_second_word(queue: &mut CudaQueue, words: &Buffer<u32>) {
    assert!(words.len() >= 2);
    // SAFETY: the bytes are inside the buffer, which the queue keeps alive.
    let set = |stream: *mut c_void| unsafe {
        sys::cuMemsetD8Async(words.raw().address() + 4, 1, 4, stream.cast())
    };
    assert_eq!(queue.with_stream(&[words.raw()], set), Ok(CUresult::CUDA_SUCCESS));
}

pub fn foreign_work_is_ordered_and_its_buffers_are_kept(device: &CudaDevice) {
    let mut queue = device.cuda_queue().unwrap();
    let words = Buffer::upload(device, "w", &[7; 3]).unwrap();
    words.zero(&mut queue).unwrap();
    // A new thread has no context bound.
    thread::scope(|scope| scope.spawn(|| set_second_word(&mut queue, &words)).join().unwrap());
    assert_eq!(words.to_vec(&mut queue).unwrap(), [0, 0x0101_0101, 0]);

    set_second_word(&mut queue, &words);
    drop(words);
    assert_eq!(device.mem_stats().bytes, 12);
    queue.fence().unwrap();
    assert_eq!(device.mem_stats().bytes, 0);

    // A fence waits for work on memory that the queue was not told of, too.
    let words = Buffer::<u8>::zeroed(device, "untold", 1).unwrap();
    // SAFETY: the buffer has that byte, and lives past the fence.
    let set = |stream: *mut c_void| unsafe {
        sys::cuMemsetD8Async(words.raw().address(), 9, 1, stream.cast())
    };
    assert_eq!(queue.with_stream(&[], set), Ok(CUresult::CUDA_SUCCESS));
    let mut other = device.queue().unwrap();
    queue.fence().unwrap();
    assert_eq!(words.to_vec(&mut *other).unwrap(), [9]);

    let cpu = device_cpu::CpuDevice::new(Some(1)).unwrap();
    let foreign = Buffer::<u32>::zeroed(&cpu, "foreign", 1).unwrap();
    assert!(matches!(queue.with_stream(&[foreign.raw()], drop), Err(Error::Foreign { .. })));
}

pub fn the_context_is_the_primary_one(device: &CudaDevice, index: u32) {
    let mut gpu = 0;
    let mut primary = ptr::null_mut();
    // SAFETY: the driver writes a device and a context, and the release matches the retain.
    let results = unsafe {
        [
            sys::cuDeviceGet(&mut gpu, index as i32),
            sys::cuDevicePrimaryCtxRetain(&mut primary, gpu),
            sys::cuDevicePrimaryCtxRelease_v2(gpu),
        ]
    };
    assert_eq!((results, primary.cast()), ([CUresult::CUDA_SUCCESS; 3], device.context()));
}

pub fn cust_shares_its_context_streams_and_memory(index: u32) {
    const LEN: usize = 1 << 22;
    cust::init(cust::CudaFlags::empty()).unwrap();
    let context = Context::new(cust::device::Device::get_device(index).unwrap()).unwrap();
    let device = CudaDevice::from_cust(&context).unwrap();
    assert_eq!(
        (&device.info().id, device.context()),
        (&format!("cuda:{index}"), context.as_raw().cast())
    );
    drop(context);
    let stream = Stream::new(StreamFlags::DEFAULT, None).unwrap();
    let mut queue = device.cuda_queue().unwrap();
    let ours = Buffer::<u8>::zeroed(&device, "ours", LEN).unwrap();
    // SAFETY: cust's memory is written before it is read, both buffers outlive their use, and the stream
    // and the queue take turns.
    unsafe {
        let theirs = Arc::new(DeviceBuffer::<u8>::uninitialized(LEN).unwrap());
        let imported = device.buffer_from_cust("theirs", **theirs, theirs.clone()).unwrap();
        let mut tail = device.cust_slice(&ours.slice(2..).unwrap()).unwrap();

        { **theirs }.set_8_async(7, &stream).unwrap();
        queue.wait_for_cust(&stream).unwrap();
        imported.copy_to(&mut queue, &ours).unwrap();
        queue.signal_cust(&stream).unwrap();
        tail.set_8_async(9, &stream).unwrap();

        drop(imported);
        assert_eq!(Arc::strong_count(&theirs), 2);
        stream.synchronize().unwrap();
        let bytes = ours.to_vec(&mut queue).unwrap();
        assert!(bytes[..2] == [7, 7] && bytes[2..].iter().all(|&byte| byte == 9));
        assert_eq!(Arc::strong_count(&theirs), 1);

        let cpu = device_cpu::CpuDevice::new(Some(1)).unwrap();
        let foreign = device.cust_slice(&Buffer::<u8>::zeroed(&cpu, "foreign", 1).unwrap());
        assert!(matches!(foreign, Err(Error::Foreign { .. })));
    }
}

pub fn on_gpu(index: u32) {
    cust_shares_its_context_streams_and_memory(index);
    let device = CudaDevice::new(index).unwrap();
    foreign_work_is_ordered_and_its_buffers_are_kept(&device);
    the_context_is_the_primary_one(&device, index);

    let visit = device.load(&KernelSet::new(PTX).with(&VISIT)).unwrap().function(&VISIT).unwrap();
    let mut queue = device.cuda_queue().unwrap();
    let visits = Buffer::zeroed(&device, "v", 3).unwrap();
    visit.launch(&mut queue, 3, (visits.output(),)).unwrap();
    set_second_word(&mut queue, &visits);
    visit.launch(&mut queue, 3, (visits.output(),)).unwrap();
    assert_eq!(visits.to_vec(&mut queue).unwrap(), [2, 0x0101_0102, 2]);
}
