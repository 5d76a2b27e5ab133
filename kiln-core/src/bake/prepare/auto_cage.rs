//! Fits a cage to the two meshes: how far each low triangle's rays reach, and where they point.

use std::collections::BTreeMap;

use bytemuck::Zeroable;
use kernel_std::math::Vec4;
use kernels_ptx::bake::auto_cage::{Crease, Reach};
use rayon::prelude::*;
use scene::Scene;
use scene::glam::DVec3;

use super::creases::{Aim, Shell, nearest_on};
use super::face::Face;
use super::gaps::{self, Gap};
use super::roles::{Cage, Roles};
use crate::Result;

/// The vertices of high meshes that a bake measures, and the fewest for one set of matched names.
const POINTS: [usize; 2] = [1 << 18, 1 << 12];

/// Rays reach this many times as far as the measured gaps. One that leans at a cube's corner needs √3.
const SAFETY: f64 = 2.0;

/// A crease's band is this many times as wide as the gap there. Rays that turn in less than one would cross.
const BAND: f64 = 2.0;

/// As a share of an object's diagonal, the least gap that is allowed for.
const LEAST_GAP: f64 = 1e-3;

/// What lies farther off than this share of an object's diagonal, and than four times its usual gap, is no part of it.
const MOST_GAP: f64 = 0.1;

/// About the most bytes that fitting takes for a low triangle.
const FACE_BYTES: u64 = 1024;

/// The cages of the objects that get one, by instance.
#[derive(Debug, Default)]
pub(crate) struct AutoCages(BTreeMap<usize, Fitted>);

/// A low object that gets one.
struct Low<'a> {
    instance: usize,
    faces: &'a [Face],
    averages: bool,
}

#[derive(Debug)]
struct Fitted {
    /// For each face, how far above it rays start and how far below it they end.
    reaches: Vec<[f64; 2]>,
    aim: Aim,
}

/// The arrays of [`AutoCageArg`](kernels_ptx::bake::auto_cage::AutoCageArg).
#[derive(Debug, Default)]
pub(crate) struct AutoCageTables {
    pub(crate) reaches: Vec<Reach>,
    pub(crate) nearby: Vec<u32>,
    pub(crate) creases: Vec<Crease>,
}

impl AutoCages {
    pub(crate) fn new(scene: &Scene, roles: &Roles, faces: &[Face]) -> Result<Self> {
        let _span = tracing::debug_span!("fit cage").entered();
        // Objects that show the same high meshes share those out among them.
        let mut groups = BTreeMap::<usize, Vec<_>>::new();
        for target in &roles.targets {
            let first = faces.partition_point(|face| (face.instance as usize) < target.instance);
            let count =
                faces[first..].partition_point(|it| it.instance as usize == target.instance);
            if let (Cage::Auto { averages }, Some(sources)) = (target.cage, target.sources) {
                let object =
                    Low { instance: target.instance, faces: &faces[first..][..count], averages };
                groups.entry(sources).or_default().push(object);
            }
        }
        if groups.is_empty() {
            return Ok(Self::default());
        }
        scene::host::claim(FACE_BYTES * faces.len() as u64)?;
        let budget = (POINTS[0] / groups.len()).max(POINTS[1]);
        let fit_group = |(&sources, objects): (&usize, &Vec<Low>)| {
            let shells: Vec<_> = objects.par_iter().map(|it| Shell::new(scene, it.faces)).collect();
            let mut gaps = vec![Vec::new(); shells.len()];
            for gap in gaps::measure(scene, &Vec::from_iter(&shells), roles.group(sources), budget)
            {
                gaps[gap.shell as usize].push(gap);
            }
            let fit = |(&Low { instance, averages, .. }, shell, gaps)| {
                (instance, Fitted::new(&shell, gaps, averages))
            };
            (objects, shells, gaps).into_par_iter().map(fit).collect::<Vec<_>>()
        };
        let cages = Self(groups.par_iter().flat_map(fit_group).collect());
        for (&instance, Fitted { reaches, .. }) in &cages.0 {
            let heights = reaches.iter().map(|reach| reach[0]);
            let [usual, most] = quantiles(heights, [0.5, 1.0]).map(|height| height as f32);
            let name = scene::printable(&scene.instances[instance].name);
            tracing::info!("the rays of \"{name}\" start about {usual} out, and at most {most}");
        }
        Ok(cages)
    }

