//! The devices that tests run on.
//!
//! A test on a GPU shows as ignored where there is none. With `KILN_REQUIRE_GPU=1` it fails instead.
//!
//! ```
//! let trials: Vec<_> = tests::devices()
//!     .iter()
//!     .map(|device| device.trial("has_threads", |device| assert!(device.info().threads > 0)))
//!     .collect();
//! assert_eq!(trials[0].name(), "cpu_1::has_threads");
//! ```

pub mod validator;

use std::env;
use std::process::Command;
use std::sync::OnceLock;

use device_api::{Device, DeviceKind};
use device_cpu::CpuDevice;
use device_cuda::CudaDevice;
use libtest_mimic::{Failed, Trial};

/// The variable that is set in a child process, which runs one test for its parent.
const IN_CHILD: &str = "KILN_TEST_CHILD";

#[derive(Clone, Debug)]
enum Backend {
    Cpu { threads: usize, baseline: bool },
    Cuda(u32),
    MissingGpu(String),
}

/// A device to run tests on, which may be missing.
#[derive(Clone, Debug)]
pub struct TestDevice {
    name: String,
    backend: Backend,
}

/// The CPU with one thread, with many, and with its baseline instructions; then the [`gpus`].
pub fn devices() -> Vec<TestDevice> {
    let cpus = [("cpu_1", 1, false), ("cpu_many", 5, false), ("cpu_baseline", 2, true)];
    let cpu = |(name, threads, baseline): (&str, _, _)| TestDevice {
        name: name.into(),
        backend: Backend::Cpu { threads, baseline },
    };
    cpus.into_iter().map(cpu).chain(gpus()).collect()
}

/// Each CUDA device, or one that is missing if there is none.
pub fn gpus() -> Vec<TestDevice> {
    let listed = device_cuda::list().unwrap_or_else(|error| vec![Err(error)]);
    let gpu = |(index, info): (u32, device_api::Result<device_api::DeviceInfo>)| TestDevice {
        name: format!("cuda_{index}"),
        backend: match info {
            Ok(info) if info.name.starts_with("Stand-in") => {
                Backend::MissingGpu("the driver is the stand-in, which runs no kernel".into())
            }
            Ok(_) => Backend::Cuda(index),
            Err(error) => Backend::MissingGpu(error.to_string()),
        },
    };
    (0..).zip(listed).map(gpu).collect()
}

impl TestDevice {
    /// What its tests' names start with, such as `cpu_many` or `cuda_0`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is a CPU or a GPU.
    pub fn kind(&self) -> DeviceKind {
        match self.backend {
            Backend::Cpu { .. } => DeviceKind::Cpu,
            Backend::Cuda(_) | Backend::MissingGpu(_) => DeviceKind::Gpu,
        }
    }

    /// Opens it anew, so that its statistics are one test's alone.
    pub fn open(&self) -> Result<Box<dyn Device>, Failed> {
        Ok(match self.backend {
            Backend::Cpu { threads, baseline: false } => Box::new(CpuDevice::new(Some(threads))?),
            Backend::Cpu { threads, baseline: true } => {
                Box::new(CpuDevice::baseline(Some(threads))?)
            }
            Backend::Cuda(index) => {
                // It keeps the context, which takes a quarter of a second to make, between tests.
                static KEPT: OnceLock<device_api::Result<CudaDevice>> = OnceLock::new();
                KEPT.get_or_init(|| CudaDevice::new(index));
                Box::new(CudaDevice::new(index)?)
            }
            Backend::MissingGpu(ref cause) => return Err(cause.into()),
        })
    }

    /// A test on this device, named `DEVICE::name`.
    pub fn trial(&self, name: &str, test: impl FnOnce(&dyn Device) + Send + 'static) -> Trial {
        self.named(name, |device| device.open().map(|device| test(&*device)))
    }

    /// Like [`trial`](TestDevice::trial), for a test that makes a kernel fault. On a GPU it runs in
    /// a process of its own.
    pub fn isolated_trial(&self, name: &str, test: fn(&dyn Device)) -> Trial {
        if !matches!(self.backend, Backend::Cuda(_)) || env::var_os(IN_CHILD).is_some() {
            return self.trial(name, test);
        }
        let full_name = format!("{}::{name}", self.name);
        self.named(name, move |_| {
            let mut child = Command::new(env::current_exe()?);
            let output = child.args(["--exact", &full_name]).env(IN_CHILD, "1").output()?;
            let printed =
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            let passed = output.status.success() && printed.contains(" 1 passed");
            if passed { Ok(()) } else { Err(printed.into()) }
        })
    }

    fn named(
        &self,
        name: &str,
        test: impl FnOnce(&Self) -> Result<(), Failed> + Send + 'static,
    ) -> Trial {
        let required = env::var_os("KILN_REQUIRE_GPU").is_some_and(|value| value == "1");
        let ignored = matches!(self.backend, Backend::MissingGpu(_)) && !required;
        let device = self.clone();
        Trial::test(format!("{}::{name}", self.name), move || test(&device))
            .with_ignored_flag(ignored)
    }
}
