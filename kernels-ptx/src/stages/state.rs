//! The pool of paths in split mode, as a structure of arrays.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4};
use kernel_std::{Cells, Columns, Slots, Wave};
use tracer::geometry::Hit;
use tracer::medium::Media;
use tracer::shadow::ShadowRay;
use tracer::{Scene, Variant};

use super::path::{Passage, Segment};
use super::{Path, plane};

/// The pool of split mode.
///
/// A path has no fixed index. In each round it lies at the position that it got in the queue of rays,
/// its *place*, so neighbouring threads read and write neighbours however the paths come and go.
/// Shading moves the survivors to a second set of arrays, and the sets swap with each round.
#[derive(Clone, Copy, Debug)]
pub struct State<'a> {
    /// The segments and histories of both sets.
    paths: Records<'a, 4>,
    pub(super) hits: Cells<'a, Hit>,
    /// A set for each of the [`SHADOWS`](super::SHADOWS).
    shadow_rays: Records<'a, 4>,
    /// Those of both sets, in a scene with glass.
    passages: Option<Records<'a, 2>>,
    /// The set that this round reads.
    current: u32,
}

impl<'a> State<'a> {
    /// Lays the arrays out. Only the last depends on whether the scene has glass.
    #[inline(always)]
    pub fn new(columns: &mut Columns<'a>, has_glass: bool) -> Self {
        let hits = columns.column::<Hit>();
        let paths = Records::new(columns, hits.len());
        let shadow_rays = Records::new(columns, hits.len());
        let passages = if has_glass { Some(Records::new(columns, hits.len())) } else { None };
        Self { paths, hits, shadow_rays, passages, current: 0 }
    }

    /// All that lies at place 0, for a replay to show.
    pub fn first_records(&self) -> ([Path; 2], Hit, [ShadowRay; 2]) {
        let paths = [0, 1].map(|current| Self { current, ..*self }.path(0));
        (paths, self.hits.get(0), [0, 1].map(|set| self.shadow_ray(set, 0)))
    }

    /// The arrays in this round, for a stage that leaves the paths alone.
    #[inline(always)]
    pub(super) fn without_passages(wave: Wave<'a>) -> Self {
        Self { current: (wave.refill.round % 2) as u32, ..Self::new(&mut wave.columns(), false) }
    }

    /// The arrays in this round.
    #[inline(always)]
    pub(super) fn of<F: Variant>(wave: Wave<'a>, scene: &Scene) -> Self {
        let state = Self::new(&mut wave.columns(), F::GLASS && scene.has_glass != 0);
        Self { current: (wave.refill.round % 2) as u32, ..state }
    }

    #[inline(always)]
    pub(super) fn path(&self, place: u32) -> Path {
        let [origin, direction, throughput, normal] = self.paths.get(self.current, place);
        let segment: Segment = bytemuck::cast([origin, direction]);
        let passage = match self.passages {
            Some(passages) => bytemuck::cast(passages.get::<2>(self.current, place)),
            None => Passage::new(segment.origin, Media::NONE),
        };
        Path { segment, history: bytemuck::cast([throughput, normal]), passage }
    }

    /// Stores a path that is traced in this round.
    #[inline(always)]
    pub(super) fn set_path(&self, place: u32, path: Path) {
        let [origin, direction, throughput, normal, scatter_origin, media] = parts(path);
        self.paths.set(self.current, place, [origin, direction, throughput, normal]);
        if let Some(passages) = self.passages {
            passages.set(self.current, place, [scatter_origin, media]);
        }
    }

    /// Stores a path that is traced in the next round.
    #[inline(always)]
    pub(super) fn set_next_path(&self, place: u32, path: Path) {
        Self { current: self.current ^ 1, ..*self }.set_path(place, path);
    }

    /// A shadow ray lies at the place of the path that cast it. Its last array is touched only if it
    /// [is long](ShadowRay::is_long).
    #[inline(always)]
    pub(super) fn shadow_ray(&self, set: u32, index: u32) -> ShadowRay {
        let [origin, direction, radiance] = self.shadow_rays.get(set, index);
        let mut all = [origin, direction, radiance, Vec4::zeroed()];
        if bytemuck::cast::<_, ShadowRay>(all).is_long() {
            all[3] = self.shadow_rays.arrays.get(self.shadow_rays.at(set, 3, index));
        }
        bytemuck::cast(all)
    }

    #[inline(always)]
    pub(super) fn set_shadow_ray(&self, set: u32, index: u32, ray: ShadowRay) {
        let [origin, direction, radiance, detour] = parts(ray);
        self.shadow_rays.set(set, index, [origin, direction, radiance]);
        if ray.is_long() {
            self.shadow_rays.arrays.set(self.shadow_rays.at(set, 3, index), detour);
        }
    }
}

#[inline(always)]
fn parts<const N: usize>(record: impl Pod) -> [Vec4; N] {
    bytemuck::cast(record)
}

/// Two sets of records of `N` × 16 bytes, with an array for each 16: the most that a thread moves at
/// once.
#[derive(Clone, Copy, Debug)]
struct Records<'a, const N: usize> {
    arrays: Cells<'a, Vec4>,
    len: u32,
}

impl<'a, const N: usize> Records<'a, N> {
    #[inline(always)]
    fn new(columns: &mut Columns<'a>, len: u32) -> Self {
        Self { arrays: columns.columns(2 * N as u32), len }
    }

    #[inline(always)]
    fn at(&self, set: u32, array: u32, index: u32) -> u32 {
        (set * N as u32 + array) * self.len + index
    }

    /// The first `M` parts of a record.
    #[inline(always)]
    fn get<const M: usize>(&self, set: u32, index: u32) -> [Vec4; M] {
        let mut parts = [Vec4::ZERO; M];
        for (array, part) in (0..).zip(&mut parts) {
            *part = self.arrays.get(self.at(set, array, index));
        }
        parts
    }

    #[inline(always)]
    fn set<const M: usize>(&self, set: u32, index: u32, parts: [Vec4; M]) {
        for (array, part) in (0..).zip(&parts) {
            self.arrays.set(self.at(set, array, index), *part);
        }
    }
}

/// Adds light to a sample's slot. Adding zero would change no bit, so it touches no memory.
#[inline(always)]
pub(super) fn add_radiance(slots: Slots, slot: u32, radiance: Vec3) {
    if radiance != Vec3::ZERO {
        slots.set(plane::COMBINED, slot, slots.get(plane::COMBINED, slot) + radiance.extend(0.0));
    }
}
