//! A job's state in a file, to go on from.

use std::path::Path;

use super::accumulator::{Accumulator, coalesce};
use super::format::{self, Reader, Role};
use super::kind::{Identity, Layer};
use super::part::Part;
use crate::{OutputFile, Result};

pub(super) struct Checkpoint {
    file: OutputFile,
    job: Identity,
    part: Part,
}

impl Checkpoint {
    /// Checks that the file can be written, and that one which is there is of this job.
    pub(super) fn new(path: &Path, job: Identity, part: Part) -> Result<Self> {
        let checkpoint = Self { file: OutputFile::new(path)?, job, part };
        checkpoint.open()?;
        Ok(checkpoint)
    }

    pub(super) fn path(&self) -> &Path {
        self.file.path()
    }

    fn open(&self) -> Result<Option<Reader<'_>>> {
        if let Ok(false) = self.path().try_exists() {
            return Ok(None);
        }
        let reader = Reader::open(self.path(), Role::Checkpoint)?;
        if let Some(difference) = reader.header.difference(&self.job) {
            return Err(reader.refuse(difference));
        }
        if reader.part != self.part {
            return Err(reader.refuse(format!("is of part {}, not {}", reader.part, self.part)));
        }
        Ok(Some(reader))
    }

    /// The state in the file, or that of a job not yet begun if there is no file.
    pub(super) fn load(&self, layers: &[Layer]) -> Result<Accumulator> {
        let mut accumulator = Accumulator::new(layers, self.part)?;
        let Some(reader) = self.open()? else { return Ok(accumulator) };
        let shape = |layer: &Layer| (layer.items, layer.planes);
        if !reader.header.layers().iter().map(shape).eq(layers.iter().map(shape)) {
            return Err(reader.refuse("has other pixels than this job"));
        }
        for (index, state) in accumulator.layers.iter_mut().enumerate() {
            state.runs = coalesce(reader.header.runs(index));
            let had = state.runs.iter().map(|run| run.samples).max().unwrap_or(0);
            if had > state.layer.samples {
                return Err(reader.refuse(format!(
                    "has {had} samples already, more than the {} asked for",
                    state.layer.samples
                )));
            }
        }
        accumulator.dropped_samples = reader.header.dropped_samples;
        accumulator.numerics = reader.header.numerics.clone();
        reader.read(&mut accumulator.layers)?;
        format::warn_of_numerics("the checkpoint", &accumulator.numerics);
        Ok(accumulator)
    }

    pub(super) fn save(&self, accumulator: &Accumulator) -> Result<()> {
        let _span = tracing::debug_span!("checkpoint").entered();
        format::write(&self.file, Role::Checkpoint, (&self.job, self.part), accumulator, &[])
    }
}
