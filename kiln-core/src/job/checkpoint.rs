//! A job's state in a file, to go on from.

use std::io;
use std::path::Path;

use super::accumulator::{Accumulator, coalesce};
use super::format::{self, Reader, Role};
use super::kind::{Identity, JobSpec, Layer};
use super::lock::Lock;
use super::part::Part;
use crate::trace::settings::NOISE;
use crate::{OutputFile, Result};

pub(super) struct Checkpoint {
    file: OutputFile,
    job: Identity,
    /// The names in `job` that may differ from those in the file: those that decide no sum, and the noise.
    free_settings: Vec<&'static str>,
    part: Part,
    lock: Option<Lock>,
}

impl Checkpoint {
    /// Checks that the file can be written, that no other run uses it, and that one which is there is
    /// of this job.
    pub(super) fn new(path: &Path, spec: &impl JobSpec, part: Part) -> Result<Self> {
        let checkpoint = Self {
            file: OutputFile::new(path)?,
            job: spec.identity(),
            free_settings: spec.finishing_settings().into_iter().chain([NOISE]).collect(),
            part,
            lock: None,
        };
        // The lock is kept only from `load` on. Until then a signal ends the command at once, which
        // would leave the lock's file behind.
        drop(checkpoint.take_lock()?);
        checkpoint.open()?;
        Ok(checkpoint)
    }

    /// The inner error is that of a file system which has no locks.
    fn take_lock(&self) -> Result<io::Result<Lock>> {
        let refuse = || Role::Checkpoint.refuse(self.path(), "is not a file");
        Lock::of(&self.file, &self.file.target().ok_or_else(refuse)?)
    }

    pub(super) fn path(&self) -> &Path {
        self.file.path()
    }

    fn open(&self) -> Result<Option<Reader<'_>>> {
        if let Ok(false) = self.path().try_exists() {
            return Ok(None);
        }
        let reader = Reader::open(self.path(), Role::Checkpoint)?;
        if let Some(difference) = reader.header.difference(&self.job, &self.free_settings) {
            return Err(reader.refuse(difference));
        }
        let [had, asked] = [&reader.header.job, &self.job].map(noise);
        if asked > had {
            let had = reader.header.job.get(NOISE).map_or("none", |word| word);
            return Err(reader.refuse(format!(
                "was made with noise {had}, and cannot go on to the higher {asked}"
            )));
        }
        if reader.part != self.part {
            return Err(reader.refuse(format!("is of part {}, not {}", reader.part, self.part)));
        }
        Ok(Some(reader))
    }

    /// Locks the checkpoint, and gives the state in it, or that of a new job if there is no file.
    pub(super) fn load(&mut self, layers: &[Layer]) -> Result<Accumulator> {
        let unlocked = |cause: &io::Error| {
            tracing::warn!("the checkpoint cannot be locked, so run no other job on it: {cause}");
        };
        self.lock = self.take_lock()?.inspect_err(unlocked).ok();
        let mut accumulator = Accumulator::new(layers, self.part)?;
        let Some(reader) = self.open()? else { return Ok(accumulator) };
        let shape = |layer: &Layer| (layer.items, layer.planes, layer.grain);
        if !reader.header.layers().iter().map(shape).eq(layers.iter().map(shape)) {
            let difference = reader.header.difference(&self.job, &[]);
            return Err(
                reader.refuse(difference.as_deref().unwrap_or("has other pixels than this job"))
            );
        }
        for ((index, state), stored) in
            accumulator.layers.iter_mut().enumerate().zip(reader.header.layers())
        {
            state.layer = stored;
            state.runs = coalesce(reader.header.runs(index));
        }
        accumulator.dropped_samples = reader.header.dropped_samples;
        accumulator.numerics = reader.header.numerics.clone();
        let is_stricter = noise(&self.job) < noise(&reader.header.job);
        reader.read(&mut accumulator.layers)?;
        for (state, layer) in accumulator.layers.iter_mut().zip(layers) {
            let had = state.most_samples();
            if had > layer.samples {
                let asked = layer.samples;
                let cause = format!("has {had} samples already, more than the {asked} asked for");
                return Err(Role::Checkpoint.refuse(self.path(), cause));
            }
            state.set_samples(layer.samples);
            if is_stricter {
                state.reopen();
            }
        }
        format::warn_of_numerics("the checkpoint", &accumulator.numerics);
        Ok(accumulator)
    }

    pub(super) fn save(&self, accumulator: &Accumulator) -> Result<()> {
        let _span = tracing::debug_span!("checkpoint").entered();
        format::write(&self.file, Role::Checkpoint, (&self.job, self.part), accumulator, None)
    }
}

/// The noise at which a job's items stop. Without one, none does.
fn noise(job: &Identity) -> f32 {
    job.get(NOISE).and_then(|word| word.parse().ok()).unwrap_or(0.0)
}
