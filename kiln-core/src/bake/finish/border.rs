//! Finds the seams that pass the texels from which a margin grows.
//!
//! A seam can be as long as the picture is wide, and where UVs are stacked nearly all of it lies
//! under other faces. So seams are not walked. Each searches a k-d tree of its island's border texels,
//! which forgets a texel once that has all the seams it keeps.

use std::collections::HashMap;

use scene::glam::DVec2;

use super::seams::Seam;
use crate::bake::prepare::layout::NONE;

/// The most seams that a texel keeps. It has more only where faces are far smaller than texels.
const SEAMS_PER_TEXEL: usize = 4;

/// A texel that a margin repeats, and the node of the tree that it is the middle of.
#[derive(Clone, Copy, Debug)]
pub(super) struct BorderTexel {
    pub(super) record: u32,
    /// The first seams that pass it, and then [`NONE`].
    pub(super) seams: [u32; SEAMS_PER_TEXEL],
    /// Its top left, in the plane of texels.
    origin: DVec2,
    /// The bounds of the origins in its subtree, and whether any there has room for a seam.
    bounds: [DVec2; 2],
    is_open: bool,
}

impl BorderTexel {
    pub(super) fn new(record: u32, origin: DVec2) -> Self {
        Self { record, seams: [NONE; SEAMS_PER_TEXEL], origin, bounds: [origin; 2], is_open: true }
    }
}

/// Gives one island's texels the seams that pass them, of these in this order. `extent` is that of a
/// tile. Returns the number of nodes that were visited.
pub(super) fn assign<'a>(
    texels: &mut [BorderTexel],
    seams: impl Iterator<Item = (u32, &'a Seam)>,
    extent: DVec2,
) -> usize {
    build(texels);
    let mut copies = HashMap::<_, usize>::new();
    let mut visits = 0;
    for (index, seam) in seams {
        // Seams with the same ends pass the same texels, so the first few fill them all.
        let copies =
            copies.entry(seam.ends.map(|end| end.to_array().map(f64::to_bits))).or_default();
        *copies += 1;
        if *copies <= SEAMS_PER_TEXEL {
            visits += Walk::new(seam, extent).search(texels, index);
        }
    }
    visits
}

fn build(texels: &mut [BorderTexel]) {
    let both = |[low, high]: [DVec2; 2], at: DVec2| [low.min(at), high.max(at)];
    let Some(first) = texels.first() else { return };
    let bounds @ [low, high] = texels.iter().map(|it| it.origin).fold([first.origin; 2], both);
    let axis = (high - low).max_position();
    let (before, middle, after) = texels
        .select_nth_unstable_by(texels.len() / 2, |a, b| a.origin[axis].total_cmp(&b.origin[axis]));
    middle.bounds = bounds;
    build(before);
    build(after);
}

/// Even steps along a seam. It passes the four texels whose centres are around each.
struct Walk {
    ends: [DVec2; 2],
    steps: f64,
    /// How far along an axis a step can be from the centre of a texel that it passes, with its rounding.
    reach: f64,
}

impl Walk {
    fn new(seam: &Seam, extent: DVec2) -> Self {
        let ends @ [a, b] = seam.ends;
        // One that is longer than a tile's outline runs far outside it, and has longer steps.
        let steps = (2.0 * a.distance(b)).ceil().min(4.0 * extent.element_sum());
        Self { ends, steps, reach: 1.0 + 1e-6 + 1e-14 * a.abs().max(b.abs()).max_element() }
    }

    fn search(&self, texels: &mut [BorderTexel], seam: u32) -> usize {
        let (before, rest) = texels.split_at_mut(texels.len() / 2);
        let Some((middle, after)) = rest.split_first_mut() else { return 0 };
        if !(middle.is_open && self.comes_near(middle.bounds)) {
            return 1;
        }
        if let Some(slot) = middle.seams.iter_mut().find(|slot| **slot == NONE)
            && self.comes_near([middle.origin; 2])
            && self.passes(middle.origin)
        {
            *slot = seam;
        }
        let visits = 1 + self.search(before, seam) + self.search(after, seam);
        let is_open = |half: &[BorderTexel]| half.get(half.len() / 2).is_some_and(|it| it.is_open);
        middle.is_open = middle.seams.contains(&NONE) || is_open(before) || is_open(after);
        visits
    }

