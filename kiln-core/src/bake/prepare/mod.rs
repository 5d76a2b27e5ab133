//! The first phase of a bake: all that the host prepares. It depends on the scene and the settings
//! alone.

pub(super) mod auto_cage;
pub(super) mod cage;
mod creases;
pub(super) mod face;
pub(super) mod facts;
mod gaps;
pub(super) mod layout;
pub(super) mod listing;
pub(super) mod params;
pub(super) mod raster;
pub(super) mod records;
pub(super) mod roles;
pub(super) mod sets;
pub(super) mod strips;
pub(super) mod tables;
pub(super) mod vertices;

use kernel_std::math::Vec4;
use rayon::prelude::*;
use scene::glam::DVec3;
use scene::{Packed, Scene, ValidScene};
use tracer::geometry::Hit;
use tracer::sampler::{Sampler, dimension};

use self::auto_cage::AutoCages;
use self::face::{Face, faces};
use self::facts::Facts;
use self::layout::Canvas;
use self::listing::Listing;
use self::params::PassParams;
use self::roles::Roles;
use self::sets::TextureSets;
use self::strips::Strips;
use self::tables::{Tables, tangents};
use crate::Result;
use crate::bake::options::BakeTarget;
use crate::bake::settings::BakeSettings;
use crate::job::kind::Scope;
use crate::trace::glass;

/// A bake that is ready for any device.
#[derive(Debug)]
pub(crate) struct PreparedBake<'a> {
    /// In the order of the settings, and then any guides.
    pub(crate) passes: Vec<PassParams>,
    pub(crate) scene: &'a Scene,
    pub(crate) settings: &'a BakeSettings,
    pub(crate) objects: Vec<usize>,
    pub(crate) facts: Facts,
    pub(crate) faces: Vec<Face>,
    pub(crate) canvas: Canvas,
    pub(crate) listing: Listing,
    pub(crate) packed: Packed,
    pub(crate) tables: Tables,
    pub(crate) tangents: Vec<[Vec4; 3]>,
}

impl<'a> PreparedBake<'a> {
    /// Builds the BVHs, fits the cages, makes the tangents and rasterises, all at once. The settings must have been
    /// checked.
    pub(crate) fn new(
        valid: ValidScene<'a>,
        settings: &'a BakeSettings,
        scope: Scope,
    ) -> Result<Self> {
        let _span = tracing::debug_span!("prepare").entered();
        let scene = valid.get();
        let roles = Roles::new(scene, settings)?;
        let faces = faces(scene, &roles.targets, settings)?;
        let facts = Facts::new(scene, &roles, settings)?;
        let passes = PassParams::all(scene, settings, largest_diagonal(scene, &faces));
        let grains = Vec::from_iter(passes.iter().map(PassParams::grain));
        let lay_out = || match settings.target {
            BakeTarget::Vertices => vertices::lay_out(scene, &roles.targets, &faces, settings)
                .map(|(canvas, layout)| (canvas, Listing::whole(layout))),
            _ => {
                let canvas = raster::canvas(&faces, facts.sets.len(), settings)?;
                let listing =
                    Listing::rasterise(&Strips::new(&faces, &canvas, settings), scope, &grains)?;
                Ok((canvas, listing))
            }
        };
        let pack = || Packed::from_valid(valid, &roles.pack_options(scene));
        let ((packed, cages), (tangents, laid_out)) = rayon::join(
            || rayon::join(pack, || AutoCages::new(scene, &roles, &faces)),
            || rayon::join(|| tangents(scene, &roles.targets, settings), lay_out),
        );
        let packed = packed?;
        let tangents = tangents?;
        let (canvas, listing) = laid_out?;

        let tables = Tables::new(scene, &packed, &roles, &faces, &cages?)?;
        if settings.passes.iter().any(|pass| pass.gathers_light()) {
            glass::warn_of_hidden_lamps(scene, &packed, || spread_over(&tables.points));
        }

        Ok(Self {
            passes,
            objects: roles.objects(),
            facts,
            tables,
            scene,
            settings,
            faces,
            canvas,
            listing,
            packed,
            tangents,
        })
    }

    /// The number of its records.
    pub(crate) fn records(&self) -> u32 {
        self.listing.counts.records
    }
}

impl BakeSettings {
    /// The numbers of the tiles that a bake of this scene gives, as in
    /// [`Baked::tiles`](crate::Baked::tiles). It needs no device, and builds no BVH.
    pub fn tiles(&self, scene: &Scene) -> Result<Vec<u32>> {
        self.check()?;
        scene.validate()?;
        let roles = Roles::new(scene, self)?;
        let sets = TextureSets::new(scene, &roles.objects(), self.target)?.pictures();
        Ok(raster::canvas(&faces(scene, &roles.targets, self)?, sets, self)?.tiles)
    }

    /// The names of the texture sets that a bake of this scene gives, as in [`Baked::sets`](crate::Baked::sets).
    pub fn sets(&self, scene: &Scene) -> Result<Vec<String>> {
        scene.validate()?;
        Ok(TextureSets::new(scene, &Roles::new(scene, self)?.objects(), self.target)?.names(scene))
    }
}

/// Points all over some faces, given one of each.
fn spread_over(faces: &[Hit]) -> Vec<Hit> {
    let point = |sample| {
        let face = faces.get(sample as usize * faces.len() / glass::POINTS as usize)?;
        let random = Sampler { key: 0, sample }.point(dimension::PIXEL);
        Some(Hit { barycentric: tracer::sampling::triangle(random), ..*face })
    };
    (0..glass::POINTS).filter_map(point).collect()
}

fn largest_diagonal(scene: &Scene, faces: &[Face]) -> f64 {
    let diagonal = |object: &[Face]| {
        let corners = object.iter().flat_map(|face| face.world_corners(scene));
        let empty = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        let (low, high) = corners.fold(empty, |(low, high), at| (low.min(at), high.max(at)));
        low.distance(high)
    };
    faces.par_chunk_by(|a, b| a.instance == b.instance).map(diagonal).reduce(|| 0.0, f64::max)
}
