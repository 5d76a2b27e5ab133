//! Starting the driver and asking it about its GPUs, which takes no context.

use cust::CudaApiVersion;
use cust::device::{Device, DeviceAttribute};
use cust::sys;
use device_api::{DeviceInfo, DeviceKind, Error, Result};

use super::status::Status;

/// The first CUDA to read PTX 7.0.
const OLDEST_DRIVER: (i32, i32) = (11, 0);
/// The compute capability that the PTX is built for.
const OLDEST_GPU: (u32, u32) = (7, 5);

/// Starts the driver, and gives the number of its GPUs, which is not 0.
pub(crate) fn count_gpus() -> Result<u32> {
    let no_driver =
        |cause: &str| Err(Error::NoDriver { cause: format!("no CUDA driver: {cause}") });
    // SAFETY: it takes no pointer.
    let status = unsafe { sys::cuInit(0) };
    match status as u32 {
        34 => return no_driver("the library is the toolkit's stub; take it off the library path"),
        100 => return Err(Error::NoDevice),
        303 => return no_driver("its library cannot be loaded; install NVIDIA's driver"),
        803 => return no_driver("its library does not match its kernel module; reboot"),
        804 => {
            return no_driver(
                "its compatibility library does not support this GPU; take that off the library path",
            );
        }
        _ => status.check("cuInit")?,
    }
    let version = driver_version()?;
    if version < OLDEST_DRIVER {
        return Err(Error::DriverTooOld { found: dotted(version), needed: dotted(OLDEST_DRIVER) });
    }
    match Device::num_devices().check("cuDeviceGetCount")? {
        0 => Err(Error::NoDevice),
        count => Ok(count),
    }
}

/// The error for a driver that refuses the version of some PTX.
pub(super) fn too_old_for_ptx() -> Error {
    match driver_version() {
        Ok(version) => Error::DriverTooOld { found: dotted(version), needed: "a later one".into() },
        Err(error) => error,
    }
}

fn driver_version() -> Result<(i32, i32)> {
    let version = CudaApiVersion::get().check("cuDriverGetVersion")?;
    Ok((version.major(), version.minor()))
}

fn dotted<T: std::fmt::Display>((major, minor): (T, T)) -> String {
    format!("{major}.{minor}")
}

/// A GPU that can run the kernels.
#[derive(Debug)]
pub(crate) struct Gpu {
    pub(crate) info: DeviceInfo,
    pub(super) device: Device,
    pub(super) multiprocessors: u32,
    /// The most of a multiprocessor's first cache that can be shared memory.
    pub(super) shared_bytes: u32,
}

impl Gpu {
    /// Reads the properties of a GPU. The index must be below what [`count_gpus`] gave.
    pub(crate) fn query(index: u32) -> Result<Self> {
        let device = Device::get_device(index).check("cuDeviceGet")?;
        let get = |attribute| {
            device.get_attribute(attribute).check("cuDeviceGetAttribute").map(i32::unsigned_abs)
        };
        let id = format!("cuda:{index}");
        let name = device.name().check("cuDeviceGetName")?;
        let capability = (
            get(DeviceAttribute::ComputeCapabilityMajor)?,
            get(DeviceAttribute::ComputeCapabilityMinor)?,
        );
        if capability < OLDEST_GPU {
            let found = dotted(capability);
            let needed = dotted(OLDEST_GPU);
            return Err(Error::Unsupported {
                device: format!("{id} ({name})"),
                cause: format!("its compute capability is {found}, and {needed} is needed"),
            });
        }

        let multiprocessors = get(DeviceAttribute::MultiprocessorCount)?;
        let threads = multiprocessors * get(DeviceAttribute::MaxThreadsPerMultiprocessor)?;
        let mut info = DeviceInfo::new(id, name, DeviceKind::Gpu, threads);
        info.memory_bytes = Some(device.total_memory().check("cuDeviceTotalMem")? as u64);
        info.cache_bytes = Some(get(DeviceAttribute::L2CacheSize)?.into());
        info.has_watchdog = get(DeviceAttribute::KernelExecTimeout)? != 0;
        let shared_bytes = get(DeviceAttribute::MaxSharedMemoryPerMultiprocessor)?;
        Ok(Self { info, device, multiprocessors, shared_bytes })
    }
}
