//! The flags that say how a job is cut up and kept, and the signals that stop it.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use kiln::{Device, Error, Job, OutputFile, Part, Progress, Result, Runner, Scene, Watch};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::output::OutputArgs;
use crate::progress::Style;
use crate::terminal::{say, summarise};
use crate::{parse, plan};

#[derive(Debug, clap::Args)]
pub struct RunnerArgs {
    /// The most memory to allocate on each device, such as 512MiB [default: what is free]
    #[arg(long, value_name = "BYTES", value_parser = parse::bytes)]
    memory_limit: Option<u64>,
    /// Print the memory plan, and stop
    #[arg(long)]
    pub dry_run: bool,
    /// Print that plan as JSON
    #[arg(long, requires = "dry_run")]
    json: bool,
    /// Go on from this file if it is there; write it at intervals, when stopped, and at the end
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The time between checkpoints [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = parse::seconds, requires = "checkpoint")]
    checkpoint_interval: Option<Duration>,
    /// Do only part I of N, from 0, and write it to OUT for `kiln merge`
    #[arg(long, value_name = "I/N")]
    part: Option<Part>,
    /// A bar on a terminal, a line of JSON on standard output four times a second, or nothing
    #[arg(long, value_name = "STYLE", default_value = "bar",
          value_parser = parse::one_of([("bar", Style::Bar), ("json", Style::Json), ("none", Style::None)]))]
    progress: Style,
}

impl RunnerArgs {
    /// Whether the command ends in pictures, and not in a plan or a part.
    pub fn makes_pictures(&self) -> bool {
        !self.dry_run && self.part.is_none()
    }

    /// Checks the files that the flags name, and takes over SIGINT and SIGTERM. `styles_output`
    /// says whether the command has been given a flag that only the finished pictures can obey.
    pub fn start<'a>(&'a self, output: &OutputArgs, styles_output: bool) -> Result<Run<'a>> {
        if self.part.is_some() && (styles_output || output.png_bits.is_some()) {
            let remedy = "give the flags for pictures, reports and checks to kiln merge";
            return Err(Error::Settings(format!("a part holds sums alone; {remedy}")));
        }
        let mut part = None;
        if !self.dry_run {
            let mut outputs = output.stats.iter().chain([&output.output]);
            if self.checkpoint.as_ref().is_some_and(|own| outputs.any(|path| is_same(own, path))) {
                return Err(Error::Settings("the checkpoint and an output are one file".into()));
            }
            self.checkpoint.as_ref().map(OutputFile::new).transpose()?;
            part = self.part.map(|_| OutputFile::new(&output.output)).transpose()?;
        }
        Ok(Run { args: self, part, stats: output.stats()?, signals: Signals::new() })
    }
}

fn is_same(first: &Path, second: &Path) -> bool {
    std::path::absolute(first).ok() == std::path::absolute(second).ok()
}

/// A job that is about to run.
pub struct Run<'a> {
    args: &'a RunnerArgs,
    part: Option<OutputFile>,
    pub stats: Option<OutputFile>,
    signals: Signals,
}

impl Run<'_> {
    /// Calls a runner that has the flags' settings, with a watch that shows progress and hears signals.
    pub fn with<T>(
        &self,
        devices: &[Box<dyn Device>],
        job: impl FnOnce(&Runner, &mut dyn Watch) -> Result<T>,
    ) -> Result<T> {
        let RunnerArgs { memory_limit, checkpoint, checkpoint_interval, .. } = self.args;
        let mut runner = Runner::new(devices.iter().map(|device| &**device));
        (runner.memory_limit, runner.checkpoint) = (*memory_limit, checkpoint.clone());
        runner.checkpoint_interval = checkpoint_interval.unwrap_or(runner.checkpoint_interval);
        let shown = self.args.progress.watch();
        let result = job(&runner, &mut Follower { shown, signals: &self.signals });
        if let (Err(Error::Cancelled), Some(path)) = (&result, checkpoint) {
            let path = scene::printable(&path.to_string_lossy());
            say(format_args!("the same command goes on from {path}"));
        }
        result
    }

    /// Prints the plan or writes the part, whichever the flags ask for in place of pictures.
    pub fn plan_or_part(
        &self,
        devices: &[Box<dyn Device>],
        scene: &Scene,
        job: Job,
    ) -> Result<ExitCode> {
        if let Some((part, file)) = self.args.part.zip(self.part.as_ref()) {
            let stats =
                self.with(devices, |runner, watch| runner.part(scene, job, part, file, watch))?;
            self.stats.as_ref().map(|file| file.write_json(&stats)).transpose()?;
            summarise(&stats);
        } else {
            let plans = self.with(devices, |runner, _| runner.plan(scene, job, self.args.part))?;
            self.stats.as_ref().map(|file| file.write_json(&plan::json(&plans))).transpose()?;
            plan::show(&plans, self.args.json)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Until tracing starts there is nothing to keep, so a signal ends the process at once. After that it
/// cancels the job.
struct Signals {
    is_preparing: Arc<AtomicBool>,
    has_come: Arc<AtomicBool>,
}

impl Signals {
    fn new() -> Self {
        let signals = Self { is_preparing: Arc::new(true.into()), has_come: Arc::default() };
        let code = Error::Cancelled.exit_code().into();
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_shutdown(signal, code, signals.is_preparing.clone())
                .and_then(|_| flag::register(signal, signals.has_come.clone()))
                .expect("these signals can be caught");
        }
        signals
    }
}

struct Follower<'a> {
    shown: Box<dyn Watch>,
    signals: &'a Signals,
}

impl Watch for Follower<'_> {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        if self.signals.is_preparing.swap(false, SeqCst) && progress.done > 0 {
            let percent = 100 * u128::from(progress.done) / u128::from(progress.total);
            say(format_args!("going on from the checkpoint, which has {percent}% of the samples"));
        }
        self.shown.progress(progress)
    }

    fn is_cancelled(&mut self) -> bool {
        self.signals.has_come.load(SeqCst)
    }

    fn interval(&self) -> Duration {
        self.shown.interval()
    }
}
