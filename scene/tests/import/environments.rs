//! OpenEXR and Radiance skies.

use std::io::Cursor;

use exr::meta::attribute::EnvironmentMap;
use exr::prelude::{
    AnyChannel, AnyChannels, Blocks, Compression, Encoding, FlatSamples, Image, ImageAttributes,
    IntegerBounds, Layer, LayerAttributes, LineOrder, Vec2, WritableImage, f16,
};
use scene::graph::{Extension, Link, Shader};
use scene::{Environment, Error};

use crate::fixture::with_file;

pub fn load(bytes: &[u8]) -> Result<(Vec<[f32; 3]>, Vec<String>), Error> {
    let (sky, warnings) = with_file("sky", bytes, |path| Environment::load(path))?;
    let Environment::Map(map) = sky else { panic!("{sky:?}") };
    assert_eq!(map.radiance.len(), map.width as usize * map.height as usize);
    Ok((map.radiance, warnings))
}

/// 2×2 texels.
pub fn exr(channels: &[(&str, [f32; 4])], half: bool, encoding: Encoding) -> Vec<u8> {
    let channels = channels.iter().map(|&(name, values)| match half {
        true => AnyChannel::new(name, FlatSamples::F16(values.map(f16::from_f32).into())),
        false => AnyChannel::new(name, FlatSamples::F32(values.into())),
    });
    write(2, channels.collect(), encoding)
}

