//! Warns of values that a file cannot hold, and hints at the cause of a picture that shows nothing.

use kiln::{Content, Display, ImageFile, Picture, ToneMap};
use rayon::prelude::*;

use crate::terminal::{note, say};

/// Half a step of 8 bits. A value no further out of range than this is only rounded.
const ROUNDING: f32 = 0.5 / 255.0;

/// Hints are taken from about this many pixels, spread over the picture.
const SAMPLED_PIXELS: usize = 1 << 16;

/// Below this a pixel looks black: it is 13 of 255 in sRGB.
const BLACK: f32 = 0.004;

/// Above this a tone-mapped pixel looks white.
const BLOWN_OUT: f32 = 4.0;

/// An EXR has no white. But a picture as bright as this is most likely in the wrong units.
const BLOWN_OUT_IN_EXR: f32 = 32.0;

const UNITS: &str = "Blender's default export makes lights 683 times stronger, and --light-scale 0.001464 undoes that";

/// The greatest half float.
const HALF: f32 = 65504.0;

/// Warns if the files of one pass, which are like this one, clip any value.
pub fn warn_of_clipping_in(file: &ImageFile, pictures: &[Picture], display: &Display) {
    if !file.is_exr() {
        warn_of_png_clipping(pictures, display);
    } else if display.half {
        warn_of_clipping(pictures, [-HALF, HALF], "half floats clip", "leave out --half", "pixels");
    }
}

/// The same for any format of limited range.
pub fn warn_of_png_clipping(pictures: &[Picture], display: &Display) {
    let Some(first) = pictures.first() else { return };
    let (range, remedy) = match first.content() {
        Content::Radiance if display.tone_map != ToneMap::None => return,
        Content::Radiance => {
            ([0.0, libm::exp2f(-display.exposure)], "lower --exposure, or write an EXR")
        }
        Content::Count => return,
        Content::SignedData => ([-1.0, 1.0], "an EXR keeps them"),
        _ => ([0.0, 1.0], "an EXR keeps them"),
    };
    warn_of_clipping(pictures, range, "a PNG clips", remedy, "pixels");
}

pub fn warn_of_clamped_vertex_colors(picture: &Picture) {
    let remedy = "a texture in an EXR keeps them";
    let pictures = std::slice::from_ref(picture);
    warn_of_clipping(pictures, [0.0, 1.0], "glTF's vertex colours clamp", remedy, "vertices");
}

fn warn_of_clipping(
    pictures: &[Picture],
    [low, high]: [f32; 2],
    cause: &str,
    remedy: &str,
    items: &str,
) {
    let slack = if high == HALF { 0.0 } else { ROUNDING * (high - low) };
    let pixels = pictures.par_iter().flat_map(|it| it.pixels().par_iter().with_min_len(4096));
    let outside = |&[r, g, b, a]: &[f32; 4]| {
        let least = r.min(g).min(b);
        let greatest = r.max(g).max(b);
        let has_bad_alpha = !(-ROUNDING..=1.0 + ROUNDING).contains(&a);
        let values =
            if has_bad_alpha { [least.min(a), greatest.max(a)] } else { [least, greatest] };
        (least < low - slack || greatest > high + slack || has_bad_alpha).then_some((1u64, values))
    };
    let both = |(m, a): (u64, [f32; 2]), (n, b): (u64, [f32; 2])| {
        (m + n, [a[0].min(b[0]), a[1].max(b[1])])
    };
    if let Some((count, [least, greatest])) = pixels.filter_map(outside).reduce_with(both) {
        let pass = pictures[0].pass();
        let all: usize = pictures.iter().map(|picture| picture.pixels().len()).sum();
        let furthest = if low - least > greatest - high { least } else { greatest };
        say(format_args!(
            "warning: {pass} has values outside {low} to {high}, which {cause}: as far as \
             {furthest:.3}, in {count} of {all} {items}; {remedy}"
        ));
    }
}

