//! Surfaces baked to their UV layout, or to their vertices.
//!
//! A bake has three phases. A plan prepares a list of records on the host, one for each
//! covered texel. An evaluator gives the sums of any range of them on a device, and those depend on
//! the record alone, so a [`Runner`] may cut them up as it likes. `finish` makes pictures and a
//! report of the sums, without the scene.

mod finish;
mod job;
mod pass;
mod prepare;
mod session;
mod settings;
mod write_back;

use device_api::{Device, Watch};
use scene::Scene;

pub use self::finish::report::{BakeReport, TexelPlace, TrianglePlace};
pub(crate) use self::finish::stored::finish_stored;
pub(crate) use self::job::BakeOrder;
pub use self::pass::BakePass;
pub use self::settings::{
    BakeSettings, BakeTarget, Green, HighToLow, IdSource, LightPaths, NormalSpace, Texels,
};
use crate::{Picture, Result, Runner, Stats};

/// A finished bake.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Baked {
    /// For each pass in order, a picture for each tile. A covered texel or one of the margin has
    /// alpha 1, and any other is all zeros.
    pub pictures: Vec<Picture>,
    /// The UDIM number of each tile. Only [`BakeTarget::Udim`] has others than 1001.
    pub tiles: Vec<u32>,
    /// The indices of the instances that were baked, in rising order.
    pub objects: Vec<usize>,
    /// What is wrong with the UVs or the projection.
    pub report: BakeReport,
    /// Where that is, for each tile, if [`BakeSettings::mask`] asks: a sound texel is grey, an
    /// overlap red, a miss blue, and a triangle without UV area green.
    pub masks: Vec<Picture>,
    /// Its figures.
    pub stats: Stats,
    /// After a merge, a hash of the objects' triangles, to know their scene by.
    pub(crate) shape: Option<u64>,
}

/// Bakes some passes of a scene. If the watch cancels, that is [`Error::Cancelled`](crate::Error).
///
/// ```
/// use kiln::{BakePass, BakeSettings};
///
/// let device = kiln::DeviceSpec::Auto.open(None)?;
/// let mut settings = BakeSettings::default();
/// settings.objects = vec!["Vase".into()];
/// settings.passes = vec![BakePass::AmbientOcclusion, BakePass::Normal];
/// (settings.size, settings.samples) = ([32, 32], Some(4));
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
