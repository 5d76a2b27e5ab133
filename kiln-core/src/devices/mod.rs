//! Choosing a device, and the host threads that feed it.

pub(crate) mod handle;
pub(crate) mod threads;

use std::fmt;
use std::str::FromStr;

use device_api::{Device, DeviceInfo};
use device_cpu::CpuDevice;

use self::threads::at_once;
use crate::error::{explain, require};
use crate::{Error, Result};

/// Which device to use. It parses from `auto`, `cpu`, `cuda` and `cuda:N`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceSpec {
    /// The first GPU that opens, or else the CPU.
    #[default]
    Auto,
    /// The host's cores.
    Cpu,
    /// The CUDA device of this index. No other takes its place.
    Cuda(u32),
}

impl FromStr for DeviceSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "auto" => Some(Self::Auto),
            "cpu" => Some(Self::Cpu),
            "cuda" => Some(Self::Cuda(0)),
            _ => text.strip_prefix("cuda:").and_then(|index| index.parse().ok()).map(Self::Cuda),
        }
        .ok_or_else(|| Error::Settings("a device is auto, cpu, cuda or cuda:N".into()))
    }
}

impl fmt::Display for DeviceSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(index) => write!(f, "cuda:{index}"),
        }
    }
}

impl DeviceSpec {
    /// Opens it. A CPU device has this many threads, or one for each core.
    pub fn open(self, threads: Option<usize>) -> Result<Box<dyn Device>> {
        let most = CpuDevice::MAX_THREADS;
        require!(
            threads.is_none_or(|threads| (1..=most).contains(&threads)),
            "the number of threads must be from 1 to {most}"
        );
        match self {
            Self::Cpu => Ok(Box::new(CpuDevice::new(threads)?)),
            Self::Cuda(index) => Ok(cuda::open(index)?),
            Self::Auto => first_gpu().map_or_else(|| Self::Cpu.open(threads), Ok),
        }
    }
}

/// Devices to share a job. It parses from one [`DeviceSpec`], or several with commas between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceList(Vec<DeviceSpec>);

impl From<DeviceSpec> for DeviceList {
    fn from(spec: DeviceSpec) -> Self {
        Self(vec![spec])
    }
}

impl FromStr for DeviceList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut specs = Vec::new();
        for word in text.split(',').map(str::trim) {
            let spec = word.parse()?;
            require!(!specs.contains(&spec), "{word} is in the list twice");
            specs.push(spec);
            require!(specs.len() <= Self::MAX, "a list has at most {} devices", Self::MAX);
        }
        require!(
            specs.len() == 1 || !specs.contains(&DeviceSpec::Auto),
            "auto stands alone; a list names its devices, such as cuda:0,cuda:1,cpu"
        );
        Ok(Self(specs))
    }
}

impl DeviceList {
    const MAX: usize = 64;

    /// Opens them all, or none. They share this many threads, or one for each core: each GPU is fed
    /// by one, and a CPU device has the rest.
    pub fn open(&self, threads: Option<usize>) -> Result<Vec<Box<dyn Device>>> {
        let gpus = self.0.len() - 1;
        let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get());
        let rest = || threads.unwrap_or_else(cores).saturating_sub(gpus).max(1);
        let threads = if gpus > 0 { Some(rest()) } else { threads };
        at_once(&self.0, |spec| spec.open(threads)).into_iter().collect()
    }
}

fn first_gpu() -> Option<Box<dyn Device>> {
    let passed_over = |error| match error {
        // These two are how a machine without a GPU looks. Anything else is worth a warning.
        device_api::Error::NoDevice => tracing::info!("{}", explain(&error)),
        _ if !cuda::has_driver() => tracing::info!("{}", explain(&error)),
        _ => tracing::warn!("passing over a GPU: {}", explain(&error)),
    };
    let count = cuda::list().map_err(passed_over).ok()?.len() as u32;
    (0..count).find_map(|index| cuda::open(index).map_err(passed_over).ok())
}

/// The CPU, then each GPU or the reason that it cannot be used, or the reason that there is none.
/// It opens no GPU.
pub fn list_devices() -> Vec<device_api::Result<DeviceInfo>> {
    let cpu = CpuDevice::new(None).map(|device| device.info().clone());
    [cpu].into_iter().chain(cuda::list().unwrap_or_else(|error| vec![Err(error)])).collect()
}

#[cfg(feature = "cuda")]
mod cuda {
    pub(super) use device_cuda::{has_driver, list};

    pub(super) fn open(index: u32) -> device_api::Result<Box<dyn device_api::Device>> {
        let ((), device) = super::threads::overlap(
            || {
                has_driver()
                    .then_some(kernels_ptx::PTX)
                    .into_iter()
                    .for_each(device_cuda::read_ahead)
            },
            || device_cuda::CudaDevice::new(index),
        );
        Ok(Box::new(device?))
    }
}

#[cfg(not(feature = "cuda"))]
mod cuda {
    use device_api::{Device, DeviceInfo, Error, Result};

    fn absent() -> Error {
        Error::NoDriver {
            cause: "no CUDA driver: Kiln was built without its `cuda` feature".into(),
        }
    }

    pub(super) fn has_driver() -> bool {
        false
    }

    pub(super) fn list() -> Result<Vec<Result<DeviceInfo>>> {
        Err(absent())
    }

    pub(super) fn open(_: u32) -> Result<Box<dyn Device>> {
        Err(absent())
    }
}

/// The most bytes of a scene that may be spilled to the host's memory. Unless that is `asked` for, it is
/// any number where the device itself is too small, and none where a limit makes it so.
pub(crate) fn host_limit(
    device: &dyn Device,
    memory_limit: Option<u64>,
    asked: Option<u64>,
) -> u64 {
    asked.unwrap_or_else(|| {
        let own = device_api::Budget::of(device, None).available();
        if own < memory_limit.unwrap_or(u64::MAX) { u64::MAX } else { 0 }
    })
}
