//! The functions of the stand-in driver: those of CUDA that Kiln calls. Handles and device
//! addresses are integers here, which the C ABI passes as it does pointers.
#![allow(non_snake_case)]

mod state;

use std::ffi::{CStr, c_char};
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

use state::{BOUND, Driver, Failure, Outcome, Place, Resource, Scope, require};

const MULTIPROCESSORS: i32 = 4;
const BLOCK: u32 = 128;
const RESIDENT_BLOCKS: u32 = 12;
const MEMORY_BYTES: usize = 1 << 30;

/// Exports functions, each with its scope. An output is an `&mut`.
macro_rules! exports {
    ($($scope:ident fn $name:ident($driver:pat $(, $arg:ident: $type:ty)* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($arg: $type),*) -> u32 {
            state::call(stringify!($name), Scope::$scope, |$driver| {
                $body;
                Ok(())
            })
        }
    )*};
}

exports! {
    Process fn cuInit(_, flags: u32) { require(flags == 0, "there are flags")? }
    Process fn cuDriverGetVersion(d, out: &mut i32) { *out = d.number("version", 13000) as i32 }
    Process fn cuDeviceGetCount(d, out: &mut i32) { *out = d.number("gpus", 1) as i32 }
    Process fn cuDeviceGet(d, out: &mut i32, index: i32) {
        require((index as usize) < d.number("gpus", 1), "there is no such device")?;
        *out = index;
    }
    Process fn cuDeviceGetName(_, out: &mut [u8; 16], len: i32, device: i32) {
        require(len >= 16, "the name does not fit")?;
        let name = format!("Stand-in {device}\0");
        out[..name.len()].copy_from_slice(name.as_bytes());
    }
    Process fn cuDeviceTotalMem_v2(_, out: &mut usize, _device: i32) { *out = MEMORY_BYTES }
    Process fn cuDeviceGetAttribute(d, out: &mut i32, attribute: u32, device: i32) {
        *out = device_attribute(d, attribute, device)?;
    }

    // The handle of a context is one more than its device.
    Process fn cuDevicePrimaryCtxRetain(d, out: &mut usize, device: i32) {
        *d.retains.entry(device as usize).or_default() += 1;
        *out = device as usize + 1;
    }
    Release fn cuDevicePrimaryCtxRelease_v2(d, device: i32) {
        let retains = d.retains.entry(device as usize).or_default();
        *retains = retains.checked_sub(1).ok_or(Failure::Complaint("it was not retained"))?;
    }
    Process fn cuCtxSetCurrent(_, context: usize) { BOUND.set(context.checked_sub(1)) }
    Context fn cuCtxGetDevice(_, out: &mut i32) { *out = BOUND.get().map_or(-1, |it| it as i32) }

    Context fn cuMemGetInfo_v2(_, free: &mut usize, total: &mut usize) {
        *free = MEMORY_BYTES / 2;
        *total = MEMORY_BYTES;
    }
    Context fn cuMemAlloc_v2(d, out: &mut usize, len: usize) { *out = d.allocate(len, false)? }
    Release fn cuMemFree_v2(d, address: usize) { d.release(address)? }
    Context fn cuMemHostAlloc(d, out: &mut usize, len: usize, flags: u32) {
        require(flags & 2 != 0, "the memory is not mapped")?;
        *out = d.allocate(len, true)?;
    }
    Context fn cuMemHostGetDevicePointer_v2(d, out: &mut usize, host: usize, _flags: u32) {
        *out = d.memory(host, 1)?;
    }
    Release fn cuMemFreeHost(d, address: usize) { d.release(address)? }

    Context fn cuMemsetD8Async(d, to: usize, value: u8, len: usize, stream: usize) {
        write_later(d, stream, to, vec![value; len])?;
    }
    Context fn cuMemcpyHtoDAsync_v2(d, to: usize, from: usize, len: usize, stream: usize) {
        if d.pinned(from, len).is_some() {
            return copy_later(d, stream, to, from, len);
        }
        // SAFETY: the caller vouches for its own bytes.
        let bytes = unsafe { std::slice::from_raw_parts(with_exposed_provenance(from), len) };
        write_later(d, stream, to, bytes.to_vec())?;
    }
    Context fn cuMemcpyDtoHAsync_v2(d, to: usize, from: usize, len: usize, stream: usize) {
        if d.pinned(to, len).is_some() {
            return copy_later(d, stream, to, from, len);
        }
        d.memory(from, len)?;
        // A copy to pageable memory waits for the stream.
        d.drain(stream)?;
        // SAFETY: the caller vouches for its own bytes, and the others are allocated.
        unsafe { with_exposed_provenance_mut::<u8>(to).copy_from(with_exposed_provenance(from), len) };
    }
    Context fn cuMemcpyDtoDAsync_v2(d, to: usize, from: usize, len: usize, stream: usize) {
        require(to.abs_diff(from) >= len, "the two overlap")?;
        copy_later(d, stream, to, from, len)?;
    }

    Context fn cuStreamCreateWithPriority(d, out: &mut usize, _flags: u32, _priority: i32) {
        *out = d.make(Resource::Stream(Vec::new()))?;
    }
    Context fn cuStreamSynchronize(d, stream: usize) { d.drain(stream)? }
    Context fn cuStreamWaitEvent(d, stream: usize, event: usize, _flags: u32) {
        let place = d.place(event)?;
        d.enqueue(stream, Vec::new(), move |d| d.reach(place))?;
    }
    Release fn cuStreamDestroy_v2(d, stream: usize) { d.release(stream)? }

    Context fn cuEventCreate(d, out: &mut usize, _flags: u32) {
        *out = d.make(Resource::Event(None))?;
    }
    Context fn cuEventRecord(d, event: usize, stream: usize) {
        *d.get(event)? = Resource::Event(Some(Place { stream, call: d.calls }));
        d.enqueue(stream, Vec::new(), |_| Ok(()))?;
    }
    // Each question lets the stream take one step, so that a caller who polls gets an answer in the end.
    Context fn cuEventQuery(d, event: usize) {
        let place = d.place(event)?;
        if !d.is_reached(place) {
            return d.step(place.stream).and(Err(Failure::Code(600)));
        }
    }
    Context fn cuEventSynchronize(d, event: usize) { d.place(event).and_then(|place| d.reach(place))? }
    Context fn cuEventElapsedTime(d, millis: &mut f32, start: usize, stop: usize) {
        for event in [start, stop] {
            require(d.place(event).map(|place| d.is_reached(place))?, "it is too early")?;
        }
        *millis = 250.0;
    }
    Release fn cuEventDestroy_v2(d, event: usize) { d.release(event)? }

    // A link holds its one input, and that stands for its image.
    Context fn cuLinkCreate_v2(d, _count: u32, _options: usize, _values: usize, out: &mut usize) {
        *out = d.make(Resource::Link(None))?;
    }
    Context fn cuLinkAddData_v2(d, link: usize, kind: u32, ptx: *const c_char, len: usize) {
        // SAFETY: the caller vouches for the text.
        let ptx = unsafe { CStr::from_ptr(ptx) };
        require(kind == 1 && len == ptx.count_bytes() + 1, "it is not PTX with its last zero")?;
        *input_of(d, link)? = Some(ptx.into());
    }
    Context fn cuLinkComplete(d, link: usize, out: &mut *const c_char) {
        *out = input_of(d, link)?.as_ref().ok_or(Failure::Complaint("the link is empty"))?.as_ptr();
    }
    Release fn cuLinkDestroy(d, link: usize) { d.release(link)? }
    Context fn cuModuleLoadDataEx(d, out: &mut usize, ptx: *const c_char) {
        // SAFETY: the caller vouches for the text.
        let ptx = unsafe { CStr::from_ptr(ptx) }.to_string_lossy();
        let entries: Vec<_> = ptx.split(".entry ").skip(1).flat_map(|s| s.split('(').next()).collect();
        require(ptx.starts_with(".version") && entries.len() == 1, "it is not one kernel's PTX")?;
        let has_block_indices = ptx.contains("// kiln block 256");
        *out = d.make(Resource::Module { entry: entries[0].into(), has_block_indices })?;
    }
    Context fn cuModuleGetFunction(d, out: &mut usize, module: usize, name: *const c_char) {
        // SAFETY: the caller vouches for the name.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        require(kernel_name(d, module)? == name, "the module has no such entry")?;
        *out = module;
    }
    Release fn cuModuleUnload(d, module: usize) { d.release(module)? }
    Context fn cuOccupancyMaxPotentialBlockSize(d, grid: &mut u32, block: &mut u32, function: usize) {
        kernel_name(d, function)?;
        *grid = RESIDENT_BLOCKS;
        *block = BLOCK;
    }
    Context fn cuOccupancyMaxActiveBlocksPerMultiprocessor(d, blocks: &mut u32, function: usize) {
        kernel_name(d, function)?;
        *blocks = RESIDENT_BLOCKS / MULTIPROCESSORS as u32;
    }
    Context fn cuFuncGetAttribute(d, out: &mut i32, _attribute: u32, function: usize) {
        kernel_name(d, function)?;
        *out = 0;
    }
    Context fn cuFuncSetAttribute(d, function: usize, attribute: u32, percent: u32) {
        kernel_name(d, function)?;
        require(attribute == 9 && percent <= 100, "it is not a carveout")?;
    }
    Context fn cuLaunchKernel(
        d, function: usize, grid: u32, grid_y: u32, grid_z: u32, block: u32, block_y: u32,
        block_z: u32, shared_bytes: u32, stream: usize, parameters: &&Header,
    ) {
        let header = **parameters;
        let (blocks, threads) = match d.get(function)? {
            Resource::Module { has_block_indices: true, .. } => (header.count, 256),
            _ => (header.count.div_ceil(BLOCK), BLOCK),
        };
        let wanted = [blocks.min(RESIDENT_BLOCKS), 1, 1, threads, 1, 1, 0];
        let shape = [grid, grid_y, grid_z, block, block_y, block_z, shared_bytes];
        require(grid > 0 && shape == wanted, "the launch has the wrong shape")?;
        launch(d, stream, function, header)?;
    }
}

