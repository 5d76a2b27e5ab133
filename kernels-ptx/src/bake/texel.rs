//! The part of the surface that a texel shows.

use bytemuck::{Pod, Zeroable};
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
    /// Its column and row, which key its random numbers.
    pub coordinates: [u32; 2],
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
    /// The sampler of one of its samples.
    #[inline(always)]
    pub fn sampler(&self, seed: u32, sample: u32) -> Sampler {
        Sampler::new(seed, self.coordinates, sample)
    }

    /// Picks a point, uniformly over the texel's area in UV space.
    #[inline(always)]
    pub fn point(&self, patches: &[Patch], random: Vec2) -> Hit {
        if self.patches == 0 {
            return self.centre;
        }
        let mut low = self.first_patch;
        let mut high = self.first_patch + self.patches - 1;
        while low < high {
            let middle = low + (high - low) / 2;
            if random.x < patches[middle as usize].share[1] {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        let Patch { corner, edges, share: [start, end], .. } = patches[low as usize];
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