/// The largest channel of some of the pixels that show anything, from the least to the greatest.
fn levels(pictures: &[Picture]) -> Vec<f32> {
    let all: usize = pictures.iter().map(|picture| picture.pixels().len()).sum();
    // An odd step does not keep to one column of a picture of even width.
    let step = (all / SAMPLED_PIXELS) | 1;
    let pixels = pictures.iter().flat_map(|picture| picture.pixels().iter().step_by(step));
    let mut levels: Vec<f32> =
        pixels.filter(|pixel| pixel[3] > 0.0).map(|&[r, g, b, _]| r.max(g).max(b)).collect();
    levels.sort_unstable_by(f32::total_cmp);
    levels
}

/// The value that this many hundredths of some sorted ones lie below.
fn percentile(levels: &[f32], percent: usize) -> f32 {
    levels.get(levels.len() * percent / 100).copied().unwrap_or(0.0)
}

/// The level that the brightest quarter of the pixels that are not black reaches.
fn highlight(levels: &[f32], black: f32) -> f32 {
    percentile(&levels[levels.partition_point(|&level| level < black)..], 75)
}

/// Hints at why a render is mostly blown out, black or blank. Only a PNG has a `display`.
pub fn hint_at_render(picture: &Picture, display: Option<&Display>, may_have_lamps: bool) {
    let pass = picture.pass();
    let levels = levels(std::slice::from_ref(picture));
    if picture.content() != Content::Radiance {
        if levels.is_empty() {
            note(format_args!(
                "hint: {pass} is blank, since the camera sees no surface; check --camera"
            ));
        }
        return;
    }
    let exposure = display.map_or(0.0, |display| display.exposure);
    let scale = libm::exp2f(exposure);
    let highlight = highlight(&levels, BLACK / scale);
    let brightest = percentile(&levels, 99);
    let exposure_for = |level: f32| libm::roundf(-libm::log2f(level));
    if highlight * scale > display.map_or(BLOWN_OUT_IN_EXR, |_| BLOWN_OUT) {
        let remedy = match display {
            Some(_) => format!("try --exposure {}", exposure_for(highlight)),
            None => format!("a PNG of it needs --exposure {}", exposure_for(highlight)),
        };
        let units = if may_have_lamps { format!(". {UNITS}") } else { String::new() };
        note(format_args!(
            "hint: much of the picture is blown out, at {highlight:.1} and more; {remedy}{units}"
        ));
    } else if brightest * scale < BLACK {
        let remedy = match display {
            Some(_) if brightest > 0.0 => {
                format!("try --exposure {}, or ", exposure_for(brightest))
            }
            _ => String::new(),
        };
        note(format_args!(
            "hint: the picture is mostly black; {remedy}check that light reaches what --camera sees: \
             --env or --env-color gives a sky, and --light-scale strengthens lamps"
        ));
    } else if levels.len() >= 16 && percentile(&levels, 1) >= 0.99 * brightest {
        note(
            "hint: the picture is blank, with one value all over; check that --camera sees the objects, and that they differ from the sky",
        );
    }
}

/// Hints at why the pictures of a baked pass are mostly black or blown out, if it is a pass of light.
pub fn hint_at_bake(pictures: &[Picture], may_have_lamps: bool) {
    let Some(pass @ ("ao" | "diffuse" | "combined" | "shadow")) =
        pictures.first().map(Picture::pass)
    else {
        return;
    };
    let levels = levels(pictures);
    let highlight = highlight(&levels, BLACK);
    if highlight > BLOWN_OUT_IN_EXR && may_have_lamps {
        note(format_args!(
            "hint: much of {pass} is blown out, at {highlight:.1} and more. {UNITS}"
        ));
    } else if !levels.is_empty() && percentile(&levels, 99) < BLACK {
        let remedy = match pass {
            "ao" => "in a closed room, set --ao-distance",
            _ => {
                "check that the scene has lamps, or that a sky from --env or --env-color reaches it"
            }
        };
        note(format_args!(
            "hint: {pass} is mostly black; {remedy}; and check that its faces point outwards"
        ));
    }
}
