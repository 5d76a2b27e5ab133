//! Pages as 8-bit sRGB. Each instance's rectangle has a white of its own, and is dithered.

use std::collections::BTreeMap;

use kernel_std::math::Vec3;
use kernels_ptx::film::Look;
use tracer::sampler::{hash, unit};

use crate::bake::Cover;
use crate::{AtlasRect, Picture};

/// A step between two codes shows as a band from this share of their value up.
const VISIBLE_STEP: f32 = 0.02;

/// What lies at the lowest codes is all but black beside the rest, so its steps count as no more than this.
const WORST_STEP: f32 = 0.15;

/// The pixels of a rectangle.
fn pixels(page: &Picture, rect: AtlasRect) -> impl Iterator<Item = usize> + Clone + use<> {
    let [left, top, width, height] = rect.texels.map(|it| it as usize);
    let stride = page.size()[0] as usize;
    (top..top + height).flat_map(move |row| row * stride + left..row * stride + left + width)
}

/// The white of a rectangle, and the visible texels above it. It is the brightest, unless clipping a few does less
/// harm than the bands that they cause in the rest.
pub(super) fn white(page: &Picture, cover: &[Cover], rect: AtlasRect) -> (f32, u64) {
    let visible = pixels(page, rect).filter(|&pixel| cover[pixel] == Cover::Visible);
    let peaks = visible.map(|pixel| page.pixels()[pixel][..3].iter().copied().fold(0.0, f32::max));
    // The brightest and the number in each quarter of a stop.
    let mut bins = BTreeMap::<u32, (f32, u64)>::new();
    for peak in peaks.filter(|peak| peak.is_normal()) {
        let (brightest, count) = bins.entry(peak.to_bits() >> 21).or_default();
        (*brightest, *count) = (brightest.max(peak), *count + 1);
    }
    let harm = |white: f32| -> f64 {
        let error = |value: f32| {
            if value > white {
                return 1.0 - white / value;
            }
            let step = ((value / white).sqrt() / 128.0).max(1.0 / 3294.0) * white / value;
            (step.min(WORST_STEP) - VISIBLE_STEP).max(0.0)
        };
        bins.values()
            .map(|&(value, count)| f64::from(error(value) * error(value)) * count as f64)
            .sum()
    };
    let whites = bins.values().rev().map(|&(white, _)| (white, harm(white)));
    let white = whites.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1.0, |(white, _)| white);
    (
        white.min(1e30),
        bins.values().filter(|(value, _)| *value > white).map(|(_, count)| count).sum(),
    )
}

pub(super) fn png(page: &Picture, rects: impl Iterator<Item = (AtlasRect, f32)>) -> Vec<u8> {
    let mut codes = vec![[0u8; 3]; page.pixels().len()];
    for (rect, white) in rects {
        let look = Look { scale: 1.0 / white, srgb: 1, ..Look::LINEAR };
        for pixel in pixels(page, rect) {
            let [r, g, b, _] = page.pixels()[pixel];
            // Half a code breaks a band's edge up, and adds little noise.
            let dither = unit(hash(pixel as u32)) * 0.5 + 0.25;
            codes[pixel] =
                look.apply(Vec3::from([r, g, b])).to_array().map(|it| (it * 255.0 + dither) as u8);
        }
    }
    let mut bytes = Vec::new();
    #[cfg(feature = "png")]
    {
        let mut encoder = png::Encoder::new(&mut bytes, page.size()[0], page.size()[1]);
        encoder.set_color(png::ColorType::Rgb);
        let written = encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(codes.as_flattened()));
        written.expect("a page has pixels, and memory takes them");
    }
    bytes
}