/// It is neither recorded nor failed, since it is called to describe a failure.
#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(_code: u32, out: &mut *const c_char) -> u32 {
    *out = c"the stand-in says no".as_ptr();
    0
}

fn device_attribute(driver: &Driver, attribute: u32, device: i32) -> Outcome<i32> {
    if driver.is("broken", &device.to_string()) {
        return Err(Failure::Code(999));
    }
    let capability = driver.number("capability", 90) as i32;
    Ok(match attribute {
        16 => MULTIPROCESSORS,
        17 => 1,
        18 => driver.number("integrated", 0) as i32,
        38 => 4 << 20,
        39 => 1536,
        75 => capability / 10,
        76 => capability % 10,
        81 => 100 << 10,
        _ => return Err(Failure::Complaint("the stand-in lacks this attribute")),
    })
}

fn kernel_name(driver: &mut Driver, module: usize) -> Outcome<String> {
    match driver.get(module)? {
        Resource::Module { entry, .. } => Ok(entry.clone()),
        _ => Err(Failure::Complaint("it is not a module")),
    }
}

fn input_of(driver: &mut Driver, link: usize) -> Outcome<&mut Option<std::ffi::CString>> {
    match driver.get(link)? {
        Resource::Link(input) => Ok(input),
        _ => Err(Failure::Complaint("it is not a link")),
    }
}

