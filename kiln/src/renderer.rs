//! A render that stays on its device, for a window.

use device_api::{Budget, Device, Outcome, Plan, Samples, Task, Watch};
use kernels_ptx::entries::CONVERT_FILM;
use scene::Scene;

use crate::job::work::{Order, Work};
use crate::render::{RenderOrder, Stage};
use crate::tracer::overlap;
use crate::{Film, RenderSettings, Result, Tracing};

/// A scene on a device, and a film that gathers its samples. It allocates only when it is made.
///
/// ```
/// use std::ops::ControlFlow;
///
/// let device = kiln::DeviceSpec::Cpu.open(None)?;
/// let mut settings = kiln::RenderSettings::default();
/// (settings.size, settings.tracing.samples) = ([32, 18], 4);
/// let mut renderer = kiln::Renderer::new(&*device, &kiln::example_scene(), &settings)?;
/// let (film, mut shown) = (renderer.film().clone(), None);
/// let outcome = renderer.run(&mut |_: kiln::Progress| {
///     shown = film.picture(kiln::RenderPass::Combined).ok();
///     ControlFlow::Continue(())
/// })?;
/// assert!(outcome.is_complete());
/// assert_eq!(shown, Some(film.picture(kiln::RenderPass::Combined)?));
/// # Ok::<(), kiln::Error>(())
/// ```
#[derive(Debug)]
pub struct Renderer<'d> {
    film: Film<'d>,
    stage: Stage,
    tracing: Tracing,
    done: u64,
}

impl<'d> Renderer<'d> {
    /// Packs the scene, loads the kernels and allocates.
    pub fn new(device: &'d dyn Device, scene: &Scene, settings: &RenderSettings) -> Result<Self> {
        let order = RenderOrder::new(scene, settings)?;
        let mode = order.choose(device.info(), Budget::of(device, None)).mode;
        let (module, work) =
            overlap(|| device.load(&order.kernels(mode).with(&CONVERT_FILM)), || order.prepare());
        let (module, work) = (module?, work?);
        // The whole film stays on the device, so only the pool can shrink.
        let mut needs = work.needs(device.info(), mode);
        needs.fixed.extend(Film::buffers(&settings.tile()));
        let (_, (stage, film)) = Plan::allocate(device, &needs, None, |plan| {
            let stage = work.stage(device, &module, mode, plan)?;
            Ok((stage, Film::new(device, &module, settings.tile())?))
        })?;
        Ok(Self { film, stage, tracing: settings.tracing, done: 0 })
    }

    /// Its film.
    pub fn film(&self) -> &Film<'d> {
        &self.film
    }

    /// Traces until every pixel has its samples, or the watch cancels. Another call goes on from
    /// there, to the same bits as one call would have given.
    pub fn run(&mut self, watch: &mut dyn Watch) -> Result<Outcome> {
        let samples = Samples::fresh(0..self.tracing.samples).resume(self.done);
        let task = Task::render(
            &mut self.stage.workspace,
            &self.stage.pipeline,
            &self.film.sums,
            self.film.tile,
            samples,
        );
        // After a failure the sums are in doubt, so the next call starts again.
        self.done = 0;
        let outcome = self.film.device.task(task, watch)?;
        self.done = outcome.progress.done;
        Ok(outcome)
    }

    /// Raises the samples that [`run`](Renderer::run) gives each pixel.
    pub fn add_samples(&mut self, samples: u32) -> Result<()> {
        let tracing =
            Tracing { samples: self.tracing.samples.saturating_add(samples), ..self.tracing };
        tracing.check()?;
        self.tracing = tracing;
        Ok(())
    }
}
