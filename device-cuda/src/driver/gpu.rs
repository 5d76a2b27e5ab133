//! Starting the driver and asking it about its GPUs, which takes no context.

use std::ffi::CStr;

use device_api::{DeviceInfo, DeviceKind, Error, Result};

use super::status::check;
use super::sys::{self, Code};

/// The first CUDA to read PTX 7.0.
const OLDEST_DRIVER: (i32, i32) = (11, 0);
/// The compute capability that the PTX is built for.
const OLDEST_GPU: (u32, u32) = (7, 5);

/// The `CUdevice_attribute`s that are read.
#[derive(Clone, Copy)]
enum Attribute {
    Multiprocessors = 16,
    HasWatchdog = 17,
    IsIntegrated = 18,
    CacheBytes = 38,
    ThreadsPerMultiprocessor = 39,
    CapabilityMajor = 75,
    CapabilityMinor = 76,
    SharedBytesPerMultiprocessor = 81,
}

/// What a call writes.
fn ask<T: Default>(name: &'static str, call: impl FnOnce(&mut T) -> Code) -> Result<T> {
    let mut value = T::default();
    check(name, call(&mut value)).map(|()| value)
}

/// Starts the driver, and gives the number of its GPUs, which is not 0.
pub(crate) fn count_gpus() -> Result<u32> {
    let no_driver =
        |cause: &str| Err(Error::NoDriver { cause: format!("no CUDA driver: {cause}") });
    if !sys::has_driver() {
        return no_driver("its library cannot be loaded; install NVIDIA's driver");
    }
    // SAFETY: it takes no pointer.
    match unsafe { sys::cuInit(0) } {
        34 => return no_driver("the library is the toolkit's stub; take it off the library path"),
        100 => return Err(Error::NoDevice),
        303 => return no_driver("a part of its library cannot be loaded; install it again"),
        803 => return no_driver("its library does not match its kernel module; reboot"),
        804 => {
            return no_driver(
                "its compatibility library does not support this GPU; take that off the library path",
            );
        }
        code => check("cuInit", code)?,
    }
    let version = driver_version()?;
    if version < OLDEST_DRIVER {
        return Err(Error::DriverTooOld { found: dotted(version), needed: dotted(OLDEST_DRIVER) });
    }
    // SAFETY: the driver writes one number.
    match ask("cuDeviceGetCount", |count| unsafe { sys::cuDeviceGetCount(count) })? {
        0 => Err(Error::NoDevice),
        count => Ok(count.unsigned_abs()),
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
    // SAFETY: the driver writes one number.
    let version = ask("cuDriverGetVersion", |version| unsafe { sys::cuDriverGetVersion(version) })?;
    Ok((version / 1000, version % 1000 / 10))
}

fn dotted<T: std::fmt::Display>((major, minor): (T, T)) -> String {
    format!("{major}.{minor}")
}

/// A GPU that can run the kernels.
#[derive(Debug)]
pub(crate) struct Gpu {
    pub(crate) info: DeviceInfo,
    /// Whether its memory is the host's.
    pub(crate) is_integrated: bool,
    pub(crate) device: i32,
    pub(super) multiprocessors: u32,
    /// The most of a multiprocessor's first cache that can be shared memory.
    pub(super) shared_bytes: u32,
}

impl Gpu {
    pub(crate) fn uuid(&self) -> Result<[u8; 16]> {
        // SAFETY: the driver writes 16 bytes.
        ask("cuDeviceGetUuid", |uuid| unsafe { sys::cuDeviceGetUuid(uuid, self.device) })
    }

    /// Reads the properties of a GPU. The index must be below what [`count_gpus`] gave.
    pub(crate) fn query(index: u32) -> Result<Self> {
        // SAFETY: the driver writes one number.
        let device =
            ask("cuDeviceGet", |device| unsafe { sys::cuDeviceGet(device, index as i32) })?;
        let get = |attribute: Attribute| {
            // SAFETY: the driver writes one number.
            let call =
                |it: &mut _| unsafe { sys::cuDeviceGetAttribute(it, attribute as i32, device) };
            ask("cuDeviceGetAttribute", call).map(i32::unsigned_abs)
        };
        let id = format!("cuda:{index}");
        let mut name = [0; 256];
        // SAFETY: the driver writes no more than that.
        check("cuDeviceGetName", unsafe { sys::cuDeviceGetName(name.as_mut_ptr(), 255, device) })?;
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        let capability = (get(Attribute::CapabilityMajor)?, get(Attribute::CapabilityMinor)?);
        if capability < OLDEST_GPU {
            let found = dotted(capability);
            let needed = dotted(OLDEST_GPU);
            return Err(Error::Unsupported {
                device: format!("{id} ({name})"),
                cause: format!("its compute capability is {found}, and {needed} is needed"),
            });
        }

        let multiprocessors = get(Attribute::Multiprocessors)?;
        let threads = multiprocessors * get(Attribute::ThreadsPerMultiprocessor)?;
        let mut info = DeviceInfo::new(id, name, DeviceKind::Gpu, threads);
        // SAFETY: the driver writes one size.
        let bytes = ask("cuDeviceTotalMem", |it| unsafe { sys::cuDeviceTotalMem_v2(it, device) })?;
        info.memory_bytes = Some(bytes as u64);
        info.cache_bytes = Some(get(Attribute::CacheBytes)?.into());
        info.has_watchdog = get(Attribute::HasWatchdog)? != 0;
        let shared_bytes = get(Attribute::SharedBytesPerMultiprocessor)?;
        let is_integrated = get(Attribute::IsIntegrated)? != 0;
        Ok(Self { info, is_integrated, device, multiprocessors, shared_bytes })
    }
}
