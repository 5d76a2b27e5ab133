//! `KHR_texture_basisu`.
//!
//! The files hold the picture of [`texel`]. Basis Universal 1.15 encoded them, with `-ktx2` and with
//! `-mipmap -q 255`, `-uastc -ktx2_no_zstandard` or `-uastc`.

use scene::{Error, Image, Pixels};
use serde_json::json;

use crate::fixture::*;

const ETC1S: &[u8] = include_bytes!("ktx2/etc1s.ktx2");
const UASTC: &[u8] = include_bytes!("ktx2/uastc.ktx2");
const UASTC_ZSTANDARD: &[u8] = include_bytes!("ktx2/uastc_zstd.ktx2");

/// Of 12×6: three blocks of colour, above two white rows.
fn texel(index: usize) -> [u8; 4] {
    let blocks = [[200, 40, 90, 255], [20, 180, 240, 128], [90, 220, 30, 0]];
    if index / 12 < 4 { blocks[index % 12 / 4] } else { [250, 250, 250, 255] }
}

fn with_ktx2(bytes: &[u8]) -> Gltf {
    Gltf::textured(bytes)
        .with("/textures/0", json!({"extensions": {"KHR_texture_basisu": {"source": 0}}}))
        .with("/extensionsUsed", json!(["KHR_texture_basisu"]))
        .with("/extensionsRequired", json!(["KHR_texture_basisu"]))
}

fn decode(bytes: &[u8]) -> Result<Vec<[u8; 4]>, Error> {
    let mut scene = load(&with_ktx2(bytes).glb())?;
    assert_eq!(scene.warnings, [""; 0]);
    let Image { pixels: Pixels::Rgba8(texels), .. } = scene.images.remove(0) else { panic!() };
    Ok(texels)
}

fn changed(bytes: &[u8], at: usize, new: &[u8]) -> Vec<u8> {
    [&bytes[..at], new, &bytes[at + new.len()..]].concat()
}

#[test]
fn both_encodings_give_the_picture() {
    for file in [UASTC, UASTC_ZSTANDARD] {
        assert_eq!(decode(file).unwrap(), Vec::from_iter((0..72).map(texel)));
    }
    // ETC1S has five bits a channel.
    let texels = decode(ETC1S).unwrap();
    assert_eq!(texels.len(), 72);
    for (index, found) in texels.into_iter().enumerate() {
        let is_close = found.iter().zip(texel(index)).all(|(a, b)| a.abs_diff(b) <= 8);
        assert!(is_close, "texel {index} is {found:?}");
    }
}

#[test]
fn a_texture_of_two_channels_has_its_green_in_the_alpha_slice() {
    let channel_type = |file: &[u8], sample: usize| usize::from(file[48]) + 31 + 16 * sample;
    let uastc = decode(&changed(UASTC, channel_type(UASTC, 0), &[5])).unwrap();
    assert_eq!(uastc[4], [20, 128, 0, 255]);
    let [red, _, _, alpha] = decode(ETC1S).unwrap()[4];
    let etc1s = decode(&changed(ETC1S, channel_type(ETC1S, 1), &[4])).unwrap();
    assert_eq!(etc1s[4], [red, alpha, 0, 255]);
}

#[test]
fn a_png_beside_it_is_preferred() {
    let mut file = with_ktx2(UASTC);
    let view = file.view(&white_png());
    file.json["textures"][0]["source"] = json!(file.push("images", json!({"bufferView": view})));
    assert_eq!(file.scene().images, [Image::new(1, 1, Pixels::Rgba8(vec![[255; 4]]))]);
}

#[test]
fn other_kinds_and_false_sizes_are_refused() {
    for (at, value) in [(12, 37), (28, 2), (32, 2), (36, 6)] {
        assert!(matches!(decode(&changed(UASTC, at, &[value])), Err(Error::Unsupported { .. })));
    }
    assert!(matches!(decode(&changed(UASTC, 22, &[1])), Err(Error::Limit { .. })));
    let terabytes = decode(&changed(UASTC_ZSTANDARD, 101, &[9])).unwrap_err();
    assert!(terabytes.to_string().ends_with("its size does not match its data"));
}

#[test]
fn every_cut_is_refused_and_no_changed_byte_panics() {
    for file in [ETC1S, UASTC, UASTC_ZSTANDARD] {
        assert!((0..file.len()).all(|length| decode(&file[..length]).is_err()));
        for (at, byte) in file.iter().enumerate() {
            for new in [0, 0xff, byte ^ 1, byte ^ 0x10] {
                let _ = decode(&changed(file, at, &[new]));
            }
        }
    }
}
