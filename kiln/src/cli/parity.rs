//! `kiln parity`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use device_cpu::CpuDevice;
use kiln::{Device, DeviceSpec, ImageFile, RenderSettings, Result, Scene};

use crate::job::{EXAMPLE, JobArgs};
use crate::parse;
use crate::paths::Paths;
use crate::terminal::{note, print};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or FBX file; the built-in one also checks graphs, extended materials and the pinned digests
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
    /// Write a picture of the first run that differs: yellow for the last bit, red for many
    #[arg(long, value_name = "FILE")]
    differences: Option<PathBuf>,
    /// Trace only this path on both devices, and print its state after each stage
    #[arg(long, value_name = "X,Y,SAMPLE", value_parser = parse::path, conflicts_with = "differences")]
    replay: Option<[u32; 3]>,
    #[command(flatten)]
    job: JobArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let outputs = Vec::from_iter(args.differences.clone());
    let paths = args.job.check_paths(&args.scene, Paths { outputs, ..Paths::default() })?;
    let differences = args.differences.as_ref().map(ImageFile::new).transpose()?;
    // A check that fell back to the CPU would pass without having seen a GPU.
    let spec = if args.device == DeviceSpec::Auto { DeviceSpec::Cuda(0) } else { args.device };
    let (scene, mut devices) =
        args.job.open(&args.scene, true, &spec.into(), paths, |_, _| Ok(()))?;
    let other: Box<dyn Device> = if spec == DeviceSpec::Cpu {
        Box::new(CpuDevice::baseline(Some(1))?)
    } else {
        devices.remove(0)
    };
    let reference = CpuDevice::new(args.job.threads())?;
    let devices = [&reference, &*other];
    let tracing = args.job.tracing(args.samples, None);
    if let Some(path) = args.replay {
        let mut settings = RenderSettings::default();
        settings.size = args.size;
        settings.tracing = tracing;
        return replay(devices, &scene, &settings, path);
    }
    let mut runs = kiln::parity(&devices, &scene, args.size, tracing)?;
    if args.scene == Path::new(EXAMPLE) {
        runs.extend(kiln::shader_parity(&devices, args.size, tracing)?);
    }

    let width = runs.iter().map(|run| run.job.len()).max().unwrap_or(0);
    for run in &runs {
        print(format_args!("{:width$}  {:5}  {}  {}", run.job, run.mode, run.digest, run.device))?;
        if let Some(difference) = &run.difference {
            print(format_args!("    {difference}"))?;
        }
    }
    let mut pinned_digests_hold = true;
    if args.scene == Path::new(EXAMPLE) {
        for device in devices {
            pinned_digests_hold &= check_pinned_digests(device)?;
        }
    }
    let differing: Vec<_> = runs.iter().filter_map(|run| run.difference.as_ref()).collect();
    if let Some(first) = differing.first() {
        print(format_args!("{} of {} runs differ", differing.len(), runs.len()))?;
        differences.map(|file| file.write(&first.picture, &Default::default())).transpose()?;
        return Ok(ExitCode::FAILURE);
    }
    if differences.is_some() {
        note("there is no picture of differences to write");
    }
    if !pinned_digests_hold {
        print("the devices agree above, but other machines give other bits for the pinned jobs")?;
        return Ok(ExitCode::FAILURE);
    }
    print(format_args!("the same bits in all {} runs", runs.len()))?;
    Ok(ExitCode::SUCCESS)
}

/// Prints how many pinned digests a device gives, and each that it does not. Returns whether all hold.
fn check_pinned_digests(device: &dyn Device) -> Result<bool> {
    let runs = kiln::pinned_parity(device)?;
    let wrong: Vec<_> = runs.iter().filter(|run| run.digest != run.expected).collect();
    print(format_args!(
        "{} of {} pinned digests of numerics version {} hold on {}",
        runs.len() - wrong.len(),
        runs.len(),
        kiln::NUMERICS_VERSION,
        device.info().name
    ))?;
    for run in &wrong {
        print(format_args!("    {}: {}, not {}", run.job, run.digest, run.expected))?;
    }
    Ok(wrong.is_empty())
}

/// Prints the steps that the devices share, and then what each went on to do.
fn replay(
    devices: [&dyn Device; 2],
    scene: &Scene,
    settings: &RenderSettings,
    [x, y, sample]: [u32; 3],
) -> Result<ExitCode> {
    let lines = |device| -> Result<Vec<String>> {
        let steps = kiln::replay(device, scene, settings, [x, y], sample)?;
        Ok(steps.iter().map(ToString::to_string).collect())
    };
    let sides = [lines(devices[0])?, lines(devices[1])?];
    let shared = sides[0].iter().zip(&sides[1]).take_while(|(a, b)| a == b).count();
    sides[0][..shared].iter().try_for_each(print)?;
    if sides[0] == sides[1] {
        print("the same states on both devices")?;
        return Ok(ExitCode::SUCCESS);
    }
    for (device, lines) in devices.iter().zip(&sides) {
        print(format_args!("then, on {}:", device.info().name))?;
        lines[shared..].iter().try_for_each(print)?;
    }
    Ok(ExitCode::FAILURE)
}
