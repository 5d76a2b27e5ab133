//! The life of a job: prepare, plan and allocate, run in rounds, finish.

use std::sync::{Mutex, Once};
use std::time::Instant;

use device_api::{Budget, Choice, Device, Plan, Relay, Watch};
use xxhash_rust::xxh3::Xxh3;

use super::accumulator::{Accumulator, lock};
use super::checkpoint::Checkpoint;
use super::format::{self, Role};
use super::kind::{JobSpec, PreparedJob, Scope};
use super::part::Part;
use super::plan::{Allowance, MemoryPlan, is_on_host};
use super::round;
use super::runner::Runner;
use super::stats::{DevicePlan, DeviceStats, Stats};
use super::time_limit::within;
use super::worker::Worker;
use crate::denoise::cleaner::{Cleaner, Denoising};
use crate::devices::threads::{at_once, overlap};
use crate::error::require;
use crate::{Error, OutputFile, Result};

impl Runner<'_> {
    /// Runs all of a job, and finishes its sums. The figures lack the digest.
    pub(crate) fn whole<S: JobSpec>(
        &self,
        spec: &S,
        watch: &mut dyn Watch,
    ) -> Result<(<S::Prepared as PreparedJob>::Output, Stats)> {
        self.run(spec, None, watch, |job, accumulator, cleaner| {
            job.finish(accumulator.into_sums(), cleaner)
        })
    }

    pub(crate) fn write_part(
        &self,
        spec: &impl JobSpec,
        part: Part,
        file: &OutputFile,
        watch: &mut dyn Watch,
    ) -> Result<Stats> {
        let (accumulator, stats) = self.run(spec, Some(part), watch, |job, accumulator, _| {
            // A merge has every part, so one of them carries what finishing needs.
            let finishing = (part.index() == 0).then(|| job.finishing_data());
            format::write(file, Role::Part, (&spec.identity(), part), &accumulator, finishing)?;
            Ok(accumulator)
        })?;
        let mut hash = Xxh3::new();
        format::body(&accumulator).for_each(|bytes| hash.update(bytes));
        Ok(Stats { digest: format!("{:032x}", hash.digest128()), ..stats })
    }

    pub(crate) fn plans(&self, spec: &impl JobSpec, part: Option<Part>) -> Result<MemoryPlan> {
        let choices = self.choices(spec)?;
        let denoising = denoising(spec, part)?;
        let job = spec.prepare(Scope::Plan(part.unwrap_or(Part::WHOLE)))?;
        let (allowances, host) = self.plan_host(&job, &choices, part, denoising.as_ref())?;
        let plan = |((&device, choice), allowance): ((&&dyn Device, Choice), Allowance)| {
            let plan = Plan::new(&allowance.needs, Budget::of(device, allowance.limit))?;
            Ok(DevicePlan {
                device: device.info().clone(),
                mode: choice.mode,
                plan,
                on_host: allowance.spilled(&plan),
                denoising_bytes: allowance.denoising_bytes,
            })
        };
        let devices = self.devices.iter().zip(choices).zip(allowances).map(plan);
        Ok(MemoryPlan { devices: devices.collect::<Result<_>>()?, host })
    }

    fn choices(&self, spec: &impl JobSpec) -> Result<Vec<Choice>> {
        require!(!self.devices.is_empty(), "a job needs a device");
        let choose = |&device| spec.choose(Device::info(device), self.budget(device));
        Ok(self.devices.iter().map(choose).collect())
    }

    fn budget(&self, device: &dyn Device) -> Budget {
        Budget::of(device, self.memory_limit)
    }

    fn run<S: JobSpec, T>(
        &self,
        spec: &S,
        asked_part: Option<Part>,
        watch: &mut dyn Watch,
        finish: impl FnOnce(&S::Prepared, Accumulator, Option<Cleaner>) -> Result<T>,
    ) -> Result<(T, Stats)> {
        let start = Instant::now();
        require!(
            asked_part.is_none() || self.time_limit.is_none(),
            "a part cannot have a time limit, since all parts must end at the same samples"
        );
        let part = asked_part.unwrap_or(Part::WHOLE);
        let choices = self.choices(spec)?;
        let denoising = denoising(spec, asked_part)?;
        let cleaning = self.devices[self.cleaning_device()];
        let devices: Vec<_> = self.devices.iter().copied().zip(choices.iter().copied()).collect();
        let checkpoint = self.checkpoint.as_ref();
        let checkpoint = checkpoint.map(|path| Checkpoint::new(path, spec, part));
        let mut checkpoint = checkpoint.transpose()?;
        let ((cleaning_module, modules), job) = overlap(
            || {
                let modules =
                    at_once(&devices, |(device, choice)| device.load(&spec.kernels(choice.mode)));
                (denoising.as_ref().map(|it| cleaning.load(&it.kernels())), modules)
            },
            || spec.prepare(Scope::Run(part)),
        );
        let job = job?;
        let (allowances, _) = self.plan_host(&job, &choices, asked_part, denoising.as_ref())?;
        let cleaning_module =
            cleaning_module.transpose().map_err(|e| self.failed(&cleaning.info().id, e, None))?;
        let accumulator = match &mut checkpoint {
            Some(checkpoint) => checkpoint.load(&job.layers())?,
            None => Accumulator::new(&job.layers(), part)?,
        };

        let devices = devices.into_iter().zip(modules).zip(allowances);
        let workers = at_once(devices, |(((device, choice), module), allowance)| {
            let open = |module| {
                Plan::allocate(device, &allowance.needs, allowance.limit, |plan| {
                    Worker::new(&job, (device, &module), choice, plan)
                })
            };
            let opened = module.and_then(open);
            let (plan, mut worker) = opened.map_err(|e| self.failed(&device.info().id, e, None))?;
            worker.stats.planned_bytes = plan.bytes().max(allowance.denoising_bytes);
            worker.stats.on_host = allowance.spilled(&plan);
            Ok(worker)
        });
        let mut workers = workers.into_iter().collect::<Result<Vec<_>>>()?;
        workers.iter().for_each(|worker| warn_of_spill(&worker.stats));

        let accumulator = Mutex::new(accumulator);
        let mut rounds = |watch: &mut dyn Watch| {
            self.rounds(&mut workers, &accumulator, checkpoint.as_ref(), watch)
        };
        let (tracing_seconds, unsaved) = match self.time_limit {
            Some(limit) => within(start.checked_add(limit), &accumulator, watch, rounds)?,
            None => rounds(watch)?,
        };
        let accumulator = accumulator.into_inner().expect("a thread's panic has been passed on");
        let dropped_samples = accumulator.dropped_samples;
        let samples = accumulator.layers.iter().map(|state| state.layer.samples).max();
        let mut shares: Vec<_> = workers.iter().map(|worker| worker.stats.clone()).collect();

        let cleaner = denoising.as_ref().zip(cleaning_module);
        let cleaner = cleaner
            .map(|(it, module)| Cleaner::new(it, (cleaning, module), self.memory_limit, watch));
        // A GPU is slow to free its buffers, so finishing waits for that only if it needs their room.
        let freed = Once::new();
        let ((), (finished, seconds)) = overlap(
            || freed.call_once(|| drop(workers)),
            || {
                if cleaner.is_some() || self.devices.iter().any(|&device| is_on_host(device)) {
                    freed.wait();
                }
                (finish(&job, accumulator, cleaner), start.elapsed().as_secs_f64())
            },
        );
        for (share, device) in shares.iter_mut().zip(&self.devices) {
            share.peak_bytes = device.mem_stats().peak_bytes;
        }
        let checkpoint_error = unsaved.map(|error| error.to_string());
        Ok((
            finished?,
            Stats {
                samples,
                seconds,
                dropped_samples,
                checkpoint_error,
                ..Stats::of(shares, tracing_seconds)
            },
        ))
    }

    /// Runs rounds until every item has its samples. Returns the seconds of tracing, and the error of
    /// the last checkpoint if that was not written: the work is done, so it must not stop the job.
    fn rounds(
        &self,
        workers: &mut [Worker],
        accumulator: &Mutex<Accumulator>,
        checkpoint: Option<&Checkpoint>,
        watch: &mut dyn Watch,
    ) -> Result<(f64, Option<Error>)> {
        let next_due = || checkpoint.and(Instant::now().checked_add(self.checkpoint_interval));
        let mut due = next_due();
        let mut relay = Relay::new(watch, lock(accumulator).progress());
        let mut tracing_seconds = 0.0;
        let mut result = Ok::<_, round::Failure>(());
        loop {
            let progress = lock(accumulator).progress();
            relay.report_now(progress.done);
            let is_complete = progress.done == progress.total;
            let ends = is_complete || result.is_err() || relay.is_cancelled();
            let is_due = due.is_some_and(|due| Instant::now() >= due);
            let mut unsaved = None;
            if let Some(checkpoint) = checkpoint.filter(|_| ends || is_due) {
                let mut accumulator = lock(accumulator);
                if accumulator.is_unsaved || (ends && !checkpoint.path().exists()) {
                    unsaved = checkpoint.save(&accumulator).err();
                    accumulator.is_unsaved = unsaved.is_some();
                }
                due = next_due();
            }
            match (result, unsaved) {
                (Err((device, cause)), None) => return Err(self.failed(&device, cause, checkpoint)),
                (Err((device, cause)), Some(unsaved)) => {
                    tracing::warn!("{unsaved}");
                    return Err(self.failed(&device, cause, None));
                }
                (Ok(()), unsaved) if is_complete => return Ok((tracing_seconds, unsaved)),
                (Ok(()), unsaved) if ends => return Err(unsaved.unwrap_or(Error::Cancelled)),
                (Ok(()), Some(unsaved)) => {
                    tracing::warn!(
                        "{unsaved}; the job goes on, and tries again at the next interval"
                    );
                }
                (Ok(()), None) => {}
            }

            let before: Vec<f64> = workers.iter().map(|w| w.stats.tracing_seconds).collect();
            relay.start_step(progress.done, 0..progress.total - progress.done);
            relay.set_deadline(due);
            result = round::run(workers, accumulator, &mut relay);
            let spent = workers.iter().zip(before).map(|(w, then)| w.stats.tracing_seconds - then);
            tracing_seconds += spent.fold(0.0, f64::max);
        }
    }

    /// A device's error, with what else the reader needs to know.
    fn failed(&self, device: &str, cause: device_api::Error, saved: Option<&Checkpoint>) -> Error {
        if self.devices.len() == 1 && saved.is_none() {
            return Error::Device(cause);
        }
        let checkpoint = saved.map(|checkpoint| checkpoint.path().into());
        Error::Stopped { device: device.into(), cause, checkpoint }
    }
}

/// A part is not finished, so it needs neither weights nor room for a denoiser.
fn denoising(spec: &impl JobSpec, part: Option<Part>) -> Result<Option<Denoising>> {
    if part.is_some() { Ok(None) } else { spec.denoising() }
}

fn warn_of_spill(DeviceStats { device, on_host, .. }: &DeviceStats) {
    if !on_host.is_empty() {
        let bytes: u64 = on_host.iter().map(|it| it.bytes).sum();
        let names = Vec::from_iter(on_host.iter().map(|it| it.name.trim_start_matches("scene ")));
        tracing::warn!(
            "the scene does not fit {device}, so {bytes} bytes lie in the host's memory, which is slower: {}",
            names.join(", ")
        );
    }
}