fn write_later(driver: &mut Driver, stream: usize, to: usize, bytes: Vec<u8>) -> Outcome {
    let uses = vec![driver.memory(to, bytes.len())?];
    driver.enqueue(stream, uses, move |_| {
        // SAFETY: the memory is allocated, since releasing it would have dropped this work.
        unsafe { with_exposed_provenance_mut::<u8>(to).copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    })
}

fn copy_later(driver: &mut Driver, stream: usize, to: usize, from: usize, len: usize) -> Outcome {
    let uses = vec![driver.memory(to, len)?, driver.memory(from, len)?];
    driver.enqueue(stream, uses, move |_| {
        // SAFETY: both are allocated, since releasing either would have dropped this work.
        unsafe {
            with_exposed_provenance_mut::<u8>(to).copy_from(with_exposed_provenance(from), len)
        };
        Ok(())
    })
}

/// The first parameter of every kernel.
#[derive(Clone, Copy)]
#[repr(C)]
struct Header {
    count: u32,
    tag: u32,
    counter: usize,
    cursor: usize,
    breadcrumb: usize,
}

/// Does what every kernel does with its header, and nothing else.
fn launch(driver: &mut Driver, stream: usize, function: usize, header: Header) -> Outcome {
    let name = kernel_name(driver, function)?;
    let mut uses = vec![function, driver.memory(header.cursor, 4)?];
    uses.push(driver.memory(header.breadcrumb, 4)?);
    if header.counter != 0 {
        uses.push(driver.memory(header.counter, 4)?);
    }
    driver.enqueue(stream, uses, move |driver| {
        let word = with_exposed_provenance_mut::<u32>;
        // SAFETY: both words are allocated, since releasing either would have dropped this work.
        let cursor = unsafe {
            word(header.breadcrumb).write_volatile(header.tag);
            word(header.cursor).replace(header.count)
        };
        require(cursor == 0, "a kernel's cursor was not zero")?;
        driver.has_faulted |= driver.is("trap", &name);
        if driver.has_faulted { Err(Failure::Code(719)) } else { Ok(()) }
    })
}
