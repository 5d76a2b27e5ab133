//! `kiln parity`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use device_cpu::CpuDevice;
use kiln::{Device, DeviceSpec, Result};

use crate::job::{EXAMPLE, JobArgs};
use crate::parse;
use crate::terminal::print;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A glTF or GLB file; the built-in one also checks shader graphs and extended materials
    #[arg(default_value = EXAMPLE)]
    scene: PathBuf,
    /// The device to hold against the CPU; cpu is one thread without AVX2 or FMA
    #[arg(long, value_name = "SPEC", default_value = "cuda")]
    device: DeviceSpec,
    /// Width and height, or one number for both
    #[arg(long, value_name = "WxH|N", default_value = "160x90", value_parser = parse::size)]
    size: [u32; 2],
    /// Samples for each pixel
    #[arg(long, value_name = "N", default_value_t = 16)]
    samples: u32,
    #[command(flatten)]
    job: JobArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    // A check that fell back to the CPU would pass without having seen a GPU.
    let spec = if args.device == DeviceSpec::Auto { DeviceSpec::Cuda(0) } else { args.device };
    let (scene, mut devices) = args.job.open(&args.scene, &spec.into(), false, |_| Ok(()))?;
    let other: Box<dyn Device> = if spec == DeviceSpec::Cpu {
        Box::new(CpuDevice::baseline(Some(1))?)
    } else {
        devices.remove(0)
    };
    let reference = CpuDevice::new(args.job.threads())?;
    let (devices, tracing) = ([&reference, &*other], args.job.tracing(args.samples, None));
    let mut runs = kiln::parity(&devices, &scene, args.size, tracing)?;
    if args.scene == Path::new(EXAMPLE) {
        runs.extend(kiln::shader_parity(&devices, args.size, tracing)?);
    }

    let width = runs.iter().map(|run| run.job.len()).max().unwrap_or(0);
    for run in &runs {
        let note = run.difference.map(|difference| format!(": {difference}")).unwrap_or_default();
        print(format_args!(
            "{:width$}  {:5}  {}  {}{note}",
            run.job, run.mode, run.digest, run.device
        ))?;
    }
    let differing = runs.iter().filter(|run| run.difference.is_some()).count();
    if differing > 0 {
        print(format_args!("{differing} of {} runs differ", runs.len()))?;
        return Ok(ExitCode::FAILURE);
    }
    print(format_args!("the same bits in all {} runs", runs.len()))?;
    Ok(ExitCode::SUCCESS)
}
