//! Choosing a device.

use std::str::FromStr;

use device_api::{Device, DeviceInfo};
use device_cpu::CpuDevice;

use crate::error::require;
use crate::{Error, Result};

/// Which device to use. It parses from `auto`, `cpu`, `cuda` and `cuda:N`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

fn first_gpu() -> Option<Box<dyn Device>> {
    let passed_over = |error| match error {
        device_api::Error::NoDriver { .. } | device_api::Error::NoDevice => {
            tracing::info!("{error}")
        }
        _ => tracing::warn!("passing over a GPU: {error}"),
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
    pub(super) use device_cuda::list;

    pub(super) fn open(index: u32) -> device_api::Result<Box<dyn device_api::Device>> {
        Ok(Box::new(device_cuda::CudaDevice::new(index)?))
    }
}

#[cfg(not(feature = "cuda"))]
mod cuda {
    use device_api::{Device, DeviceInfo, Error, Result};

    fn absent() -> Error {
        Error::NoDriver { cause: "Kiln was built without its `cuda` feature".into() }
    }

    pub(super) fn list() -> Result<Vec<Result<DeviceInfo>>> {
        Err(absent())
    }

    pub(super) fn open(_: u32) -> Result<Box<dyn Device>> {
        Err(absent())
    }
}