    /// False only if it passes no texel whose origin is within some bounds.
    fn comes_near(&self, [low, high]: [DVec2; 2]) -> bool {
        let [a, b] = self.ends;
        let centre = low.midpoint(high) + 0.5;
        let half = (high - low) / 2.0 + self.reach;
        let normal = (b - a).perp();
        (a.min(b).cmple(centre + half) & a.max(b).cmpge(centre - half)).all()
            && normal.dot(centre - a).abs() <= normal.abs().dot(half)
    }

    fn passes(&self, origin: DVec2) -> bool {
        let [a, b] = self.ends;
        let axis = (b - a).abs().max_position();
        let step_at = |by: f64| (origin[axis] + 0.5 + by - a[axis]) / (b - a)[axis] * self.steps;
        let [one, other] = [-self.reach, self.reach].map(step_at);
        let steps = one.min(other).floor() as u32..=one.max(other).ceil().min(self.steps) as u32;
        steps.into_iter().any(|step| {
            let point = a.lerp(b, f64::from(step) / self.steps);
            ((point - 0.5).floor().cmpeq(origin) | (point + 0.5).floor().cmpeq(origin)).all()
        })
    }
}

#[cfg(test)]
mod tests {
    use scene::glam::{DAffine2, dvec2};

    use super::*;

    fn seam(a: DVec2, b: DVec2) -> Seam {
        Seam { ends: [a, b], outwards: DVec2::X, across: DAffine2::IDENTITY, faces: [0, 0] }
    }

    fn texels(origins: impl Iterator<Item = DVec2>) -> Vec<BorderTexel> {
        (0..).zip(origins).map(|(record, origin)| BorderTexel::new(record, origin)).collect()
    }

    #[test]
    fn a_texel_gets_the_first_seams_that_a_walk_along_each_would_give_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let extent = dvec2(24.0, 24.0);
        for case in 0..300 {
            let scale = [1.0, 1.0, 1e3, 1e18][case % 4];
            let mut end = |scale: f64| {
                let at = (dvec2(random.f64(), random.f64()) * 30.0 - 15.0) * scale + 12.0;
                if random.bool() { (at * 2.0).round() / 2.0 } else { at }
            };
            let mut seams: Vec<_> = (0..20).map(|_| seam(end(scale), end(1.0))).collect();
            seams.extend([seams[0], seams[1], seams[0], seams[0], seams[0], seams[0]]);
            let mut found = texels((0..24 * 24).map(|i| dvec2((i % 24).into(), (i / 24).into())));
            assign(&mut found, (0..).zip(&seams), extent);

            let mut walked = HashMap::<_, Vec<u32>>::new();
            for (index, seam) in (0..).zip(&seams) {
                let Walk { ends: [a, b], steps, .. } = Walk::new(seam, extent);
                for point in (0..=steps as u32).map(|step| a.lerp(b, f64::from(step) / steps)) {
                    for by in [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5], [0.5, 0.5]] {
                        let texel = (point + DVec2::from(by)).floor().as_ivec2();
                        walked.entry(texel).or_default().push(index);
                    }
                }
            }
            for texel in found {
                let mut wanted = walked.remove(&texel.origin.as_ivec2()).unwrap_or_default();
                wanted.dedup();
                wanted.resize(SEAMS_PER_TEXEL, NONE);
                assert_eq!(texel.seams[..], wanted, "case {case} at {}", texel.origin);
            }
        }
    }

    #[test]
    fn stacked_seams_cost_their_number_plus_the_side_and_not_its_multiple() {
        let mut random = fastrand::Rng::with_seed(1);
        let side = 4096;
        let far = f64::from(side);
        let mut border =
            texels((0..side).flat_map(|i| [dvec2(i.into(), 0.0), dvec2(0.0, i.into())]));
        let mut near = |x: f64, y: f64| dvec2(x, y) + dvec2(random.f64(), random.f64()) / 4.0;
        let corners = (0..5000).map(|_| [near(0.0, 0.0), near(far, 0.0), near(0.0, far)]);
        let seams: Vec<_> =
            corners.flat_map(|[a, b, c]| [seam(a, b), seam(b, c), seam(c, a)]).collect();
        let visits = assign(&mut border, (0..).zip(&seams), DVec2::splat(far));
        assert!(border.iter().all(|texel| !texel.seams.contains(&NONE)));
        assert!(visits < 8 * (border.len() + seams.len()), "{visits}");
    }
}