fn write(side: usize, channels: Vec<AnyChannel<FlatSamples>>, encoding: Encoding) -> Vec<u8> {
    let channels = AnyChannels::sort(channels.into());
    let layer = Layer::new((side, side), LayerAttributes::default(), encoding, channels);
    let mut bytes = Cursor::new(Vec::new());
    Image::from_layer(layer).write().non_parallel().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

pub const RGBA: [(&str, [f32; 4]); 4] =
    [("R", [1.0, 2.0, 3.0, 4.0]), ("G", [0.5; 4]), ("B", [1024.0; 4]), ("A", [0.0; 4])];

pub const TILED: Encoding = Encoding {
    compression: Compression::PIZ,
    blocks: Blocks::Tiles(Vec2(1, 2)),
    line_order: LineOrder::Increasing,
};

#[test]
fn exr_half_float_tiled_and_alpha() {
    for encoding in [Encoding::UNCOMPRESSED, Encoding::SMALL_LOSSLESS, TILED] {
        for (half, channels) in [(true, 3), (true, 4), (false, 3), (false, 4)] {
            let (texels, warnings) = load(&exr(&RGBA[..channels], half, encoding)).unwrap();
            assert_eq!(texels, [1.0, 2.0, 3.0, 4.0].map(|red| [red, 0.5, 1024.0]));
            assert!(warnings.is_empty());
        }
    }
}

#[test]
fn exr_grey_and_layers() {
    let read = |channels: &[(&str, f32)]| {
        let channels = Vec::from_iter(channels.iter().map(|&(name, value)| (name, [value; 4])));
        load(&exr(&channels, false, TILED)).map(|(texels, _)| texels[0])
    };
    assert_eq!(read(&[("Y", 7.0)]).unwrap(), [7.0; 3]);
    let ao = [("L.AO.R", 9.0), ("L.AO.G", 9.0), ("L.AO.B", 9.0)];
    let combined = [("L.Combined.R", 1.0), ("L.Combined.G", 2.0), ("L.Combined.B", 3.0)];
    assert_eq!(read(&[ao, combined].concat()).unwrap(), [1.0, 2.0, 3.0]);
    assert!(matches!(read(&[("Z", 1.0)]), Err(Error::Unsupported { .. })));
}

/// A part whose red, green and blue are all `value` of each texel's column and row.
fn part(
    name: &str,
    prefix: &str,
    [width, height]: [usize; 2],
    value: impl Fn(usize, usize) -> f32,
) -> Layer<AnyChannels<FlatSamples>> {
    let values = Vec::from_iter((0..width * height).map(|i| value(i % width, i / width)));
    let channel =
        |color| AnyChannel::new(&*format!("{prefix}{color}"), FlatSamples::F32(values.clone()));
    let channels = AnyChannels::sort(Vec::from(["R", "G", "B"].map(channel)).into());
    Layer::new((width, height), LayerAttributes::named(name), Encoding::SMALL_LOSSLESS, channels)
}

fn reds(
    window: IntegerBounds,
    parts: Vec<Layer<AnyChannels<FlatSamples>>>,
) -> Result<Vec<f32>, Error> {
    let mut bytes = Cursor::new(Vec::new());
    let image = Image::from_layers(ImageAttributes::new(window), parts);
    image.write().non_parallel().to_buffered(&mut bytes).unwrap();
    Ok(load(bytes.get_ref())?.0.iter().map(|texel| texel[0]).collect())
}

#[test]
fn the_display_window_is_the_picture() {
    let placed = |x, y| {
        let mut data = part("sky", "", [2, 2], |x, y| (1 + x + 2 * y) as f32);
        data.attributes.layer_position = Vec2(x, y);
        reds(IntegerBounds::new((10, 20), (3, 2)), vec![data]).unwrap()
    };
    assert_eq!(placed(11, 20), [0.0, 1.0, 2.0, 0.0, 3.0, 4.0]);
    assert_eq!(placed(9, 19), [4.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(placed(12, 21), [0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    assert_eq!(placed(-50, 20), [0.0; 6]);
    let huge = IntegerBounds::from_dimensions((32768, 32768));
    let refused = reds(huge, vec![part("sky", "", [2, 2], |_, _| 1.0)]).map(drop);
    assert!(matches!(refused, Err(Error::Limit { .. })));
}

#[test]
fn the_combined_pass_wins_across_parts() {
    let red = |parts: &[(&str, &str)]| {
        let parts =
            (1..).zip(parts).map(|(n, (name, prefix))| part(name, prefix, [1, 1], |_, _| n as f32));
        reds(IntegerBounds::from_dimensions((1, 1)), parts.collect()).unwrap()[0]
    };
    assert_eq!(red(&[("AO", "View.AO."), ("Beauty", "View.Combined.")]), 2.0);
    assert_eq!(red(&[("View.AO", ""), ("View.Combined", ""), ("View.Emit", "")]), 2.0);
    assert_eq!(red(&[("diffuse", "diffuse."), ("rgba", "")]), 2.0);
    assert_eq!(red(&[("left", ""), ("right", "")]), 1.0);
}

#[test]
fn a_cube_map_is_never_taken_for_latitude_and_longitude() {
    let is_refused = |size: [usize; 2], kind, value: fn(usize, usize) -> f32| {
        let mut sky = part("sky", "", size, value);
        sky.attributes.environment_map = kind;
        let read = reds(IntegerBounds::from_dimensions((size[0], size[1])), vec![sky]);
        read.is_err_and(|error| error.to_string().contains("a cube map as the sky"))
    };
    let gradient = |_, y| y as f32;
    assert!(is_refused([1, 6], Some(EnvironmentMap::Cube), gradient));
    assert!(is_refused([4, 24], None, gradient) && is_refused([24, 4], None, gradient));
    let cross = |x, y| if x / 4 == 1 || y / 4 == 1 { 1.0 } else { 0.0 };
    assert!(is_refused([16, 12], None, cross) && is_refused([12, 16], None, cross));

    assert!(!is_refused([1, 6], None, gradient) && !is_refused([16, 12], None, gradient));
    assert!(!is_refused([16, 12], None, |_, _| 1.0));
    assert!(!is_refused([16, 8], Some(EnvironmentMap::LatitudeLongitude), cross));
}

#[test]
fn a_premultiplied_sky_is_seen_over_black() {
    let alpha = ("A", [1.0, 0.5, 0.25, 0.0]);
    let (texels, _) = load(&exr(&[RGBA[0], RGBA[1], RGBA[2], alpha], false, TILED)).unwrap();
    assert_eq!(texels, [1.0, 2.0, 3.0, 4.0].map(|red| [red, 0.5, 1024.0]));
}

/// The program, with its picture, that these channels become as heights.
fn heights(channels: &[(&str, [f32; 4])]) -> String {
    let load = |path: &std::path::Path| Shader::load_heights(path, Link::UV, Extension::Clamp);
    let shader = with_file("heights.exr", &exr(channels, false, TILED), load).unwrap();
    format!("{:?}", shader.graph().compile().unwrap())
}

#[test]
fn a_lone_channel_of_any_name_gives_heights() {
    let named = |name| heights(&[(name, [1.0, 2.0, 4.0, 8.0])]);
    assert_eq!(["R", "Z", "A"].map(named), ["Y"; 3].map(named));
}

#[test]
fn premultiplied_heights_are_divided_by_alpha() {
    let straight = heights(&[("Y", [1.0, 2.0, 4.0, 8.0])]);
    let stored = [1.0, 1.0, 1.0, 8.0];
    let alpha = ("A", [1.0, 0.5, 0.25, 0.0]);
    assert_eq!(heights(&[("Y", stored), alpha]), straight);
    assert_eq!(heights(&[("R", stored), RGBA[1], RGBA[2], alpha]), straight);
}

#[test]
fn a_dwa_block_cannot_claim_terabytes() {
    let grey = AnyChannel::new("Y", FlatSamples::F16(vec![f16::ONE; 32 * 32]));
    let encoding = Encoding { compression: Compression::DWAA(None), ..Encoding::UNCOMPRESSED };
    let mut bytes = write(32, vec![grey], encoding);
    assert_eq!(load(&bytes).unwrap().0, [[1.0; 3]; 32 * 32]);

    // The only block follows its entry in the offset table, and opens with its row and length.
    let entry = (0..).find(|&at| bytes[at..].starts_with(&(at as u64 + 8).to_le_bytes())).unwrap();
    for count in 1..10 {
        let high_byte = entry + 16 + 8 * count + 5;
        bytes[high_byte] = 9;
        assert!(load(&bytes).unwrap_err().to_string().ends_with("than its texels need"));
        bytes[high_byte] = 0;
    }
}

#[test]
fn bad_texels_are_made_harmless_and_counted() {
    let red = ("R", [f32::NAN, -1.0, f32::INFINITY, f32::NEG_INFINITY]);
    let (texels, warnings) = load(&exr(&[red, RGBA[1], RGBA[2]], false, TILED)).unwrap();
    assert_eq!(texels, [0.0, 0.0, 1024.0, 0.0].map(|red| [red, 0.5, 1024.0]));
    assert_eq!(
        Vec::from_iter(warnings.iter().map(|line| line.split_once("sky: ").unwrap().1)),
        [
            "NaN values in 1 texel were set to 0",
            "negative values in 2 texels were set to 0",
            "infinite values in 1 texel were set to 1024",
        ]
    );
}

/// One run-length encoded row of eight texels of (1, 0.5, 0).
pub fn radiance(signature: &str, size: &str) -> Vec<u8> {
    let header = format!("#?{signature}\nFORMAT=32-bit_rle_rgbe\n\n{size}\n");
    [header.as_bytes(), &[2, 2, 0, 8, 136, 128, 136, 64, 136, 0, 136, 129]].concat()
}

#[test]
fn radiance_with_either_signature() {
    for signature in ["RADIANCE", "RGBE"] {
        assert_eq!(load(&radiance(signature, "-Y 1 +X 8")).unwrap().0, [[1.0, 0.5, 0.0]; 8]);
    }
}

#[test]
fn cut_foreign_and_huge_skies_are_refused() {
    for whole in [radiance("RADIANCE", "-Y 1 +X 8"), exr(&RGBA, true, TILED)] {
        assert!((0..whole.len()).all(|length| load(&whole[..length]).is_err()));
    }
    assert!(matches!(load(&crate::fixture::jpeg()), Err(Error::Unsupported { .. })));
    assert!(matches!(load(&radiance("RADIANCE", "+Y 1 +X 8")), Err(Error::Unsupported { .. })));
    assert!(matches!(load(&radiance("RADIANCE", "-Y 32768 +X 32768")), Err(Error::Limit { .. })));
}
