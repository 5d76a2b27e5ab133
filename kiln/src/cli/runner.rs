//! The flags that say how a job is cut up and kept.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use kiln::{Device, Encoding, Error, Job, OutputFile, Part, Result, Runner, Scene, Stats, Watch};

use crate::output::{OutputArgs, conclude, fill};
use crate::paths::Paths;
use crate::progress::{Monitor, Style};
use crate::signals::Signals;
use crate::terminal::{note, summarise};
use crate::{parse, plan};

#[derive(Clone, Debug, clap::Args)]
pub struct RunnerArgs {
    /// The most memory to allocate on each device, such as 512MiB [default: what is free]
    #[arg(long, value_name = "BYTES", value_parser = parse::bytes)]
    pub memory_limit: Option<u64>,
    /// The most of a scene that may lie in the host's memory if it does not fit [default: any if the device is too small, none if --memory-limit is]
    #[arg(long, value_name = "BYTES", value_parser = parse::bytes)]
    host_memory: Option<u64>,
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
    /// Stop tracing after about this long, at a whole number of samples, and say which
    #[arg(long, value_name = "SECONDS", value_parser = parse::seconds, conflicts_with = "part")]
    time_limit: Option<Duration>,
    /// Do only part I of N, from 0, and write it to OUT for `kiln merge`; of a sequence, write every Nth frame
    #[arg(long, value_name = "I/N")]
    pub part: Option<Part>,
    /// A bar on a terminal and a line now and then in a log, a line of JSON on standard output four times a second, or nothing
    #[arg(long, value_name = "STYLE", default_value = "bar",
          value_parser = parse::one_of([("bar", Style::Bar), ("json", Style::Json), ("none", Style::None)]))]
    progress: Style,
}

impl RunnerArgs {
    /// The same flags, with a word in braces filled in.
    pub fn filled(&self, word: &str, value: &str) -> Self {
        Self {
            checkpoint: self.checkpoint.as_deref().map(|path| fill(path, word, value)),
            ..self.clone()
        }
    }

    /// Whether the command ends in pictures, and not in a plan or a part.
    pub fn makes_pictures(&self) -> bool {
        !self.dry_run && self.part.is_none()
    }

    /// The samples that were asked for. A time limit alone asks for the most.
    pub fn samples(&self, asked: Option<u32>) -> Option<u32> {
        asked.or(self.time_limit.map(|_| kiln::limits::SAMPLES))
    }

    /// Whether it writes the one part that carries what a merge needs of the scene.
    pub fn writes_first_part(&self) -> bool {
        !self.dry_run && self.part.is_some_and(|part| part.index() == 0)
    }

    /// The files that a job with these passes writes.
    pub fn paths(&self, output: &OutputArgs, passes: &[&str]) -> Paths {
        let mut paths = output.paths(if self.part.is_some() { &[] } else { passes });
        paths.outputs.extend(self.part.map(|_| output.output.clone()));
        paths.outputs.extend(self.checkpoint.clone());
        paths
    }

    /// Checks the files that the flags name. `styles_output` says whether the command has been
    /// given a flag that only the finished pictures can obey.
    pub fn start<'a>(
        &'a self,
        output: &OutputArgs,
        styles_output: bool,
        signals: &'a Signals,
    ) -> Result<ReadyJob<'a>> {
        if self.part.is_some() && (styles_output || output.has_format()) {
            let remedy = "give the flags for pictures, reports and checks to kiln merge";
            return Err(Error::Settings(format!("a part holds sums alone; {remedy}")));
        }
        let mut part = None;
        if !self.dry_run {
            self.checkpoint.as_ref().map(OutputFile::new).transpose()?;
            part = self.part.map(|_| OutputFile::new(&output.output)).transpose()?;
        }
        Ok(ReadyJob {
            args: self,
            part,
            stats: output.stats()?,
            encoding: output.encoding(0),
            signals,
        })
    }
}

/// A job that is about to run.
pub struct ReadyJob<'a> {
    args: &'a RunnerArgs,
    part: Option<OutputFile>,
    pub stats: Option<OutputFile>,
    pub encoding: Encoding,
    signals: &'a Signals,
}

impl ReadyJob<'_> {
    /// Calls a runner that has the flags' settings, with a watch that shows progress and hears signals.
    pub fn with<T>(
        &self,
        devices: &[Box<dyn Device>],
        job: impl FnOnce(&Runner, &mut dyn Watch) -> Result<T>,
    ) -> Result<T> {
        let RunnerArgs { memory_limit, checkpoint, checkpoint_interval, .. } = self.args;
        let mut runner = Runner::new(devices.iter().map(|device| &**device));
        runner.memory_limit = *memory_limit;
        runner.host_memory = self.args.host_memory;
        runner.time_limit = self.args.time_limit;
        runner.encoding = self.encoding;
        runner.checkpoint = checkpoint.clone();
        runner.checkpoint_interval = checkpoint_interval.unwrap_or(runner.checkpoint_interval);
        let result = job(&runner, &mut Monitor::new(self.args.progress, Some(self.signals)));
        if let (Err(Error::Cancelled), Some(path)) = (&result, checkpoint) {
            let path = scene::printable(&path.to_string_lossy());
            note(format_args!("the same command goes on from {path}"));
        }
        result
    }

    /// Says what a job did, and how to repeat one that had a time limit.
    pub fn summarise(&self, stats: &Stats) {
        summarise(stats);
        if let Some(samples) = self.args.time_limit.and(stats.samples) {
            note(format_args!(
                "stopped at {samples} samples; --samples {samples} in place of --time-limit gives the same picture"
            ));
        }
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
            summarise(&stats);
            Ok(conclude(Vec::new(), &stats, self.stats.as_ref()).unwrap_or(ExitCode::SUCCESS))
        } else {
            let plans =
                self.with(devices, |runner, _| runner.memory_plan(scene, job, self.args.part))?;
            self.stats.as_ref().map(|file| file.write_json(&plan::json(&plans))).transpose()?;
            plan::show(&plans, self.args.json)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
