//! Surfaces baked to their UV layout, or to their vertices.
//!
//! A bake has three phases. `prepare` makes a list of records on the host, one for each covered
//! texel. A `session` gives the sums of any range of them on a device. A record's sums depend on that
//! record alone, so a [`Runner`] may cut the list up as it likes. `finish` makes pictures and a report
//! of the sums, without the scene.

mod cage_buffers;
mod finish;
mod job;
mod level;
mod material;
mod options;
mod pass;
mod prepare;
mod session;
mod settings;
mod sources;
mod write_back;

use device_api::{Device, Watch};
use scene::Scene;

pub use self::finish::Baked;
pub(crate) use self::finish::Cover;
pub(crate) use self::finish::made_from::MadeFrom;
pub use self::finish::report::{BakeReport, TexelPlace, TrianglePlace};
pub(crate) use self::finish::stored::StoredBake;
pub(crate) use self::job::BakeSpec;
pub(crate) use self::level::{Level, MaskedLamp, ProbeGrid};
pub use self::options::{BakeTarget, Green, IdSource, LightPaths, NormalSpace, Texels};
pub use self::pass::BakePass;
pub use self::settings::{BakeSettings, HighToLow};
use crate::{Picture, Result, Runner};

/// Bakes some passes of a scene. If the watch cancels, that is [`Error::Cancelled`](crate::Error).
///
/// ```
/// use kiln::{BakePass, BakeSettings};
///
/// let device = kiln::DeviceSpec::Auto.open(None)?;
/// let mut settings = BakeSettings::default();
/// settings.objects = vec!["Vase".into()];
/// settings.passes = vec![BakePass::AmbientOcclusion, BakePass::Normal];
/// settings.size = [32, 32];
/// settings.samples = Some(4);
/// let baked = kiln::bake(&*device, &kiln::example_scene(), &settings, &mut ())?;
/// assert_eq!(baked.pictures[1].pass(), "normal");
/// assert!(baked.report.faults().is_empty());
/// # Ok::<(), kiln::Error>(())
/// ```
pub fn bake(
    device: &dyn Device,
    scene: &Scene,
    settings: &BakeSettings,
    watch: &mut dyn Watch,
) -> Result<Baked> {
    Runner::new([device]).bake(scene, settings, watch)
}

impl Runner<'_> {
    /// Bakes some passes of a scene, on the terms of [`render`](Runner::render).
    pub fn bake(
        &self,
        scene: &Scene,
        settings: &BakeSettings,
        watch: &mut dyn Watch,
    ) -> Result<Baked> {
        let (baked, mut stats) = self.whole(&BakeSpec::new(scene, settings)?, watch)?;
        stats.digest = Picture::digest(&baked.pictures);
        Ok(Baked { stats, ..baked })
    }
}
