//! The calls that take either kind of job: planning one, running a part of one, and merging parts.

pub(crate) mod merge;

use device_api::Watch;
use scene::Scene;

use crate::bake::BakeSpec;
use crate::render::job::RenderSpec;
use crate::{
    BakeSettings, DevicePlan, MemoryPlan, OutputFile, Part, RenderSettings, Result, Runner, Stats,
};

/// A render or a bake, by its settings.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Job<'a> {
    /// Pictures through a camera.
    Render(&'a RenderSettings),
    /// Surfaces to textures or vertices.
    Bake(&'a BakeSettings),
}

impl Runner<'_> {
    /// Does one part of a job, and writes it for [`merge`](crate::merge()). The digest is that of the part's sums.
    pub fn part(
        &self,
        scene: &Scene,
        job: Job,
        part: Part,
        file: &OutputFile,
        watch: &mut dyn Watch,
    ) -> Result<Stats> {
        match job {
            Job::Render(settings) => {
                self.write_part(&RenderSpec::new(scene, settings)?, part, file, watch)
            }
            Job::Bake(settings) => {
                self.write_part(&BakeSpec::new(scene, settings)?, part, file, watch)
            }
        }
    }

    /// What a job, or a part of it, would allocate on each device. It allocates nothing there.
    pub fn plan(&self, scene: &Scene, job: Job, part: Option<Part>) -> Result<Vec<DevicePlan>> {
        Ok(self.memory_plan(scene, job, part)?.devices)
    }

    /// The same, with what it would take of the host. It fails where the job would for want of memory.
    pub fn memory_plan(&self, scene: &Scene, job: Job, part: Option<Part>) -> Result<MemoryPlan> {
        match job {
            Job::Render(settings) => self.plans(&RenderSpec::new(scene, settings)?, part),
            Job::Bake(settings) => self.plans(&BakeSpec::new(scene, settings)?, part),
        }
    }
}
