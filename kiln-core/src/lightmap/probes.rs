//! Light probes. A probe is some tiny triangles that no ray sees, each with a texel of the atlas, so it is baked,
//! resumed and merged with the lightmaps. Its harmonics come from the irradiance of those triangles.

use std::f64::consts::PI;

use scene::glam::{DAffine3, DVec3, UVec3, Vec3, dvec3};
use scene::{Instance, Material, Mesh, Primitive, Scene};
use serde::Serialize;

use crate::bake::{Cover, Level, ProbeGrid};
use crate::error::require;
use crate::limits::{PROBES, pages};
use crate::{Atlas, AtlasRect, Picture, Result};

/// The six of an ambient cube, and the 32 of a quadrature.
const FACES: u32 = 38;

/// A probe with this many buried faces is inside something.
const BURIED_FACES: usize = 3;

/// A grid of probes. It serialises to what `docs/lightmaps.md` describes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Probes {
    /// The world position of the first.
    pub origin: [f64; 3],
    /// The distance between neighbours.
    pub spacing: f64,
    /// Their number along x, y and z. In the lists, x changes fastest.
    pub counts: [u32; 3],
    /// The radiance in nine real spherical harmonics, in the order and with the signs of three.js.
    pub harmonics: Vec<[[f32; 3]; 9]>,
    /// The irradiance over π of a surface that faces +x, −x, +y, −y, +z and −z.
    pub cubes: Vec<[[f32; 3]; 6]>,
    /// Whether each lies inside geometry, and so has the light of its neighbours.
    pub inside: Vec<bool>,
}

/// Each face's normal, and its share of the sphere. The corners of an icosahedron and of its dodecahedron integrate
/// polynomials up to degree 9 exactly (McLaren, 1963), and irradiance has next to nothing above that.
fn normals() -> Vec<(DVec3, f64)> {
    let golden = (1.0 + 5f64.sqrt()) / 2.0;
    let mut all = Vec::from_iter(DVec3::AXES.iter().flat_map(|&axis| [(axis, 0.0), (-axis, 0.0)]));
    for [s, t] in [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]] {
        for ([a, b], share) in [([1.0, golden], 5.0 / 168.0), ([golden, 1.0 / golden], 9.0 / 280.0)]
        {
            let [a, b] = [s * a, t * b];
            all.extend(
                [dvec3(0.0, a, b), dvec3(a, b, 0.0), dvec3(b, 0.0, a)]
                    .map(|it| (it.normalize(), share)),
            );
        }
        all.extend([1.0, -1.0].map(|z| (dvec3(s, t, z).normalize(), 9.0 / 280.0)));
    }
    all
}

/// The harmonics at a direction, each over the share of its band that irradiance over π keeps
/// (Ramamoorthi and Hanrahan, 2001).
fn basis(DVec3 { x, y, z }: DVec3) -> [f64; 9] {
    let [zeroth, first, second] = [1.0, 3.0, 15.0].map(|it: f64| (it / (4.0 * PI)).sqrt());
    let [first, second] = [first * 1.5, second * 4.0];
    let zonal = (3.0 * z * z - 1.0) / 12f64.sqrt();
    let [xy, yz, zz, xz, xx] =
        [x * y, y * z, zonal, x * z, (x * x - y * y) / 2.0].map(|it| it * second);
    [zeroth, first * y, first * z, first * x, xy, yz, zz, xz, xx]
}

/// Adds probes at the middles of cells that cover the scene, and pages for them.
pub(super) fn add(scene: &mut Scene, atlas: &mut Atlas, spacing: f64) -> Result<ProbeGrid> {
    let scene::Bounds { min, mut max } = scene.bounds().unwrap_or_default();
    max.y = max.y.max(min.y + spacing);
    let counts = ((max - min) / spacing - 1e-6).ceil().max(DVec3::ONE);
    let count = counts.element_product();
    require!(
        count <= f64::from(PROBES),
        "a spacing of {} gives {count} probes; the limit is {PROBES}",
        spacing as f32
    );
    let origin = min.midpoint(max) - (counts - 1.0) * spacing / 2.0;
    let grid = ProbeGrid { origin: origin.into(), spacing, counts: counts.as_uvec3().into() };

    let [width, height] = atlas.size;
    let (count, across) = (count as u32, width / FACES);
    let first_page = atlas.pages;
    atlas.pages += count.div_ceil(across * height);
    require!(atlas.pages <= pages(atlas.size), "the probes need more pages than a bake can hold");

    let mut faces = Primitive::new([], [], scene.materials.len());
    let mut uvs = Vec::new();
    for (index, (normal, _)) in (0..).zip(normals()) {
        let (x, y) = normal.any_orthonormal_pair();
        let y = if x.cross(y).dot(normal) > 0.0 { y } else { -y };
        faces.positions.extend(
            [-x - y, 2.0 * x - y, 2.0 * y - x]
                .map(|it| (it * spacing / 256.0).as_vec3().to_array()),
        );
        faces.triangles.push([0, 1, 2].map(|corner| 3 * index + corner));
        uvs.push(
            [[0.125, 0.125], [0.875, 0.125], [0.125, 0.875]].map(|[u, v]| [index as f32 + u, v]),
        );
    }
    for probe in 0..count {
        let position = origin + grid.cell(probe).as_dvec3() * spacing;
        scene.instances.push(Instance::new(
            "probe",
            scene.meshes.len(),
            DAffine3::from_translation(position),
        ));
        let [left, top] = [probe % across * FACES, probe / across % height];
        let scale = atlas.size.map(|side| 1.0 / f64::from(side));
        let offset = [f64::from(left) * scale[0], f64::from(top) * scale[1]];
        let page = first_page + probe / across / height;
        atlas.rects.push(Some(AtlasRect { page, scale, offset, texels: [left, top, FACES, 1] }));
    }
    scene.materials.push(Material::diffuse([1.0; 3]));
    scene.meshes.push(Mesh::new("probe", [faces]));
    atlas.meshes.push(vec![uvs]);
    Ok(grid)
}