    /// Adds the cage of an instance to the tables, and returns the directions at its corners, unless it averages.
    pub(crate) fn store(
        &self,
        instance: usize,
        first_face: usize,
        origin: DVec3,
        tables: &mut AutoCageTables,
    ) -> Vec<[Vec4; 3]> {
        let Fitted { reaches, aim } = &self.0[&instance];
        let narrow = |vector: DVec3| kernel_std::math::Vec3::from(vector.as_vec3().to_array());
        let first_crease = tables.creases.len() as u32;
        tables.creases.extend(aim.segments.iter().map(|segment| Crease {
            ends: segment.ends.map(|end| narrow(end - origin)),
            directions: segment.directions.map(narrow),
            band: (segment.band as f32).max(f32::MIN_POSITIVE),
        }));
        tables.reaches.resize(first_face, Reach::zeroed());
        let mut nearby = aim.nearby.iter().peekable();
        for (face, reach) in (0..).zip(reaches) {
            let first = tables.nearby.len() as u32;
            while let Some([_, segment]) = nearby.next_if(|it| it[0] == face) {
                tables.nearby.push(first_crease + segment);
            }
            let [height, depth] = reach.map(|distance| distance as f32);
            tables.reaches.push(Reach {
                height,
                depth,
                creases: [first, tables.nearby.len() as u32],
            });
        }
        aim.straight.iter().map(|corners| corners.map(|it| narrow(it).extend(0.0))).collect()
    }
}

impl Fitted {
    /// With `averages`, it leaves the aim to averaged normals.
    fn new(shell: &Shell, mut gaps: Vec<Gap>, averages: bool) -> Self {
        let corners = shell.corners.as_flattened();
        let empty = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        let (low, high) =
            corners.iter().fold(empty, |(low, high), &at| (low.min(at), high.max(at)));
        let diagonal = low.distance(high);
        let least = LEAST_GAP * diagonal;

        let mut nearest = vec![f64::INFINITY; shell.corners.len()];
        for &Gap { face, distance, .. } in &gaps {
            nearest[face as usize] = nearest[face as usize].min(distance.abs());
        }
        let [usual] = quantiles(nearest.iter().copied().filter(|it| it.is_finite()), [0.5]);
        gaps.retain(|gap| gap.distance.abs() <= (MOST_GAP * diagonal).max(4.0 * usual));

        // The greatest gap above and below the faces round each vertex, and the greatest at each edge.
        let mut around = vec![None::<[f64; 2]>; corners.len()];
        let mut at_edges = vec![least.max(usual); corners.len()];
        for &Gap { face, foot, distance, .. } in &gaps {
            for corner in 3 * face..3 * face + 3 {
                let [above, below] =
                    around[shell.places[corner as usize] as usize].get_or_insert([0.0; 2]);
                (*above, *below) = (above.max(distance), below.max(-distance));
                if nearest_on(shell.edge(corner), foot).distance(foot) <= distance.abs() {
                    at_edges[corner as usize] = at_edges[corner as usize].max(distance.abs());
                }
            }
        }
        let around = &around;
        let [above, below] = [0, 1].map(|side| {
            let [middling, large] =
                quantiles(around.iter().flatten().map(|it| it[side]), [0.5, 0.9]);
            // No point may have fallen on the peak of a face, or on any of it.
            move |&place: &u32| around[place as usize].map_or(large, |it| it[side].max(middling))
        });
        let reach = |places: &[u32; 3]| {
            let height = SAFETY * places.iter().map(above).fold(least, f64::max);
            [height, height + SAFETY * places.iter().map(below).fold(least, f64::max)]
        };
        Self {
            reaches: shell.places.as_chunks().0.iter().map(reach).collect(),
            aim: match averages {
                true => Aim::default(),
                false => shell.aim(|corner| BAND * at_edges[corner as usize]),
            },
        }
    }
}

/// The values that these shares of all lie below, or zeros if there are none.
fn quantiles<const N: usize>(values: impl Iterator<Item = f64>, shares: [f64; N]) -> [f64; N] {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    let last = values.len().saturating_sub(1);
    shares.map(|share| values.get((share * last as f64) as usize).copied().unwrap_or(0.0))
}
