//! Takes back some of the blur that an engine's bilinear filter adds to the edge of a shadow.
//!
//! A texel is already the mean over its area, and that filter spreads it over two more. Where light changes
//! steeply, each texel moves away from the mean of its neighbours. It never passes any of them, so no edge
//! gets a halo.

use rayon::prelude::*;
use scene::glam::{IVec2, Vec3};

use crate::bake::prepare::layout::{Canvas, Layout, NONE};

/// The ratios of the brightest neighbour to the darkest at which it starts, and has its full strength.
const CONTRASTS: [f32; 2] = [1.3, 1.8];

const STRENGTH: f32 = 2.0;

/// The new value of each record. It reads only the records of its own island that are `is_visible`.
pub(super) fn sharpen(
    (canvas, layout): (&Canvas, &Layout),
    islands: &[u32],
    values: &[Vec3],
    is_visible: impl Fn(u32) -> bool + Sync,
) -> Vec<Vec3> {
    let by_pixel = layout.by_pixel(canvas.pixels(), |record| is_visible(record as u32));
    let island = |record: u32| islands.get(layout.entries[record as usize].face as usize);
    let size = IVec2::from(canvas.size.map(|side| side as i32));
    let sharpened = |(record, &own): (usize, &Vec3)| {
        let pixel = layout.entries[record].pixel;
        let place = IVec2::from(canvas.place(pixel).1.map(|it| it as i32));
        let neighbour = |step: IVec2| {
            let is_inside = ((place + step).cmpge(IVec2::ZERO) & (place + step).cmplt(size)).all();
            let other = is_inside
                .then(|| by_pixel[pixel.wrapping_add_signed(step.y * size.x + step.x) as usize])?;
            (other != NONE && island(other) == island(record as u32))
                .then(|| values[other as usize])
        };
        let (mut bend, mut least, mut most) = (Vec3::ZERO, own, own);
        // Two passes of the filter over a texel's centre weigh its neighbours by 1, 4, 1 each way.
        for (x, y, weight) in [(1, 0, 4.0), (0, 1, 4.0), (1, 1, 1.0), (1, -1, 1.0)] {
            let step = IVec2::new(x, y);
            if let (Some(after), Some(before)) = (neighbour(step), neighbour(-step)) {
                bend += (own - after + (own - before)) * (weight / 36.0);
                (least, most) = (least.min(after).min(before), most.max(after).max(before));
            }
        }
        let [low, high] = CONTRASTS;
        let contrast = most.element_sum() / least.element_sum().max(f32::MIN_POSITIVE);
        let share = ((contrast - low) / (high - low)).clamp(0.0, 1.0);
        let value = (own + bend * (STRENGTH * share)).clamp(least, most);
        if value.is_finite() && is_visible(record as u32) { value } else { own }
    };
    values.par_iter().enumerate().with_min_len(4096).map(sharpened).collect()
}