impl ProbeGrid {
    fn cell(&self, probe: u32) -> UVec3 {
        let [x, y, _] = self.counts;
        UVec3::new(probe % x, probe / x % y, probe / x / y)
    }

    fn neighbours(&self, probe: u32) -> impl Iterator<Item = usize> {
        let [x, y, _] = self.counts;
        let (cell, counts) = (self.cell(probe), self.counts);
        let axes = [1, x, x * y].into_iter().enumerate();
        let both = move |(axis, step): (usize, u32)| {
            [
                (cell[axis] > 0).then(|| probe - step),
                (cell[axis] + 1 < counts[axis]).then(|| probe + step),
            ]
        };
        axes.flat_map(both).flatten().map(|probe| probe as usize)
    }
}

impl Probes {
    pub(super) fn new(grid: ProbeGrid, level: &Level, pages: &[Picture], cover: &[Cover]) -> Self {
        let [width, height] = level.atlas.size.map(|side| side as usize);
        let read = |rect: &Option<AtlasRect>| {
            let mut faces = [Vec3::ZERO; FACES as usize];
            let Some(AtlasRect { page, texels: [left, top, FACES, 1], .. }) = *rect else {
                return (faces, true);
            };
            let first = top as usize * width + left as usize;
            for (face, &[r, g, b, _]) in
                faces.iter_mut().zip(&pages[page as usize].pixels()[first..])
            {
                *face = Vec3::new(r, g, b);
            }
            let own = &cover[page as usize * width * height + first..][..faces.len()];
            (faces, own.iter().filter(|&&it| it == Cover::Buried).count() >= BURIED_FACES)
        };
        let (mut faces, inside): (Vec<_>, Vec<bool>) =
            level.atlas.rects[level.objects..].iter().map(read).unzip();
        fill(&grid, &mut faces, &inside);

        let weights = Vec::from_iter(
            normals().iter().map(|&(at, share)| basis(at).map(|it| it * share * 4.0 * PI)),
        );
        let harmonics = |faces: &[Vec3; FACES as usize]| {
            std::array::from_fn(|index| {
                let terms = faces
                    .iter()
                    .zip(&weights)
                    .map(|(light, weights)| light.as_dvec3() * weights[index]);
                terms.sum::<DVec3>().as_vec3().into()
            })
        };
        Self {
            origin: grid.origin,
            spacing: grid.spacing,
            counts: grid.counts,
            harmonics: faces.iter().map(harmonics).collect(),
            cubes: faces
                .iter()
                .map(|faces| std::array::from_fn(|side| faces[side].into()))
                .collect(),
            inside,
        }
    }

    /// The cubes as Bevy's irradiance volume: the texture's size, and its texels. Each axis has a third of its
    /// depth, and there the side that faces along the axis has the first half of its rows.
    pub(super) fn volume(&self) -> ([u32; 3], Vec<[f32; 4]>) {
        let [x, y, z] = self.counts.map(|count| count as usize);
        let texel = |index: usize| {
            let [column, row, slice] = [index % x, index / x % (2 * y), index / x / (2 * y)];
            let cube = self.cubes.get(column + x * (row % y + y * (slice % z)));
            let [r, g, b] = cube.map_or([0.0; 3], |cube| cube[2 * (slice / z) + row / y]);
            [r, g, b, 1.0]
        };
        ([x, 2 * y, 3 * z].map(|side| side as u32), (0..6 * x * y * z).map(texel).collect())
    }
}

/// Goes inwards ring by ring, and gives each probe that is inside the mean of its neighbours that have light.
fn fill(grid: &ProbeGrid, faces: &mut [[Vec3; FACES as usize]], inside: &[bool]) {
    let mut lacks = inside.to_vec();
    let mut ring = Vec::from_iter((0..inside.len()).filter(|&probe| inside[probe]));
    while !ring.is_empty() {
        let mean = |&probe: &usize| {
            let lit = Vec::from_iter(grid.neighbours(probe as u32).filter(|&other| !lacks[other]));
            let mean = |face: usize| {
                lit.iter().map(|&other| faces[other][face]).sum::<Vec3>() / lit.len() as f32
            };
            (!lit.is_empty()).then(|| (probe, std::array::from_fn(mean)))
        };
        let filled = Vec::from_iter(ring.iter().filter_map(mean));
        for &(probe, light) in &filled {
            (faces[probe], lacks[probe]) = (light, false);
        }
        ring = filled
            .iter()
            .flat_map(|&(probe, _)| grid.neighbours(probe as u32))
            .filter(|&it| lacks[it])
            .collect();
        ring.sort_unstable();
        ring.dedup();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quadrature_is_exact_up_to_degree_eight() {
        let axis = dvec3(1.0, 2.0, 3.0).normalize();
        for degree in [0, 2, 4, 6, 8] {
            let power = |at: DVec3| (0..degree).fold(1.0, |product, _| product * at.dot(axis));
            let mean: f64 = normals().iter().map(|&(at, share)| share * power(at)).sum();
            assert!((mean - 1.0 / f64::from(degree + 1)).abs() < 1e-12, "{degree}: {mean}");
        }
    }
}
