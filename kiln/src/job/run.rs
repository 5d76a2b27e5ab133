//! The life of a job: prepare, plan and allocate, run in rounds, finish.

use std::sync::Mutex;
use std::time::Instant;

use device_api::{Budget, Choice, Device, Needs, Plan, Watch};
use xxhash_rust::xxh3::Xxh3;

use super::checkpoint::Checkpoint;
use super::format::{self, Role};
use super::round::{self, Overseer};
use super::tally::{Tally, untouched};
use super::work::{Order, Sums, Work};
use super::worker::Worker;
use super::{Part, Runner, lock};
use crate::devices::threads::{at_once, overlap};
use crate::error::require;
use crate::{DevicePlan, Error, OutputFile, Result, Stats};

impl Runner<'_> {
    /// Runs all of a job, and finishes its sums. The figures lack the digest.
    pub(crate) fn whole<O: Order, T>(
        &self,
        order: &O,
        watch: &mut dyn Watch,
        finish: impl FnOnce(&O::Work, Vec<Sums>) -> T,
    ) -> Result<(T, Stats)> {
        self.run(order, Part::WHOLE, watch, |work, tally| finish(work, tally.into_sums()))
    }

    pub(super) fn write_part(
        &self,
        order: &impl Order,
        part: Part,
        file: &OutputFile,
        watch: &mut dyn Watch,
    ) -> Result<Stats> {
        // A merge has every part, so one of them carries what finishing needs.
        let ((tally, finishing), stats) = self.run(order, part, watch, |work, tally| {
            (tally, if part.index() == 0 { work.finishing() } else { Vec::new() })
        })?;
        format::write(file, Role::Part, (&order.identity(), part), &tally, &finishing)?;
        let mut hash = Xxh3::new();
        format::body(&tally).for_each(|bytes| hash.update(bytes));
        Ok(Stats { digest: format!("{:032x}", hash.digest128()), ..stats })
    }

    pub(super) fn plans(&self, order: &impl Order, part: Part) -> Result<Vec<DevicePlan>> {
        let (choices, work) = (self.choices(order)?, order.prepare()?);
        let plan = |(&device, choice): (&&dyn Device, Choice)| {
            let plan = Plan::new(&needs(&work, part, device, choice), self.budget(device))?;
            Ok(DevicePlan { device: device.info().clone(), mode: choice.mode, plan })
        };
        self.devices.iter().zip(choices).map(plan).collect()
    }

    fn choices(&self, order: &impl Order) -> Result<Vec<Choice>> {
        require!(!self.devices.is_empty(), "a job needs a device");
        let choose = |&device| order.choose(Device::info(device), self.budget(device));
        Ok(self.devices.iter().map(choose).collect())
    }

    fn budget(&self, device: &dyn Device) -> Budget {
        Budget::of(device, self.memory_limit)
    }

    fn run<O: Order, T>(
        &self,
        order: &O,
        part: Part,
        watch: &mut dyn Watch,
        finish: impl FnOnce(&O::Work, Tally) -> T,
    ) -> Result<(T, Stats)> {
        let start = Instant::now();
        let devices: Vec<_> = self.devices.iter().copied().zip(self.choices(order)?).collect();
        let checkpoint = self.checkpoint.as_ref();
        let checkpoint = checkpoint.map(|path| Checkpoint::new(path, order.identity(), part));
        let checkpoint = checkpoint.transpose()?;
        let (modules, work) = overlap(
            || at_once(&devices, |(device, choice)| device.load(&order.kernels(choice.mode))),
            || order.prepare(),
        );
        let work = work?;
        let tally = match &checkpoint {
            Some(checkpoint) => checkpoint.load(&work.layers())?,
            None => Tally::new(&work.layers(), part)?,
        };

        let workers = at_once(devices.into_iter().zip(modules), |((device, choice), module)| {
            let open = |module| {
                let needs = needs(&work, part, device, choice);
                Plan::allocate(device, &needs, self.memory_limit, |plan| {
                    work.open(device, &module, choice.mode, plan)
                })
            };
            let opened = module.and_then(open);
            let (plan, session) = opened.map_err(|e| self.failed(&device.info().id, e, None))?;
            Ok(Worker::new(device, choice, &plan, session))
        });
        let mut workers = workers.into_iter().collect::<Result<Vec<_>>>()?;

        if part == Part::WHOLE {
            crate::devices::host::check_room(work.picture_bytes())?;
        }
        let tally = Mutex::new(tally);
        let tracing_seconds = self.rounds(&mut workers, &tally, checkpoint.as_ref(), watch)?;
        let tally = tally.into_inner().expect("a thread's panic has been passed on");
        let dropped_samples = tally.dropped_samples;
        for worker in &mut workers {
            worker.stats.peak_bytes = worker.device.mem_stats().peak_bytes;
        }
        let devices = workers.iter().map(|worker| worker.stats.clone()).collect();
        let ((), (finished, seconds)) =
            overlap(|| drop(workers), || (finish(&work, tally), start.elapsed().as_secs_f64()));
        Ok((finished, Stats { seconds, dropped_samples, ..Stats::of(devices, tracing_seconds) }))
    }

    /// Runs rounds until the tally is complete, and returns the seconds of tracing.
    fn rounds(
        &self,
        workers: &mut [Worker],
        tally: &Mutex<Tally>,
        checkpoint: Option<&Checkpoint>,
        watch: &mut dyn Watch,
    ) -> Result<f64> {
        let next_due = || checkpoint.and(Instant::now().checked_add(self.checkpoint_interval));
        let mut overseer = Overseer::new(watch);
        overseer.due = next_due();
        let (mut tracing_seconds, mut result) = (0.0, Ok::<_, round::Failure>(()));
        let mut saved = lock(tally).progress().done;
        loop {
            let progress = lock(tally).progress();
            overseer.stand_at(progress);
            let is_complete = progress.done == progress.total;
            let ends = is_complete || result.is_err() || overseer.is_cancelled();
            if let Some(checkpoint) = checkpoint.filter(|_| ends || overseer.is_due()) {
                let is_new = progress.done > saved || (ends && !checkpoint.path().exists());
                if is_new && let Err(unsaved) = checkpoint.save(&lock(tally)) {
                    let Err((device, cause)) = result else { return Err(unsaved) };
                    tracing::warn!("{unsaved}");
                    return Err(self.failed(&device, cause, None));
                }
                (saved, overseer.due) = (progress.done, next_due());
            }
            match result {
                Err((device, error)) => return Err(self.failed(&device, error, checkpoint)),
                Ok(()) if is_complete => return Ok(tracing_seconds),
                Ok(()) if ends => return Err(Error::Cancelled),
                Ok(()) => {}
            }

            let before: Vec<f64> = workers.iter().map(|w| w.stats.tracing_seconds).collect();
            result = round::run(workers, tally, &mut overseer);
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

/// A job's needs, with a tile for the longest stretch of items that the part has.
fn needs(work: &impl Work, part: Part, device: &dyn Device, choice: Choice) -> Needs {
    let mut needs = work.needs(device.info(), choice.mode);
    let runs = work.layers().into_iter().flat_map(|layer| untouched(layer, part));
    needs.items = runs.map(|run| run.items.len() as u64).max().unwrap_or(0);
    needs
}
