//! Packs rectangles onto pages. The tallest that fits goes into the corner of a free region, and what is left
//! beside it and below it are two more regions.

use std::collections::BTreeMap;

use scene::glam::{UVec2, uvec2};

/// The page and the top left of each, unless they need more than `most_pages`. None may be larger than a page.
pub(super) fn pack(sizes: &[UVec2], page: UVec2, most_pages: u32) -> Option<Vec<(u32, UVec2)>> {
    // By height and by width. The time to find one is bounded by the page's side, however many there are.
    let mut waiting = BTreeMap::<u32, BTreeMap<u32, Vec<usize>>>::new();
    for (index, size) in sizes.iter().enumerate().rev() {
        waiting.entry(size.y).or_default().entry(size.x).or_default().push(index);
    }
    let mut places = vec![(0, UVec2::ZERO); sizes.len()];
    for number in 0..most_pages {
        let mut regions = vec![(UVec2::ZERO, page)];
        while let Some((corner, room)) = regions.pop() {
            let Some(index) = take(&mut waiting, room) else { continue };
            places[index] = (number, corner);
            let UVec2 { x, y } = sizes[index];
            regions.push((corner + uvec2(0, y), room - uvec2(0, y)));
            regions.push((corner + uvec2(x, 0), uvec2(room.x - x, y)));
        }
        if waiting.is_empty() {
            return Some(places);
        }
    }
    None
}

fn take(waiting: &mut BTreeMap<u32, BTreeMap<u32, Vec<usize>>>, room: UVec2) -> Option<usize> {
    let mut heights = waiting.range_mut(..=room.y).rev();
    let (height, width, widths) = heights.find_map(|(&height, widths)| {
        Some((height, *widths.range(..=room.x).next_back()?.0, widths))
    })?;
    let alike = widths.get_mut(&width)?;
    let index = alike.pop();
    if alike.is_empty() {
        widths.remove(&width);
    }
    if widths.is_empty() {
        waiting.remove(&height);
    }
    index
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rectangles_keep_to_their_pages_and_apart_and_fill_most_of_them() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut side = || 4 * random.u32(1..=32).min(random.u32(1..=32));
        let sizes = Vec::from_iter((0..600).map(|_| uvec2(side(), side())));
        let page = uvec2(256, 192);
        let places = pack(&sizes, page, 1000).unwrap();
        for (index, (&(number, corner), &size)) in places.iter().zip(&sizes).enumerate() {
            assert!((corner + size).cmple(page).all());
            for (&(other, at), &extent) in places[..index].iter().zip(&sizes) {
                assert!(
                    other != number || (corner.cmpge(at + extent) | at.cmpge(corner + size)).any()
                );
            }
        }
        let pages = places.iter().map(|place| place.0 + 1).max().unwrap();
        let used: u32 = sizes.iter().map(|size| size.element_product()).sum();
        assert!(100 * used > 85 * pages * page.element_product());
        assert_eq!(pack(&sizes, page, pages - 1), None);
    }
}
