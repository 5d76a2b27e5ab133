//! Builds the bounding volume hierarchies (BVHs) that [`tracer::geometry`] traverses.
//!
//! The work is parallel, and cut up by the data alone, so any number of threads gives the same BVH.

mod aabb;
mod binary;
mod collapse;
mod split;
mod wide;

pub(crate) use aabb::Aabb;
pub(crate) use binary::{BinaryBvh, Item, Subtree};
pub(crate) use wide::{WideBvh, set_boxes};

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use tracer::geometry::Stack;
    use tracer::sampler::{hash, unit};

    use super::*;

    fn items(count: u32, place: impl Fn(u32) -> Vec3) -> Vec<Item> {
        (0..count)
            .map(|id| Item { bounds: Aabb::around([place(id), place(id) * 1.01]), id, weight: 1.0 })
            .collect()
    }

    #[test]
    fn any_number_of_threads_builds_one_bvh_with_every_item_once() {
        let build = |threads| {
            let items =
                items(70_000, |i| Vec3::from([0, 1, 2].map(|axis| unit(hash(3 * i + axis)))));
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| WideBvh::new(items).unwrap())
        };
        let one = build(1);
        let mut five = build(5);
        assert_eq!(
            bytemuck::cast_slice::<_, u32>(&one.nodes),
            bytemuck::cast_slice::<_, u32>(&five.nodes)
        );
        assert_eq!(one.order, five.order);
        five.order.sort_unstable();
        assert!(five.order.into_iter().eq(0..70_000));
    }

    #[test]
    fn coincident_and_ever_smaller_items_give_shallow_bvhs() {
        let shrinking = |i: u32| Vec3::splat(libm::exp2f(30.0 - (i % 140) as f32));
        for items in [items(5000, |_| Vec3::ONE), items(5000, shrinking)] {
            let bvh = WideBvh::new(items).unwrap();
            assert_eq!(bvh.order.len(), 5000);
            assert!(bvh.depth as usize <= Stack::DEPTH / 2, "{}", bvh.depth);
        }
    }
}
