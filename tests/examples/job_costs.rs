//! Measures what a job's promises cost: the longest launch, the time that a cancel takes, and the
//! time that a slow device adds.
//!
//! `cargo run --release -p tests --example job_costs -- DEVICE [SCENE [OBJECT]]`
//!
//! It renders the scene at 1920×1080 and bakes a 2048×2048 lightmap of the object.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use device_api::{DeviceInfo, DeviceKind, KernelSet, MemDesc, MemStats, Module, Queue, RawBuffer};
use device_conformance::launch_seconds;
use device_cpu::CpuDevice;
use kiln::{
    BakePass, BakeSettings, Device, DeviceSpec, Environment, Error, Mode, Progress, RenderSettings,
    Runner, Scene, Stats, Watch, limits,
};

type Failure = Box<dyn std::error::Error>;

/// When each cancel comes, in milliseconds into the tracing.
const CANCELS: [u64; 3] = [110, 230, 350];

/// How long a job traces, where a slow device is added to it.
const SHARED_SECONDS: f64 = 2.0;

fn main() -> Result<(), Failure> {
    let mut arguments = std::env::args().skip(1);
    let spec: DeviceSpec = arguments.next().ok_or("name a device: cpu, cuda or cuda:N")?.parse()?;
    let device = spec.open(None)?;
    let scene = arguments.next().map(Scene::load).transpose()?;
    let object = arguments.next().or(scene.is_none().then(|| "Vase".into()));
    let mut scene = scene.unwrap_or_else(kiln::example_scene);
    scene.environment = Environment::Color([1.0; 3]);
    let job = |is_bake, mode| Job { scene: &scene, object: object.as_deref(), is_bake, mode };
    let jobs = [
        ("render, split", job(false, Some(Mode::Split))),
        ("render, mega", job(false, Some(Mode::Mega))),
        ("lightmap", job(true, None)),
    ];

    println!(
        "{}, as if it drove a display; the most of {} runs",
        device.info().name,
        CANCELS.len()
    );
    let display = WithDisplay::new(&*device);
    for (name, job) in &jobs {
        let Cancels { launch, stop, checkpoint } = cancels(job, &display)?;
        let [launch, stop, checkpoint] = [launch, stop, checkpoint].map(|seconds| 1e3 * seconds);
        println!(
            "{name:14} launch {launch:5.1} ms, cancel {stop:5.1} ms, with a checkpoint {checkpoint:5.1} ms"
        );
    }

    // As in a list of devices, no two of them share a core.
    let cores = Some(std::thread::available_parallelism()?.get().max(2) - 1);
    let (device, slow) = match device.info().kind {
        DeviceKind::Gpu => (device, CpuDevice::new(cores)?),
        _ => (spec.open(cores)?, CpuDevice::baseline(Some(1))?),
    };
    println!("adding {}", slow.info().name);
    for (name, job) in [("render", job(false, None)), ("lightmap", job(true, None))] {
        let alone = Runner::new([&*device]);
        let both = Runner::new([&*device, &slow]);
        let samples = job.samples_for(&alone, SHARED_SECONDS)?;
        let alone = job.run(&alone, samples, &mut ())?;
        let both = job.run(&both, samples, &mut ())?;
        assert_eq!(alone.digest, both.digest);
        let [fast, slow] = [0, 1].map(|index| both.devices[index].samples as f64);
        println!(
            "{name:14} {:.2} s alone, {:.2} s together: {:+.1}%; it traced {:.2}% of the samples",
            alone.seconds,
            both.seconds,
            100.0 * (both.seconds / alone.seconds - 1.0),
            100.0 * slow / (fast + slow),
        );
    }
    Ok(())
}

struct Job<'a> {
    scene: &'a Scene,
    object: Option<&'a str>,
    is_bake: bool,
    mode: Option<Mode>,
}

impl Job<'_> {
    fn run(&self, runner: &Runner, samples: u32, watch: &mut dyn Watch) -> kiln::Result<Stats> {
        if self.is_bake {
            let mut settings = BakeSettings::default();
            settings.passes = vec![BakePass::Diffuse];
            settings.size = [2048; 2];
            settings.samples = Some(samples);
            settings.mode = self.mode;
            settings.objects.extend(self.object.map(String::from));
            return Ok(runner.bake(self.scene, &settings, watch)?.stats);
        }
        let mut settings = RenderSettings::default();
        settings.size = [1920, 1080];
        settings.tracing.samples = samples;
        settings.tracing.mode = self.mode;
        Ok(runner.render(self.scene, &settings, watch)?.stats)
    }

    /// The samples that take about this long to trace.
    fn samples_for(&self, runner: &Runner, seconds: f64) -> kiln::Result<u32> {
        let mut samples = 1;
        loop {
            let took = self.run(runner, samples, &mut ())?.tracing_seconds;
            if took > seconds / 40.0 {
                return Ok((f64::from(samples) * seconds / took).ceil() as u32);
            }
            samples *= 8;
        }
    }
}

/// The longest of each, in seconds.
#[derive(Default)]
struct Cancels {
    launch: f64,
    /// From the cancel until the job has returned.
    stop: f64,
    /// The same, where it writes a checkpoint first.
    checkpoint: f64,
}

fn cancels(job: &Job, device: &dyn Device) -> Result<Cancels, Failure> {
    let folder = tempfile::tempdir()?;
    let mut most = Cancels::default();
    let mut runner = Runner::new([device]);
    for millis in CANCELS {
        for checkpoint in [None, Some(folder.path().join(millis.to_string()))] {
            let longest = if checkpoint.is_some() { &mut most.checkpoint } else { &mut most.stop };
            runner.checkpoint = checkpoint;
            let mut watch = CancelAfter { delay: Duration::from_millis(millis), time: None };
            let (result, launches) =
                launch_seconds(|| job.run(&runner, limits::SAMPLES, &mut watch));
            let (Err(Error::Cancelled), Some(time)) = (&result, watch.time) else {
                return Err(format!("the job was not cancelled: {result:?}").into());
            };
            *longest = longest.max(time.elapsed().as_secs_f64());
            most.launch = launches.into_iter().fold(most.launch, f64::max);
        }
    }
    Ok(most)
}

/// Cancels some time after the first samples are reported.
struct CancelAfter {
    delay: Duration,
    time: Option<Instant>,
}

impl Watch for CancelAfter {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        if progress.done > 0 {
            self.time.get_or_insert(Instant::now() + self.delay);
        }
        ControlFlow::Continue(())
    }

    fn is_cancelled(&mut self) -> bool {
        self.time.is_some_and(|time| Instant::now() >= time)
    }
}

/// A device that says that it has a display's watchdog.
struct WithDisplay<'a>(&'a dyn Device, DeviceInfo);

impl<'a> WithDisplay<'a> {
    fn new(device: &'a dyn Device) -> Self {
        let mut info = device.info().clone();
        info.has_watchdog = true;
        Self(device, info)
    }
}

impl Device for WithDisplay<'_> {
    fn info(&self) -> &DeviceInfo {
        &self.1
    }

    fn mem_stats(&self) -> MemStats {
        self.0.mem_stats()
    }

    fn mem_alloc(&self, desc: &MemDesc) -> device_api::Result<RawBuffer> {
        self.0.mem_alloc(desc)
    }

    fn load(&self, kernels: &KernelSet) -> device_api::Result<Module> {
        self.0.load(kernels)
    }

    fn queue(&self) -> device_api::Result<Box<dyn Queue>> {
        self.0.queue()
    }
}
