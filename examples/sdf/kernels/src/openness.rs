//! An evaluation type: how much of the sky a point sees.

use kernel_std::math::{Vec3, vec3};
use kernel_std::{Chunk, Input, Output, Plain, kernel};

use crate::field::{FieldArg, March};
use crate::random;

kernel! {
    /// Counts, for each point, the rays that reach the sky from a level patch there.
    pub static OPENNESS = |grid, chunk: Plain<Chunk>, points: Input<Vec3>, open: Output<u32>, field: FieldArg| {
        grid.for_each(#[inline(always)] |i| {
            let item = chunk.first_item + i;
            let point = points[item as usize];
            let mut count = if chunk.continues == 1 { open.get(item) } else { 0 };
            for sample in chunk.sample_range() {
                // An item's number depends on the tiles, and its point does not.
                let key = random::key([point.x.to_bits(), point.z.to_bits()], sample);
                let direction = random::cosine_direction(vec3(0.0, 1.0, 0.0), key, 0);
                let distance = March::new(point, direction).finish(&field);
                count += u32::from(distance == f32::INFINITY);
            }
            open.set(item, count);
        });
    };
}
