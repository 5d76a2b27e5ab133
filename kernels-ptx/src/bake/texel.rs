//! The part of the surface that a texel shows.

use bytemuck::{Pod, Zeroable};
use kernel_std::internal::At;
use kernel_std::math::{Vec2, saturate};
use tracer::geometry::Hit;
use tracer::sampler::Sampler;
use tracer::sampling;

/// A covered texel.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Texel {
    /// The point that stands for the texel where a pass takes only one.
    pub centre: Hit,
    /// With its row, this keys its random numbers.
    pub column: u16,
    /// A bit for each point of the [`lattice`](Texel::lattice) that its samples keep to. With none, they spread
    /// freely. The highest bit is [`BEHIND`](Texel::BEHIND).
    pub points: u16,
    /// Its row, counted through all tiles.
    pub row: u32,
    /// The first of the patches that its samples spread over.
    pub first_patch: u32,
    /// The number of those patches. With none, every sample is at the centre.
    pub patches: u32,
}

/// A piece of a triangle, in its barycentric coordinates: a smaller triangle, or one whole texel.
///
/// A whole texel lies around its [`Texel::centre`], so all those of one triangle share one patch.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Patch {
    /// The first corner of a smaller triangle. It is a miss for a whole texel.
    pub corner: Hit,
    /// The two edges from that corner, or the texel's two sides.
    pub edges: [Vec2; 2],
    /// Where its share of the texel starts and ends. A texel's patches go from 0 to 1 in order.
    pub share: [f32; 2],
    /// Fills the struct up to its alignment.
    pub padding: [u32; 2],
}

impl Texel {
    /// The points of the [`lattice`](Texel::lattice).
    pub const POINTS: u32 = 15;
    /// All of it is buried, or its projecting ray met the high mesh from inside.
    pub const BEHIND: u16 = 1 << Self::POINTS;

    /// One of some points that are spread evenly over the unit square. None lies on a simple fraction of it, as
    /// walls do that follow a grid: a point in a wall's own plane is on neither side.
    #[inline(always)]
    pub fn lattice(index: u32) -> Vec2 {
        let cell = Vec2 { x: index as f32, y: ((4 * index + 2) % Self::POINTS) as f32 };
        (cell + Vec2 { x: 0.4627, y: 0.5381 }) * (1.0 / Self::POINTS as f32)
    }

    /// The sampler of one of its samples.
    #[inline(always)]
    pub fn sampler(&self, seed: u32, sample: u32) -> Sampler {
        Sampler::new(seed, self.coordinates(), sample)
    }

    /// A sampler whose errors cancel against its neighbours'. The texels of a block of 16×16 take runs of 256 from
    /// one sequence, in Morton order (Ahmed and Wonka, "Screen-Space Blue-Noise Diffusion of Monte Carlo Sampling
    /// Error via Hierarchical Ordering of Pixels", 2020). Past the samples that a path can count, each has its own.
    #[inline(always)]
    pub fn shared_sampler(&self, seed: u32, sample: u32) -> Sampler {
        let [x, y] = self.coordinates();
        let spread = |bits: u32| {
            let pairs = (bits & 3) | (bits & 12) << 2;
            (pairs | pairs << 1) & 0x55
        };
        let index = (sample >> 8) << 16 | (spread(x) | spread(y) << 1) << 8 | sample & 0xff;
        let is_shared = sample < 1 << 16;
        let coordinates = if is_shared { [x >> 4, y >> 4] } else { [x, y] };
        Sampler::new(
            if is_shared { seed } else { !seed },
            coordinates,
            if is_shared { index } else { sample },
        )
    }

    /// Its column and row.
    #[inline(always)]
    pub fn coordinates(&self) -> [u32; 2] {
        [self.column.into(), self.row]
    }

    /// Picks a point, uniformly over the texel's area in UV space, or from among its [`points`](Texel::points).
    #[inline(always)]
    pub fn point(&self, patches: &[Patch], mut random: Vec2) -> Hit {
        if self.patches == 0 {
            return self.centre;
        }
        let mut points = u32::from(self.points & !Self::BEHIND);
        if points != 0 {
            let count = points.count_ones();
            for _ in 0..((random.x * count as f32) as u32).min(count - 1) {
                points &= points - 1;
            }
            random = Self::lattice(points.trailing_zeros());
        }
        let mut low = self.first_patch;
        let mut high = self.first_patch + self.patches - 1;
        while low < high {
            let middle = low + (high - low) / 2;
            if random.x < patches.at(middle).share[1] {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        let Patch { corner, edges, share: [start, end], .. } = *patches.at(low);
        let (origin, along) = if corner.is_miss() {
            (self.centre, random - Vec2::splat(0.5))
        } else {
            (
                corner,
                sampling::triangle(Vec2 {
                    x: saturate((random.x - start) / (end - start)),
                    y: random.y,
                }),
            )
        };
        Hit {
            barycentric: edges[1].mul_add(along.y, edges[0].mul_add(along.x, origin.barycentric)),
            ..origin
        }
    }
}
