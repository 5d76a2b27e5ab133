//! Builds the trees that [`kernels_ptx::geometry`] walks.
//!
//! The work is parallel, and cut up by the data alone, so any number of threads gives one tree.

mod aabb;
mod binary;
mod collapse;
mod wide;

pub(crate) use aabb::Aabb;
pub(crate) use binary::{Binary, Branch, Item};
pub(crate) use wide::Wide;

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use kernels_ptx::geometry::Stack;
    use kernels_ptx::sampler::{hash, unit};

    use super::*;

    fn items(count: u32, place: impl Fn(u32) -> Vec3) -> Vec<Item> {
        (0..count)
            .map(|id| Item { bounds: Aabb::around([place(id), place(id) * 1.01]), id, weight: 1.0 })
            .collect()
    }

    #[test]
    fn any_number_of_threads_builds_one_tree_with_every_item_once() {
        let build = |threads| {
            let items =
                items(70_000, |i| Vec3::from([0, 1, 2].map(|axis| unit(hash(3 * i + axis)))));
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| Wide::new(items))
        };
        let (one, mut five) = (build(1), build(5));
        assert_eq!(
            bytemuck::cast_slice::<_, u32>(&one.nodes),
            bytemuck::cast_slice::<_, u32>(&five.nodes)
        );
        assert_eq!(one.order, five.order);
        five.order.sort_unstable();
        assert!(five.order.into_iter().eq(0..70_000));
    }

    #[test]
    fn coincident_and_ever_smaller_items_give_shallow_trees() {
        let halving = |i: u32| Vec3::splat(libm::exp2f(30.0 - (i % 140) as f32));
        for items in [items(5000, |_| Vec3::ONE), items(5000, halving)] {
            let tree = Wide::new(items);
            assert_eq!(tree.order.len(), 5000);
            assert!(tree.depth as usize <= Stack::DEPTH / 2, "{}", tree.depth);
        }
    }
}
