//! OpenEXR and Radiance skies.

use std::io::Cursor;

use exr::prelude::{
    AnyChannel, AnyChannels, Blocks, Compression, Encoding, FlatSamples, Image, Layer,
    LayerAttributes, LineOrder, Vec2, WritableImage, f16,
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

#[test]
fn a_lone_channel_of_any_name_gives_heights() {
    let heights = |name| {
        let file = exr(&[(name, [1.0, 2.0, 4.0, 8.0])], false, TILED);
        let load = |path: &std::path::Path| Shader::load_heights(path, Link::UV, Extension::Clamp);
        let program = with_file("heights.exr", &file, load).unwrap().graph().compile().unwrap();
        format!("{program:?}")
    };
    assert_eq!([heights("R"), heights("Z")], [heights("Y"), heights("Y")]);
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
